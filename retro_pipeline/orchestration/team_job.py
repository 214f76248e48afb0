"""The team's job: one step per workspace, each of which materialises the same assets as `retro run`."""

import os
from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.team import Team, schema_of
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import RunOptions, open_run
from retro_pipeline.integrations.team.workspaces import chosen_workspaces, label_of, workspaces_of
from retro_pipeline.orchestration.instance import OFFLINE_VARIABLE, project_tag
from retro_pipeline.orchestration.launch import materialise_all
from retro_pipeline.orchestration.run_log import failing_on_mistakes, log_level, log_progress
from retro_pipeline.orchestration.team_celery import team_executor
from retro_pipeline.records.history import Session

TEAM_TAG = {"retro/team": "yes"}
OFFLINE_TAG = "retro/offline"
MOST_DEATHS = 3


class Selection(dg.Config):
    only: list[str] = Field([], description="Such as projects/shop, people/ann or everyone. Empty for all.")


def selecting(labels: list[str], level: str = "INFO") -> dict[str, object]:
    return {"ops": {"workspaces": {"config": {"only": labels}}}, **log_level(level)}


@dg.op(out=dg.DynamicOut(str), description="Lists the team's projects and people, and the workspace of everyone.")
def workspaces(config: Selection) -> Iterator[dg.DynamicOutput[str]]:
    team = Team.locate()
    with failing_on_mistakes():
        chosen = chosen_workspaces(team, config.only) if config.only else workspaces_of(team)
    for workspace in chosen:
        yield dg.DynamicOutput(label_of(workspace), mapping_key=schema_of(workspace.place))


@dg.op(out=dg.Out(dg.Nothing), description="Brings one workspace up to date, in a run of its own.")
def retrospect(context: dg.OpExecutionContext, label: str) -> None:
    if _earlier_starts(context) >= MOST_DEATHS:
        raise dg.Failure(f"{MOST_DEATHS} workers have died on it, perhaps for lack of memory.")
    workspace = Workspace.in_team(Team.locate(), *label.split("/"))
    offline = os.environ.get(OFFLINE_VARIABLE) == "1" or OFFLINE_TAG in context.run.tags
    try:
        with open_run(workspace, RunOptions(offline=offline, report_progress=log_progress(context.log))) as run:
            _close_killed_runs(context.instance, workspace)
            counts = {"new_sessions": materialise_all(run), "sessions": run.store.count(Session)}
    except (RetroError, OSError) as error:
        raise dg.Failure(str(error)) from None
    links = {
        "dashboard": dg.MetadataValue.path(workspace.dashboard),
        "run": dg.MetadataValue.dagster_run(run.options.run_id),
    }
    context.add_output_metadata({**counts, **links})


def _earlier_starts(context: dg.OpExecutionContext) -> int:
    """Counts how often this step was started before, since Celery would forever retry a task that kills its worker."""
    starts = context.instance.all_logs(context.run.run_id, of_type=dg.DagsterEventType.STEP_START)
    return sum(one.step_key == f"retrospect[{context.get_mapping_key()}]" for one in starts) - 1


def _close_killed_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    """Marks the workspace's unfinished runs as failed.

    Its runs begin under its lock, which we hold, so none is alive.
    """
    under_way = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=under_way, tags=project_tag(workspace))):
        instance.report_run_failed(run, "Its process ended without a result.")


@dg.job(executor_def=team_executor, tags=TEAM_TAG, description="Spreads the team's workspaces over its Celery workers.")
def retrospect_team() -> None:
    workspaces().map(retrospect)
