"""Stores what each file says of its sessions, also when files move, vanish or are damaged."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path, PurePath

from retro_pipeline.core.projects import project_name
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import digest, printable
from retro_pipeline.engine.run import Run
from retro_pipeline.history.copied_advice import gives_advice, mark_borrowed, stored_held_advice, stored_transcripts
from retro_pipeline.history.discovery import Discovery, InputFile
from retro_pipeline.history.message_owners import claim_messages
from retro_pipeline.history.read_ahead import ReadAhead
from retro_pipeline.history.stored_events import delete_events, save_events
from retro_pipeline.history.team_inbox import UUID, as_sent_by
from retro_pipeline.history.text_limits import may_keep_texts, without_texts
from retro_pipeline.records.bookkeeping import MessageOwner, SessionChange, Source, StoredRecord
from retro_pipeline.records.events import Transcript
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.sources import saved_copies
from retro_pipeline.sources.agents.conversations import Conversation
from retro_pipeline.sources.base import Format, Reading
from retro_pipeline.sources.json_lines import COMPRESSED
from retro_pipeline.store.store import Store

_FILES_PER_TRANSACTION = 100


def log_changes(store: Store, session_ids: Sequence[str]) -> None:
    """Gives these sessions new revisions, so that the per-session steps derive them again."""
    numbered = enumerate(dict.fromkeys(session_ids), store.highest(SessionChange, "revision") + 1)
    store.save([SessionChange(session_id=session_id, revision=number) for number, session_id in numbered])


class RecordWriter:
    """Reads one format's files, and stores their records."""

    def __init__(self, run: Run, discovery: Discovery, format_: Format) -> None:
        self._run, self._store, self._discovery, self._format = run, run.store, discovery, format_
        gone = run.store.select(Source, source_id=discovery.missing(), format=format_.name)
        self._project_name = cache(project_name)
        self._gone = {source.source_id for source in gone}
        self._gone_by_name: dict[str, list[Source]] = defaultdict(list)
        for source in gone:
            self._gone_by_name[_plain_name(PurePath(source.path))].append(source)
        self._vanished = [source for source in gone if source.present]
        self._changed_sessions: list[str] = []
        self._to_read_again: set[int] = set()
        self._may_know_the_session = run.store.count(StoredRecord, kind=["transcript", "retrospection"]) > 0
        self._has_copies = run.workspace.recorded.is_dir()

    @cached_property
    def _just_gone(self) -> dict[str | None, Source]:
        """Returns the files that have vanished since the last run, keyed by their content."""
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
                    file = by_id.get(source_id) or self._discovery.file(source_id, self._format)
                    self._read(file, is_new=False, from_the_start=True)
                log_changes(self._store, self._changed_sessions)
                self._changed_sessions.clear()
        return len(changed)

    def _reading(self, file: InputFile, is_new: bool, from_the_start: bool, moved: Sequence[Source]) -> Reading:
        reading = self._run.resource(ReadAhead).read(file, from_the_start)
        carried = reading.conversation.carried if reading.conversation else None

        def claim(message_ids: Sequence[str], ends_at: datetime) -> set[str]:
            # Two files settle a repeated message when they first meet, and then it stays where it is.
            may_lose = self._discovery.found if is_new else ()
            earlier_paths = {source.source_id for source in moved}
            repeated, losers = claim_messages(
                self._store, file.source_id, message_ids, ends_at, earlier_paths, may_lose, carried
            )
            self._to_read_again |= losers
            return repeated

        reading.drop_repeats(claim)
        if carried is not None and (earlier := self._store.first(StoredRecord, source_id=file.source_id)):
            reading.date_record(earlier.record)
        return file.vetted(reading)

    def _read(self, file: InputFile, is_new: bool, from_the_start: bool = False) -> None:
        store = self._store
        namesakes = self._gone_by_name.get(_plain_name(file.path), []) if is_new else []
        reading = self._reading(file, is_new, from_the_start, namesakes)
        if (team := self._run.workspace.team) and (sender := team.sender_of(file.path)):
            reading.records = as_sent_by(sender, store, file, reading.records)
        else:
            reading.records = [self._with_project(record, file.path) for record in reading.records]
        reading = file.vetted(reading)  # again, since an id may have got its project's name
        records = reading.records
        for record in filter(gives_advice, records) if self._may_know_the_session else ():
            transcripts = stored_transcripts(self._run.workspace, store, record.session_id)
            mark_borrowed(record, transcripts, stored_held_advice(store, record.session_id))
        if self._has_copies and records and not (file.from_clone or reading.problems):
            saved_copies.follow_edit(self._run.workspace, file.path)
        named = {record.session_id for record in records}
        for source in list(namesakes):
            if named.issuperset(store.values(StoredRecord, "session_id", source_id=source.source_id)):
                namesakes.remove(source)
                self._drop_moved(source)
        if is_new and self._just_gone and (renamed := self._just_gone.pop(_content_key(records, file.path), None)):
            self._drop_moved(renamed)
        self._supersede([record for record in records if not (record.is_of_a_transcript or record.reflection)])
        old = [] if is_new else [row.record for row in store.select(StoredRecord, source_id=file.source_id)]
        # A file that is caught half written, or was damaged, must not take its sessions with it.
        is_damaged = not reading.is_whole and bool(reading.problems or not records)
        kept = [record for record in old if is_damaged and record.session_id not in named]
        if reading.conversation and records:
            records = [self._store_events(file, records[0], reading.conversation)]
        elif any(record.is_of_a_transcript for record in old) and not kept:
            delete_events(store, [file.source_id])
        self._replace_records(file.source_id, old, [*records, *kept])
        (store.insert if is_new else store.save)([self._source(file, reading, len(kept))])

    def _store_events(self, file: InputFile, record: SessionRecord, conversation: Conversation) -> SessionRecord:
        """Stores a transcript's events, and returns the record to store beside them."""
        events, is_continued = conversation.events, conversation.carried is not None
        # Where earlier texts are stored, `remove_old_texts` judges and removes them all together.
        has_texts = is_continued or may_keep_texts(self._run, record.last_active_at)
        stored = record if has_texts else without_texts(self._run, record, events)
        transcript = Transcript(
            source_id=file.source_id,
            session_id=record.session_id,
            path=file.short_path,
            directory=events.directory,
            has_texts=has_texts,
            cursor=conversation.cursor if has_texts else None,
        )
        save_events(self._store, transcript, events, is_continued)
        if any(events.by_table) or not is_continued:
            self._changed_sessions.append(record.session_id)
        return stored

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
        """Names the record's project now, while the project's git remote can still be read."""
        if self._run.workspace.all_projects:
            holder = next((str(folder.parent) for folder in path.parents if folder.name == ".claude"), None)
            record.project_root = record.project_root or (None if record.is_of_a_transcript else holder)
            record.project = record.project_root and printable(self._project_name(record.project_root))
            if self._is_another_projects_id(record):
                record.session_id = f"{record.session_id}@{record.project}"
        return record

    def _is_another_projects_id(self, record: SessionRecord) -> bool:
        """Tells whether another project may use the same id.

        Any project may have a `session-001`. A UUID names one session wherever it turns up.
        """
        if record.kind == "entry":
            return True  # every project numbers its entries by the day
        if UUID.search(record.session_id):
            return False
        others = self._store.select(StoredRecord, session_id=record.session_id)
        return any(record.project and row.record.project not in (None, record.project) for row in others)

    def _supersede(self, records: Sequence[SessionRecord]) -> None:
        """Deletes these sessions' records from files that are gone.

        The present file may be the same one under a new name.
        """
        if self._gone and records:
            for row in self._store.select(StoredRecord, session_id=[record.session_id for record in records]):
                if row.source_id in self._gone:
                    self._store.delete(StoredRecord, source_id=row.source_id, ordinal=row.ordinal)
                    self._changed_sessions.append(row.session_id)

    def _drop_moved(self, source: Source) -> None:
        self._changed_sessions += self._store.values(StoredRecord, "session_id", source_id=source.source_id)
        delete_events(self._store, [source.source_id])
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


def _plain_name(path: PurePath) -> str:
    """Returns the file's name without the suffix of compression, since compressing does not make it another file."""
    return path.name.removesuffix(COMPRESSED)


def _content_key(records: Sequence[SessionRecord], path: PurePath) -> str | None:
    """Returns a key that survives renaming, for a file whose name is its session's id."""
    if len(records) != 1 or records[0].session_id != path.stem:
        return None
    return digest(records[0].model_dump_json(exclude={"session_id"}), length=32)
