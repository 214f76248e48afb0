"""Finds a workspace's input files, and tells which of them have to be read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.core.text import integer_key, printable
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.records.bookkeeping import Source, StoredRecord
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search
from retro_pipeline.store.store import Between, Store


@dataclass(frozen=True)
class InputFile:
    path: Path
    format: Format
    source_id: int
    short_path: str
    fingerprint: str
    known: Source | None

    @property
    def has_changed(self) -> bool:
        return self.known is None or self.known.fingerprint != self.fingerprint

    @property
    def modified_at(self) -> float:
        try:
            return self.path.stat().st_mtime
        except OSError:
            return 0

    def read(self, context: ReadContext) -> Reading:
        """One file that cannot be read costs nothing but itself."""
        try:
            return self.format.read(self.path, context)
        except OSError as error:
            return Reading(problems=[f"it cannot be read: {error.strerror}"], may_pass=True)
        except RecursionError:
            return Reading(problems=["its JSON is nested too deeply"])


class Discovery:
    def __init__(self, workspace: Workspace, store: Store, timezone: str | None) -> None:
        self._workspace, self._store, self._timezone = workspace, store, timezone
        self.known: Mapping[int, Source] = {source.source_id: source for source in store.select(Source)}
        # Paths that could not be looked at, with the cause.
        self.unreadable: dict[Path, str] = {}

    def source_id(self, path: Path) -> int:
        return integer_key(self._workspace.short_path(path))

    def files(self, format_: Format) -> Iterator[InputFile]:
        stored = sorted(self._store.values(StoredRecord, "project_root", project_root=Between()))
        existing = [root for root in stored if _is_folder(Path(root))]
        search = Search(
            self._workspace,
            project_roots=[*map(Path, existing)] if self._workspace.all_projects else [self._workspace.root],
            is_known=lambda path: self.source_id(path) in self.known,
            is_session=lambda session_id: self._store.count(StoredRecord, session_id=session_id) > 0,
            former_roots={*stored} - {*existing},
            unreadable=self.unreadable,
        )
        for path in dict.fromkeys(format_.find(search)):
            try:
                fingerprint = format_.fingerprint(path, self._timezone)
            except FileNotFoundError:
                continue  # deleted since it was listed
            except OSError as error:
                self.unreadable[path] = f"it cannot be read: {error.strerror}"
                continue
            short_path = self._workspace.short_path(path)
            source_id = integer_key(short_path)
            yield InputFile(path, format_, source_id, printable(short_path), fingerprint, self.known.get(source_id))


def _is_folder(path: Path) -> bool:
    try:
        return path.is_absolute() and path.is_dir()
    except (OSError, ValueError):
        return False
