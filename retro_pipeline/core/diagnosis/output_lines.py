"""Brings a command's output into the form in which its lines are matched."""

from retro_pipeline.core.lazy_re import lazy

# Patterns see this much of a line, which bounds the time that any of them can take.
_LONGEST_LINE = 300
_COLOUR = lazy(r"\x1b(?:\[[0-9;?]*+[A-Za-z]|\([A-Z]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?)")
# Task runners put the task before each line: turbo, pnpm and bun, mise and concurrently, Docker Compose.
_TASK_PREFIX = lazy(r"[\w@/.-]++[:#][a-z][\w:-]*: |[\w@/.-]++ [a-z][\w:-]*: |\[[a-z0-9][\w:@/.-]*+\] |[\w-]++ \| ")
# A file that may hold a command's output. What the agent reads of one is stored, and may stand for a check's result.
LOG_FILE = lazy(r"\.(?:log|out|output)\b|/tmp/")
GAP = lazy(r"\[… (\d{1,9}) lines? …\]$")


def without_colours(text: str) -> str:
    """Returns the text without escape sequences, and with one kind of line ending."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def plain(line: str) -> str:
    """Returns the line with single spaces and no indent, and without the middle of a long one."""
    return shortened(" ".join(line.split()), _LONGEST_LINE)


def shortened(line: str, limit: int) -> str:
    """Cuts out the middle, since a rule's name stands at the end of its line."""
    end = max(1, limit // 3)
    return line if len(line) <= limit else f"{line[: max(0, limit - end - 1)]}…{line[-end:]}"


def plain_lines(output: str) -> list[str]:
    return [plain(line) for line in without_colours(output).strip().split("\n")]


def without_task_prefix(line: str) -> str | None:
    """Returns what follows a task runner's prefix, or None if the line has none."""
    return line[prefix.end() :] if (prefix := _TASK_PREFIX.match(line)) else None


def searchable(lines: list[str]) -> str:
    """Joins plain lines. One that seems to have a task's prefix is there with and without it, as it may not be one."""
    return "\n".join([line if (rest := without_task_prefix(line)) is None else f"{line}\n{rest}" for line in lines])


def gap(count: int) -> str:
    return f"[… {count} line{'s' * (count != 1)} …]"


def line_count(lines: list[str]) -> int:
    """Counts the lines, with those that an excerpt has left out."""
    return sum(int(found[1]) if line.startswith("[…") and (found := GAP.match(line)) else 1 for line in lines)
