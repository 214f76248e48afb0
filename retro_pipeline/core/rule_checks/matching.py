"""Matches a check's patterns against commands, files and added text. No pattern is a regular expression."""

from collections.abc import Iterable, Sequence

from retro_pipeline.core.diagnosis.launchers import program_name
from retro_pipeline.core.diagnosis.shell import Invocation

_OPENS_A_COMMENT = ("//", "#", "/*", "*", "--", "<!--")


def runs_any(step: Invocation, patterns: Iterable[str]) -> bool:
    return any(runs(step, pattern) for pattern in patterns)


def runs(step: Invocation, pattern: str) -> bool:
    """Whether the program, or a launcher before it, is run as the pattern says.

    The pattern's plain words must open the operands, or follow in their order once it has named an option. Its options
    may stand anywhere.
    """
    program, *wanted = pattern.split()
    whole = (*step.launcher, *step.words)
    starts = (
        at for at in range(len(step.launcher) + 1) if whole[at:] and program_name(whole[at]) == program_name(program)
    )
    return any(_has_arguments(Invocation(whole[at:]), wanted) for at in starts)


def _has_arguments(step: Invocation, wanted: Sequence[str]) -> bool:
    operands = [word for _, word in step.operands()]
    leading = next((at for at, word in enumerate(wanted) if word.startswith("-")), len(wanted))
    if len(operands) < leading or not all(map(fits, operands, wanted[:leading])):
        return False
    later = iter(step.words[1:])
    return all(
        has_option(step, word) if word.startswith("-") else any(fits(own, word) for own in later)
        for word in wanted[leading:]
    )


def has_option(step: Invocation, option: str) -> bool:
    is_a_letter = len(option) == 2
    return any(
        word == option
        or word.startswith(f"{option}=")
        or (is_a_letter and word[:1] == "-" and word[1:].isalpha() and len(word) <= 5 and option[1] in word)
        for word in step.words[1:]
    )


def family_of(pattern: str) -> str:
    """The pattern up to its first option: `git push` for `git push --force`."""
    return pattern.partition(" -")[0]


def fits(text: str, pattern: str) -> bool:
    """Whether the whole text fits a pattern in which `*` stands for anything."""
    first, *others = pattern.split("*")
    if not others:
        return text == pattern
    if not text.startswith(first):
        return False
    at = len(first)
    for part in others[:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return len(text) - at >= len(others[-1]) and text.endswith(others[-1])


def is_among(file: str, patterns: Iterable[str]) -> bool:
    """As in .gitignore, a pattern may match from any folder on unless it begins with a slash, and covers all below."""
    for written in patterns:
        pattern = written.replace("**/", "").replace("**", "*").removeprefix("./").rstrip("/")
        pattern = pattern if pattern.startswith("/") else f"*/{pattern}"
        if fits(f"/{file}", pattern) or fits(f"/{file}", f"{pattern}/*"):
            return True
    return False


def line_with(added: str, patterns: Iterable[str], in_comments: bool) -> str | None:
    """Returns the first line that has one of the texts, as whole words. `*` stands for anything within the line."""
    for pattern in patterns:
        first, *others = pattern.split("*")
        for line in (one.strip() for one in added.splitlines() if first in one) if first in added else ():
            is_comment = line.startswith(_OPENS_A_COMMENT) and not any(
                map(pattern.startswith, (*_OPENS_A_COMMENT, "@"))
            )
            if (in_comments or not is_comment) and _has_words(line, first, others):
                return line
    return None


def _has_words(line: str, first: str, others: Sequence[str]) -> bool:
    at = line.find(first)
    while at >= 0:
        end = at + len(first)
        begins = not (at and _is_in_a_word(first[:1]) and _is_in_a_word(line[at - 1]))
        ends = bool(others) or not (_is_in_a_word(first[-1:]) and _is_in_a_word(line[end : end + 1]))
        if begins and ends and fits(line[at:], "*".join([first, *others, ""])):
            return True
        at = line.find(first, at + 1)
    return False


def _is_in_a_word(character: str) -> bool:
    return character.isalnum() or character == "_"
