"""Runs the job in this process, for the CLI."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import PRIVATE_FILE, private_by_default
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run
from retro_pipeline.integrations.publishers.steps import idle_publishers
from retro_pipeline.orchestration.assets import JOB_NAME
from retro_pipeline.orchestration.event_log import KeptOpenEventLog, keep_connections
from retro_pipeline.orchestration.factory import build_definitions, log_level
from retro_pipeline.orchestration.instance import prepare_instance
from retro_pipeline.orchestration.resource import RESOURCE_KEY, project_tag


def materialise_all(run: Run) -> None:
    """Materialise every asset with this run as the resource. Raises RetroError if a step fails."""
    with private_by_default(), open_instance(run.workspace) as instance:
        result = (
            build_definitions(without=idle_publishers(run))
            .resolve_job_def(JOB_NAME)
            .execute_in_process(
                instance=instance,
                run_id=run.options.run_id,
                resources={RESOURCE_KEY: dg.ResourceDefinition.hardcoded_resource(run)},
                tags=project_tag(run.workspace),
                run_config=log_level("CRITICAL"),
                raise_on_error=False,
            )
        )
    if not result.success:
        raise RetroError(_explain(result))


def open_instance(workspace: Workspace) -> dg.DagsterInstance:
    """The files are the same either way, so the UI shows these runs. A storage of the user's choice is left alone."""
    home = prepare_instance(workspace)
    if re.search(rb"(?m)^\W*(?:event_log_)?storage\b", (home / "dagster.yaml").read_bytes()):
        return keep_connections(dg.DagsterInstance.from_config(str(home)))
    log = {"module": KeptOpenEventLog.__module__, "class": KeptOpenEventLog.__name__}
    config = {"base_dir": str(home / "history" / "runs")}
    with _made_whole(home):
        return dg.DagsterInstance.local_temp(str(home), overrides={"event_log_storage": log | {"config": config}})


@contextmanager
def _made_whole(home: Path) -> Iterator[None]:
    """Dagster creates its tables outside a transaction, and mistakes half-made ones for an old format."""
    unfinished, folders = home / "unfinished", (home / "history", home / "schedules")
    with FileLock(home / "lock", mode=PRIVATE_FILE):
        if unfinished.exists():
            for folder in filter(Path.exists, folders):
                shutil.rmtree(folder)
        if not any(map(Path.exists, folders)):
            unfinished.touch()
        yield
        unfinished.unlink(missing_ok=True)


def _explain(result: dg.ExecuteInProcessResult) -> str:
    for check in result.get_asset_check_evaluations():
        if not check.passed and check.severity == dg.AssetCheckSeverity.ERROR:
            cause = str(check.metadata["findings"].value).replace("\\", "")
            return f"The store breaks a table's contract; `retro rebuild` derives its rows afresh.\n{cause}"
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data and failure.user_failure_data.description:
            return failure.user_failure_data.description
        error = failure.error and (failure.error.cause or failure.error)
        if error and error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt"):
            break
        return (
            f"The step {event.step_key} failed: {error.message.strip() if error else 'no cause given'}\n"
            f"The next run goes on from there. `retro dev` shows the details under run {result.run_id}."
        )
    return "Interrupted. Run it again, and it goes on from there."
