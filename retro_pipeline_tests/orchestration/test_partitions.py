"""The report of each period and the page of each batch."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import dagster as dg
import pytest

from retro_pipeline.metrics.batches import forget_batches
from retro_pipeline.orchestration import partitions
from retro_pipeline.records.figures import StoredMeta
from retro_pipeline_tests.helpers.project import up_to

BATCH_REPORTS = dg.AssetKey("batch_reports")


def requested(dagster, moment):
    context = dg.build_schedule_context(
        instance=dagster.instance, scheduled_execution_time=moment, repository_def=dagster.defs.get_repository_def()
    )
    (request,) = dagster.defs.resolve_schedule_def("periodic_report").evaluate_tick(context).run_requests
    return request


@pytest.mark.parametrize(
    ("frequency", "cron", "key"),
    [
        ("daily", "0 9 * * *", "2026-05-31"),
        ("weekly", "0 9 * * 1", "2026-05-25"),
        ("monthly", "0 9 1 * *", "2026-05-01"),
    ],
)
def test_the_schedule_follows_the_policy_and_a_tick_asks_for_the_period_before_it(
    frequency, cron, key, project, dagster
):
    project.set_policy(f"timezone: Pacific/Auckland\nreview:\n  frequency: {frequency}")
    project.retrospect(0)
    project.run(up_to("sessions"))
    dagster.reload()
    (schedule,), (new_sessions,) = dagster.defs.schedules, dagster.defs.sensors
    assert (schedule.cron_schedule, schedule.execution_timezone) == (cron, "Pacific/Auckland")
    assert (schedule.default_status.value, new_sessions.default_status.value) == ("RUNNING", "RUNNING")
    monday_morning = datetime(2026, 6, 1, 9, tzinfo=ZoneInfo("Pacific/Auckland")).astimezone(UTC)  # still Sunday there
    assert requested(dagster, monday_morning).partition_key == key


@pytest.mark.slow
def test_a_past_tick_and_a_backfill_write_and_show_their_own_weeks(project, dagster):
    for week in range(8):
        project.retrospect(week * 7 * 24)
    dagster.execute()
    dagster.reload()

    def written():
        return sorted(path.name[:10] for path in project.workspace.reports.iterdir())

    assert (written(), dagster.statuses("2026-02-23")) == (["2026-02-23"], {"weekly_report": "FRESH"})
    request = requested(dagster, datetime(2026, 1, 19, 9, tzinfo=UTC))
    assert dagster.execute("write_report", partition_key=request.partition_key, tags=request.tags).success
    assert written() == ["2026-01-12", "2026-02-23"]

    weeks = {"dagster/asset_partition_range_start": "2026-01-26", "dagster/asset_partition_range_end": "2026-02-02"}
    assert dagster.execute("write_report", only=["weekly_report"], tags=weeks).success
    assert written() == ["2026-01-12", "2026-01-26", "2026-02-02", "2026-02-23"]
    for week in written():
        assert week in dagster.metadata("weekly_report", week)["preview"].partition("\n")[0]
        assert dagster.statuses(week) == {"weekly_report": "FRESH"}


@pytest.mark.slow
def test_a_batchs_partition_has_its_figures_text_files_and_policy(project, dagster):
    project.set_policy("version: first")
    for number in range(15):
        project.retrospect(number, outcome="success" if number < 8 else "failure", intent=f"Goal {number}")
    project.save(project.transcript(1).call("Read", "a.py", "File does not exist.", True))
    dagster.execute()
    project.set_policy("version: second\nthresholds:\n  alert_on_drift_score: 0.5")
    result = dagster.execute()
    again = [one.partition for one in result.asset_materializations_for_node("meta_retrospections") if one.partition]
    assert again == ["batch-0003"]

    first, second, third = (dagster.metadata("batch_reports", f"batch-000{number}") for number in (1, 2, 3))
    assert [one["success_rate"] for one in (first, second, third)] == [1, 0.6, 0]
    assert (first["friction_rate"], {"friction_rate", "drift_score"} & second.keys()) == (0.5, set())
    assert (first["policy"][:13], '"alert_on_drift_score": 0.5' in third["policy"]) == ("Version first", True)
    assert ("s001.jsonl" in first["files"], "s004.json" in first["files"], "s005" in first["files"]) == (
        True,
        True,
        False,
    )
    assert "**Success:** 60% (3 of 5" in second["meta_retrospection"]
    assert second["json"] == project.rows("batches")[1]


@pytest.mark.slow
def test_one_past_batch_is_derived_again_with_those_after_it(project, dagster, instance, monkeypatch):
    monkeypatch.setattr(partitions, "_LATEST_REPORTED", 1)
    for number in range(20):
        project.retrospect(number)
    first_run, before = dagster.execute().run_id, project.derived()
    assert instance.get_materialized_partitions(BATCH_REPORTS) == {"batch-0004"}
    with project.store() as store, store.connection.begin():
        store.connection.exec_driver_sql("UPDATE sessions SET outcome = 'failure' WHERE session_id = 's007'")
        store.connection.exec_driver_sql("UPDATE trends SET success_rate = 0.5 WHERE batch_number = 2")

    assert dagster.execute("derive_batch", partition_key="batch-0002").success
    with project.store() as store:
        is_old = [row.run_id == first_run for row in store.select(StoredMeta)]
    assert (project.derived(), is_old, dagster.stale()) == (before, [True, False, False, False], set())
    assert instance.get_materialized_partitions(BATCH_REPORTS) == {"batch-0002", "batch-0004"}

    project.set_policy("automation:\n  meta_retrospect_every_n_sessions: 10")
    with project.store() as store:
        forget_batches(store)
    dagster.execute()
    assert instance.get_dynamic_partitions("batches") == ["batch-0001", "batch-0002"]


@pytest.mark.slow
def test_a_report_that_this_run_did_not_write_is_reported_as_unsynced(project, dagster):
    for week in range(2):
        project.retrospect(week * 7 * 24)
        project.run()
    project.retrospect(7 * 24 + 1)
    dagster.execute()
    assert [dagster.statuses(week)["weekly_report"] for week in ("2026-01-05", "2026-01-12")] == ["STALE", "FRESH"]
