"""The step that tests, at each batch, whether success or friction has changed."""

from collections.abc import Sequence

from retro_pipeline.analysis.look_back import TREND_LOOK_BACK
from retro_pipeline.analysis.rates import success_rate
from retro_pipeline.analysis.timeline import Timeline
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import per_batch
from retro_pipeline.metrics.batches import batches, positions, with_look_back
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.figures import Trend
from retro_pipeline.records.history import Batch, Session
from retro_pipeline.store.store import Between


@per_batch(batches, tables=(Trend,))
def trends(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch: whether success or friction has changed, by a test that stays valid however often it is
    repeated, with when it changed and what else changed then."""
    sessions = run.store.select(Session, position=positions(chunk, TREND_LOOK_BACK))
    policies = {
        batch.batch_number: f"version {run.policy_with_id(batch.policy_id).version} ({batch.policy_id})"
        for batch in with_look_back(run.store, chunk, TREND_LOOK_BACK)
    }
    approvals = run.store.values(
        JournalEntry, "history_ended_at proposal_id", action="approve", history_ended_at=Between()
    )
    timeline = Timeline(sessions, lambda session: policies.get(session.batch_number or 0), sorted(approvals))
    members = grouped_by(sessions, "batch_number")
    rows = []
    for batch in chunk:
        success, friction = timeline.trends_at(batch.last_position)
        own = success_rate(members[batch.batch_number]).value
        rows.append(Trend(batch_number=batch.batch_number, success_rate=own, success=success, friction=friction))
    run.store.insert(rows)
