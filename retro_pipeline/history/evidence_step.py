"""The step that judges the stored events."""

from collections.abc import Collection
from importlib.metadata import version
from itertools import groupby

from retro_pipeline.core.diagnosis.checks import checks_by_script
from retro_pipeline.core.text import digest
from retro_pipeline.engine.incremental import per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.history.judging import judge_of
from retro_pipeline.history.stored_events import EVENTS, load_events
from retro_pipeline.records.bookkeeping import StoredRecord, TranscriptEvidence
from retro_pipeline.records.events import JudgedCheck
from retro_pipeline.store.store import Store


@per_session(
    version=5,
    reads=(StoredRecord, *EVENTS),
    writes=(TranscriptEvidence, JudgedCheck),
    settings=lambda policy: (policy.checks, policy.prices),
    cache_key=lambda run: digest(checks_by_script(run.resource(judge_of).tasks), version("genai-prices")),
    runs_on_demand=True,
)
def transcript_evidence(run: Run, session_ids: list[str]) -> None:
    """One row per transcript: the counts, outcome, failures, pushback, claims and cost that follow from its stored
    events, and the verdict on each of its checks. It reads no transcript, so a
    new version reaches the sessions whose transcripts are gone."""
    run.load_model_ahead()
    store, judge = run.store, run.resource(judge_of)
    stored = store.select(StoredRecord, session_id=session_ids, kind=["transcript", "subagent"], order_by="session_id")
    judged_before = store.values(TranscriptEvidence, "source_id", session_id=session_ids)
    delete_evidence(store, {*judged_before, *(row.source_id for row in stored)})
    # A transcript whose texts were removed keeps the judgement that it had at that time.
    judged = {row.source_id: row.record for row in stored if row.record.has_lost_texts and row.record.checks}
    records = {row.source_id: row.record for row in stored if row.record.awaits_judging}
    for _, of_a_session in groupby(load_events(store, list(records)), lambda one: records[one[0]].session_id):
        events = dict(of_a_session)
        concluded = judge.conclude_session([(records[source_id], own) for source_id, own in events.items()])
        judged |= zip(events, concluded, strict=True)
    store.insert(
        [
            JudgedCheck(source_id=source_id, ordinal=ordinal, **vars(check))
            for source_id, record in judged.items()
            for ordinal, check in enumerate(record.checks)
        ]
    )
    store.insert(
        [
            TranscriptEvidence(
                source_id=source_id, session_id=one.session_id, record=one.model_copy(update={"checks": []})
            )
            for source_id, one in judged.items()
        ]
    )


def delete_evidence(store: Store, source_ids: Collection[int]) -> None:
    for table in (TranscriptEvidence, JudgedCheck):
        store.delete(table, source_id=list(source_ids))
