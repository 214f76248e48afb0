"""Puts the Dagster definitions together."""

from collections.abc import Collection

import dagster as dg

from retro_pipeline.engine.step import Step
from retro_pipeline.orchestration.assets import JOB_NAME, build_assets
from retro_pipeline.orchestration.resource import RESOURCE_KEY, pipeline_resource
from retro_pipeline.orchestration.schedule import build_schedule
from retro_pipeline.orchestration.sensor import new_sessions


def log_level(level: str) -> dict[str, object]:
    """Run configuration for what a run prints. The UI keeps every event either way."""
    return {"loggers": {"console": {"config": {"log_level": level}}}}


def build_definitions(without: Collection[Step] = ()) -> dg.Definitions:
    description = "Reads what is new, updates every figure and writes the reports."
    return dg.Definitions(
        assets=build_assets(without),
        jobs=[dg.define_asset_job(JOB_NAME, description=description, config=log_level("INFO"))],
        sensors=[new_sessions],
        schedules=[build_schedule()],
        # Assets hand their results on through the store, so Dagster has nothing to save between them.
        resources={RESOURCE_KEY: pipeline_resource, "io_manager": dg.mem_io_manager},
        # A process per step would cost many times the work itself.
        executor=dg.in_process_executor,
    )
