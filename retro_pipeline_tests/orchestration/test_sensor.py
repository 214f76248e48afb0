import time

import dagster as dg
import pytest

from retro_pipeline.hooks.launch import daemon_is_watching
from retro_pipeline.orchestration import sensor
from retro_pipeline.orchestration.instance import project_tag
from retro_pipeline.orchestration.resource import REPORT_TAG, TRIGGER_TAG
from retro_pipeline_tests.helpers.project import Project, up_to


def record_run(instance, request, status):
    return instance.add_run(dg.DagsterRun(job_name="retrospect", tags=request.tags, status=status))


@pytest.mark.slow
def test_the_sensor_fires_for_every_n_sessions(project, dagster):
    assert dagster.tick() == "0 of 5 new sessions so far."
    assert not project.workspace.state.exists()
    for number in range(4):
        project.retrospect(number)
    project.save(project.transcript(3))
    project.write("broken.json", "{")
    assert dagster.tick() == "4 of 5 new sessions so far."
    project.save(project.transcript(4))
    project.retrospect(5)
    assert dagster.execute(tags=dagster.tick().tags).success
    assert dagster.tick() == "1 of 5 new sessions so far."
    project.set_policy("automation:\n  meta_retrospect_every_n_sessions: 1")
    assert isinstance(dagster.tick(), dg.RunRequest)


def test_a_tick_tells_the_hooks_that_a_daemon_is_watching(project, dagster):
    project.workspace.prepare()
    assert not daemon_is_watching(str(project.workspace.state))
    dagster.tick()
    assert daemon_is_watching(str(project.workspace.state))


def test_a_failed_run_is_retried_under_a_new_key_a_bounded_number_of_times(project, dagster, instance):
    for number in range(5):
        project.retrospect(number)
    keys = set()
    for _ in range(sensor.MOST_ATTEMPTS):
        keys.add((request := dagster.tick()).run_key)
        record_run(instance, request, dg.DagsterRunStatus.FAILURE)
    assert len(keys) == sensor.MOST_ATTEMPTS
    assert "attempts have failed" in dagster.tick()
    project.retrospect(5)
    assert dagster.tick().run_key not in keys


def test_a_run_that_died_does_not_block_the_sensor(project, dagster, instance, monkeypatch):
    for number in range(5):
        project.retrospect(number)
    run = record_run(instance, dagster.tick(), dg.DagsterRunStatus.STARTED)
    assert dagster.tick() == "A run is under way."
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert isinstance(dagster.tick(), dg.RunRequest)
    assert instance.get_run_by_id(run.run_id).is_failure


def test_the_sensor_finishes_what_a_killed_command_began(project, dagster):
    project.retrospect(0)
    project.run(up_to("batches"))
    assert isinstance(dagster.tick(), dg.RunRequest)


def test_projects_that_share_an_instance_do_not_share_run_keys(project, dagster, tmp_path, monkeypatch):
    keys = set()
    for one in (project, Project(tmp_path / "blog")):
        monkeypatch.setenv("RETRO_PROJECT", str(one.root))
        for number in range(5):
            one.retrospect(number)
        keys.add(dagster.tick().run_key)
    assert len(keys) == 2


@pytest.mark.slow
def test_a_bad_policy_leaves_the_ui_open_and_fails_the_tick_with_its_cause(project, dagster):
    project.retrospect(0)
    dagster.execute()
    project.set_policy("timezone: nowhere")
    dagster.reload()
    dg.Definitions.validate_loadable(dagster.defs)
    with pytest.raises(dg.Failure, match="line 1: timezone"):
        dagster.tick()
    assert dagster.stale() == {"policy"}


def test_a_derive_batch_that_named_no_batch_is_not_retried(project, dagster):
    project.retrospect(0)
    assert not dagster.execute("derive_batch").success
    assert dagster.tick() == "1 of 5 new sessions so far."


@pytest.mark.slow
def test_the_retry_of_a_scheduled_run_writes_its_report(project, dagster, instance):
    project.retrospect(0)
    asked = dg.RunRequest(tags={**project_tag(project.workspace), TRIGGER_TAG: "schedule", REPORT_TAG: "2026-03-02"})
    record_run(instance, asked, dg.DagsterRunStatus.FAILURE)
    assert dagster.execute(tags=dagster.tick().tags).success
    assert "No sessions in this period" in (project.workspace.reports / "2026-03-02-weekly.md").read_text()
