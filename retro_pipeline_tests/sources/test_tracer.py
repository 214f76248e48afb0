import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from retro_pipeline import LocalTracer, Retrospection
from retro_pipeline.core.workspace import TRACES


@pytest.fixture
def tracer(project):
    return LocalTracer(project.root / TRACES)


def trace(tracer, phase, results, task=lambda number: f"task-{number}"):
    for number, success in enumerate(results):
        tracer.end_session(tracer.start_session("lessons", phase, task(number)), success)


def test_ids_are_unique_and_no_write_is_lost(tracer):
    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(lambda _: tracer.start_session("lessons", 1, "same"), range(40)))
    assert len(ids) == tracer.get_phase_stats("lessons", 1)["unfinished"] == 40


def test_phase_stats(tracer):
    trace(tracer, 1, [True, False, True, True])
    assert tracer.get_phase_stats("lessons", 1) == {"total": 4, "successes": 3, "success_rate": 0.75, "unfinished": 0}
    assert tracer.get_phase_stats("lessons", 2)["success_rate"] is None
    with pytest.raises(KeyError):
        tracer.end_session("never started", True)
    with pytest.raises(ValueError, match="phase"):
        tracer.start_session("lessons", "baseline", "task")
    trace(tracer, 3, ["false"])
    assert tracer.get_phase_stats("lessons", 3)["successes"] == 0


def test_a_retrospection_replaces_the_earlier_and_the_newest_comes_first(tracer):
    for session_id, intent in (("a", "first"), ("b", "second"), ("a", "third")):
        tracer.save_retrospection(session_id, Retrospection(intent=intent))
    assert [found["intent"] for found in tracer.get_retrospections_for_batch()] == ["third", "second"]
    assert len(tracer.get_retrospections_for_batch(limit=1)) == 1


def test_phases_are_paired_by_task(project, tracer):
    trace(tracer, 1, [True] * 10 + [False] * 10)
    trace(tracer, 2, [True] * 18 + [False] * 2)
    (comparison,) = project.run().experiments
    assert (comparison.paired_tasks, comparison.tasks_better, comparison.tasks_worse) == (20, 8, 0)
    assert comparison.p_value == pytest.approx(2 * 0.5**8, rel=0.01)
    assert "| 20: 8 better, 0 worse | better (p = 0.0078) |" in project.dashboard


def test_phases_with_other_tasks_are_compared_whole(project, tracer):
    trace(tracer, 1, [True] * 5 + [False] * 5)
    trace(tracer, 2, [True] * 7 + [False] * 3, task=lambda number: f"other-{number}")
    (comparison,) = project.run().experiments
    assert (comparison.paired_tasks, comparison.verdict) == (0, "no clear difference")


def test_another_programs_file_is_read_and_left_alone(project):
    path = project.root / TRACES
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE sessions (session_id, experiment_id, phase, task_id, started_at, completed_at, success,
                                   metadata);
            CREATE TABLE retrospections (session_id, retrospection_json, timestamp);
            INSERT INTO sessions VALUES ('a', 'e', 1, 't', '2026-01-15 10:30:00', '2026-01-15 10:50:00', 1, NULL),
                                        ('b', 'e', 1, 't', 'yesterday-ish', NULL, NULL, NULL);
            INSERT INTO retrospections VALUES ('a', '{"intent": "Sort a list"}', '2026-01-15 10:50:00');
        """)
    before = path.read_bytes()
    (skipped,) = project.run().skipped
    (session,) = project.rows("sessions")
    assert (session["intent"], session["outcome"], session["active_minutes"]) == ("Sort a list", "success", 20)
    assert "row 2 of sessions" in skipped.reason
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_damaged_column_name_costs_only_that_file(project, tracer):
    trace(tracer, 1, [True])
    project.retrospect(0)
    path = project.root / TRACES
    path.write_bytes(path.read_bytes().replace(b"completed_at", b"complete\xa0_at"))
    (skipped,) = project.run().skipped
    assert "the definition of a table is not UTF-8" in skipped.reason
    assert project.column("sessions", "session_id") == ["s000"]
