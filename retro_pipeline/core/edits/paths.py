"""Tells where a file that an agent names lies in the repository."""

import posixpath
from functools import lru_cache

from retro_pipeline.core.checkouts import project_root
from retro_pipeline.core.lazy_re import lazy

_WORKTREE = lazy(r"\A(?:\.worktrees|\.claude/worktrees)/[^/]+/")


def path_in_repository(name: str, cwd: str, first_cwd: str) -> str:
    """Returns the path from the top of the checkout or worktree in which the session began.

    A path outside it is returned as absolute.
    """
    path = name.replace("\\", "/")
    if not (path.startswith(("/", "~")) or _has_a_drive(path)):
        path = posixpath.join(cwd.replace("\\", "/"), path)
    path = posixpath.normpath(path)
    for top in _root_prefixes(first_cwd):
        start, rest = path[: len(top)], path[len(top) :]
        if start == top or (_has_a_drive(top) and start.lower() == top.lower()):
            return _WORKTREE.sub("", rest) if rest.startswith(".") else rest
    return path


def _has_a_drive(path: str) -> bool:
    return path[1:3] == ":/" and path[0].isascii() and path[0].isalpha()


@lru_cache(maxsize=64)
def _root_prefixes(directory: str) -> list[str]:
    """Returns the project's root and the directory as prefixes, since a worktree may lie outside its
    project.
    """
    return [top.replace("\\", "/").rstrip("/") + "/" for top in (project_root(directory), directory) if directory]
