"""The code location of a team: its job, its sensor and its schedule."""

import time

import dagster as dg

from retro_pipeline.core.team import Team
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.integrations.team.workspaces import label_of, workspaces_of
from retro_pipeline.orchestration.backlog import waiting_work
from retro_pipeline.orchestration.instance import project_tag
from retro_pipeline.orchestration.run_log import failing_on_mistakes
from retro_pipeline.orchestration.sensor import WORK_TAG, giving_up, has_live_run, next_run_key
from retro_pipeline.orchestration.team_celery import RUN_LOCK
from retro_pipeline.orchestration.team_job import TEAM_TAG, retrospect_team, selecting
from retro_pipeline.store.postgres import is_held

# Dagster ends a sensor's tick after 60 seconds.
_SECONDS_TO_LOOK = 25


@dg.sensor(
    job=retrospect_team,
    minimum_interval_seconds=30,
    default_status=dg.DefaultSensorStatus.RUNNING,
    description="Starts a run for the workspaces that have new files, a new policy, or a run that failed.",
)
def new_in_inbox(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    with failing_on_mistakes():
        return _decide(context, Team.locate())


def _decide(context: dg.SensorEvaluationContext, team: Team) -> dg.RunRequest | dg.SkipReason:
    instance = context.instance
    if is_held(team, RUN_LOCK) or has_live_run(instance, TEAM_TAG):
        return dg.SkipReason("A run is under way.")
    if not (due := _due(context, workspaces_of(team))):
        return dg.SkipReason("Nothing is new.")
    work = digest(sorted(due.items()))
    if reason := giving_up(instance, work):
        return reason
    return dg.RunRequest(run_key=next_run_key(instance, work), run_config=selecting(list(due)), tags={WORK_TAG: work})


def _due(context: dg.SensorEvaluationContext, workspaces: list[Workspace]) -> dict[str, str]:
    """Returns the workspaces that have work waiting.

    If a tick cannot look at them all, the next begins where it stopped.
    """
    first, deadline = int(context.cursor or 0), time.monotonic() + _SECONDS_TO_LOOK
    due, stopped_at = {}, 0
    for number, workspace in list(enumerate(workspaces))[first:] or enumerate(workspaces):
        last = context.instance.get_runs(dg.RunsFilter(tags=project_tag(workspace)), limit=1)
        if work := waiting_work(workspace) or (last and not last[0].is_success and "failed"):
            due[label_of(workspace)] = str(work)
        if time.monotonic() > deadline:
            stopped_at = number + 1
            break
    context.update_cursor(str(stopped_at))
    return due


daily_reports = dg.ScheduleDefinition(
    name="daily_reports",
    job=retrospect_team,
    cron_schedule="0 9 * * *",
    execution_timezone="UTC",
    run_config=selecting([]),
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Runs every workspace, which writes the periodic reports that are due.",
)

defs = dg.Definitions(jobs=[retrospect_team], sensors=[new_in_inbox], schedules=[daily_reports])
