"""Starts the team's job from the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import private_by_default
from retro_pipeline.core.team import Team, schema_of
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.integrations.team.setting_up import check_servers
from retro_pipeline.integrations.team.workspaces import label_of
from retro_pipeline.orchestration.instance import loaded, prepare_team_instance
from retro_pipeline.orchestration.team_celery import live_workers
from retro_pipeline.orchestration.team_job import OFFLINE_TAG, retrospect_team, selecting
from retro_pipeline.store.postgres import holding

_SECONDS_FOR_A_WORKER = 15


@dataclass(frozen=True)
class Outcome:
    workspace: str
    dashboard: Path
    sessions: int | None = None
    new_sessions: int | None = None
    error: str | None = None


@contextmanager
def team_instance(team: Team) -> Iterator[dg.DagsterInstance]:
    """Opens the team's Dagster instance. Raises RetroError if a server cannot be used."""
    check_servers(team)
    with holding(team, "creating Dagster's tables"):
        home = prepare_team_instance(team)
        instance = loaded(home, lambda: dg.DagsterInstance.from_config(str(home)))
    with instance:
        yield instance


def run_team(team: Team, workspaces: list[Workspace], offline: bool) -> list[Outcome]:
    """Runs the team's job, and waits for the workers. One workspace's failure does not stop the others."""
    job = dg.build_reconstructable_job(__name__, _job.__name__, reconstructor_working_directory=str(team.dagster_home))
    with private_by_default(), team_instance(team) as instance:
        if not live_workers(team, _SECONDS_FOR_A_WORKER, enough=1):
            raise RetroError("No worker answers. Start one with `retro team worker`.")
        config = selecting([label_of(one) for one in workspaces], "CRITICAL")
        with dg.execute_job(job, instance, run_config=config, tags={OFFLINE_TAG: "yes"} if offline else {}) as result:
            return [_outcome(one, result) for one in workspaces]


def _job() -> dg.JobDefinition:
    return retrospect_team


def _outcome(workspace: Workspace, result: dg.JobExecutionResult) -> Outcome:
    label, step = label_of(workspace), f"retrospect[{schema_of(workspace.place)}]"
    for event in result.all_events:
        if event.step_key == step and event.is_successful_output:
            metadata = event.step_output_data.metadata
            sessions, new = (int(str(metadata[name].value)) for name in ("sessions", "new_sessions"))
            return Outcome(label, workspace.dashboard, sessions, new)
        if event.step_key in (step, "workspaces") and event.is_step_failure:
            failure = event.step_failure_data
            error = failure.error and (failure.error.cause or failure.error)
            cause = (failure.user_failure_data and failure.user_failure_data.description) or (error and error.message)
            return Outcome(label, workspace.dashboard, error=str(cause).strip())
    return Outcome(label, workspace.dashboard, error=f"It did not finish. Dagster's UI shows why: run {result.run_id}.")
