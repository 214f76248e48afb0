"""The versions that files had in a window of the history."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache

from retro_pipeline.metrics.kept_code.git_history import Revision, Window
from retro_pipeline.metrics.kept_code.git_objects import Change, GitObjects, MissingObject
from retro_pipeline.metrics.kept_code.matching import Text


class FileVersions:
    """Reads the versions that files had in a window.

    Reading the default branch's last state raises `MissingObject` if the clone lacks it; the other methods give what
    they can.
    """

    def __init__(self, objects: GitObjects, window: Window) -> None:
        self._objects, self._window = objects, window
        self.lacks_objects = False
        self._changes: dict[str, list[tuple[Change, Revision]]] = defaultdict(list)
        for revision in window.revisions:
            with self._noting_gaps():
                for change in objects.changes(revision.old_tree, revision.new_tree):
                    self._changes[change.path].append((change, revision))

    @contextmanager
    def _noting_gaps(self) -> Iterator[None]:
        try:
            yield
        except MissingObject:
            self.lacks_objects = True

    def has_file(self, path: str) -> bool:
        return path in self._changes or bool(self._objects.file_at(self._window.last_tree, path))

    def has_folder(self, path: str) -> bool:
        is_new = any(changed.startswith(f"{path}/") for changed in self._changes)
        return is_new or self._objects.has_folder(self._window.last_tree, path)

    def is_in_submodule(self, path: str) -> bool:
        return self._objects.is_in_submodule(self._window.last_tree, path)

    def last(self, path: str) -> list[Text]:
        """Returns the file as the default branch had it when the days were up, if it had it."""
        file = self._objects.file_at(self._window.last_tree, path)
        return [self._objects.text(file)] if file else []

    def earlier(self, path: str) -> Iterator[Text]:
        """Yields the versions from before the session: the default branch's, and those that other branches had."""
        changes = self._changes.get(path, [])
        files = {change.old for change, revision in changes if not revision.is_rebased_later}
        files -= {change.new for change, _ in changes}
        with self._noting_gaps():
            files.add(self._objects.file_at(self._window.first_tree, path))
        return self._texts(files)

    def committed(self, path: str, *, landed: bool) -> Iterator[Text]:
        changes = self._changes.get(path, [])
        return self._texts({change.new for change, revision in changes if revision.has_landed == landed})

    def possible_destinations(self, path: str) -> Iterator[tuple[str, Text]]:
        """Yields the files that lines may have moved to: those that the default branch changed, and new ones."""
        for change in self._net_changes:
            if change.new and _share_stem_or_suffix(path, change.path):
                yield change.path, self._objects.text(change.new)
        for change in self._additions:
            if _share_stem_or_suffix(path, change.path):
                yield from ((change.path, text) for text in self._texts([change.new]))

    @cached_property
    def _net_changes(self) -> list[Change]:
        return self._objects.changes(self._window.first_tree, self._window.last_tree)

    @cached_property
    def _additions(self) -> list[Change]:
        added = {change for changes in self._changes.values() for change, _ in changes if not change.old}
        return sorted(added - {*self._net_changes}, key=str)

    def _texts(self, files: Iterable[str | None]) -> Iterator[Text]:
        for file in sorted(filter(None, files)):
            try:
                yield self._objects.text(file)
            except MissingObject:
                self.lacks_objects = True


def _share_stem_or_suffix(path: str, other: str) -> bool:
    """Tells whether two paths share their stem or their suffix, as a moved file's do.

    This also keeps a plan that quotes code from passing for the code.
    """
    (stem, suffix), (other_stem, other_suffix) = _stem_and_suffix(path), _stem_and_suffix(other)
    return path != other and (suffix == other_suffix or stem == other_stem)


@lru_cache(maxsize=8192)
def _stem_and_suffix(path: str) -> tuple[str, str]:
    return posixpath.splitext(posixpath.basename(path))
