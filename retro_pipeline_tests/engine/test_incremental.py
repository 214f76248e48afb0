"""Work is not done twice, and the order of runs does not matter."""

import multiprocessing
import re
import shutil
from dataclasses import replace

import pytest

from retro_pipeline.engine.run import open_run
from retro_pipeline.history import ingest, read_ahead
from retro_pipeline.history.ingest import FileSearch
from retro_pipeline.metrics.batches import forget_batches
from retro_pipeline.orchestration.backlog import has_unfinished_run
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.records.tables import TABLES
from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline.store.store import Store
from retro_pipeline_tests.helpers.project import ALL_STEPS, Project
from retro_pipeline_tests.helpers.samples import SHORT_STORY


def members(project):
    return [[int(id_[1:]) for id_ in batch] for batch in project.column("batches", "sessions_analyzed")]


def fill(project, numbers, **fields):
    for number in numbers:
        project.retrospect(number, **fields)


def test_a_second_run_does_nothing(project):
    write_history(project.workspace, simulate(SHORT_STORY))
    project.run()
    before = project.derived()
    files = {path: path.stat().st_mtime_ns for path in project.root.rglob("*") if path.suffix in (".md", ".json")}
    project.run()
    assert not any(project.work_done.values())
    assert project.derived() == before
    assert {path: path.stat().st_mtime_ns for path in files} == files


@pytest.mark.slow
@pytest.mark.parametrize("at_a_time", [5, 3])
def test_a_history_fed_in_parts_gives_the_same_as_in_one_go(at_a_time, project, tmp_path):
    sessions = simulate(SHORT_STORY)
    write_history(project.workspace, sessions)
    project.run()
    in_parts = Project(tmp_path / "elsewhere" / "shop")
    for start in range(0, len(sessions), at_a_time):
        write_history(in_parts.workspace, sessions[start : start + at_a_time])
        in_parts.run()
    assert in_parts.derived() == project.derived()
    # Proposals are numbered and rationed as they come up, so those alone depend on when the runs were.
    of_proposals = re.compile(r"(?s)## Proposals\n.*?(?=\n## )|[A-Z]{3}-\d+|\d+ proposals?")
    assert of_proposals.sub("", in_parts.dashboard) == of_proposals.sub("", project.dashboard)
    assert {"drift", "recurring_issue"} <= set(project.column("alerts", "kind"))


@pytest.mark.slow
def test_a_run_that_is_cut_off_at_any_write_loses_and_repeats_nothing(project, tmp_path, monkeypatch):
    clean = Project(tmp_path / "elsewhere" / "shop")
    for one in (project, clean):
        write_history(one.workspace, simulate(replace(SHORT_STORY, sessions=12)))
    clean.run()
    insert, tables_hit = Store.insert, set()

    def insert_and_stop(store, rows):
        insert(store, rows)
        if rows and rows[0].table_name not in tables_hit:
            tables_hit.add(rows[0].table_name)
            raise KeyboardInterrupt

    monkeypatch.setattr(Store, "insert", insert_and_stop)
    for _ in range(len(TABLES) + 1):
        try:
            project.run()
            break
        except KeyboardInterrupt:
            continue
    assert len(tables_hit) > 15
    assert project.derived() == clean.derived()


def test_steps_run_alone_and_out_of_order_do_no_harm(project):
    fill(project, range(7))
    project.run(ALL_STEPS[::-1])
    project.run(ALL_STEPS[::-1])
    with project.store() as store:
        assert has_unfinished_run(store)
    project.run()
    assert members(project) == [[0, 1, 2, 3, 4], [5, 6]]


def test_the_open_batch_is_filled_and_a_late_session_joins_the_next(project):
    fill(project, range(10, 17))
    project.run()
    fill(project, [1, 17, 18, 19])
    project.run()
    assert members(project) == [[10, 11, 12, 13, 14], [1, 15, 16, 17, 18], [19]]
    assert project.column("batches", "is_full") == [True, True, False]

    with project.store() as store:
        forget_batches(store)
    project.run()
    assert members(project)[0] == [1, 10, 11, 12, 13]


def test_the_sensors_runs_make_only_full_batches(project):
    fill(project, range(7))
    assert project.run(include_open=False).waiting_count == 2
    assert members(project) == [[0, 1, 2, 3, 4]]


def test_a_new_batch_size_applies_to_future_batches_until_a_rebuild(project):
    fill(project, range(8))
    project.run()
    project.set_policy("automation:\n  meta_retrospect_every_n_sessions: 2")
    project.run()
    assert members(project) == [[0, 1, 2, 3, 4], [5, 6], [7]]

    project.set_policy("automation:\n  meta_retrospect_every_n_sessions: 8")
    with project.store() as store:
        forget_batches(store)
    project.run()
    assert [path.name for path in project.workspace.meta_retrospections.iterdir()] == ["batch-0001.json"]


def test_an_edit_replaces_the_rows_and_redoes_figures_from_its_batch_on(project):
    fill(project, range(15), failures=[{"description": "Wrong branch", "mode": "wrong_scope"}])
    project.run()
    project.retrospect(7, outcome="failure")
    project.run()
    assert (project.work_done["ingested_sources"], project.work_done["trends"]) == (1, 2)
    assert project.column("batches", "success_rate") == [1, 0.8, 1]
    assert project.column("patterns", "session_count") == [14]


