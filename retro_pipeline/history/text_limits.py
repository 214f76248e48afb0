"""Holds the store to the policy's limit on keeping the words of transcripts.

Without its words a transcript cannot be judged again, so it is judged one last time, and those conclusions stay.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.run import Run
from retro_pipeline.history.judging import judge_of
from retro_pipeline.history.stored_events import read_events, save_events
from retro_pipeline.records.bookkeeping import Source, StoredRecord
from retro_pipeline.records.events import Events, Transcript
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.store.store import Between

_LONGEST_LIMIT = 365_000  # days; more would reach before the year 1


def may_keep_texts(run: Run, ended_at: datetime | None) -> bool:
    limits = run.policy.history
    if not (limits.keep_texts and limits.keep_texts_days and ended_at):
        return limits.keep_texts
    return ended_at > run.now - timedelta(days=min(limits.keep_texts_days, _LONGEST_LIMIT))


def next_expiry(run: Run) -> datetime | None:
    """Returns the time at which the oldest texts that are still kept pass the limit, if there is one."""
    if not (days := min(run.policy.history.keep_texts_days or 0, _LONGEST_LIMIT)):
        return None
    ends = run.store.values(Source, "ends_at", ends_at=Between(run.now - timedelta(days=days)))
    return min(ends) + timedelta(days=days) if ends else None


def without_texts(run: Run, record: SessionRecord, events: Events | None) -> SessionRecord:
    """Returns a transcript's record with its conclusions and without its words, and empties the events' texts."""
    if events:
        record = run.resource(judge_of).conclude(record, events)
        for turn in events.turns:
            turn.text = ""
        for call in events.calls:
            call.target = call.output = ""
        for edit in events.edits:
            edit.added = edit.removed = ""
    record = record.without_quotes()
    failures = [
        one.model_copy(update={"description": one.title or "A call failed", "recovery": None})
        for one in record.failures
    ]
    return record.model_copy(
        update={"intent": None, "signals": [], "procedure": [], "failures": failures, "has_lost_texts": True}
    )


def remove_old_texts(run: Run) -> list[str]:
    """Removes the texts that are past the limit, and returns their sessions. Call it in a transaction."""
    store, limits = run.store, run.policy.history
    if limits.keep_texts and not limits.keep_texts_days:
        return []
    due = [
        row
        for row in store.select(StoredRecord, kind=["transcript", "subagent"])
        if not (row.record.has_lost_texts or may_keep_texts(run, row.record.last_active_at))
    ]
    for source_id, rows in grouped_by(due, "source_id").items():
        events = read_events(store, [source_id]).get(source_id)
        for row in rows:
            record = without_texts(run, row.record, events)
            store.update(StoredRecord, {"record": record}, source_id=source_id, ordinal=row.ordinal)
        if events and (transcript := store.first(Transcript, source_id=source_id)):
            save_events(store, replace(transcript, cursor=None, has_texts=False), events, is_continued=False)
    return [row.session_id for row in due]
