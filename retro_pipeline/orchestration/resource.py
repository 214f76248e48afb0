"""The one resource: a run of the pipeline, which holds the store's lock for as long as the Dagster run lasts."""

import os
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import dagster as dg
from pydantic import Field

from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run, RunOptions, open_run
from retro_pipeline.orchestration.instance import OFFLINE_VARIABLE, project_tag
from retro_pipeline.orchestration.observations import changed_observations
from retro_pipeline.orchestration.retention import prune_runs
from retro_pipeline.orchestration.run_log import log_progress

RESOURCE_KEY = "pipeline"
TRIGGER_TAG = "retro/trigger"  # sensor, schedule or, if absent, a person
REPORT_TAG = "retro/report"  # a day of the period whose report the run must write


class RetroProject(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The project whose history is analysed: its store, its policy and its models."""

    project: str | None = Field(
        default=None, description="Its folder. Default: RETRO_PROJECT, else the working directory."
    )
    all_projects: bool = Field(
        default=False, description="Work on all of the user's projects, in the store in RETRO_HOME."
    )
    offline: bool = Field(default=False, description="Download no model, and ask none.")

    def workspace(self) -> Workspace:
        return Workspace.locate(Path(self.project) if self.project else None, self.all_projects)

    def create_resource(self, context: dg.InitResourceContext) -> Iterator[Run]:
        assert context.run and context.log and context.instance
        workspace, tags = self.workspace(), context.run.tags
        _refuse_another_projects_instance(context.instance, workspace)
        # A run launched from the UI comes without the tag by which the sensor knows it.
        context.instance.add_run_tags(context.run.run_id, project_tag(workspace))
        options = RunOptions(
            run_id=context.run.run_id,
            offline=self.offline or os.environ.get(OFFLINE_VARIABLE) == "1",
            include_open=tags.get(TRIGGER_TAG) != "sensor",
            report_days=[date.fromisoformat(tags[REPORT_TAG])] if REPORT_TAG in tags else (),
            report_progress=log_progress(context.log),
        )
        with open_run(workspace, options) as run:
            begin_run(context.instance, run)
            yield run


def _refuse_another_projects_instance(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    """Fails if the Dagster instance is another project's.

    Its partitions would be replaced, and `retro forget` would not find the previews left there.
    """
    home = Path(instance.root_directory).resolve()
    if home.with_name(workspace.database.name).exists() and home != workspace.dagster_home.resolve():
        raise dg.Failure(f"This Dagster instance is another project's. Start `retro dev` for {workspace.name} itself.")


def begin_run(instance: dg.DagsterInstance, run: Run) -> None:
    """Prunes old runs and observes the inputs.

    That comes first, since Dagster notes the versions of an asset's inputs before the asset's code runs.
    """
    prune_runs(instance, run)
    if not run.workspace.team:  # its workspaces share one instance, and its code location has no assets
        for observation in changed_observations(instance, run.workspace, run.store):
            instance.report_runless_asset_event(observation)
