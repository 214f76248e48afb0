"""A project as a release left it opens whole with today's code. `history.py` tells how it came about."""

import json
import sqlite3
from contextlib import closing

import pytest

from retro_pipeline.hooks.index import LESSONS, Index
from retro_pipeline.lessons.hook_index_file import is_intact
from retro_pipeline_tests.compatibility import history
from retro_pipeline_tests.compatibility.commands import exports, path_with_our_programs
from retro_pipeline_tests.compatibility.releases import RELEASES, cut_to
from retro_pipeline_tests.helpers.git import git
from retro_pipeline_tests.helpers.project import up_to

DECISIONS = ("journal", "lesson_decisions", "mutes", "forgotten_sessions")


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def old(request, project):
    """Puts the project back, and gives the tables that the release exported from it. Git tracks all but the state."""
    request.param.restore(project)
    git(project.root, "init", "--quiet")
    git(project.root, "add", "--force", ".", ":!.claude/retro")
    return request.param.exports(project)


def assert_same(old, now, tables):
    for table in tables:
        assert cut_to(old[table], now[table]) == old[table], table


def values(rows, *columns):
    return {tuple(row[column] for column in columns) for row in rows}


def said_at_start(project):
    """To several sessions, since the trial withholds each lesson from some."""
    return "".join(project.hook("SessionStart", f"new-{number}", source="startup") for number in range(5))


def test_every_row_and_column_is_there_before_any_run(project, old):
    assert {table for table, rows in old.items() if not rows} <= {"pattern_merges", "success_factors"}
    assert_same(old, exports(project, list(old)), old)


def test_the_hooks_answer_before_any_run(project, old):
    said = said_at_start(project)
    assert (history.CENTS in said, history.KEPT in said, history.RETIRED in said) == (True, True, False)
    error = "Exit code 128\nfatal: unrecognized argument: --no-stat"
    failed = {"tool_name": "Bash", "tool_input": {"command": "git show --no-stat"}, "error": error}
    assert "--no-patch" in project.hook("PostToolUseFailure", "other", **failed)


def test_the_released_index_is_searched_before_any_run(project, old):
    with closing(Index(str(project.workspace.index))) as index:
        (lesson,) = index.search(LESSONS, "Why are the cart totals not in cents?", 0.2)
        assert history.CENTS in lesson.line and lesson.item_id in index.lesson_ids()
        assert all(one.startswith("les-") for one in index.lesson_ids())
    assert is_intact(project.workspace.index)


@pytest.mark.parametrize("committed", [[], ["dashboard.md"]])
def test_the_state_is_adopted_with_consent_and_outlasts_git_clean(project, old, committed):
    for name in committed:
        git(project.root, "add", "--force", f".claude/retro/{name}")
    assert len(project.rows("sessions")) == len(old["sessions"])
    git(project.root, "clean", "-xfd")
    assert_same(old, exports(project, DECISIONS), DECISIONS)
    assert project.workspace.trusts_clone and history.CENTS in said_at_start(project)


def test_the_user_is_told_of_an_active_lesson_that_now_waits(project, old, caplog):
    risky = "Try each migration on the production database"
    with closing(sqlite3.connect(project.workspace.database)) as store, store:
        for table, column in (("lessons", "text"), ("session_records", "record")):
            store.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [history.CENTS, risky])
    for path in project.retrospections.glob("*.json"):
        path.write_text(path.read_text().replace(history.CENTS, risky))
    project.run(up_to("lesson_index"))
    assert project.lesson(risky)["held"] == "risky" and risky not in said_at_start(project)
    assert "1 lesson delivered so far will now wait" in caplog.text


def test_a_resumed_session_is_not_told_again_what_its_old_log_has(project, old):
    assert project.hook("SessionStart", history.UNREAD_LOG, source="resume") == ""
    assert project.hook("SessionStart", history.UNREAD_LOG, source="compact") != ""


