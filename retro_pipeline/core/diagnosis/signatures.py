"""Reduces a tool's error to a signature, so that the same error is recognised whatever its paths and numbers."""

import re

from retro_pipeline.core.diagnosis.known_errors import SHELL_ERRORS, ErrorMessages, KnownError
from retro_pipeline.core.diagnosis.output_lines import GAP, without_colours
from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.text import clip

_EXCEPTION = lazy(r"^(?:E +)?(?:\w+\.)*\w*(?:Error|Exception)\b(?::.*)?$", re.MULTILINE)
_TELLING = lazy(r"\b(?:fatal|error|panic|failed|cannot|denied|invalid|unable|refused|not found)\b", re.IGNORECASE)
_OBJECTS = lazy(r"^[✗✘✖❌] |\b(?:no|not|nothing|un(?:known|recogni[sz]ed|expected))\b|n't\b", re.IGNORECASE)
_SPOKEN = lazy(r"[\w./()-]+(?::\d+)*: ")  # as in "tar: …" and "main.go:3: …"
_WORDS = lazy(r"[^\W\d_]{2}\S* +(?:\S+ +)*?\W*[^\W\d_]{2}|[^\W\x00-\u2e7f]{4}")  # two words, or text without spaces
# Headings, comments, code, data, a list of options, and advice that follows the message.
_NO_MESSAGE = lazy(r"^\t|^\s*(?:[-=#*]{2}(?!- FAIL)|# |// |hint: |warning: )|[{(\[,]\s*$", re.IGNORECASE)
_SHORT_OUTPUT = 3  # lines that are not indented
_VARIABLE_PARTS = (
    (lazy(r"\bhttps?://\S+"), "<url>"),
    (lazy(r"(?<![\w.@~:-])(?:[A-Za-z]:)?[\w.@~-]*(?:[/\\][\w.@~+-]+)+[/\\]?"), "<path>"),
    (lazy(r"\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{5,}\b"), "<n>"),
    (lazy(r"(?<=\b[Ii][Dd]: )[\w-]+"), "<n>"),
    # An HTTP status is the message, not a detail of it.
    (lazy(r"(?<!status code )(?<!HTTP )(?<!\w)\d+(?:[.:]\d+)*(?:m?s)?\b"), "<n>"),
)
_ERROR_CODE = lazy(r"\b(?:returned|returns|status|HTTP|code|got an?|with an?) ([1-5]\d\d)\b", re.IGNORECASE)
_BAD_OPTION = lazy(
    r"(?:unrecognized|unknown|illegal|invalid|unexpected|no such) (?:option|argument|flag|switch)s?"
    r"(?: -- |:? )['\"`‘]?(-{0,2}[\w][\w-]*)",
    re.IGNORECASE,
)
# These answer a question with their exit code: finding nothing is an answer.
_QUESTIONS = frozenset(
    "grep egrep rg ag find diff cmp test [ [[ which command type pgrep lsof ls findstr where get-command".split()
)
_SEARCH_FILTERS = frozenset({"head", "tail", "wc", "sort", "uniq", "cut"})
_MOST_SUSPECTS = 100  # each costs a search of the output
_SPEAKER = lazy(r"^(.*?): ", re.MULTILINE)
_MERGE_CONFLICT = lazy(r"^CONFLICT \(", re.MULTILINE)


class Diagnosis:
    """Describes the kind of error that a failed call shows."""

    def __init__(
        self,
        signature: str,
        title: str,
        line: str,
        mode: str | None = None,
        advice: str | None = None,
        subject: str | None = None,
    ) -> None:
        self.signature, self.title, self.mode, self.advice = signature, title, mode, advice
        self.line = line  # the line of the output that says what went wrong
        self.subject = subject  # the program that the error is about


def diagnose(
    tool: str, command: str | None, output: str, messages: ErrorMessages, exit_code: int | None = None
) -> Diagnosis | None:
    """Diagnoses a failed call from masked text. Returns None where the error is part of ordinary work."""
    exit_code = exit_code or messages.exit_code(output)
    text = messages.unwrap(without_colours(output))
    if known := known_error(command, text, messages):
        return known
    if command is None:
        # All that a tool says when it fails is its message.
        line = _named_error(text) or next((clip(one, 300) for one in _lines(text) if any(map(str.isalpha, one))), "")
        return Diagnosis(f"{tool}|{normalise(line)}", f"{tool} fails: {clip(line, 90) or 'no message'}", line)
    steps = invocations(command)
    if _is_ordinary(steps, text):
        return None
    name = _culprit(steps, text)
    if not (line := _reason(text)):
        ending = f"exits with code {exit_code}" if exit_code else "fails"
        return Diagnosis(f"{name}|{ending}", f"`{name}` {ending}", ending, subject=name)
    return Diagnosis(f"{name}|{normalise(line)}", f"`{name}` fails: {clip(line, 90)}", line, subject=name)


def known_error(command: str | None, text: str, messages: ErrorMessages) -> Diagnosis | None:
    """Diagnoses an error that is the client's own, a shell's, or a refused option."""
    text = messages.unwrap(without_colours(text))
    if found := messages.find(text, is_of_a_command=command is not None):
        return _from_known(*found)
    if command is None:
        return None
    for known in SHELL_ERRORS:
        if match := known.search(text):
            return _from_known(known, match)
    return _refused_option(invocations(command), text)


