"""Tells what a call's exit code, and what it echoes, say of each program in it."""

import re
from collections.abc import Sequence

from retro_pipeline.core.diagnosis.shell import END, Invocation
from retro_pipeline.core.lazy_re import lazy

# Not found, not executable, timed out, interrupted or killed; 9009 is cmd's "not found".
NEVER_FINISHED = frozenset({124, 126, 127, 130, 137, 143, 9009})
_ECHOES = frozenset({"echo", "printf", "write-host", "write-output"})
_LAST_CODE = r"\$\?|\$\{\?\}|\$LASTEXITCODE|%ERRORLEVEL%"
_FIRST_OF_PIPE = r"\$\{PIPESTATUS(?:\[0\])?\}|\$\{?pipestatus\[1\]\}?"
_CODE = lazy(rf"{_LAST_CODE}|{_FIRST_OF_PIPE}", re.IGNORECASE)
_OF_FIRST_IN_PIPE = lazy(_FIRST_OF_PIPE)
_CMDLET = lazy(r"[A-Z][a-z]+-[A-Z]")
_VARIABLE = lazy(r"\$(?:\{[^{}]*+\}|\([^()]*+\)|\w++)|%[sd]")
_LONGEST_ECHO, _REACH = 200, 12


def echoed_text(step: Invocation) -> str | None:
    """Returns the line that an `echo` prints, with its variables as they are written. None for other programs."""
    if step.piped or any(file for _, file in step.redirects):
        return None
    if (
        len(step.words) == 1
        and "$LASTEXITCODE" in step.words[0]
        and (step.program or not step.words[0].startswith("$"))
    ):
        return step.words[0]  # PowerShell prints a value that stands alone
    if step.program.lower() not in _ECHOES:
        return None
    words = [word for word in step.words[1:] if word not in ("-e", "-n")]
    if step.program == "printf" and len(words) == 2:
        words = [words[0].replace("%d", words[1], 1).replace("%s", words[1], 1)]
    return " ".join(" ".join(words).replace("\\n", " ").split())[:_LONGEST_ECHO]


def pipeline_after(step: Invocation) -> list[Invocation]:
    """Returns the programs through which the output goes."""
    found: list[Invocation] = []
    while step.piped_to and len(found) < _REACH:
        found.append(step := step.piped_to)
    return found


