"""Removes runs from Dagster's history, whose events hold previews of rows and reports."""

import sqlite3
from contextlib import closing
from datetime import datetime

import dagster as dg
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable
from dagster._core.storage.event_log.sql_event_log import SqlEventLogStorage

from retro_pipeline.core.files import private_by_default
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.orchestration.launch import open_instance
from retro_pipeline.orchestration.resource import project_tag


def erase_runs(workspace: Workspace, since: datetime | None) -> None:
    """Each asset's latest materialisation is kept apart from its run, until the next one replaces it."""
    with private_by_default(), open_instance(workspace) as instance:
        ids = [run.run_id for run in instance.get_runs(dg.RunsFilter(tags=project_tag(workspace), created_after=since))]
        for run_id in ids:
            if isinstance(log := instance.event_log_storage, SqlEventLogStorage):
                # Dagster keeps the results of a deleted run's checks.
                with log.index_connection() as connection:
                    checks = AssetCheckExecutionsTable
                    connection.execute(checks.delete().where(checks.c.run_id == run_id))
            instance.delete_run(run_id)
            for path in (workspace.dagster_home / "history" / "runs").glob(f"{run_id}.db*"):
                path.unlink()


def drop_free_pages(workspace: Workspace) -> None:
    """Deleted rows stay in a SQLite file until it is written afresh."""
    if (path := workspace.dagster_home / "history" / "runs" / "index.db").exists():
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
