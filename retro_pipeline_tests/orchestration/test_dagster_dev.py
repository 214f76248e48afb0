"""The sensor and the schedule under the real daemon."""

import signal
import time
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from filelock import FileLock

from retro_pipeline_tests.helpers.project import MIGRATE, Project
from retro_pipeline_tests.helpers.servers import dagster_ui, wait_for

pytestmark = pytest.mark.slow


def finished_runs(instance, count):
    runs = wait_for(lambda: (found := instance.get_runs())[count - 1 :] and found[0].is_finished and found, "a run")
    return runs[::-1]


def skip_reasons(instance):
    states = [state for state in instance.all_instigator_state() if state.instigator_name == "new_sessions"]
    ticks = [tick for state in states for tick in instance.get_ticks(state.instigator_origin_id, state.selector_id)]
    return [tick.skip_reason for tick in ticks if tick.skip_reason]


def wait_for_skip(instance, reason):
    seen = skip_reasons(instance).count(reason)
    wait_for(lambda: skip_reasons(instance).count(reason) > seen, f"a tick that says {reason!r}")


def test_sensor_retry_restart_and_schedule_under_retro_dev(project, tmp_path):
    for number in range(4):
        project.retrospect(number)

    def serve():
        return dagster_ui(project.command("dev"), project.root, tmp_path / "dev.log")

    with serve(), dg.DagsterInstance.from_config(str(project.workspace.dagster_home)) as instance:
        wait_for_skip(instance, "4 of 5 new sessions so far.")
        assert instance.get_runs() == []

        project.retrospect(4)
        assert finished_runs(instance, 1)[0].is_success
        wait_for_skip(instance, "0 of 5 new sessions so far.")
        assert len(instance.get_runs()) == 1

        # A folder in the dashboard's place makes the next run fail late, after its batch is made.
        project.workspace.dashboard.unlink()
        project.workspace.dashboard.mkdir()
        for number in range(5, 10):
            project.retrospect(number)
        assert finished_runs(instance, 2)[1].is_failure
        project.workspace.dashboard.rmdir()
        wait_for(lambda: instance.get_runs()[0].is_success, "the retry")
        runs_so_far = len(instance.get_runs())

    with dg.DagsterInstance.from_config(str(project.workspace.dagster_home)) as instance:
        # As if the machine had been off since before last Monday: the daemon then makes up for that tick.
        (state,) = (one for one in instance.all_instigator_state() if one.instigator_name == "periodic_report")
        long_ago = time.time() - 8 * 86400
        data = state.instigator_data._replace(start_timestamp=long_ago, last_iteration_timestamp=long_ago)
        instance.update_instigator_state(state.with_data(data))
        with serve():
            scheduled = finished_runs(instance, runs_so_far + 1)[-1]
            wait_for_skip(instance, "0 of 5 new sessions so far.")
        assert scheduled.is_success
        assert scheduled.tags["dagster/schedule_name"] == "periodic_report"
        assert len(instance.get_runs()) == runs_so_far + 1

    today = datetime.now(UTC).date()
    last_week = today - timedelta(days=today.weekday() + 7)
    assert "No sessions in this period" in (project.workspace.reports / f"{last_week}-weekly.md").read_text()
    assert project.column("batches", "sessions_analyzed") == [
        [f"s{number:03d}" for number in range(start, start + 5)] for start in (0, 5)
    ]


def test_a_killed_dagster_dev_finishes_its_run_when_it_is_started_again(project, tmp_path):
    clean = Project(tmp_path / "elsewhere" / "shop")
    for one in (project, clean):
        one.miss_migration(range(5))
    clean.run()
    project.workspace.prepare()

    def serve(stop):
        return dagster_ui(project.command("dev"), project.root, tmp_path / "dev.log", stop)

    # The lock holds the run up shortly before its end.
    with FileLock(project.workspace.index_lock), serve(signal.SIGKILL):
        wait_for(lambda: project.workspace.database.exists() and project.rows("patterns"), "most of the run")
    with serve(signal.SIGINT), dg.DagsterInstance.from_config(str(project.workspace.dagster_home)) as instance:
        assert [run.status.value for run in finished_runs(instance, 2)] == ["FAILURE", "SUCCESS"]
    assert project.derived() == clean.derived()
    assert MIGRATE in project.dashboard
