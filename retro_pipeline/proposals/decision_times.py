"""The step that places each decision on a proposal in the history."""

from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.history.loading import history_end
from retro_pipeline.records.decisions import DecisionTime, JournalEntry
from retro_pipeline.records.history import Session


@all_at_once(version=1, reads=(JournalEntry, Session), writes=(DecisionTime,), runs_on_demand=True)
def decision_times(run: Run) -> int:
    """One row per approval, rejection or undoing, with the newest session before it. Later sessions show its effect."""
    # The run that follows a decision is the first to have read every session before it.
    new = run.store.select(JournalEntry, history_ended_at=None)
    run.store.insert(
        [DecisionTime(number=one.number, history_ended_at=history_end(run.store, one.decided_at)) for one in new]
    )
    return len(new)
