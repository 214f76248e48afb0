import time

import dagster as dg
import pytest

from retro_pipeline.hooks.launch import daemon_is_watching
from retro_pipeline.orchestration import sensor
from retro_pipeline.orchestration.factory import build_definitions
from retro_pipeline.records.history import Session
from retro_pipeline_tests.helpers.project import ALL_STEPS, Project

GRAPH = {
    "policy": "",
    "ingested_sources": "policy",
    "sessions": "ingested_sources policy",
    "failures": "sessions",
    "reflections": "failures policy sessions",
    "learnings": "reflections sessions",
    "entries": "sessions",
    "deliveries": "sessions",
    "crew_tasks": "sessions",
    "preference_signals": "reflections sessions",
    "instructions": "sessions",
    "embeddings": "entries failures instructions learnings policy preference_signals",
    "failure_modes": "embeddings failures",
    "batches": "deliveries failure_modes policy sessions",
    "lesson_sources": "batches embeddings learnings",
    "trends": "batches",
    "drift_scores": "batches embeddings learnings",
    "application_rates": "batches embeddings learnings lesson_sources",
    "pattern_clusters": "batches embeddings failure_modes",
    "recurring_issues": "pattern_clusters",
    "patterns": "pattern_clusters recurring_issues",
    "phase_comparisons": "sessions",
    "success_factors": "crew_tasks sessions",
    "expertise": "crew_tasks sessions",
    "alerts": "application_rates drift_scores recurring_issues trends",
    "meta_retrospections": "alerts",
    "lessons": "application_rates lesson_sources pattern_clusters",
    "lesson_effects": "lessons",
    "lesson_index": "lesson_effects patterns",
    "preferences": "batches embeddings preference_signals",
    "proposals": "instructions lesson_effects patterns preferences success_factors",
    "dashboard": "expertise lesson_effects meta_retrospections patterns phase_comparisons proposals success_factors",
    "html_report": "dashboard",
    "weekly_report": "lesson_effects meta_retrospections patterns proposals",
    "qdrant_vectors": "lesson_effects patterns reflections",
    "cypher_graph": "lesson_effects patterns reflections",
}


@pytest.fixture
def defs():
    return build_definitions()


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as ephemeral:
        yield ephemeral


@pytest.fixture
def tick(defs, instance):
    def evaluate():
        context = dg.build_sensor_context(instance=instance, definitions=defs)
        result = defs.resolve_sensor_def("new_sessions").evaluate_tick(context)
        return result.run_requests[0] if result.run_requests else result.skip_message

    return evaluate


@pytest.fixture
def execute(defs, instance):
    job = defs.resolve_job_def("retrospect")
    return lambda tags=None: job.execute_in_process(instance=instance, tags=tags, raise_on_error=False)


def record_run(instance, request, status):
    return instance.add_run(dg.DagsterRun(job_name="retrospect", tags=request.tags, status=status))


def test_the_graph_and_its_descriptions():
    from retro_pipeline.definitions import defs

    dg.Definitions.validate_loadable(defs)
    specs = defs.resolve_all_asset_specs()
    assert {s.key.path[0]: " ".join(sorted(dep.asset_key.path[0] for dep in s.deps)) for s in specs} == GRAPH
    for spec in specs:
        is_table = spec.group_name not in ("reports", "publishing") and spec.key.path != ["lesson_index"]
        assert spec.description.startswith("One row" if is_table else ("The", "One"))
        assert ("dagster/column_schema" in spec.metadata) == is_table


def test_assets_show_counts_and_previews_and_an_alert_only_warns(project, execute):
    for number in range(3):
        project.retrospect(number, failures=[{"description": "![x](http://example.invalid)", "mode": "timeout"}])
    result = execute()
    assert result.success
    metadata = {
        event.asset_key.path[0]: event.materialization.metadata for event in result.get_asset_materialization_events()
    }
    assert all("preview" in metadata[name] for name in GRAPH)
    assert metadata["sessions"]["dagster/row_count"].value == 3
    assert r"!\[x\]" in metadata["patterns"]["preview"].value
    failed = [(check.check_name, check.severity) for check in result.get_asset_check_evaluations() if not check.passed]
    assert failed == [("no_new_recurring_issue", dg.AssetCheckSeverity.WARN)]


