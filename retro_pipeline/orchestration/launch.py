"""Runs the job in this process, for the CLI."""

import dagster as dg

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import private_by_default
from retro_pipeline.engine.run import Run
from retro_pipeline.orchestration.assets import build_assets
from retro_pipeline.orchestration.instance import open_instance, project_tag
from retro_pipeline.orchestration.jobs import JOB_NAME, NO_IO, retrospect_job
from retro_pipeline.orchestration.last_run import note_complete_run
from retro_pipeline.orchestration.resource import RESOURCE_KEY, begin_run
from retro_pipeline.orchestration.run_log import log_level


def materialise_all(run: Run) -> int:
    """Materialises every asset with this run as the resource, and returns the number of new sessions.

    Raises RetroError.
    """
    with private_by_default(), open_instance(run.workspace) as instance:
        begin_run(instance, run)
        materialise_in(instance, run)
    note_complete_run(run.workspace)
    return len(run.new_session_ids)


def materialise_in(instance: dg.DagsterInstance, run: Run) -> None:
    assets = build_assets()
    resources = {RESOURCE_KEY: dg.ResourceDefinition.hardcoded_resource(run), **NO_IO}
    result = (
        dg.Definitions(assets=assets, jobs=[retrospect_job(assets)], resources=resources)
        .resolve_job_def(JOB_NAME)
        .execute_in_process(
            instance=instance,
            run_id=run.options.run_id,
            tags=project_tag(run.workspace),
            run_config=log_level("CRITICAL"),
            raise_on_error=False,
        )
    )
    if not result.success:
        raise RetroError(_explain(result))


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
