"""Tells which files came with a clone, and so are somebody else's words: those that git tracks."""

import os
import unicodedata

from retro_pipeline.core.checkouts import WorkTree, work_tree_around
from retro_pipeline.core.git import read_git


class Clone:
    """Asks git once for each top-level folder, so make a new one when files may have changed."""

    def __init__(self) -> None:
        self._trees: dict[str, WorkTree | None] = {}
        self._listings: dict[tuple[str, str], frozenset[str] | None] = {}

    def has(self, path: "str | os.PathLike[str]") -> bool:
        """Tells whether git tracks the path, or a link or submodule on the way to it.

        If git fails, the path is assumed to be tracked.
        """
        tracked, parts = self._tracked_near(os.fspath(path))
        return tracked is None or any("/".join(parts[: end + 1]) in tracked for end in range(len(parts)))

    def has_any_in(self, folder: "str | os.PathLike[str]") -> bool:
        tracked, parts = self._tracked_near(os.fspath(folder))
        inside = "/".join(parts) + "/"
        return self.has(folder) or any(name.startswith(inside) for name in tracked or ())

    def is_known(self, path: "str | os.PathLike[str]") -> bool:
        """Tells whether git can say if it tracks the path. It cannot if it is missing or cannot read the checkout."""
        return self._tracked_near(os.fspath(path))[0] is not None

    def links_to(self, path: "str | os.PathLike[str]") -> list[str]:
        """Returns the links on the way to an absolute path, itself included, that came with the clone."""
        steps = [os.fspath(path)]
        while (parent := os.path.dirname(steps[-1])) != steps[-1]:
            steps.append(parent)
        return [step for step in reversed(steps) if os.path.islink(step) and self.has(step)]

    def _tracked_near(self, path: str) -> tuple[frozenset[str] | None, list[str]]:
        """Returns the tracked names under the path's top-level folder, and the path's parts in its work tree."""
        if (folder := os.path.dirname(path)) not in self._trees:
            self._trees[folder] = work_tree_around(folder)
        if not (tree := self._trees[folder]):
            return frozenset(), []
        name = path[len(os.path.join(tree.top, "")) :]
        if (key := (tree.top, name.partition(os.sep)[0])) not in self._listings:
            self._listings[key] = _list_tracked(tree, key[1])
        return self._listings[key], _folded(name).split(os.sep)


def _folded(name: str) -> str:
    """Normalises a name's case and accents, since some file systems ignore both."""
    return unicodedata.normalize("NFC", name).casefold()


def _list_tracked(tree: WorkTree, top_folder: str) -> frozenset[str] | None:
    if not os.path.exists(os.path.join(tree.git_folder, "index")):
        return frozenset()
    listing = read_git(tree, "ls-files", "-z", "--", f":(icase,literal){top_folder}")
    return None if listing is None else frozenset(_folded(os.fsdecode(listing)).split("\0")) - {""}
