"""The step that judges the stored events."""

from retro_pipeline.core.diagnosis.checks import checks_by_script
from retro_pipeline.core.text import digest
from retro_pipeline.engine.incremental import per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.history.judging import judge_of
from retro_pipeline.history.stored_events import EVENTS, load_events
from retro_pipeline.records.bookkeeping import StoredRecord, TranscriptEvidence


@per_session(
    version=2,
    reads=(StoredRecord, *EVENTS),
    writes=(TranscriptEvidence,),
    settings=lambda policy: policy.checks,
    cache_key=lambda run: digest(checks_by_script(run.resource(judge_of).tasks)),
    runs_on_demand=True,
)
def transcript_evidence(run: Run, session_ids: list[str]) -> None:
    """One row per transcript: the counts, outcome, failures and signals that follow from its stored events. It reads
    no file, so a new version reaches the sessions whose transcripts are gone."""
    store, judge = run.store, run.resource(judge_of)
    stored = store.select(StoredRecord, session_id=session_ids, kind=["transcript", "subagent"], order_by="session_id")
    records = {row.source_id: row.record for row in stored if row.record.awaits_judging}
    store.delete(TranscriptEvidence, session_id=session_ids)
    store.save(
        [
            TranscriptEvidence(
                source_id=source_id,
                session_id=records[source_id].session_id,
                record=judge.conclude(records[source_id], events),
            )
            for source_id, events in load_events(store, list(records))
        ]
    )
