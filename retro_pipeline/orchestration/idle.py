"""Tells whether a run would have nothing to do, without starting Dagster."""

import logging
from datetime import datetime, time, timedelta

from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step
from retro_pipeline.history.ingest import FileSearch, has_read_all_recorded
from retro_pipeline.history.text_limits import next_expiry
from retro_pipeline.metrics.kept_code.step import next_coming_due
from retro_pipeline.orchestration.last_run import last_complete_run
from retro_pipeline.records.history import Session
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.store.store import Between

log = logging.getLogger(__name__)


def has_nothing_to_do(run: Run) -> bool:
    """Tells whether no step has work, such as a new file, a commit or time passing.

    It stops at the first step that would write.
    """
    store = run.store
    if run.resource(FileSearch).changed_transcripts or not has_read_all_recorded(run):
        return False
    if not last_complete_run(run.workspace):
        return False
    from retro_pipeline.orchestration.steps import PIPELINE

    try:
        with store.refusing_changes():
            if all(PIPELINE.finds_no_work(step, run) for step in _steps_of_a_run()):
                return True
    except Exception as cause:  # the run proper meets any fault again, and explains it
        log.debug("There is work for a run: %r", cause)
    run.start_afresh()
    return False


def idle_until(run: Run) -> datetime:
    """Returns the time at which there is work again though no file changes. Call it after a complete run."""
    from retro_pipeline.orchestration.steps import PIPELINE

    store, zone, ahead = run.store, run.policy.zone, Between(run.now)
    if run.policy.publishing.qdrant or not all(PIPELINE.is_current(step, run) for step in _steps_of_a_run()):
        return run.now
    midnight = datetime.combine(run.now.astimezone(zone).date() + timedelta(days=1), time.min, zone)  # reports fall due
    return min(
        midnight,
        *store.values(Session, "timestamp", timestamp=ahead),
        *store.values(Session, "ready_at", ready_at=ahead),
        *store.values(Reflection, "ask_again_at", ask_again_at=Between()),
        next_coming_due(store) or midnight,
        next_expiry(run) or midnight,
    )


def _steps_of_a_run() -> list[Step]:
    from retro_pipeline.orchestration.steps import PIPELINE
    from retro_pipeline.reports.period_steps import weekly_report

    return [step for step in PIPELINE.steps if step is not weekly_report]  # that has a job of its own