def telling_line(text: str) -> str:
    """Returns the line that says what went wrong, else the last line."""
    return _reason(text) or clip("".join(_lines(text)[-1:]), 300)


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip() and not GAP.match(line)]


def _named_error(text: str) -> str:
    """Returns the last exception, else the first message that speaks of an error."""
    if exceptions := _EXCEPTION.findall(text):
        return clip(exceptions[-1], 300)
    return clip(next((line for line in _lines(text) if _TELLING.search(line) and _is_a_message(line)), ""), 300)


def _reason(text: str) -> str:
    """Returns the line that says what went wrong, or an empty string if the output has only ordinary lines."""
    if named := _named_error(text):
        return named
    # A message starts at the margin, and its details are indented. In a chain, what failed spoke last.
    at_margin = [line for line in _lines(text) if not line[0].isspace() and not line.startswith("hint: ")]
    messages = [line for line in at_margin if _is_a_message(line)]
    likeliest_first = (
        *(line for line in messages[-_SHORT_OUTPUT:][::-1] if _OBJECTS.search(line)),
        *(line for line in messages[-1:] if line == at_margin[-1] and _SPOKEN.match(line)),
        *(messages if len(at_margin) <= _SHORT_OUTPUT else ()),
    )
    return clip(likeliest_first[0], 300) if likeliest_first else ""


def _is_a_message(line: str) -> bool:
    return bool(_WORDS.search(line[:300])) and not _NO_MESSAGE.search(line)


def normalise(line: str, limit: int = 160) -> str:
    """Returns the line without the parts that differ between two occurrences of one error."""
    for pattern, placeholder in _VARIABLE_PARTS:
        line = pattern.sub(placeholder, line)
    return clip(line.lower(), limit)


def _from_known(known: KnownError, match: re.Match[str]) -> Diagnosis:
    subject = clip(next((group for group in match.groups() if group), ""), 60)
    start = match.string.rfind("\n", 0, match.start()) + 1
    return Diagnosis(
        signature=f"{known.name}|{subject}" if subject else known.name,
        title=known.title.format(subject),
        line=clip(match.string[start:].partition("\n")[0], 300),
        mode=known.mode,
        advice=known.advice.format(subject),
        subject=subject or None,
    )


def _refused_option(steps: list[Invocation], text: str) -> Diagnosis | None:
    if named := _BAD_OPTION.search(text):
        line = text[text.rfind("\n", 0, named.start()) + 1 :].partition("\n")[0]
        wanted = named[1].lstrip("-")
        suspects = [(step, flag) for step in steps for flag in _flags(step) if flag.lstrip("-") == wanted]
        suspects = sorted(suspects[:_MOST_SUSPECTS], key=lambda suspect: suspect[0].program not in line)
    elif text.startswith("usage: "):
        # Some programs only print their usage; the option that it does not list is the refused one.
        line = text.partition("\n")[0]
        flags = [(step, flag) for step in steps[:_MOST_SUSPECTS] if step.name in line for flag in _flags(step)]
        suspects = [(step, flag) for step, flag in flags[:_MOST_SUSPECTS] if flag not in text]
    else:
        return None
    if not suspects:
        return None
    step, flag = suspects[0]
    return Diagnosis(
        signature=f"refused_option|{step.program}|{flag}",
        title=f"Calls `{step.program}` with `{flag}`, an option that it refuses",
        line=clip(line, 300),
        mode="tool_misuse",
        advice=f"Tell the agent not to pass `{flag}` to `{step.program}`.",
        subject=step.name,
    )


def _flags(step: Invocation) -> list[str]:
    return [word.partition("=")[0] for word in step.words if re.match(r"--?\w", word)]


def _is_ordinary(steps: list[Invocation], text: str) -> bool:
    if _MERGE_CONFLICT.search(text):
        return True
    deciding = [step for step in steps if step.program not in _SEARCH_FILTERS]
    if not deciding:
        return False
    last = deciding[-1]
    is_question = last.program.lower() in _QUESTIONS or last.name in ("git grep", "git diff", "git check-ignore")
    complains = re.search(r"^(?:fatal|error|usage)\b", text, re.IGNORECASE | re.MULTILINE)
    return is_question and not complains


def _culprit(steps: list[Invocation], text: str) -> str:
    """Names the program that failed: in a chain, the one that the output names, else the last that is not a pipe's
    filter.
    """
    piped_into = {index + 1 for index, step in enumerate(steps) if step.piped}
    leading = [step for index, step in enumerate(steps) if index not in piped_into and step.program != "echo"]
    speakers = set(_SPEAKER.findall(text))
    for step in steps:
        if step.program in speakers:
            return clip(step.name, 60)
    if len({step.program for step in leading}) == 1 and len({step.name for step in leading}) > 1:
        return clip(leading[0].program, 60)
    return clip(leading[-1].name, 60) if leading else "shell"


def error_codes(text: str) -> list[str]:
    """Returns the status and exit codes in a sentence. Unlike its other numbers, they say which failure it is."""
    return sorted(set(_ERROR_CODE.findall(text)))
