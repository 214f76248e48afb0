"""Loads rows in the shapes that the analyses take."""

from collections.abc import Sequence
from typing import Any

from retro_pipeline.analysis.alerts import BatchFigures
from retro_pipeline.analysis.merging import Account, by_session
from retro_pipeline.analysis.session_texts import SessionTexts
from retro_pipeline.analysis.timeline import TREND_LOOK_BACK
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.records.bookkeeping import Source, StoredRecord
from retro_pipeline.records.figures import Application, Drift, Recurrence, RecurringIssue, Trend
from retro_pipeline.records.history import Batch, Failure, Learning, Session
from retro_pipeline.records.session_record import RecordKind
from retro_pipeline.store.store import Between, Store


def positions(batches: Sequence[Batch], look_back: int = 0) -> Between:
    """The positions of consecutive batches, and of so many sessions before them."""
    return Between(batches[0].first_position - look_back, batches[-1].last_position)


def numbers(batches: Sequence[Batch]) -> Between:
    return Between(batches[0].batch_number, batches[-1].batch_number)


def with_look_back(store: Store, batches: Sequence[Batch], look_back: int) -> list[Batch]:
    return store.select(Batch, last_position=positions(batches, look_back))


def latest_sessions(store: Store) -> list[Session]:
    """The sessions that trends look back on, oldest first."""
    return store.select(Session, order_by="-timestamp", limit=TREND_LOOK_BACK)[::-1]


def load_texts(store: Store, **filters: Any) -> list[SessionTexts]:
    sessions = store.select(Session, order_by="position", **filters)
    ids = [session.session_id for session in sessions]
    learnings = grouped_by(store.select(Learning, session_id=ids, order_by="ordinal"), "session_id")
    failures = grouped_by(store.select(Failure, session_id=ids, order_by="ordinal"), "session_id")
    return [SessionTexts(one, learnings[one.session_id], failures[one.session_id]) for one in sessions]


def load_figures(store: Store, batches: Sequence[Batch]) -> list[BatchFigures]:
    """The figures of consecutive batches whose analyses are all done."""
    wanted = numbers(batches)
    sessions = grouped_by(store.select(Session, batch_number=wanted, order_by="position"), "batch_number")
    issues = grouped_by(store.select(RecurringIssue, batch_number=wanted, order_by="-count"), "batch_number")
    return [
        BatchFigures(batch, sessions[batch.batch_number], trend, drift, applied, issues[batch.batch_number], recurrence)
        for batch, trend, drift, applied, recurrence in zip(
            batches,
            store.select(Trend, batch_number=wanted),
            store.select(Drift, batch_number=wanted),
            store.select(Application, batch_number=wanted),
            store.select(Recurrence, batch_number=wanted),
            strict=True,
        )
    ]


def load_records(store: Store, session_ids: list[str], *kinds: RecordKind) -> list[Account]:
    """What the files say under these ids; with `kinds`, only records of those."""
    records = store.select(StoredRecord, session_id=session_ids, kind=list(kinds) or Between(), order_by="session_id")
    paths = dict(store.values(Source, "source_id path", source_id={row.source_id for row in records}))
    return [Account(row.record, paths[row.source_id]) for row in records]


def load_accounts(store: Store, session_ids: list[str]) -> list[list[Account]]:
    """For each of these that is a session, what the files say of it."""
    return list(by_session(load_records(store, session_ids)).values())
