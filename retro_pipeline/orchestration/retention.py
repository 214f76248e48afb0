"""Removes runs from Dagster's history: the oldest, to keep it small, and those with a forgotten session's words."""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import dagster as dg
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetEventTagsTable,
    SqlEventLogStorageTable,
)
from dagster._core.storage.event_log.sql_event_log import SqlEventLogStorage

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import private_by_default
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run
from retro_pipeline.orchestration.instance import open_instance, project_tag
from retro_pipeline.orchestration.observations import OBSERVED
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.reports.period_steps import weekly_report

_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
_OBSERVATIONS_KEPT = 30
_MOST_PRUNED_AT_ONCE = 20  # a long history shrinks over several runs, and holds up none


def prune_runs(instance: dg.DagsterInstance, run: Run) -> None:
    """Deletes the project's oldest finished runs, except those that hold an asset's latest materialisation."""
    try:
        kept = run.policy.automation.dagster_runs_kept
    except RetroError:
        return  # the run's first step names the cause
    ours = dg.RunsFilter(tags=project_tag(run.workspace), statuses=_FINISHED)
    if not kept or (surplus := instance.get_runs_count(ours) - kept) <= 0:
        return
    # Partitions need no run: a later one reports those that are missing.
    names = [name for step in PIPELINE.steps if step is not weekly_report for name in step.asset_names]
    assets = instance.get_asset_records([dg.AssetKey(name) for name in names])
    needed = {event.run_id for asset in assets if (event := asset.asset_entry.last_materialization)}
    oldest = instance.get_run_records(ours, limit=min(surplus, _MOST_PRUNED_AT_ONCE + len(needed)), ascending=True)
    _delete_runs(instance, [one.dagster_run.run_id for one in oldest if one.dagster_run.run_id not in needed])
    _prune_observations(instance)


def erase_runs(workspace: Workspace, since: datetime | None) -> None:
    """Deletes the project's runs since this time.

    Dagster keeps each asset's latest materialisation apart from its run, until the next one replaces it.
    """
    with private_by_default(), open_instance(workspace) as instance:
        found = instance.get_runs(dg.RunsFilter(tags=project_tag(workspace), created_after=since))
        _delete_runs(instance, [run.run_id for run in found])


def _delete_runs(instance: dg.DagsterInstance, run_ids: list[str]) -> None:
    """Deletes the runs, and what Dagster would leave of them: check results, files and captured output."""
    log = instance.event_log_storage
    for run_id in run_ids:
        if isinstance(log, SqlEventLogStorage):
            with log.index_connection() as connection:
                checks = AssetCheckExecutionsTable
                connection.execute(checks.delete().where(checks.c.run_id == run_id))
        instance.delete_run(run_id)
        instance.compute_log_manager.delete_logs(prefix=[run_id])
        if sqlite := _sqlite_log(instance):
            shard = Path(sqlite.path_for_shard(run_id))
            for path in shard.parent.glob(f"{shard.name}*"):
                path.unlink()


def _sqlite_log(instance: dg.DagsterInstance) -> SqliteEventLogStorage | None:
    log = instance.event_log_storage
    return log if isinstance(log, SqliteEventLogStorage) else None


def _prune_observations(instance: dg.DagsterInstance) -> None:
    """Deletes all but the latest few observations of each node. They belong to no run, so pruning runs leaves them."""
    if not (log := _sqlite_log(instance)):
        return
    events, tags = SqlEventLogStorageTable, AssetEventTagsTable
    for key in map(dg.AssetKey, OBSERVED):
        latest = instance.fetch_observations(key, limit=_OBSERVATIONS_KEPT).records
        if len(latest) == _OBSERVATIONS_KEPT:
            name, oldest = key.to_string(), latest[-1].storage_id
            with log.index_connection() as connection:
                connection.execute(events.delete().where(events.c.asset_key == name, events.c.id < oldest))
                connection.execute(tags.delete().where(tags.c.asset_key == name, tags.c.event_id < oldest))
            with log.run_connection("") as connection:  # a copy that nothing reads
                connection.execute(events.delete().where(events.c.asset_key == name))


def drop_free_pages(workspace: Workspace) -> None:
    """Vacuums Dagster's event index, since deleted rows stay in a SQLite file until it is written afresh."""
    if (path := workspace.dagster_home / "history" / "runs" / "index.db").exists():
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