@pytest.mark.slow
def test_a_broken_contract_stops_what_follows_and_a_rebuild_mends_it(project, execute):
    project.retrospect(0)
    project.run()
    with project.store() as store, store.transaction():
        store.update(Session, {"outcome": "splendid"})
    result = execute()
    assert not result.success
    assert {event.asset_key.path[0] for event in result.get_asset_materialization_events()} == {
        "policy",
        "ingested_sources",
        "sessions",
    }
    assert "outcome is not one of" in project.retro("run", code=2).stderr
    assert project.json("rebuild")["latest_batch"]["success_rate"] == 1


def test_the_sensor_fires_for_every_n_sessions(project, tick, execute):
    assert tick() == "0 of 5 new sessions so far."
    assert not project.workspace.state.exists()
    for number in range(4):
        project.retrospect(number)
    project.save(project.transcript(3))
    project.write("broken.json", "{")
    assert tick() == "4 of 5 new sessions so far."
    project.save(project.transcript(4))
    project.retrospect(5)
    assert execute(tick().tags).success
    assert tick() == "1 of 5 new sessions so far."
    project.set_policy("automation:\n  meta_retrospect_every_n_sessions: 1")
    assert isinstance(tick(), dg.RunRequest)


def test_a_tick_tells_the_hooks_that_a_daemon_is_watching(project, tick):
    project.workspace.prepare()
    assert not daemon_is_watching(str(project.workspace.state))
    tick()
    assert daemon_is_watching(str(project.workspace.state))


def test_a_failed_run_is_retried_under_a_new_key_a_bounded_number_of_times(project, tick, instance):
    for number in range(5):
        project.retrospect(number)
    keys = set()
    for _ in range(sensor.MOST_ATTEMPTS):
        keys.add((request := tick()).run_key)
        record_run(instance, request, dg.DagsterRunStatus.FAILURE)
    assert len(keys) == sensor.MOST_ATTEMPTS
    assert "attempts have failed" in tick()
    project.retrospect(5)
    assert tick().run_key not in keys


def test_a_run_that_died_does_not_block_the_sensor(project, tick, instance, monkeypatch):
    for number in range(5):
        project.retrospect(number)
    run = record_run(instance, tick(), dg.DagsterRunStatus.STARTED)
    assert tick() == "A run is under way."
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert isinstance(tick(), dg.RunRequest)
    assert instance.get_run_by_id(run.run_id).is_failure


def test_the_sensor_finishes_what_a_killed_command_began(project, tick):
    project.retrospect(0)
    project.run(ALL_STEPS[: list(GRAPH).index("batches") + 1])
    assert isinstance(tick(), dg.RunRequest)


def test_projects_that_share_an_instance_do_not_share_run_keys(project, tick, tmp_path, monkeypatch):
    keys = set()
    for one in (project, Project(tmp_path / "blog")):
        monkeypatch.setenv("RETRO_PROJECT", str(one.root))
        for number in range(5):
            one.retrospect(number)
        keys.add(tick().run_key)
    assert len(keys) == 2


def test_a_bad_policy_leaves_the_ui_open_and_the_sensor_says_why(project, tick):
    project.set_policy("timezone: nowhere")
    dg.Definitions.validate_loadable(build_definitions())
    assert "line 1: timezone" in tick()


@pytest.mark.parametrize(
    ("frequency", "cron"), [("daily", "0 9 * * *"), ("weekly", "0 9 * * 1"), ("monthly", "0 9 1 * *")]
)
def test_the_schedule_follows_the_policy_and_both_run_by_default(frequency, cron, project):
    project.set_policy(f"timezone: Asia/Tokyo\nreview:\n  frequency: {frequency}")
    defs = build_definitions()
    (schedule,), (new_sessions,) = defs.schedules, defs.sensors
    assert (schedule.cron_schedule, schedule.execution_timezone) == (cron, "Asia/Tokyo")
    assert (schedule.default_status.value, new_sessions.default_status.value) == ("RUNNING", "RUNNING")
