"""The graph, and what Dagster is told of each asset."""

import dagster as dg
import pytest

from retro_pipeline.engine.run import open_run
from retro_pipeline.metrics.muting import set_muted
from retro_pipeline.orchestration.factory import build_definitions
from retro_pipeline.orchestration.instance import open_instance
from retro_pipeline.orchestration.observations import build_observer
from retro_pipeline.orchestration.resource import RetroProject
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline_tests.helpers.dagster_project import checks_of, materialised
from retro_pipeline_tests.helpers.project import Project, up_to

INGESTED = {"ingested_sources", "turns", "tool_calls", "file_edits", "model_usage"}


def test_the_graph_and_its_descriptions():
    from retro_pipeline.definitions import defs

    dg.Definitions.validate_loadable(defs)
    specs = {spec.key.path[0]: spec for spec in defs.resolve_all_asset_specs()}
    parents = {name: {dep.asset_key.path[0] for dep in spec.deps} for name, spec in specs.items()}
    assert {name for name in parents if not parents[name]} == {
        *("policy_file", "transcript_folders", "retrospection_folder", "other_logs", "rule_files"),
        *("mutes", "lesson_decisions", "journal", "forgotten_sessions"),
    }
    assert parents["trends"] == {"batches", "sessions", "kept_code", "policy", "journal", "decision_times"}
    assert parents["batches"] == {"ingested_sources", "sessions", "policy"}
    for step in PIPELINE.steps:
        spec = specs[step.name]
        assert {
            PIPELINE.writers[row].name if row in PIPELINE.writers else row.table_name for row in step.reads
        } <= parents[step.name]
        assert spec.description.startswith("One row" if step.writes else ("The", "One"))
        assert ("dagster/column_schema" in spec.metadata, spec.code_version) == (bool(step.writes), str(step.version))


def test_assets_show_counts_and_previews_and_the_log_says_what_was_read(project, dagster):
    for number in range(3):
        project.retrospect(number, failures=[{"description": "![x](http://example.invalid)", "mode": "timeout"}])
    project.write("broken.json", "{")
    result = dagster.execute()
    assert result.success
    assert all("preview" in dagster.metadata(step.name) for step in PIPELINE.steps)
    assert dagster.metadata("sessions")["dagster/row_count"] == 3
    assert r"!\[x\]" in dagster.metadata("patterns")["preview"]
    assert "![x]" not in dagster.metadata("batch_reports")["meta_retrospection"]
    assert "`http://example.invalid`" in dagster.metadata("patterns")["preview"]
    failed = {name: check.severity for name, check in checks_of(result).items() if not check.passed}
    assert failed == dict.fromkeys(("no_new_recurring_issue", "files_are_readable"), dg.AssetCheckSeverity.WARN)
    log = dagster.log(result)
    assert "Read as retrospection: 4 new and 0 changed. \n.claude/cache/retrospections/broken.json" in log
    assert "Skipped in whole or part: 1 file. \n.claude/cache/retrospections/broken.json: " in log


@pytest.mark.slow
def test_only_what_has_changed_is_stale(project, dagster, monkeypatch):
    project.miss_migration(range(5))
    dagster.execute()
    dagster.execute(only=["policy", "ingested_sources", "sessions", "batches", "patterns", "lessons"])
    dagster.tick()
    assert dagster.stale() == set()

    def newly_stale(change):
        before = dagster.stale()
        change()
        dagster.tick()
        return dagster.stale() - before

    def mute():
        with open_run(project.workspace) as run:
            set_muted(run, project.column("patterns", "pattern_id")[0], muted=True)

    def raise_a_version():
        monkeypatch.setitem(vars(PIPELINE["trends"]), "version", 99)
        dagster.reload()

    assert newly_stale(lambda: project.set_policy("# only a comment")) == set()
    assert newly_stale(lambda: project.set_policy("version: 2")) == {"policy"}
    assert newly_stale(lambda: project.save(project.transcript(20))) == INGESTED
    of_rule_files = {"instructions", "lessons", "lesson_index", "rule_checks"}
    assert newly_stale(lambda: project.put("CLAUDE.md", "- Use pnpm.")) == of_rule_files
    assert newly_stale(mute) == {"alerts", "proposals", "dashboard", "html_report", "due_reports"}
    assert newly_stale(raise_a_version) == {"trends"}
    dagster.execute()
    dagster.tick()
    assert dagster.stale() == set()


def test_a_session_that_goes_on_is_observed_once_until_it_is_read(project, dagster, instance):
    for number in range(3):
        project.save(project.transcript(number))
        dagster.tick()
    assert len(instance.fetch_observations(dg.AssetKey("transcript_folders"), limit=9).records) == 1


