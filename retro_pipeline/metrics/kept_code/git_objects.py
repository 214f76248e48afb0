"""Reads the trees and files of commits through one `git cat-file` process."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.git import git_command, git_environment, read_git
from retro_pipeline.metrics.kept_code.matching import Text

_FOLDER, _SUBMODULE, _LINK = b"40000", b"160000", b"120000"
_LARGEST_FILE = 8 << 20
_TREES_IN_MEMORY, _TEXTS_IN_MEMORY, _FILES_IN_MEMORY = 8192, 256, 64
# Git's default caches take 100 MB and more.
_SMALL_CACHES = ("-c", "core.deltaBaseCacheLimit=24m", "-c", "core.packedGitLimit=32m")
# The mode and the id of each entry, by its name.
_Listing = dict[bytes, tuple[bytes, bytes]]


class MissingObject(Exception):
    """The clone lacks a tree or a file, or the file is too large to read."""


class Change(NamedTuple):
    path: str
    old: str | None  # the ids of the file's contents; None where there is no file
    new: str | None


class GitObjects:
    """Reads a repository's trees and files. A tree of None stands for an empty one."""

    def __init__(self, checkout: WorkTree) -> None:
        self._checkout = checkout
        self._process: subprocess.Popen[bytes] | None = None
        self._present: set[bytes] | None = None
        self._listing = lru_cache(_TREES_IN_MEMORY)(self._read_listing)
        self.text = lru_cache(_TEXTS_IN_MEMORY)(self._read_text)
        self.content = lru_cache(_FILES_IN_MEMORY)(self._read)
        self.changes = lru_cache(_TREES_IN_MEMORY)(self._read_changes)

    def close(self) -> None:
        for cached in (self._listing, self.text, self.content, self.changes):
            cached.cache_clear()  # each refers back to this object, so only the collector would free them
        if process := self._process:
            self._process = None
            with suppress(OSError):
                process.communicate()

    def file_at(self, tree: str | None, path: str) -> str | None:
        mode, found = self._entry(tree, path)
        return None if mode in (_FOLDER, _SUBMODULE) else found

    def has_folder(self, tree: str | None, path: str) -> bool:
        return self._entry(tree, path)[0] == _FOLDER

    def is_in_submodule(self, tree: str | None, path: str) -> bool:
        return self._entry(tree, path)[0] == _SUBMODULE

    def is_link(self, tree: str | None, path: str) -> bool:
        return self._entry(tree, path)[0] == _LINK

    def files_under(self, tree: str | None, folder: str) -> list[str]:
        mode, found = self._entry(tree, folder)
        return [change.path for change in self.changes(None, found)] if mode == _FOLDER else []

    def _entry(self, tree: str | None, path: str) -> tuple[bytes | None, str | None]:
        mode, found = _FOLDER, tree
        for name in path.encode(errors="replace").split(b"/"):
            if mode == _SUBMODULE:
                break
            if mode != _FOLDER or not (entry := self._listing(found).get(name)):
                return None, None
            mode, found = entry[0], entry[1].hex()
        return mode, found

    def _read_changes(self, old: str | None, new: str | None) -> list[Change]:
        return list(self._differences(old, new, ""))

    def _differences(self, old: str | None, new: str | None, folder: str) -> Iterator[Change]:
        before, after = self._listing(old), self._listing(new)
        for name in sorted({name for name, _ in before.items() ^ after.items()}):
            path, sides = folder + name.decode(errors="replace"), (before.get(name), after.get(name))
            trees = [one[1].hex() if one and one[0] == _FOLDER else None for one in sides]
            files = [one[1].hex() if one and one[0] not in (_FOLDER, _SUBMODULE) else None for one in sides]
            if any(trees):
                yield from self._differences(trees[0], trees[1], f"{path}/")
            if any(files):
                yield Change(path, *files)

    def _read_listing(self, tree: str | None) -> _Listing:
        if tree is None:
            return {}
        entries = re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tree) // 2), self._read(tree))
        return {name: (mode, found) for mode, name, found in entries}

    def _read_text(self, file: str) -> Text:
        return Text(self._read(file))

    def _read(self, object_id: str) -> bytes:
        if self._present is not None and object_id.encode() not in self._present:
            raise MissingObject(object_id)
        try:
            content = self._ask(object_id)
        except (OSError, EOFError):
            # In a partial clone, git gives up on an object that it may not fetch. So ask no more for any such.
            self.close()
            if self._present is None:
                every = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
                self._present = set((read_git(self._checkout, *every) or b"").split())
            content = None
        if content is None:
            raise MissingObject(object_id)
        return content

    def _ask(self, object_id: str) -> bytes | None:
        if not self._process:
            self._process = subprocess.Popen(
                git_command(self._checkout, *_SMALL_CACHES, "cat-file", "--batch"),
                env=git_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        questions, answers = self._process.stdin, self._process.stdout
        assert questions and answers
        questions.write(f"{object_id}\n".encode())
        questions.flush()
        if not (header := answers.readline().split()):
            raise EOFError
        if not header[-1].isdigit():
            return None
        if (size := int(header[-1])) > _LARGEST_FILE:
            self._process.kill()  # cheaper than reading on to its end
            self.close()
            return None
        if len(content := answers.read(size + 1)) <= size:
            raise EOFError
        return content[:-1]
