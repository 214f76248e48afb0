"""Reads new and changed files into the store."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path, PurePath

from retro_pipeline.core.projects import project_name
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import digest, printable
from retro_pipeline.engine.policy import policy
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step
from retro_pipeline.history.borrowed_advice import gives_advice, mark_borrowed, stored_transcripts
from retro_pipeline.history.discovery import Discovery, InputFile, saving_folders_stamp
from retro_pipeline.history.message_owners import claim_messages
from retro_pipeline.history.team_inbox import UUID, as_sent_by
from retro_pipeline.records.bookkeeping import MessageOwner, SessionChange, Source, StoredRecord
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.sources import retrospections
from retro_pipeline.sources.base import Format, Reading
from retro_pipeline.sources.formats import FORMATS
from retro_pipeline.store.store import Between, Store

_FILES_PER_TRANSACTION = 100
_MANY_FILES = 10_000  # asking the disk about each then takes longer than starting a process


@step(policy, tables=(Source, StoredRecord))
def ingested_sources(run: Run) -> int:
    """One row per input file: transcripts, retrospections and other logs. Only new and changed files are read, none is
    written to, and secrets are masked on the way in."""
    (discovery, changed), read = run.head_start or begin_reading(run), 0
    try:
        for format_ in FORMATS:
            if format_ is not FORMATS[0]:
                run.read_ahead.begin(changed := discovery.changed_files(format_, run.read_ahead.take_survey(format_)))
            read += _Ingest(run, discovery, format_).read(changed) if changed else 0
    finally:
        run.head_start = None
        run.read_ahead.stop()
    _note_presence(run, discovery)
    with run.store.transaction():
        # No file changes when a session falls idle or a rate limit passes, but its reflection can go on then.
        log_changes(run.store, sorted(run.store.values(Reflection, "session_id", ask_again_at=Between(None, run.now))))
    return read


def begin_reading(run: Run) -> tuple[Discovery, list[InputFile]]:
    """Sets other processes to work on the files. Called early, they do so while this one still loads Dagster."""
    run.folders_when_read = saving_folders_stamp(run.workspace)
    discovery = Discovery(run.workspace, run.store, run.policy.timezone)
    run.head_start = discovery, discovery.changed_files(FORMATS[0])
    if discovery.known_count >= _MANY_FILES and not run.workspace.all_projects:
        (format_,) = (one for one in FORMATS if one.name == retrospections.FORMAT.name)
        run.read_ahead.begin_survey(run.workspace, format_, run.policy.timezone)
    run.read_ahead.begin(run.head_start[1])
    return run.head_start


def log_changes(store: Store, session_ids: Sequence[str]) -> None:
    numbered = enumerate(dict.fromkeys(session_ids), store.highest(SessionChange, "revision") + 1)
    store.save([SessionChange(session_id=session_id, revision=number) for number, session_id in numbered])


def _note_presence(run: Run, discovery: Discovery) -> None:
    store = run.store
    with store.transaction():
        was_gone = set(store.values(Source, "source_id", present=False))
        store.update(Source, {"present": False}, source_id=discovery.missing() - was_gone)
        store.update(Source, {"present": True}, source_id=was_gone & discovery.found.keys())
        for path, cause in discovery.unreadable.items():
            source_id = discovery.source_id(path)
            source = store.first(Source, source_id=source_id) or Source(
                source_id=source_id,
                path=printable(run.workspace.short_path(path)),
                format="unreadable",
                fingerprint="",
                present=True,
                records=0,
                run_id=run.options.run_id,
            )
            store.save([replace(source, present=True, problem=cause, fingerprint="")])


class _Ingest:
    """Reads one format's files."""

    def __init__(self, run: Run, discovery: Discovery, format_: Format) -> None:
        self._run, self._store, self._discovery, self._format = run, run.store, discovery, format_
        gone = run.store.select(Source, source_id=discovery.missing(), format=format_.name)
        self._project_name = cache(project_name)
        self._gone = {source.source_id for source in gone}
        self._gone_by_name: dict[str, list[Source]] = defaultdict(list)
        for source in gone:
            self._gone_by_name[PurePath(source.path).name].append(source)
        self._vanished = [source for source in gone if source.present]
        self._changed_sessions: list[str] = []
        self._to_read_again: set[int] = set()
        self._has_transcripts = bool(run.store.first(StoredRecord, kind="transcript"))

    @cached_property
    def _just_gone(self) -> dict[str | None, Source]:
        """Files that were there in the last run, by their content."""
        ids = [source.source_id for source in self._vanished]
        stored = grouped_by(self._store.select(StoredRecord, source_id=ids, kind="retrospection"), "source_id")
        keys = (
            _content_key([row.record for row in stored[one.source_id]], PurePath(one.path)) for one in self._vanished
        )
        return {key: source for key, source in zip(keys, self._vanished, strict=True) if key}

    def read(self, changed: Sequence[InputFile]) -> int:
        by_id = {file.source_id: file for file in changed}
        for chunk in self._run.in_chunks(changed, _FILES_PER_TRANSACTION, "reading files"):
            with self._store.transaction():
                for file in chunk:
                    self._read(file, file.is_new)
                while self._to_read_again:
                    source_id = self._to_read_again.pop()
                    self._read(by_id.get(source_id) or self._discovery.file(source_id, self._format), is_new=False)
                log_changes(self._store, self._changed_sessions)
                self._changed_sessions.clear()
        return len(changed)

    def _read(self, file: InputFile, is_new: bool) -> None:
        store = self._store
        namesakes = self._gone_by_name.get(file.path.name, []) if is_new else []

        def claim(message_ids: Sequence[str], ends_at: datetime) -> set[str]:
            moved = {source.source_id for source in namesakes}
            # Two files settle a repeated message when they first meet, and then it stays where it is.
            may_lose = self._discovery.found if is_new else ()
            repeated, losers = claim_messages(store, file.source_id, message_ids, ends_at, moved, may_lose)
            self._to_read_again |= losers
            return repeated

        reading = self._run.read_ahead.read(file, claim)
        if (team := self._run.workspace.team) and (sender := team.sender_of(file.path)):
            reading.records = as_sent_by(sender, store, file, reading.records)
        else:
            reading.records = [self._with_project(record, file.path) for record in reading.records]
        reading = file.without_forgotten(reading)  # again, since an id may have got its project's name
        records = reading.records
        for record in filter(gives_advice, records) if self._has_transcripts else ():
            mark_borrowed(record, stored_transcripts(self._run.workspace, store, record.session_id))
        named = {record.session_id for record in records}
        for source in list(namesakes):
            if named.issuperset(store.values(StoredRecord, "session_id", source_id=source.source_id)):
                namesakes.remove(source)
                self._drop_moved(source)
        if is_new and (renamed := self._just_gone.pop(_content_key(records, file.path), None)):
            self._drop_moved(renamed)
        self._supersede([record for record in records if record.activity is None and not record.reflection])
        old = [] if is_new else [row.record for row in store.select(StoredRecord, source_id=file.source_id)]
        # A file that is caught half written, or was damaged, must not take its sessions with it.
        is_damaged = not reading.is_whole and bool(reading.problems or not records)
        kept = [record for record in old if is_damaged and record.session_id not in named]
        self._replace_records(file.source_id, old, [*records, *kept])
        (store.insert if is_new else store.save)([self._source(file, reading, len(kept))])

    def _source(self, file: InputFile, reading: Reading, kept: int) -> Source:
        problem = reading.problem
        return Source(
            source_id=file.source_id,
            path=file.short_path,
            format=file.format.name,
            fingerprint="" if reading.may_pass else file.fingerprint,
            present=True,
            records=len(reading.records),
            problem=f"{problem}; what was read from it earlier is kept" if problem and kept else problem,
            unused_reason=reading.unused_reason,
            ends_at=reading.ends_at,
            run_id=self._run.options.run_id,
        )

    def _with_project(self, record: SessionRecord, path: Path) -> SessionRecord:
        """Named now, while the project's git remote can still be read."""
        if self._run.workspace.all_projects:
            holder = next((str(folder.parent) for folder in path.parents if folder.name == ".claude"), None)
            record.project_root = record.project_root or (holder if record.activity is None else None)
            record.project = record.project_root and printable(self._project_name(record.project_root))
            if self._is_another_projects_id(record):
                record.session_id = f"{record.session_id}@{record.project}"
        return record

    def _is_another_projects_id(self, record: SessionRecord) -> bool:
        """Any project may have a `session-001`. A UUID names one session wherever it turns up."""
        if record.kind == "entry":
            return True  # every project numbers its entries by the day
        if UUID.search(record.session_id):
            return False
        others = self._store.select(StoredRecord, session_id=record.session_id)
        return any(record.project and row.record.project not in (None, record.project) for row in others)

    def _supersede(self, records: Sequence[SessionRecord]) -> None:
        """What a file that is gone said of a session gives way to a present one, which may be it under a new name."""
        if self._gone and records:
            for row in self._store.select(StoredRecord, session_id=[record.session_id for record in records]):
                if row.source_id in self._gone:
                    self._store.delete(StoredRecord, source_id=row.source_id, ordinal=row.ordinal)
                    self._changed_sessions.append(row.session_id)

    def _drop_moved(self, source: Source) -> None:
        self._changed_sessions += self._store.values(StoredRecord, "session_id", source_id=source.source_id)
        for table in (StoredRecord, MessageOwner, Source):
            self._store.delete(table, source_id=source.source_id)

    def _replace_records(self, source_id: int, old: Sequence[SessionRecord], new: Sequence[SessionRecord]) -> None:
        before, after = grouped_by(old, "session_id"), grouped_by(new, "session_id")
        changed = [session_id for session_id in before | after if before.get(session_id) != after.get(session_id)]
        if not changed:
            return
        self._changed_sessions += changed
        if old:
            self._store.delete(StoredRecord, source_id=source_id)
        self._store.insert(
            [
                StoredRecord(
                    source_id=source_id,
                    ordinal=ordinal,
                    session_id=record.session_id,
                    kind=record.kind,
                    project_root=record.project_root,
                    record=record,
                )
                for ordinal, record in enumerate(new)
            ]
        )


def _content_key(records: Sequence[SessionRecord], path: PurePath) -> str | None:
    """For a file whose name is its session's id: what stays the same when the file is renamed."""
    if len(records) != 1 or records[0].session_id != path.stem:
        return None
    return digest(records[0].model_dump_json(exclude={"session_id"}), length=32)
