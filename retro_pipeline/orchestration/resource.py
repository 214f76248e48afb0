"""The one resource: a run of the pipeline, which holds the store's lock for as long as the Dagster run lasts."""

import os
import time
from collections.abc import Iterator

import dagster as dg

from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import ReportProgress, Run, RunOptions, open_run
from retro_pipeline.orchestration.instance import OFFLINE_VARIABLE

RESOURCE_KEY = "pipeline"
TRIGGER_TAG = "retro/trigger"  # sensor, schedule or, if absent, a person
_SECONDS_BETWEEN_LOGS = 10


def project_tag(workspace: Workspace) -> dict[str, str]:
    """Several projects may share one Dagster instance."""
    return {"retro/project": digest(workspace.root)}


@dg.resource(description="The project's store, policy and models. The project is RETRO_PROJECT, else the folder.")
def pipeline_resource(context: dg.InitResourceContext) -> Iterator[Run]:
    assert context.run and context.log and context.instance
    workspace = Workspace.locate()
    # A run launched from the UI comes without the tag by which the sensor knows it.
    context.instance.add_run_tags(context.run.run_id, project_tag(workspace))
    trigger = context.run.tags.get(TRIGGER_TAG)
    options = RunOptions(
        run_id=context.run.run_id,
        offline=os.environ.get(OFFLINE_VARIABLE) == "1",
        include_open=trigger != "sensor",
        is_scheduled=trigger == "schedule",
        report_progress=log_progress(context.log),
    )
    with open_run(workspace, options) as run:
        yield run


def log_progress(log: dg.DagsterLogManager) -> ReportProgress:
    last_logged = time.monotonic()

    def report(activity: str, done: int, total: int) -> None:
        nonlocal last_logged
        if time.monotonic() - last_logged > _SECONDS_BETWEEN_LOGS:
            last_logged = time.monotonic()
            log.info(f"{activity}: {done:,} of {total:,}")

    return report
