"""Each step of the pipeline as an asset."""

import logging
from collections.abc import Collection

import dagster as dg

from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step
from retro_pipeline.integrations.publishers.qdrant import NotPublished
from retro_pipeline.integrations.publishers.steps import PUBLISHERS, cypher_graph, qdrant_vectors
from retro_pipeline.lessons.hook_index import lesson_index
from retro_pipeline.orchestration import steps
from retro_pipeline.orchestration.checks import check_results, check_specs
from retro_pipeline.orchestration.previews import result_metadata, table_metadata
from retro_pipeline.orchestration.resource import RESOURCE_KEY
from retro_pipeline.reports.dashboard import dashboard
from retro_pipeline.reports.page import html_report
from retro_pipeline.reports.period_report import weekly_report

log = logging.getLogger(__name__)

JOB_NAME = "retrospect"
_GROUPS = {
    "inputs": steps.READING,
    "history": steps.HISTORY,
    "analysis": steps.ANALYSIS,
    "lessons": (*steps.LEDGER, lesson_index),
    "review": steps.REVIEW,
    "reports": (dashboard, html_report, weekly_report),
    "publishing": PUBLISHERS,
}
_KINDS = {lesson_index: "sqlite", html_report: "html", qdrant_vectors: "qdrant", cypher_graph: "neo4j"}


def build_assets(without: Collection[Step] = ()) -> list[dg.AssetsDefinition]:
    return [_asset(step, group) for group, members in _GROUPS.items() for step in members if step not in without]


def _asset(step: Step, group: str) -> dg.AssetsDefinition:
    @dg.asset(
        name=step.name,
        description=step.description,
        group_name=group,
        deps=[need.name for need in step.needs],
        kinds={_KINDS.get(step, "sqlite" if step.tables else "markdown")},
        # Last, so that a slow server holds up neither the dashboard nor the hooks' index.
        op_tags={"dagster/priority": "-1"} if step in PUBLISHERS else None,
        metadata=table_metadata(step.tables[0]) if step.tables else None,
        check_specs=list(check_specs(step)),
        required_resource_keys={RESOURCE_KEY},
    )
    # Dagster takes any other return type, even a parametrised one, for a declaration of outputs.
    def materialise(context: dg.AssetExecutionContext) -> dg.MaterializeResult:  # type: ignore[type-arg]
        run: Run = getattr(context.resources, RESOURCE_KEY)
        worked_on, obstacle = 0, None
        try:
            worked_on = int(step.compute(run))
        except NotPublished as error:
            log.warning("%s", obstacle := str(error))
        except RetroError as error:
            raise dg.Failure(str(error)) from error
        return dg.MaterializeResult(
            metadata={"worked_on": worked_on, **result_metadata(step, run)},
            check_results=list(check_results(step, run, obstacle)),
        )

    return materialise
