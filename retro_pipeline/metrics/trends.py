"""The step that tests, at each batch, whether a measure has changed."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from retro_pipeline.analysis.look_back import TREND_LOOK_BACK
from retro_pipeline.analysis.rates import rate, rate_among, success_rate
from retro_pipeline.analysis.timeline import Timeline
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.run import Run
from retro_pipeline.metrics.batches import positions, with_look_back
from retro_pipeline.records.bookkeeping import PolicyVersion
from retro_pipeline.records.decisions import DecisionTime, JournalEntry
from retro_pipeline.records.figures import Trend
from retro_pipeline.records.history import Batch, BatchMember, Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.records.measures import FRICTION, MEASURES, SUCCESS
from retro_pipeline.records.results import MeasureResult, TrendResult
from retro_pipeline.store.store import Between, Store

_NO_DATA = TrendResult("insufficient_data", sessions=0, overall=rate(0, 0))


def _approvals(store: Store) -> list[tuple[datetime, str]]:
    """Returns for each approval the time of the last session before it, and the proposal's id."""
    return sorted(
        store.values(JournalEntry, "history_ended_at proposal_id", action="approve", history_ended_at=Between())
    )


def _approvals_by_batch(run: Run) -> dict[str, int]:
    """Returns for each approval the first batch that it can have affected, which is the first with a later session."""
    firsts = {
        f"{proposal_id} {moment}": run.store.first(
            Batch, timestamp=Between(moment + timedelta.resolution), order_by="batch_number"
        )
        for moment, proposal_id in _approvals(run.store)
    }
    return {approval: batch.batch_number for approval, batch in firsts.items() if batch}


@per_batch(
    version=2,
    reads=(Session, KeptCode, BatchMember, PolicyVersion, JournalEntry, DecisionTime),
    writes=(Trend,),
    events=_approvals_by_batch,
)
def trends(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch: each measure's figure, and whether it has changed, by a test that stays valid however often
    it is repeated, with when it changed and what else changed then."""
    sessions = run.store.select(Session, position=positions(chunk, TREND_LOOK_BACK))
    policies = {
        batch.batch_number: f"version {run.policy_with_id(batch.policy_id).version} ({batch.policy_id})"
        for batch in with_look_back(run.store, chunk, TREND_LOOK_BACK)
    }
    timeline = Timeline(sessions, lambda session: policies.get(session.batch_number or 0), _approvals(run.store))
    members = grouped_by(sessions, "batch_number")
    rows = []
    for batch in chunk:
        found, own = timeline.trends_at(batch.last_position), members[batch.batch_number]
        rows.append(
            Trend(
                batch_number=batch.batch_number,
                success_rate=success_rate(own).value,
                success=found.get(SUCCESS.name, _NO_DATA),
                friction=found.get(FRICTION.name, _NO_DATA),
                measures={name: MeasureResult(rate_among(own, MEASURES[name]), one) for name, one in found.items()},
            )
        )
    run.store.insert(rows)