@pytest.mark.slow
def test_the_observe_button_marks_new_files_and_leaves_a_synced_graph_synced(project, dagster, instance):
    project.retrospect(0)
    dagster.execute()
    observer = build_observer(lambda: project.workspace)
    job = dg.Definitions(assets=[observer]).resolve_implicit_global_asset_job_def()
    assert (job.execute_in_process(instance=instance).success, dagster.stale()) == (True, set())
    project.retrospect(1)
    assert (job.execute_in_process(instance=instance).success, dagster.stale()) == (True, INGESTED)


@pytest.mark.slow
def test_every_check_shows_its_value_and_limit_and_runs_alone(project, dagster):
    for number in range(5):
        stray = ["Bake the bread at 230 degrees"] * (number == 0)
        project.retrospect(number, intent="Fix the rounding of cart totals", learnings=stray, failures=["Wrong branch"])
    project.set_policy("thresholds:\n  max_recurring_issue_rate: 0.9")
    result = dagster.execute()
    assert all({"value", "limit"} <= one.metadata.keys() for one in result.get_asset_check_evaluations())
    shown = {
        name: (one.passed, one.metadata["value"].value, one.metadata["limit"].value)
        for name, one in checks_of(result).items()
    }
    assert shown == {
        "files_are_readable": (True, 0, 0),
        "vectors_are_published": (True, 0, 0),
        "no_trend_for_the_worse": (True, 0, 0),
        "drift_within_limit": (True, 1.0, 0.3),
        "no_new_recurring_issue": (False, 1, 0),
        "recurring_rate_within_limit": (True, 1.0, 0.9),
        "learnings_are_applied": (True, "unknown", 0.5),
        "successes_are_verified": (True, 0, 0),
    }
    assert "That is too few for an alert." in project.dashboard

    alone = dagster.check("alerts", "drift_within_limit")
    (check,) = alone.get_asset_check_evaluations()
    assert (materialised(alone), check.passed) == (set(), True)
    assert check.description == "In batch-0001, 1 of 1 learning drifted. It takes 2 to fail."


@pytest.mark.slow
def test_a_check_fails_for_as_long_as_its_figure_is_past_the_limit_though_the_alert_comes_once(project, dagster):
    project.miss_migration(range(15))
    check = checks_of(dagster.execute())["recurring_rate_within_limit"]
    assert (check.passed, check.metadata["value"].value, check.metadata["limit"].value) == (False, 1.0, 0.25)
    assert [row["batch_number"] for row in project.rows("alerts") if row["kind"] == "recurring_issue_rate"] == [1]


@pytest.mark.slow
def test_a_broken_contract_stops_what_follows_and_a_rebuild_mends_it(project, dagster):
    project.retrospect(0)
    project.run()
    with project.store() as store, store.connection.begin():
        store.connection.exec_driver_sql("UPDATE sessions SET outcome = 'splendid'")
    assert not dagster.check("sessions", "table_contract").success
    result = dagster.execute()
    after_it = {step.name for step in PIPELINE.steps if PIPELINE["sessions"] in PIPELINE.ancestors[step]}
    assert (result.success, "sessions" in materialised(result), materialised(result) & after_it) == (False, True, set())
    assert "outcome is not one of" in project.retro("run", code=2).stderr
    assert project.json("rebuild")["latest_batch"]["success_rate"] == 1


@pytest.mark.slow
def test_the_resource_names_the_project(dagster, tmp_path):
    blog, notes = Project(tmp_path / "blog"), Project(tmp_path / "notes")
    for number in range(5):
        blog.retrospect(number)
    notes.retrospect(7)
    dagster.defs = build_definitions(RetroProject(project=str(blog.root)))
    only = [step.name for step in up_to("sessions")]
    assert dagster.execute(only=only, tags=dagster.tick().tags).success
    config = {"resources": {"pipeline": {"config": {"project": str(notes.root), "offline": True}}}}
    assert dagster.execute(only=only, run_config=config).success
    assert (len(blog.rows("sessions")), notes.column("sessions", "session_id")) == (5, ["s007"])


def test_a_run_is_refused_in_the_instance_of_another_project(project, tmp_path):
    project.run(up_to("policy"))
    blog = Project(tmp_path / "blog")
    job = build_definitions(RetroProject(project=str(blog.root))).resolve_job_def("retrospect")
    with open_instance(project.workspace) as instance, pytest.raises(dg.DagsterResourceFunctionError) as caught:
        job.execute_in_process(instance=instance)
    assert ("another project's" in str(caught.value.__cause__), blog.workspace.state.exists()) == (True, False)


def test_the_policys_preview_shows_the_one_in_force_also_after_a_return_to_it(project, dagster):
    for version in (*range(7), 0):
        project.set_policy(f"version: v{version}")
        project.run(up_to("policy"))
    dagster.execute(only=["policy"])
    assert dagster.metadata("policy")["preview"].startswith("**In force:** Version v0 ")