class ExitCodes:
    """The exit codes that one call shows: its own, and those that it echoes."""

    def __init__(self, steps: Sequence[Invocation], exit_code: int | None, lines: list[str]) -> None:
        self.steps, self.exit_code, self.lines = steps, exit_code, lines
        self.position = {step: index for index, step in enumerate(steps)} | {END: len(steps)}
        self.piped_into = {step.piped_to for step in steps}
        self.echoes = {step: text for step in steps if (text := echoed_text(step))}

    def observer(self, step: Invocation) -> Invocation | None:
        """Returns what sees the program's exit code if it fails: END, another program, or None if it is lost."""
        last = pipeline_after(step)[-1] if step.piped_to and not step.on_failure else step
        if (following := last.on_failure) is None:
            return None
        words = " ".join(following.words[:_REACH])
        if _OF_FIRST_IN_PIPE.search(words):
            is_seen = step not in self.piped_into
        elif "$lastexitcode" in words.lower():
            is_seen = not _CMDLET.match(step.program)  # only programs set it, and no pipe hides it
        else:
            is_seen = last is step
        if not is_seen:
            return None
        return END if self._exits_with_failure(following) else following

    def code_at(self, observer: Invocation | None, step: Invocation) -> int | None:
        """Returns the code that reached the observer. It is 0 only where that proves that the program succeeded."""
        if observer is END:
            code = self.exit_code
        elif observer is None:
            return None
        elif (code := self._echoed_code(observer)) is None and observer is not step.on_success:
            code = 1 if observer.branch is not step.branch and self.has_printed(observer) else None
        surely_ran = step.branch is None or step.branch is observer.branch
        return None if step.in_background or (code == 0 and not surely_ran) else code

    def has_printed(self, step: Invocation) -> bool:
        """Tells whether the output has the line of this `echo`, and no other `echo` could have printed it."""
        text = self.echoes.get(step)
        if not text or list(self.echoes.values()).count(text) > 1:
            return False
        return bool(self._matches(text)) if "$" in text and _VARIABLE.sub("", text).strip() else text in self.lines

    def is_echoed(self) -> list[bool]:
        """Tells of each line whether the command's own `echo` printed it."""
        texts = set(self.echoes.values())
        texts |= {_CODE.sub("", text).strip() for text in texts} - {
            ""
        }  # zsh has no PIPESTATUS, and prints nothing for it
        shown = [_as_pattern(text) for text in list(texts)[:_REACH] if _CODE.search(text)]
        return [line in texts or any(pattern.fullmatch(line) for pattern in shown) for line in self.lines]

    def _exits_with_failure(self, step: Invocation) -> bool:
        """Recognises `|| exit 1`, `|| { echo failed; exit 1; }` and `code=$?; ...; exit $code`."""
        if name := _saved_as(step):
            last = self.steps[-1]
            return last.program == "exit" and _uses(name, " ".join(last.words)) != " ".join(last.words)
        if step in self.echoes and step.on_success and step.on_success.program == "exit":
            return step.on_success.words[1:] in (("1",), ("2",))
        words = " ".join(step.words[1:])
        return step.program in ("exit", "throw") and (words in ("", "1", "2") or _CODE.fullmatch(words) is not None)

    def _echoed_code(self, observer: Invocation) -> int | None:
        text = self.echoes.get(observer, "")
        if name := _saved_as(observer):
            later = self.steps[self.position[observer] :][:_REACH]
            text = next((one for step in later if _CODE.search(one := _uses(name, self.echoes.get(step, "")))), "")
        if not _CODE.search(text):
            return None
        codes = [
            0 if found[1] == "True" else 1 if found[1] == "False" else int(found[1]) for found in self._matches(text)
        ]
        twins = [step for step, other in self.echoes.items() if other == text]
        if len(twins) == len(codes) and observer in twins:
            return codes[twins.index(observer)]
        # In a loop one echo prints many codes. A bare number could also be any other program's line.
        is_loop = len(twins) <= 1 and observer.branch is not None and not _CODE.fullmatch(text)
        if is_loop or (not twins and len(codes) == 1):
            return max(codes, key=abs, default=None)
        return codes[-1] if codes and len(twins) == 1 and observer is self.steps[-1] else None

    def _matches(self, text: str) -> list[re.Match[str]]:
        pattern = _as_pattern(text)
        return [found for line in self.lines if (found := pattern.fullmatch(line))]


def _as_pattern(text: str) -> re.Pattern[str]:
    """Returns the pattern of what an `echo` prints, with the exit code as its group."""

    def around(part: str) -> str:
        pieces = _VARIABLE.split(_CODE.sub("$code", part))
        # One wildcard stands for all the variables, since several would backtrack.
        return re.escape(pieces[0]) + (f".*{re.escape(pieces[-1])}" if pieces[1:] else "")

    before, *after = _CODE.split(text, maxsplit=1)
    return re.compile(around(before) + (rf"(?<!\d)(-?\d{{1,10}}|True|False){around(after[0])}" if after else ""))


def _saved_as(step: Invocation) -> str:
    """Returns the variable's name if the step is such as `code=$?`."""
    name, _, value = step.words[0].partition("=") if len(step.words) == 1 and not step.program else ("", "", "")
    return name if _CODE.fullmatch(value) else ""


def _uses(name: str, text: str) -> str:
    """Returns the text with `$?` in the place of the variable."""
    return re.sub(rf"\$\{{?{re.escape(name)}\b\}}?", "$?", text)
