"""Dagster's own folder: its settings, and its size."""

import sqlite3
from contextlib import closing

import dagster as dg
import pytest

from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import open_run
from retro_pipeline.orchestration import instance as instance_module
from retro_pipeline.orchestration import retention
from retro_pipeline.orchestration.instance import open_instance, prepare_instance
from retro_pipeline.orchestration.launch import materialise_all


def run_as_the_command_does(project):
    with open_run(project.workspace) as run:
        materialise_all(run)
    return run.options.run_id


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"telemetry: [", "line 1"),
        (b"telemetri:\n  enabled: false\n", "telemetri"),
        (b"- telemetry\n", "dagster.yaml"),
        (b"storage:\n  sqlite: 3\n", "sqlite"),
        (b"compute_logs:\n  module: no_such_module\n  class: Logs\n", "no_such_module"),
        (b"run_launcher:\n  module: dagster\n  class: NoSuchLauncher\n", "NoSuchLauncher"),
        (b"# caf\xe9\n", "utf-8"),
    ],
)
def test_a_bad_dagster_yaml_is_named_with_its_cause(project, text, cause):
    (path := prepare_instance(project.workspace) / "dagster.yaml").write_bytes(text)
    with pytest.raises(RetroError, match=cause) as caught:
        open_instance(project.workspace)
    assert (str(path) in str(caught.value), path.read_bytes()) == (True, text)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "dev"])
def test_a_command_says_so_without_a_traceback(project, command):
    (prepare_instance(project.workspace) / "dagster.yaml").write_text("telemetry: [")
    assert "Correct that file, or delete it" in project.retro(command, code=2).stderr


def test_unedited_settings_of_the_first_release_are_renewed_and_edited_ones_stay(project):
    path = prepare_instance(project.workspace) / "dagster.yaml"
    for edit, purges_failed_ticks in (("", True), ("# mine\n", False)):
        path.write_text(instance_module._FIRST_SETTINGS + edit)
        with open_instance(project.workspace) as instance:
            assert (
                "failure" in instance.get_settings("retention")["sensor"]["purge_after_days"]
            ) == purges_failed_ticks


@pytest.mark.slow
def test_the_folder_stops_growing_and_the_batches_keep_their_partitions(project, monkeypatch):
    monkeypatch.setattr(retention, "_OBSERVATIONS_KEPT", 2)
    home, sizes, ids = project.workspace.dagster_home, [], []
    for number in range(15):
        project.retrospect(number)
    for number in range(12):
        project.set_policy(f"version: {number}\nautomation:\n  dagster_runs_kept: 2")
        ids.append(run_as_the_command_does(project))
        sizes.append(sum(path.stat().st_size for path in home.rglob("*.db")))
    assert sizes[-1] - sizes[5] < (sizes[2] - sizes[0]) / 4
    with open_instance(project.workspace) as instance:
        assert [run.run_id for run in instance.get_runs()] == ids[:-4:-1]
        assert instance.get_materialized_partitions(dg.AssetKey("batch_reports")) == {
            f"batch-000{n}" for n in (1, 2, 3)
        }
        assert len(instance.fetch_observations(dg.AssetKey("policy_file"), limit=99).records) == 3
    with closing(sqlite3.connect(home / "history" / "runs" / "index.db")) as index:
        assert {run_id for (run_id,) in index.execute("SELECT run_id FROM asset_check_executions")} == {*ids[-3:]}


def test_a_run_stays_while_it_holds_an_assets_latest_materialisation_and_0_keeps_all(project, dagster, instance):
    for kept, runs in ((0, 5), (1, 3)):
        project.set_policy(f"automation:\n  dagster_runs_kept: {kept}")
        if not kept:
            first = dagster.execute(only=["policy", "ingested_sources"]).run_id
        for _ in range(4):
            dagster.execute(only=["policy"])
        assert (instance.get_runs_count(), instance.has_run(first)) == (runs, True)
