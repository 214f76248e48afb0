"""Matches a check's patterns against commands and files. No pattern is a regular expression."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from retro_pipeline.core.diagnosis.launchers import program_name
from retro_pipeline.core.diagnosis.shell import Invocation

DOCUMENTS = (
    *("*.md", "*.mdx", "*.rst", "*.txt", "*.png", "*.jpg", "*.svg", ".gitignore", "LICENSE", "CODEOWNERS"),
    *(".claude/", ".codex/", ".git/", "docs/"),
)
_SCRATCH = ("/tmp", "/private/tmp", "/var/folders", "$")
_ONLY_ASKS = frozenset({"--help", "--version", "--dry-run"})


def only_asks(step: Invocation) -> bool:
    return not _ONLY_ASKS.isdisjoint(step.words)


def is_elsewhere(step: Invocation) -> bool:
    """Tells whether it runs in a scratch folder, as when the agent tries something out in a repository of its own."""
    folder = step.words[2] if step.words[1:2] == ("-C",) and step.words[2:] else step.directory
    return folder.startswith(_SCRATCH) and not any(word in folder for word in ("rev-parse", "PROJECT", "ROOT", "HOME"))


def runs_any(step: Invocation, patterns: Iterable[str]) -> bool:
    return any(runs(step, pattern) for pattern in patterns)


def runs(step: Invocation, pattern: str) -> bool:
    """Tells whether the program, or a launcher before it, is run as the pattern says.

    The pattern's plain words must open the operands, or follow in their order once it has named an option. Its options
    may stand anywhere. A `*` in the place of the program stands for any program that does more than look.
    """
    program, *wanted = pattern.split()
    if program == "*":
        return not step.only_looks and _has_arguments(step, wanted)
    whole, name = (*step.launcher, *step.words), _plain_name(program)
    starts = (at for at in range(len(step.launcher) + 1) if whole[at:] and _plain_name(whole[at]) == name)
    return any(_has_arguments(Invocation(whole[at:]), wanted) for at in starts)


def _plain_name(word: str) -> str:
    name = program_name(word)
    return name.rstrip("3") if name in ("python3", "pip3") else name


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
    """Letters may be joined or apart, in any order: `-rf` is in `rm -f -r`, and `-s` in `git commit -sm`."""
    words = step.words[1:]
    if any(word == option or word.startswith(f"{option}=") for word in words):
        return True
    if not _is_letters(option) or step.program in ("go", "find", "xcodebuild"):  # their long options have one dash
        return False
    return {*option} <= {letter for word in words if _is_letters(word) for letter in word}


def _is_letters(word: str) -> bool:
    return word[:1] == "-" and word[1:].isalpha() and len(word) <= 5


def family_of(pattern: str) -> str:
    """Returns the pattern up to its first option or `*`: `git push` for `git push --force`."""
    return pattern.partition(" -")[0].partition(" *")[0]


def fits(text: str, pattern: str) -> bool:
    """Tells whether the whole text fits a pattern in which `*` stands for anything."""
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
    """Tells whether the file matches one of the patterns.

    As in .gitignore, a pattern may match from any folder on unless it begins with a slash, and covers all below.
    """
    return any(_is_under(file, pattern) for pattern in patterns)


@lru_cache(maxsize=8192)
def _is_under(file: str, written: str) -> bool:
    pattern = written.replace("**/", "").replace("**", "*").removeprefix("./").rstrip("/")
    pattern = pattern if pattern.startswith("/") else f"*/{pattern}"
    return fits(f"/{file}", pattern) or fits(f"/{file}", f"{pattern}/*")
