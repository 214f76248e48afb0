"""Finds a workspace's input files, and tells which of them have to be read."""

import os
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, replace
from pathlib import Path

from retro_pipeline.core.clone import Clone
from retro_pipeline.core.limits import TOO_DEEP
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import integer_key, printable
from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace
from retro_pipeline.records.bookkeeping import Source, StoredRecord
from retro_pipeline.records.decisions import Forgotten
from retro_pipeline.sources import saved_copies
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search
from retro_pipeline.store.store import Between, Store


@dataclass(frozen=True)
class InputFile:
    path: Path
    format: Format
    source_id: int
    short_path: str
    fingerprint: str
    is_new: bool
    forgotten: Set[str]  # the sessions that no file may bring back
    from_clone: bool

    @property
    def modified_at(self) -> float:
        try:
            return self.path.stat().st_mtime
        except OSError:
            return 0

    @property
    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0

    def read(self, context: ReadContext) -> Reading:
        return self.vetted(read_safely(self.format.read, self.path, context))

    def vetted(self, reading: Reading) -> Reading:
        """Marks the records that came with a clone, and leaves out those of forgotten sessions."""
        for record in reading.records if self.from_clone else ():
            record.from_clone = True
        kept = [record for record in reading.records if record.session_id not in self.forgotten]
        if len(kept) == len(reading.records):
            return reading
        if not kept:
            return Reading(unused_reason="you had its session forgotten", ends_at=reading.ends_at, is_whole=True)
        return replace(reading, records=kept)


def read_safely(read: Callable[[Path, ReadContext], Reading], path: Path, context: ReadContext) -> Reading:
    """Reads a file so that a failure affects no other file."""
    try:
        reading = read(path, context)
    except OSError as error:
        return Reading(problems=[f"it cannot be read: {error.strerror}"], may_pass=True)
    except RecursionError:
        return Reading(problems=[f"its JSON is {TOO_DEEP}"])
    for record in reading.records:
        record.session_id = mask(record.session_id)  # it may come from the file's name
    return reading


@dataclass(frozen=True)
class FileListing:
    """Lists a format's files as they are now, by source id."""

    names: dict[int, str]
    fingerprints: dict[int, str]
    unreadable: dict[Path, str]


def list_files_in_worker(workspace: Workspace, format_: Format, timezone: str | None) -> FileListing:
    """Lists a format's files in a worker process. The format must find its files without asking the store."""
    with Store("sqlite://") as empty:
        return Discovery(workspace, empty, timezone).survey(format_)


class Discovery:
    def __init__(self, workspace: Workspace, store: Store, timezone: str | None) -> None:
        self._workspace, self._store, self._timezone = workspace, store, timezone
        self._inside = os.path.join(workspace.root, "")  # noqa: PTH118
        # By source id: the files that earlier runs read with their fingerprints, and those seen so far.
        self._known: dict[int, str] = dict(store.values(Source, "source_id fingerprint"))
        self.found: dict[int, str] = {}
        self._clone = Clone()
        self._forgotten = set(store.values(Forgotten, "session_id"))
        # Paths that could not be looked at, with the cause.
        self.unreadable: dict[Path, str] = {}

    def source_id(self, path: Path | str) -> int:
        return integer_key(self._short_path(str(path)))

    def _short_path(self, name: str) -> str:
        """Does what `Workspace.short_path` does, but faster."""
        if name.startswith(self._inside):
            return name[len(self._inside) :].replace(os.sep, "/")
        return self._workspace.short_path(Path(name)) if self._workspace.team else name

    def read_again(self, source_ids: Iterable[int]) -> None:
        """Counts these known files as changed."""
        self._known |= dict.fromkeys(source_ids, "")

    def survey(self, format_: Format) -> FileListing:
        survey = FileListing({}, {}, self.unreadable)
        for name in map(str, format_.find(self._search())):
            try:
                fingerprint = format_.fingerprint(name, self._timezone)
            except FileNotFoundError:
                continue  # deleted since it was listed
            except OSError as error:
                self.unreadable[Path(name)] = f"it cannot be read: {error.strerror}"
                continue
            source_id = self.source_id(name)
            survey.names[source_id], survey.fingerprints[source_id] = name, fingerprint
        return survey

    def changed_files(self, format_: Format, survey: FileListing | None = None) -> list[InputFile]:
        """Returns the new and changed files. Every file of the format goes into `found`."""
        survey = survey or self.survey(format_)
        self.found |= survey.names
        self.unreadable |= survey.unreadable
        return [
            self.file(source_id, format_, fingerprint)
            for source_id, fingerprint in survey.fingerprints.items()
            if self._known.get(source_id) != fingerprint
        ]

    @property
    def known_count(self) -> int:
        return len(self._known)

    def file(self, source_id: int, format_: Format, fingerprint: str = "") -> InputFile:
        """Returns a file that was found, by default with the fingerprint from when it was last read."""
        name, known = self.found[source_id], self._known.get(source_id)
        short_path = printable(self._short_path(name))
        path, fingerprint = Path(name), fingerprint or known or ""
        from_clone = self._clone.has(name) and not self._is_as_recorded(path)
        return InputFile(path, format_, source_id, short_path, fingerprint, known is None, self._forgotten, from_clone)

    def _is_as_recorded(self, path: Path) -> bool:
        """Tells whether the file is as `retro record` saved it, and so stays the user's own when they commit it."""
        roots = (folder.parent for folder in path.parents if folder.name == ".claude")
        return any(saved_copies.is_unchanged(Workspace(root), path) for root in roots)

    def missing(self) -> set[int]:
        """Returns the ids of the files that earlier runs read, and that have not been found so far."""
        return self._known.keys() - self.found.keys()

    def _search(self) -> Search:
        stored = sorted(self._store.values(StoredRecord, "project_root", project_root=Between()))
        existing = [root for root in stored if _is_folder(Path(root))]
        return Search(
            self._workspace,
            project_roots=[*map(Path, existing)] if self._workspace.all_projects else [self._workspace.root],
            is_known=lambda path: self.source_id(path) in self._known,
            is_session=lambda session_id: self._store.count(StoredRecord, session_id=session_id) > 0,
            former_roots={*stored} - {*existing},
            unreadable=self.unreadable,
        )


def _is_folder(path: Path) -> bool:
    try:
        return path.is_absolute() and path.is_dir()
    except (OSError, ValueError):
        return False


def saving_folders_stamp(workspace: Workspace) -> list[int]:
    """Returns a stamp that changes when a retrospection or a reflection is recorded."""
    folders = (workspace.root / RETROSPECTIONS, workspace.reflections, workspace.recorded)
    return [folder.stat().st_mtime_ns if _is_folder(folder) else 0 for folder in folders]