@pytest.mark.slow
def test_a_run_keeps_the_history_and_the_decisions(project, old):
    assert project.json("run")["new_sessions"] == 0
    now = exports(project, list(old))
    assert_same(old, now, (*DECISIONS, "policies", "batch_plan"))
    kept = {
        "sessions": ("session_id", "timestamp", "intent", "outcome", "batch_number", "position", "tool_calls"),
        "learnings": ("session_id", "id", "insight"),
        "failures": ("session_id", "description", "pattern_id"),
        "proposals": ("id", "key", "state"),
        "lessons": ("lesson_id", "text", "state"),
        "preference_signals": ("session_id", "kind", "statement"),
    }
    for table, columns in kept.items():
        assert values(now[table], *columns) == values(old[table], *columns), table
    assert len(values(old["batch_plan"], "policy_id")) == 2
    assert (history.GONE,) in values(now["sessions"], "session_id")
    assert history.CENTS in said_at_start(project)


def test_a_session_gets_events_if_its_transcript_is_there_and_else_keeps_its_conclusions(project, old):
    (project.root / "transcripts/s021.jsonl").unlink()
    project.run(up_to("failures"), offline=True)
    now, before = ({row["session_id"]: row for row in rows} for rows in (project.rows("sessions"), old["sessions"]))
    del before[history.UNREAD_LOG]  # the run has read its log
    assert {id_: cut_to(row, now[id_]) for id_, row in before.items()} == before
    assert [(now[id_]["agent"], now[id_]["denials"]) for id_ in ("s021", "s030")] == [
        ("claude-code", None),
        ("claude-code", 0),
    ]
    assert set(project.column("tool_calls", "session_id")) == {"s012", "s030", "s039", "s066"}
    assert "s021" in project.column("failures", "session_id")


@pytest.mark.slow
def test_a_run_reads_the_old_logs_of_the_hooks(project, old):
    log = (project.root / f".claude/retro/spool/{history.UNREAD_LOG}.jsonl").read_text("utf-8")
    draws = [entry for entry in map(json.loads, log.splitlines()) if entry["event"] == "draw"]
    columns = ("session_id", "item_id", "withheld")
    unread, read = values(draws, "session_id", "id", "withheld"), values(old["deliveries"], *columns)
    assert unread - read
    project.retro("run")
    assert values(project.json("export", "deliveries"), *columns) == read | unread


@pytest.mark.slow
def test_a_rebuild_keeps_the_session_without_a_file_and_leaves_the_forgotten_one_out(project, old):
    inputs = project.root / ".claude/cache/retrospections"
    assert [(inputs / f"{name}.json").exists() for name in (history.GONE, history.FORGOTTEN)] == [False, True]
    project.retro("rebuild")
    now = exports(project, list(old))
    sessions = values(now["sessions"], "session_id")
    assert sessions == values(old["sessions"], "session_id")
    assert ((history.GONE,) in sessions, (history.FORGOTTEN,) in sessions) == (True, False)
    assert history.FORGOTTEN_WORD not in json.dumps(now)
    assert_same(old, now, DECISIONS)
    assert project.json("forget", history.FORGOTTEN, "--undo")["is_back"]


@pytest.mark.slow
def test_an_old_approval_is_undone_byte_for_byte(project, old):
    (approved,) = (row["id"] for row in old["proposals"] if row["state"] == "approved")
    rules = project.root / history.RULES
    assert rules.read_bytes() != history.RULES_BEFORE.encode()
    project.retro("undo", approved)
    assert rules.read_bytes() == history.RULES_BEFORE.encode()
    *earlier, last = project.json("export", "journal")
    assert cut_to(old["journal"], earlier) == old["journal"]
    assert (last["proposal_id"], last["action"]) == (approved, "undo")


@pytest.mark.slow
def test_a_policy_with_every_old_key_is_read_as_it_was(project, old):
    content = old["policies"][-1]["content"] | {"version": "every key"}
    project.set_policy(json.dumps(content))
    assert "human-policy.yaml" not in project.retro("run").stderr
    (read,) = (row["content"] for row in project.json("export", "policies") if row["version"] == "every key")
    assert cut_to(content, read) == content


@pytest.mark.slow
def test_an_old_installation_is_sound_and_can_be_taken_out(project, old):
    assert project.json("doctor", PATH=path_with_our_programs())["ok"]
    added = [project.root / name for name in (".claude/settings.json", ".mcp.json", ".claude/skills/retrospect")]
    assert all(path.exists() for path in added)
    project.retro("uninstall")
    assert [path for path in added if path.exists()] == []
