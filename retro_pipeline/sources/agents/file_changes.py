"""What a call does to a file, in lines, and where that file lies in the repository."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from retro_pipeline.core.masking import mask
from retro_pipeline.core.projects import project_root
from retro_pipeline.records.events import EditMeans

_WORKTREE = re.compile(r"\A(?:\.worktrees|\.claude/worktrees)/[^/]+/")
_DRIVE = re.compile(r"[A-Za-z]:/")


class FileChange(msgspec.Struct, array_like=True):
    """Its texts include the unchanged lines around the change, which may be what tells that a value is a secret."""

    file: str  # as the agent named it
    means: EditMeans
    lines_added: int | None = None  # None where the transcript does not show the lines
    lines_removed: int | None = None
    old: str = ""
    new: str = ""

    @classmethod
    def between(cls, file: str, means: EditMeans, old: str | None, new: str) -> "FileChange":
        """The change from one text to another. Lines that both have are neither added nor removed."""
        removed = None if old is None else len(lines_only_in(old, new))
        return cls(file, means, len(lines_only_in(new, old or "")), removed, old or "", new)

    @classmethod
    def of_diff(cls, file: str, means: EditMeans, hunks: Iterable[str]) -> "FileChange":
        """The change that the lines of a diff's hunks show. The diff's file headers must not be among them."""
        lines = [line.rstrip("\r") for line in hunks]
        old, new = ("".join(f"{line[1:]}\n" for line in lines if line.startswith((sign, " "))) for sign in "-+")
        return cls.between(file, means, old, new)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def lines_only_in(text: str, other: str) -> list[str]:
    lines, others = _lines(text), _lines(other)
    if not others:
        return lines
    left, kept = Counter(others), []
    for line in lines:
        left[line] -= 1
        if left[line] < 0:
            kept.append(line)
    return kept


def repository_path(name: str, cwd: str, first_cwd: str) -> str:
    """The path from the top of the checkout or worktree in which the session began; absolute if it lies outside."""
    path = mask(name).replace("\\", "/")  # first, since normalising takes the `//` that shows a login
    if not (path.startswith(("/", "~")) or _DRIVE.match(path)):
        path = posixpath.join(cwd.replace("\\", "/"), path)
    path = posixpath.normpath(path)
    for top in _tops(first_cwd):
        start = path[: len(top)]
        if start == top or (_DRIVE.match(top) and start.lower() == top.lower()):
            return _WORKTREE.sub("", path[len(top) :])
    return path


@lru_cache(maxsize=64)
def _tops(directory: str) -> list[str]:
    """A worktree may lie outside its project."""
    return [top.replace("\\", "/").rstrip("/") + "/" for top in (project_root(directory), directory) if directory]
