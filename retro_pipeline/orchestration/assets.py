"""Each step of the pipeline as an asset."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any

import dagster as dg

from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step
from retro_pipeline.integrations.publishers.qdrant import NotPublished
from retro_pipeline.integrations.publishers.steps import PUBLISHERS, cypher_graph, qdrant_vectors
from retro_pipeline.lessons.hook_index import lesson_index
from retro_pipeline.metrics.meta_retrospections import meta_retrospections
from retro_pipeline.orchestration.checks import check_results, check_specs, materialise_first
from retro_pipeline.orchestration.observations import input_names, input_versions, provenance_tags
from retro_pipeline.orchestration.partitions import report_batches, report_periods, report_version
from retro_pipeline.orchestration.previews import document_metadata, result_metadata, rows_metadata, table_metadata
from retro_pipeline.orchestration.resource import RESOURCE_KEY
from retro_pipeline.orchestration.run_log import failing_on_mistakes, logging_to
from retro_pipeline.orchestration.steps import GROUPS, PIPELINE
from retro_pipeline.reports.page import html_report
from retro_pipeline.reports.period_steps import due_reports, report_path, weekly_report
from retro_pipeline.reports.periods import Period
from retro_pipeline.rules.enforcement_index import enforcement_index

log = logging.getLogger(__name__)

_GROUP_OF = {step: group for group, members in GROUPS.items() for step in members}
_KINDS = {
    lesson_index: "sqlite",
    enforcement_index: "json",
    html_report: "html",
    qdrant_vectors: "qdrant",
    cypher_graph: "neo4j",
}
_Results = Iterator[dg.MaterializeResult[Any] | dg.AssetCheckResult]


def build_assets() -> list[dg.AssetsDefinition]:
    """Builds the asset of every step except the partitioned `weekly_report`."""
    return [build_asset(step) for step in PIPELINE.steps if step is not weekly_report]


def build_asset(step: Step, partitions: dg.TimeWindowPartitionsDefinition | None = None) -> dg.AssetsDefinition:
    spec = dg.AssetSpec(
        step.name,
        description=step.description,
        group_name=_GROUP_OF[step],
        deps=input_names(step),
        code_version=str(step.version),
        kinds={_KINDS.get(step, "sqlite" if step.writes else "markdown")},
        metadata=table_metadata(step.writes[0]) if step.writes else None,
        partitions_def=partitions,
        skippable=True,
    )

    tables = [
        spec.replace_attributes(
            key=table.table_name, description=" ".join(str(table.__doc__).split()), metadata=table_metadata(table)
        )
        for table in step.table_assets
    ]

    # With subsets, a check can run without its asset, and still costs no step of its own.
    @dg.multi_asset(
        name=step.name,
        specs=[spec, *tables],
        check_specs=list(check_specs(step)),
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run() if partitions else None,
        # Last, so that a slow server holds up neither the dashboard nor the hooks' index.
        op_tags={"dagster/priority": "-1"} if step in PUBLISHERS else None,
        required_resource_keys={RESOURCE_KEY},
    )
    def execute(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]  # noqa: ANN202
        with logging_to(context.log), failing_on_mistakes():
            results = list(_execute(context, step, getattr(context.resources, RESOURCE_KEY)))
        yield from results

    return execute


def _execute(context: dg.AssetExecutionContext, step: Step, run: Run) -> _Results:
    is_materialised, obstacle = False, None
    if context.selected_asset_keys:
        if days := _report_days(context, step):
            run = replace(run, options=replace(run.options, report_days=days))
        try:
            # Without a partition, `weekly_report` writes those that are due, as it did before it had any.
            result = PIPELINE.run_step(due_reports if step is weekly_report and not days else step, run)
        except NotPublished as error:
            log.warning("%s", obstacle := str(error))
        else:
            for other in result.ran_on_demand:
                _report_unselected(context.instance, other, run)
            if is_materialised := not result.waiting_for:
                yield from _materialisations(context, step, run, result.worked_on)
            else:
                log.warning("%s keeps its old results. %s", step.name, materialise_first(result.waiting_for))
    selected = {key.name for key in context.selected_asset_check_keys}
    yield from check_results(step, run, selected, is_materialised, obstacle)


def _report_unselected(instance: dg.DagsterInstance, step: Step, run: Run) -> None:
    """Reports a materialisation of a step that ran without being selected.

    Otherwise the assets that read its tables would still show as synced.
    """
    tags = provenance_tags(step, PIPELINE.data_version(step, run.store), input_versions(step, run))
    instance.report_runless_asset_event(dg.AssetMaterialization(step.name, tags=tags))


def _report_days(context: dg.AssetExecutionContext, step: Step) -> list[date]:
    if step is weekly_report and (context.has_partition_key or context.has_partition_key_range):
        return [date.fromisoformat(key) for key in context.partition_keys]
    return []


def _materialisations(context: dg.AssetExecutionContext, step: Step, run: Run, worked_on: int) -> _Results:
    """Yields a result for each selected asset of the step. The step fills all its tables, whichever were selected."""
    selected = {key.to_user_string() for key in context.selected_asset_keys}
    for table in (one for one in step.table_assets if one.table_name in selected):
        version = dg.DataVersion(PIPELINE.table_version(table, run.store))
        yield dg.MaterializeResult(asset_key=table.table_name, metadata=rows_metadata(table, run), data_version=version)
    if step.name in selected:
        yield _materialisation(context, step, run, worked_on)


def _materialisation(
    context: dg.AssetExecutionContext, step: Step, run: Run, worked_on: int
) -> dg.MaterializeResult[Any]:
    version, metadata = PIPELINE.data_version(step, run.store), {"worked_on": worked_on, **result_metadata(step, run)}
    if days := _report_days(context, step):
        frequency = run.policy.review.frequency
        paths = {str(day): report_path(run.workspace, Period.around(day, frequency), frequency) for day in days}
        version = report_version(*paths.values())
        for key, path in paths.items():
            context.add_asset_metadata(document_metadata(path), partition_key=key)
    # A team's workspaces share one instance, where their partitions would collide.
    elif step is meta_retrospections and not run.workspace.team:
        report_batches(context.op_execution_context, run)
    elif step in (due_reports, weekly_report) and not run.workspace.team:
        report_periods(context.op_execution_context, run)
    return dg.MaterializeResult(asset_key=step.name, metadata=metadata, data_version=dg.DataVersion(version))
