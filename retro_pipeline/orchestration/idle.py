"""Tells whether a run would have nothing to do, without starting Dagster."""

import logging

from retro_pipeline.engine.run import Run
from retro_pipeline.history.ingest import FileSearch, has_read_all_recorded
from retro_pipeline.orchestration.last_run import is_as_last_run_left_it

log = logging.getLogger(__name__)


def has_nothing_to_do(run: Run) -> bool:
    """Has each step look for work, and stops at the first that would write.

    Only a step knows all that calls for it: a file, a commit, or time passing. So none of that is listed twice.
    """
    store = run.store
    if run.resource(FileSearch).changed_transcripts or not has_read_all_recorded(run):
        return False
    if not is_as_last_run_left_it(run.workspace, store):
        return False
    from retro_pipeline.orchestration.steps import PIPELINE
    from retro_pipeline.reports.period_steps import weekly_report

    steps = [step for step in PIPELINE.steps if step is not weekly_report]  # that has a job of its own
    try:
        with store.refusing_changes():
            if all(PIPELINE.finds_no_work(step, run) for step in steps):
                return True
    except Exception as cause:  # the run proper meets any fault again, and explains it
        log.debug("There is work for a run: %r", cause)
    run.start_afresh()
    return False
