"""Makes a session's row of `kept_code` from what it wrote and what one repository shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.projects import lies_in
from retro_pipeline.core.text import digest
from retro_pipeline.metrics.kept_code import notes
from retro_pipeline.metrics.kept_code.file_versions import FileVersions
from retro_pipeline.metrics.kept_code.git_history import GitHistory, Window, ignore_rules_stamp, read_history
from retro_pipeline.metrics.kept_code.git_objects import GitObjects, MissingObject
from retro_pipeline.metrics.kept_code.judgement import Fate, judge
from retro_pipeline.metrics.kept_code.matching import Line
from retro_pipeline.metrics.kept_code.placing import ignored_among, place_files
from retro_pipeline.metrics.kept_code.written_lines import FileName, WrittenFile
from retro_pipeline.records.kept_code import KeptCode

_FILES_NAMED = 5


@dataclass(frozen=True)
class Work:
    """What a session wrote, with its row as far as the transcripts tell it."""

    row: KeptCode
    files: Mapping[FileName, WrittenFile]


@dataclass(frozen=True)
class _Placed:
    row: KeptCode
    window: Window
    versions: FileVersions
    lines: dict[str, dict[bytes, Line]]  # by the path in the repository


class NoRepository:
    """Stands in for the repository of a session that has none."""

    def close(self) -> None:
        pass

    def would_judge_the_same(self, row: KeptCode) -> bool:
        return row.note == notes.NO_REPOSITORY

    def judge(self, sessions: Sequence[Work]) -> list[KeptCode]:
        return [replace(work.row, note=notes.NO_REPOSITORY) for work in sessions]


class Repository:
    """Judges sessions against one repository.

    It reads git only once a session is due, and must be closed afterwards.
    """

    def __init__(self, checkout: WorkTree, now: datetime, cache_folder: Path) -> None:
        self._checkout, self._now, self._cache_folder = checkout, now, cache_folder
        self._objects = GitObjects(checkout)

    def close(self) -> None:
        self._objects.close()

    @cached_property
    def _history(self) -> GitHistory | None:
        return read_history(self._checkout, self._cache_folder)

    @cached_property
    def _ignore_rules(self) -> str:
        return ignore_rules_stamp(self._checkout)

    def would_judge_the_same(self, row: KeptCode) -> bool:
        """Tells from the commits alone whether a row still holds, given that its session has not changed."""
        window = self._window(row)
        return row.note == window if isinstance(window, str) else row.cache_key == self._cache_key(window)

    def judge(self, sessions: Sequence[Work]) -> list[KeptCode]:
        placed = [self._placed(work) for work in sessions]
        ready = [one for one in placed if isinstance(one, _Placed)]
        ignored = ignored_among({path for one in ready for path in one.lines}, self._checkout)
        return [self._judged(one, ignored) if isinstance(one, _Placed) else one for one in placed]

    def _window(self, row: KeptCode) -> Window | str:
        """Returns the history to judge the session by, or the note that says why there is none."""
        if not (row.first_edit_at and row.due_at and row.due_at <= self._now):
            return notes.TOO_EARLY
        if not (history := self._history):
            return notes.UNREADABLE
        if history.updated_at < row.due_at.timestamp():
            return notes.NOT_UPDATED
        window = history.window(row.first_edit_at, row.due_at)
        return window or (notes.TOO_SHALLOW if history.is_shallow else notes.YOUNGER_HISTORY)

    def _cache_key(self, window: Window) -> str:
        return digest(window, self._ignore_rules)

    def _placed(self, work: Work) -> _Placed | KeptCode:
        if isinstance(window := self._window(work.row), str):
            return replace(work.row, note=window)
        versions, lines = FileVersions(self._objects, window), dict[str, dict[bytes, Line]]()
        try:
            places = place_files(work.files, versions, self._checkout.top)
            # New files in an unknown folder may just never have been committed.
            has_changed_old_files = any(work.files[name].replaced for name in places)
            is_foreign = has_changed_old_files and not any(_belongs(path, versions) for path in places.values())
        except MissingObject:
            return replace(work.row, note=notes.LACKS_OBJECTS)
        if is_foreign and not any(self._is_here(name.directory) for name in places):
            return replace(work.row, note=notes.OTHER_REPOSITORY, cache_key=self._cache_key(window))
        for name, path in places.items():
            lines.setdefault(path, {}).update(work.files[name].standing)
        return _Placed(work.row, window, versions, lines)

    def _is_here(self, directory: str) -> bool:
        return lies_in(directory, Path(self._checkout.top))

    def _judged(self, placed: _Placed, ignored: set[str]) -> KeptCode:
        window, versions = placed.window, placed.versions
        try:
            files = {
                path: lines.values()
                for path, lines in placed.lines.items()
                if lines and (path not in ignored or versions.has_file(path))
            }
            judgement = judge(files, versions)
        except MissingObject:
            return replace(placed.row, note=notes.LACKS_OBJECTS)
        lines = judgement.lines
        row = replace(
            placed.row,
            lines_written=lines.total(),
            lines_kept=lines[Fate.KEPT],
            lost_by_file=dict(judgement.lost_by_file.most_common(_FILES_NAMED)),
            judged_at_commit=window.last_commit,
            note=notes.PARTLY_SHALLOW
            if window.is_cut_short
            else notes.PARTLY_LACKING
            if versions.lacks_objects
            else None,
            # The objects that are missing may arrive without a new commit.
            cache_key=None if versions.lacks_objects else self._cache_key(window),
        )
        if row.note and judgement.lost_by_file:
            return row  # the lost lines may be in the commits that are missing
        return replace(
            row,
            lines_committed=lines.total() - lines[Fate.NEVER_COMMITTED],
            lines_rewritten=lines[Fate.REWRITTEN],
            lines_on_branch=lines[Fate.ON_BRANCH],
        )


def _belongs(path: str, versions: FileVersions) -> bool:
    """Tells whether the repository has the top-level folder of the path, or needs none for it."""
    folder, slash, _ = path.partition("/")
    return not slash or versions.has_folder(folder)
