"""A run with nothing to do starts no Dagster, and any change, of time too, is something to do."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from retro_pipeline.cli.last_summary import summary_that_holds
from retro_pipeline.cli.running import execute
from retro_pipeline.core.workspace import claude_projects
from retro_pipeline.engine.run import RunOptions, open_run
from retro_pipeline.orchestration.idle import has_nothing_to_do, idle_until
from retro_pipeline.orchestration.last_run import note_complete_run
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.simulation.transcript import Transcript
from retro_pipeline_tests.helpers.project import Project


def is_idle(project, later=timedelta()):
    with open_run(project.workspace, RunOptions(offline=True)) as run:
        run.now += later
        return has_nothing_to_do(run)


def is_said_at_once(project):
    return summary_that_holds(project.workspace, offline=True) is not None


def complete_run(project, steps=PIPELINE.steps):
    """As `retro run`, but for Dagster, which takes seconds."""
    project.run(steps)
    note_complete_run(project.workspace)
    execute(project.workspace, True, lambda _: None)


def git(project, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=project.root, check=True, capture_output=True)


CHANGES = {
    "a transcript": lambda project: project.save(project.transcript(9).call("Read", "a.py")),
    "a retrospection": lambda project: project.retrospect(9),
    "a hook's log": lambda project: project.hook("SessionEnd", "s000"),
    "a rule": lambda project: project.put("CLAUDE.md", "- Never edit `dist/` by hand.\n"),
    "the policy": lambda project: project.set_policy("thresholds.alert_on_recurring_issues: 4"),
    "a commit": lambda project: git(project, "commit", "--allow-empty", "-m", "More"),
    "a deleted dashboard": lambda project: project.workspace.dashboard.unlink(),
    "a nested rule": lambda project: project.put("web/AGENTS.md", "- Never edit `dist/` by hand.\n"),
    "the user's own rule": lambda project: (claude_projects().parent / "CLAUDE.md").write_text("- Never push.\n"),
    "an imported rule": lambda project: (claude_projects().parent / "mine.md").write_text("- Never rebase.\n"),
    "an import that was missing": lambda project: project.put("build/rules.md", "- Never squash.\n"),
    "an ignored file that a lesson names": lambda project: (project.root / "build/local.yaml").unlink(),
    "a longer transcript": lambda project: project.save(project.transcript(0).call("Read", "a.py").call("Read", "b")),
    "a deleted index": lambda project: project.workspace.index.unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_is_work_and_looking_for_it_stores_nothing(project, change):
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "Start")
    project.save(project.transcript(0).edit(f"{project.root}/cart.py", "total = add_up(cart)"))
    project.put(".gitignore", "build/\n")
    project.put("CLAUDE.md", "@build/rules.md\n")
    project.put("build/local.yaml", "port: 1")
    project.learn(1, "Read the port from build/local.yaml before starting the server")
    (claude_projects().parent / "CLAUDE.md").write_text("@mine.md\n")
    (claude_projects().parent / "mine.md").write_text("- Never amend a commit.\n")
    complete_run(project)
    assert (is_said_at_once(project), is_idle(project)) == (True, True)
    before = project.tables()
    CHANGES[change](project)
    assert (is_said_at_once(project), is_idle(project), project.tables()) == (False, False, before)


@pytest.mark.parametrize(("age", "later"), [(timedelta(), timedelta(hours=1)), (timedelta(days=6), timedelta(days=2))])
def test_a_session_going_idle_and_code_turning_a_week_old_are_work(project, age, later):
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "Start")
    transcript = Transcript("recent", datetime.now(UTC) - age - timedelta(minutes=5), str(project.root))
    project.save(transcript.prompt("Add up the cart").edit(f"{project.root}/cart.py", "total = add_up(cart)"))
    complete_run(project)
    assert (is_idle(project), is_idle(project, later)) == (True, False)
    with open_run(project.workspace, RunOptions(offline=True)) as run:
        until = idle_until(run) - run.now
    assert timedelta() < until < later and is_idle(project, until - timedelta(seconds=30))


def test_another_projects_session_and_a_sibling_folder_are_no_change(tmp_path):
    shop, other = Project(tmp_path / "all" / "shop"), Project(tmp_path / "all" / "other")
    subprocess.run(["git", "init", "--quiet", tmp_path / "all"], check=True)
    other.save(transcript := other.transcript(5).call("Read", "a.py"))
    shop.retrospect(0)
    complete_run(shop)
    other.save(transcript.call("Read", "b.py"))
    other.put("cart.py", "total = 0")
    assert is_said_at_once(shop)


def test_refreshing_gits_index_is_no_work(project):
    git(project, "init")
    rules = project.put("CLAUDE.md", "- Never edit `dist/` by hand.\n")
    project.put("cart.py", "total = 0")
    git(project, "add", "--all")
    complete_run(project)
    os.utime(rules.with_name("cart.py"), (0, 0))
    git(project, "status")
    assert is_idle(project)


def test_a_summary_is_not_said_again_once_its_time_is_up_or_its_file_is_damaged(project):
    complete_run(project)
    path = project.workspace.last_summary
    kept = json.loads(path.read_text())
    assert is_said_at_once(project) and kept["until"] <= (datetime.now(UTC) + timedelta(hours=25)).timestamp()
    for text in (json.dumps(kept | {"until": 0}), json.dumps(kept | {"summary": {}}), "[]", "{"):
        path.write_text(text)
        assert not is_said_at_once(project)


def test_every_file_that_a_step_reads_is_watched(project, monkeypatch):
    git(project, "init")
    project.put(".gitignore", ".claude/\n.learnings/\nwork/\nCLAUDE.local.md\n")
    for name in ("CLAUDE.md", "CLAUDE.local.md", "web/AGENTS.md", ".claude/rules/a.md", ".learnings/LEARNINGS.md"):
        project.put(name, f"- Run `make lint` in `web/` before editing {name}.\n")
    project.put("web/package.json", '{"scripts": {"lint": "eslint ."}}')
    project.set_policy("thresholds.alert_on_recurring_issues: 4")
    project.miss_migration(range(4))
    project.save(project.stumble(9))
    project.hook("SessionEnd", "s009")
    complete_run(project)
    assert is_said_at_once(project)

    def files_asked_about(action):
        asked, real = set(), os.stat
        with monkeypatch.context() as patch:
            patch.setattr(os, "stat", lambda path, **options: asked.add(path) or real(path, **options))
            assert action(project)
        return {path for one in asked if (path := Path(os.fsdecode(one)).resolve()).is_file()}

    read = {path for path in files_asked_about(is_idle) if path.is_relative_to(project.root.parent)}
    bookkeeping = {
        project.workspace.database,
        project.workspace.state / ".gitignore",
        project.root / ".git/info/exclude",
    }
    assert len(read) > 15 and read - files_asked_about(is_said_at_once) <= bookkeeping


def test_a_report_from_its_own_job_leaves_no_work_behind(project):
    complete_run(project)
    project.retrospect(0)
    complete_run(project, [step for step in PIPELINE.steps if step.name != "weekly_report"])
    assert is_idle(project)


def test_work_that_dagster_has_not_been_told_of_is_work(project):
    complete_run(project)
    project.retrospect(0)
    project.run()
    assert not is_idle(project)


@pytest.mark.slow
def test_a_second_run_says_the_same_without_dagster_and_if_no_file_has_changed_without_the_store(project):
    def imports_of_a_run():
        command = [sys.executable, "-X", "importtime", "-m", "retro_pipeline", "run", "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert json.loads(done.stdout) == first | {"new_sessions": 0}
        return {"sqlalchemy", "dagster"} & {*done.stderr.split()}

    project.miss_migration(range(4))
    first = json.loads(subprocess.check_output(project.command("run", "--json")))
    assert imports_of_a_run() == set()
    project.put("cart.py", "total = 0")
    assert (imports_of_a_run(), imports_of_a_run()) == ({"sqlalchemy"}, set())
