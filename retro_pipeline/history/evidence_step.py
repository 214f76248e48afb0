"""The step that judges the stored events."""

from collections.abc import Collection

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
    version=1,
    reads=(StoredRecord, *EVENTS),
    writes=(TranscriptEvidence, JudgedCheck),
    settings=lambda policy: policy.checks,
    cache_key=lambda run: digest(checks_by_script(run.resource(judge_of).tasks)),
    runs_on_demand=True,
)
def transcript_evidence(run: Run, session_ids: list[str]) -> None:
    """One row per transcript: the counts, outcome, failures and signals that follow from its stored events, and the
    verdict on each of its checks. It reads no transcript,
    so a new version reaches the sessions whose transcripts are gone."""
    store, judge = run.store, run.resource(judge_of)
    stored = store.select(StoredRecord, session_id=session_ids, kind=["transcript", "subagent"], order_by="session_id")
    records = {row.source_id: row.record for row in stored if row.record.awaits_judging}
    judged_before = store.values(TranscriptEvidence, "source_id", session_id=session_ids)
    delete_evidence(store, {*judged_before, *records})
    judged, checks = [], list[JudgedCheck]()
    for source_id, events in load_events(store, list(records)):
        evidence = judge.evidence(records[source_id], events)
        record = judge.conclude(records[source_id], events, evidence)
        judged.append(TranscriptEvidence(source_id=source_id, session_id=record.session_id, record=record))
        checks += [
            JudgedCheck(source_id=source_id, number=call.number, ordinal=ordinal, line=call.line, **run._asdict())
            for call, runs in zip(evidence.calls, evidence.runs, strict=True)
            for ordinal, run in enumerate(runs)
        ]
    store.insert(judged)
    store.insert(checks)


def delete_evidence(store: Store, source_ids: Collection[int]) -> None:
    for table in (TranscriptEvidence, JudgedCheck):
        store.delete(table, source_id=list(source_ids))
