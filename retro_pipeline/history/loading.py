"""Loads rows in the shapes that the analyses take."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from retro_pipeline.analysis.look_back import TREND_LOOK_BACK
from retro_pipeline.analysis.session_texts import SessionTexts
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.history.merging import SourcedRecord, by_session
from retro_pipeline.records.bookkeeping import Source, StoredRecord, TranscriptEvidence
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.records.reflections import Reflection, ReflectionResult
from retro_pipeline.records.session_record import RecordKind
from retro_pipeline.store.store import Between, Store

# What `load_records` and `load_session_records` read, and what `load_texts` does.
RECORDS = (Source, StoredRecord, TranscriptEvidence)
TEXTS = (Session, Learning, Failure)


def latest_sessions(store: Store) -> list[Session]:
    """Returns the sessions that trends look back on, oldest first."""
    return store.select(Session, order_by="-timestamp", limit=TREND_LOOK_BACK)[::-1]


def load_texts(store: Store, **filters: Any) -> list[SessionTexts]:
    """Loads the matching sessions with their learnings and failures, in the order of their positions."""
    sessions = store.select(Session, order_by="position", **filters)
    ids = [session.session_id for session in sessions]
    learnings = grouped_by(store.select(Learning, session_id=ids, order_by="ordinal"), "session_id")
    failures = grouped_by(store.select(Failure, session_id=ids, order_by="ordinal"), "session_id")
    return [SessionTexts(one, learnings[one.session_id], failures[one.session_id]) for one in sessions]


def load_records(store: Store, session_ids: list[str], *kinds: RecordKind) -> list[SourcedRecord]:
    """Loads the stored records of these sessions; with `kinds`, only the records of those kinds.

    A transcript's record comes with the conclusions from its events.
    """
    records = store.select(StoredRecord, session_id=session_ids, kind=list(kinds) or Between(), order_by="session_id")
    paths = dict(store.values(Source, "source_id path", source_id={row.source_id for row in records}))
    unjudged = {row.source_id for row in records if row.record.awaits_judging}
    judged = {
        (one.source_id, one.session_id): one.record for one in store.select(TranscriptEvidence, source_id=unjudged)
    }
    return [
        SourcedRecord(judged.get((row.source_id, row.session_id), row.record), paths[row.source_id]) for row in records
    ]


def load_session_records(store: Store, session_ids: list[str]) -> list[list[SourcedRecord]]:
    """Loads the records of each of these ids that is a session."""
    return list(by_session(load_records(store, session_ids)).values())


def history_end(store: Store, moment: datetime) -> datetime:
    """Returns the time of the last session before the moment, or the moment itself if there is none."""
    last = store.first(Session, timestamp=Between(None, moment), order_by="-timestamp")
    return last.timestamp if last else moment


def at_positions(loaded: Sequence[SessionTexts], first: int, last: int) -> Sequence[SessionTexts]:
    """Returns the sessions from position `first` to `last`, of those that `load_texts` gave."""
    start, end = (bisect_left(loaded, at, key=lambda texts: texts.session.position or 0) for at in (first, last + 1))
    return loaded[start:end]


def load_reflections(store: Store, session_ids: list[str]) -> dict[str, ReflectionResult]:
    return {row.session_id: row.document for row in store.select(Reflection, session_id=session_ids)}
