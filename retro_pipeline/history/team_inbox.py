"""Fits the records of a file in a team's inbox to what other files have said of the same sessions."""

import re
from collections.abc import Sequence

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.team import Sender
from retro_pipeline.core.text import printable
from retro_pipeline.history.discovery import InputFile
from retro_pipeline.history.stored_events import delete_events
from retro_pipeline.records.bookkeeping import MessageOwner, Source, StoredRecord
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.sources import shared_sessions
from retro_pipeline.store.store import Store

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def as_sent_by(sender: Sender, store: Store, file: InputFile, records: Sequence[SessionRecord]) -> list[SessionRecord]:
    """Attributes the records to their sender. Call it in the transaction that stores the result."""
    origin, is_shared = printable("/".join(sender)), file.format.name == shared_sessions.FORMAT.name
    kept = []
    for session_id, own in grouped_by(records, "session_id").items():
        for record in own:
            record.project_root, record.project = origin, printable(sender.project)
            record.person = printable(sender.person)
        others = [row for row in store.select(StoredRecord, session_id=session_id) if row.source_id != file.source_id]
        sources = {one.source_id: one for one in store.select(Source, source_id={row.source_id for row in others})}
        # A store that was moved here holds the laptop's records, whose place the shared ones take.
        moved = [row for row in others if is_shared and _is_from_a_laptop(sources[row.source_id])]
        others = [row for row in others if row not in moved]
        if _is_a_namesake(own, [row.record for row in others]):
            _rename(own, f"{session_id}@{origin}")
            kept += own
            continue
        for row in moved:
            store.delete(StoredRecord, source_id=row.source_id, ordinal=row.ordinal)
            store.delete(MessageOwner, source_id=row.source_id)
            delete_events(store, [row.source_id])
        # Transcripts tell their copies apart by their messages, which a shared session does not have.
        counted = {
            (row.kind, row.record.timestamp)
            for row in others
            if row.record.is_of_a_transcript
            and (is_shared or sources[row.source_id].format == shared_sessions.FORMAT.name)
        }
        kept += [record for record in own if (record.kind, record.timestamp) not in counted]
    return kept


def _is_from_a_laptop(source: Source) -> bool:
    return not source.present and not source.path.startswith(("../inbox/", "../../inbox/"))


def _is_a_namesake(own: Sequence[SessionRecord], others: Sequence[SessionRecord]) -> bool:
    """Tells whether a different session has the same id.

    Anyone may have a `session-001`. But a retrospection that a team tracks in git comes from everyone alike.
    """
    first = own[0]
    if UUID.search(first.session_id) or any(one.project_root == first.project_root for one in others):
        return False
    if first.kind == "entry":
        return any(one.project not in (None, first.project) for one in others)
    stories = {_story(one) for one in others if one.project in (None, first.project)}
    return bool(others) and stories.isdisjoint(map(_story, own))


def _story(record: SessionRecord) -> object:
    intent = None if record.is_of_a_transcript else record.intent  # a transcript has none until it is judged
    return record.kind, intent, None if record.timestamp_is_file_time else record.timestamp


def _rename(records: Sequence[SessionRecord], session_id: str) -> None:
    for record in records:
        record.session_id = session_id
        if record.reflection:
            record.reflection.session_id = session_id
