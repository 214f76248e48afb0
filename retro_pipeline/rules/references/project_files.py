"""What a project has and once had, by git's index and history and by the files that are there."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from retro_pipeline.core.checkouts import work_tree_around
from retro_pipeline.core.git import read_git

_LATEST_COMMITS, _MOST_WITHOUT_GIT = 2000, 50_000
_NOT_THE_PROJECTS = frozenset(".git node_modules .venv venv __pycache__ target".split())


@dataclass(frozen=True)
class Removal:
    """Tells of the latest commit that deleted a file."""

    path: str
    commit: str
    at: datetime


class ProjectFiles:
    """Holds every file and folder, by its path from the project's root. A checkout may lack some that git tracks."""

    def __init__(self, root: Path) -> None:
        self.root, self._tree = root, work_tree_around(str(root))
        listed = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        self.files = {name.rstrip("/") for name in listed} or set(islice(_walk(root), _MOST_WITHOUT_GIT))
        self.folders = {folder for parent in set(map(posixpath.dirname, self.files)) for folder in _upwards(parent)}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self.files | self.folders):
            self._by_name[name := posixpath.basename(path)].append(path)
            self._by_stem[posixpath.splitext(name)[0]].append(path)

    def has(self, path: str) -> bool:
        """Tells whether the project has the path.

        A path inside a submodule or behind a link counts as there, since git does not list those.
        """
        return path in self.folders or not self.files.isdisjoint(_upwards(path)) or os.path.lexists(self.root / path)

    def ending_in(self, path: str) -> list[str]:
        return [one for one in self._by_name.get(posixpath.basename(path), ()) if f"/{one}".endswith(f"/{path}")]

    def with_any_extension(self, stem: str) -> list[str]:
        """Returns the files and folders whose path, less its extension, ends in `stem`."""
        named = self._by_stem.get(posixpath.basename(stem), ())
        return [one for one in named if f"/{posixpath.splitext(one)[0]}".endswith(f"/{stem}")]

    def beside(self, path: str) -> list[str]:
        folder = posixpath.dirname(path)
        return sorted(one for one in self.files | self.folders if one.rpartition("/")[0] == folder)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Returns those that git would ignore, as a file or as a folder."""
        given = "".join(f"{path}\0{path}/\0" for path in paths if not path.startswith(".."))
        found = self._git("check-ignore", "--no-index", "-z", "--stdin", given=given) if given else []
        return {name.rstrip("/") for name in found}

    def removals(self, names: Collection[str]) -> list[Removal]:
        """Returns the deleted files whose paths end in one of the names or lie under one, the latest first."""
        history = self._git("rev-list", "--timestamp", f"--max-count={_LATEST_COMMITS}", "HEAD") if names else []
        times = {commit: int(seconds) for seconds, commit in map(str.split, "".join(history).splitlines())}
        if not times:
            return []
        options = ("--stdin", "-r", "-z", "--relative", "--name-only", "--no-renames", "--diff-filter=D")
        # Git is many times slower with a pattern for each name.
        wanted = re.compile("|".join(re.escape(f"/{name}/") for name in names))
        found, commit = [], ""
        for word in self._git("diff-tree", *options, given="\n".join([*times, ""])):
            if word in times:
                commit = word
            elif wanted.search(f"/{word}/"):
                found.append(Removal(word, commit, datetime.fromtimestamp(times[commit], UTC)))
        return found

    def renames_in(self, commit: str) -> dict[str, str]:
        options = ("-r", "-z", "-M", "--relative", "--no-commit-id", "--name-status", "--diff-filter=R")
        words = self._git("diff-tree", *options, commit)
        return dict(zip(words[1::3], words[2::3], strict=True))

    def _git(self, *arguments: str, given: str = "") -> list[str]:
        output = self._tree and read_git(self._tree, "-C", str(self.root), *arguments, given=os.fsencode(given))
        return [word for word in (output or b"").decode(errors="replace").split("\0") if word]


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _walk(root: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(set(inner) - _NOT_THE_PROJECTS)
        prefix = Path(folder).relative_to(root).as_posix()
        yield from (f"{prefix}/{name}".removeprefix("./") for name in sorted(names))
