"""What a call does to a file, in lines."""

from collections import Counter, namedtuple
from collections.abc import Iterable

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms
if TYPE_CHECKING:
    from typing import Literal, NamedTuple

    Means = Literal["tool", "patch", "shell"]

    class _Fields(NamedTuple):
        file: str  # as the agent named it
        means: Means
        lines_added: int | None = None  # None where the transcript does not show the lines
        lines_removed: int | None = None
        old: str = ""
        new: str = ""

else:
    _Fields = namedtuple("_Fields", "file means lines_added lines_removed old new", defaults=(None, None, "", ""))


class FileChange(_Fields):
    """Describes a change to one file.

    Its texts include the unchanged lines around the change, which may be what tells that a value is a secret.
    """

    __slots__ = ()

    @classmethod
    def between(cls, file: str, means: "Means", old: str | None, new: str) -> "FileChange":
        """Builds the change from one text to another. Lines that both have are neither added nor removed."""
        removed, added = changed_lines(old or "", new)
        return cls(file, means, len(added), None if old is None else len(removed), old or "", new)

    @classmethod
    def of_diff(cls, file: str, means: "Means", hunks: Iterable[str]) -> "FileChange":
        """Builds the change from the lines of a diff's hunks. The diff's file headers must not be among them."""
        lines = [line.rstrip("\r") for line in hunks]
        old, new = ("".join([f"{line[1:]}\n" for line in lines if line[:1] in (sign, " ")]) for sign in "-+")
        return cls.between(file, means, old, new)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def changed_lines(old: str, new: str) -> tuple[list[str], list[str]]:
    """Returns the lines that only the old text has, and those that only the new one has."""
    before, after = _lines(old), _lines(new)
    return _without(before, after), _without(after, before)


def _without(lines: list[str], others: list[str]) -> list[str]:
    if not others:
        return lines
    left, kept = Counter(others), []
    for line in lines:
        if count := left.get(line):
            left[line] = count - 1
        else:
            kept.append(line)
    return kept
