"""A project's files as they are on disk and as a commit has them, behind one interface."""

import os
import posixpath
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Protocol

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.file_stamps import note_consulted
from retro_pipeline.core.files import decode_text, read_text
from retro_pipeline.core.git import read_git
from retro_pipeline.metrics.kept_code.git_objects import GitObjects, MissingObject

RULES_FOLDER = ".claude/rules"
_NAMES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md")
_VENDORED = frozenset({"node_modules", "vendor", "third_party", "third-party", "site-packages"})
_MOST_FOLDERS, _MOST_LINKS = 2000, 8


class FileTree(Protocol):
    """Gives access to a project's files, whose names are relative to the project and have forward slashes."""

    def candidates(self) -> Collection[str]:
        """Returns the names below the top folder under which an agent would look for instructions."""

    def resolve(self, name: str) -> str | None:
        """Returns the file that the name leads to, or None if there is none inside the project."""

    def read(self, name: str) -> str:
        """Returns the file's text. Raises OSError or ValueError if it cannot be read as text."""


def is_candidate(name: str) -> bool:
    *folders, last = name.split("/")
    is_named = last in _NAMES or (last.endswith(".md") and f"/{RULES_FOLDER}/" in f"/{name}")
    return is_named and _VENDORED.isdisjoint(folders)


def _is_inside(name: str) -> bool:
    return not (posixpath.isabs(name) or {"..", ".git"} & {*name.split("/")})


def folder_in(checkout: WorkTree, root: Path) -> str:
    """Returns what git's names for the project's files begin with."""
    return "".join(f"{part}/" for part in root.relative_to(checkout.top).parts)


class WorkingTree:
    def __init__(self, root: Path, checkout: WorkTree | None) -> None:
        self._root, self._checkout = root.resolve(), checkout
        self._prefix = folder_in(checkout, root) if checkout else ""

    def candidates(self) -> Collection[str]:
        # The top folder's rules are loaded even where git ignores them.
        rules = (path.relative_to(self._root).as_posix() for path in (self._root / RULES_FOLDER).rglob("*.md"))
        return {*rules, *filter(is_candidate, self._unignored())}

    def _unignored(self) -> Iterator[str]:
        patterns = [f"*{name}" for name in (*_NAMES, f"{RULES_FOLDER}/*.md")]
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
        if self._checkout and (names := read_git(self._checkout, *listing)) is not None:
            found = names.decode(errors="replace").split("\0")
            yield from (name.removeprefix(self._prefix) for name in found if name.startswith(self._prefix))
            return
        for parent, folders, files in islice(os.walk(self._root), _MOST_FOLDERS):
            folder = Path(parent).relative_to(self._root)
            if folder.name == ".claude":
                folders[:] = {"rules"} & {*folders}
            else:
                folders[:] = sorted(one for one in {*folders} - _VENDORED if one == ".claude" or one[0] != ".")
            yield from ((folder / name).as_posix() for name in files if name.endswith(".md"))

    def resolve(self, name: str) -> str | None:
        target = real_file(self._root / name)
        found = target.relative_to(self._root).as_posix() if target and target.is_relative_to(self._root) else None
        # A name that is no UTF-8 cannot be stored.
        return found if found and _is_inside(found) and found.encode(errors="replace").decode() == found else None

    def read(self, name: str) -> str:
        return read_text(self._root / name)


class UserFiles:
    """The user's own files, by their absolute names. Their links and imports may lead anywhere."""

    def candidates(self) -> Collection[str]:
        return ()

    def resolve(self, name: str) -> str | None:
        target = real_file(Path.home() / name[2:] if name.startswith("~/") else Path(name))
        return target.as_posix() if target else None

    def read(self, name: str) -> str:
        return read_text(Path(name))


def real_file(path: Path) -> Path | None:
    note_consulted(path)
    try:
        return path.resolve() if path.is_file() else None
    except (OSError, ValueError):  # a name that is too long, or a folder that may not be entered
        return None


class CommitTree:
    def __init__(self, objects: GitObjects, tree: str, prefix: str, candidates: Collection[str]) -> None:
        self._objects, self._tree, self._prefix, self._candidates = objects, tree, prefix, candidates
        self._is_link = cache(lambda name: objects.is_link(tree, prefix + name))
        self.consulted: set[str] = set()  # a later commit matters only if it changes one of these, or a candidate

    def candidates(self) -> Collection[str]:
        """Adds the files of a linked folder of rules to the candidates, since git lists no files below a link."""
        folder = self._followed(RULES_FOLDER)
        if not folder or folder == RULES_FOLDER:
            return self._candidates
        self.consulted.add(f"{folder}/")
        below = self._objects.files_under(self._tree, self._prefix + folder)
        return {*self._candidates, *(f"{RULES_FOLDER}/{name}" for name in below if name.endswith(".md"))}

    def resolve(self, name: str) -> str | None:
        """Follows the name's links. Raises MissingObject if the clone lacks a folder or a link on the way."""
        found = self._followed(name)
        return found if found and self._objects.file_at(self._tree, self._prefix + found) else None

    def _followed(self, name: str) -> str | None:
        for _ in range(_MOST_LINKS):
            if not _is_inside(name := posixpath.normpath(name)):
                return None
            parts = name.split("/")
            steps = ["/".join(parts[: count + 1]) for count in range(len(parts))]
            self.consulted.update(steps)
            link = next((one for one in steps if self._is_link(one)), None)
            if link is None:
                return name
            target = self._content(link).decode(errors="replace")
            name = posixpath.join(posixpath.dirname(link), target) + name.removeprefix(link)
        return None

    def read(self, name: str) -> str:
        try:
            return decode_text(self._content(name))
        except MissingObject:
            raise ValueError("the clone lacks this version") from None

    def _content(self, name: str) -> bytes:
        return self._objects.content(self._objects.file_at(self._tree, self._prefix + name) or "")
