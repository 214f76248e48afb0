"""Puts the Dagster definitions together."""

import dagster as dg

from retro_pipeline.orchestration.assets import build_asset, build_assets
from retro_pipeline.orchestration.derive_batch import derive_batch
from retro_pipeline.orchestration.jobs import NO_IO, REPORT_JOB_NAME, asset_job, retrospect_job
from retro_pipeline.orchestration.observations import build_observer
from retro_pipeline.orchestration.partitions import BATCH_REPORTS, ReportPeriods
from retro_pipeline.orchestration.resource import RESOURCE_KEY, RetroProject
from retro_pipeline.orchestration.schedule import build_schedule
from retro_pipeline.orchestration.sensor import build_sensor
from retro_pipeline.reports.period_steps import weekly_report


def build_definitions(project: RetroProject | None = None) -> dg.Definitions:
    """Builds the definitions for a project; by default, the one that `retro` would use."""
    project = project or RetroProject()
    periods, assets = ReportPeriods.of(project.workspace), build_assets()
    report = build_asset(weekly_report, periods.partitions())
    description = "Brings everything up to date, and writes the report of the chosen period or periods."
    return dg.Definitions(
        assets=[*assets, report, BATCH_REPORTS, build_observer(project.workspace)],
        jobs=[retrospect_job(assets), asset_job(REPORT_JOB_NAME, [*assets, report], description), derive_batch],
        sensors=[build_sensor(project)],
        schedules=[build_schedule(project, periods)],
        resources={RESOURCE_KEY: project, **NO_IO},
        executor=dg.in_process_executor,
    )
