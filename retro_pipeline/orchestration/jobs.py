"""The jobs that materialise assets."""

from collections.abc import Collection
from typing import Any

import dagster as dg

JOB_NAME = "retrospect"
REPORT_JOB_NAME = "write_report"
# Assets hand their results on through the store, so Dagster has nothing to save between them.
NO_IO = {"io_manager": dg.mem_io_manager}


def asset_job(name: str, assets: Collection[dg.AssetsDefinition], description: str) -> Any:
    return dg.define_asset_job(
        name,
        selection=dg.AssetSelection.assets(*assets),
        description=description,
        # A process per step would cost many times the work itself.
        executor_def=dg.in_process_executor,
    )


def retrospect_job(assets: Collection[dg.AssetsDefinition]) -> Any:
    return asset_job(JOB_NAME, assets, "Reads what is new, updates every figure and writes the reports that are due.")