def test_sessions_outlive_deleted_and_damaged_files(project):
    fill(project, range(2))
    transcript = project.save(project.transcript(2).call("Read", "a.py"))
    project.run()
    before = project.derived()
    transcript.unlink()
    (project.retrospections / "s000.json").unlink()
    project.write("s001.json", '{"session_id": "s0')
    (skipped,) = project.run().skipped
    assert "what was read from it earlier is kept" in skipped.reason
    with project.store() as store:
        forget_batches(store)
    project.run()
    assert project.derived() == before


def test_a_broken_file_is_listed_costs_nothing_else_and_is_tried_again(project):
    project.retrospect(0)
    project.write("s001.json", '{"outcome": "so-so"}')
    assert project.run().session_count == 1
    assert "s001.json`: line 1: outcome: 'so-so' is not one of" in project.dashboard
    project.retrospect(1)
    findings = project.run()
    assert (findings.session_count, findings.skipped) == (2, [])


def test_moved_and_copied_transcripts_count_once(project):
    folder = project.save(project.transcript(0).call("Read", "a.py")).parent
    project.run()
    folder = folder.rename(folder.with_name("moved"))
    project.run()
    assert "moved" in project.column("sessions", "path")[0]
    shutil.copytree(folder, folder.with_name("copy"))
    project.run()
    assert project.column("sessions", "tool_calls") == [1]


def test_a_retrospection_and_a_transcript_make_one_session(project):
    project.save(project.transcript(0).call("Edit", "a.py").run_tests(passed=True))
    project.run()
    project.retrospect(0, intent="Tidy the cart", outcome="partial")
    project.run()
    (session,) = project.rows("sessions")
    assert (session["intent"], session["outcome"], session["outcome_source"]) == (
        "Tidy the cart",
        "partial",
        "reported",
    )
    assert (session["tool_calls"], session["source"]) == (2, "retrospection+claude-code")


@pytest.mark.slow
def test_a_batch_may_lose_all_its_members(project):
    project.set_policy("automation:\n  meta_retrospect_every_n_sessions: 1")
    fill(project, range(2), failures=[{"description": "Wrong branch", "mode": "wrong_scope"}])
    project.run()
    project.retrospect(0, session_id="s009")
    project.run()
    assert members(project) == [[], [1], [9]]
    assert project.column("patterns", "session_count") == [1]


def test_a_renamed_retrospection_is_still_its_sessions_one_record(project):
    path = project.retrospect(0, failures=["Wrong branch"])
    project.run()
    path.unlink()
    project.retrospect(0, outcome="failure").rename(path.with_name("z-cart.json"))
    project.run()
    assert (project.column("sessions", "outcome"), project.rows("failures")) == (["failure"], [])


def test_renaming_a_file_that_names_its_session_does_not_double_it(project):
    path = project.write("one.json", '{"outcome": "failure"}')
    project.run()
    path.rename(path.with_name("two.json"))
    project.run()
    assert project.column("sessions", "session_id") == ["two"]


def test_a_shared_session_id_and_a_time_in_the_future_are_pointed_out(project):
    project.retrospect(0, outcome="failure")
    project.retrospect(1, session_id="s000")
    project.retrospect(2, timestamp="2162-03-01")
    shared, future = project.run().skipped
    assert shared.path.endswith("s000.json")
    assert "also that of .claude/cache/retrospections/s001.json" in shared.reason
    assert "2162-03-01, is in the future" in future.reason


def test_a_moved_project_keeps_its_sessions_and_finds_those_of_its_old_folder(project, tmp_path):
    project.save(project.transcript(0))
    project.retrospect(2)
    project.run()
    project.save(project.transcript(1))
    moved = Project(project.root.rename(tmp_path / "moved"))
    moved.run()
    assert moved.column("sessions", "session_id") == ["s000", "s001", "s002"]


def test_drafts_that_a_killed_run_left_are_removed(project):
    project.learn(0, "Cart totals are integer cents")
    project.run()
    workspace = project.workspace
    files = (workspace.index, workspace.dashboard, *workspace.meta_retrospections.glob("*.json"))
    for path in files:
        path.with_name(f".{path.name}.4321.tmp").write_text("half")
    project.run()
    assert len(files) == 3 and list(project.root.rglob("*.tmp")) == []


def test_a_transcript_folder_may_hold_the_projects_other_inputs(project):
    project.write("two.jsonl", "\n".join(f'{{"session_id": "{name}", "outcome": "success"}}' for name in "ab"))
    project.transcript(0).write(project.root / "exported")
    project.hook("SessionStart")
    project.workspace.remember_transcripts([project.root])
    project.run()
    assert sorted(project.column("sessions", "session_id")) == ["a", "b", "s000"]
    project.run()
    assert not any(project.work_done.values())


@pytest.mark.slow
def test_reading_in_other_processes_gives_the_same(project, tmp_path, monkeypatch):
    alone = Project(tmp_path / "elsewhere" / "shop")
    for one in (project, alone):
        for number in range(25):
            one.stumble(number).write(one.root / "exported")
        shutil.copy(one.root / "exported" / "s003.jsonl", one.root / "exported" / "resumed.jsonl")
        one.workspace.remember_transcripts([one.root / "exported"])
        one.learn(30, "Cart totals are integer cents")
    alone.run()
    monkeypatch.setattr(read_ahead, "_FEWEST_FILES", 1)
    monkeypatch.setattr(ingest, "_MANY_FILES", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    with open_run(project.workspace) as run:
        run.resource(FileSearch)
        assert multiprocessing.active_children()
        for one in ALL_STEPS:
            PIPELINE.run_step(one, run)
    assert project.derived() == alone.derived() and project.rows("learnings")
