"""A run with nothing to do starts no Dagster, and any change, of time too, is something to do."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from retro_pipeline.engine.run import RunOptions, open_run
from retro_pipeline.orchestration.idle import has_nothing_to_do
from retro_pipeline.orchestration.last_run import note_complete_run
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.simulation.transcript import Transcript


def is_idle(project, later=timedelta()):
    with open_run(project.workspace, RunOptions(offline=True)) as run:
        run.now += later
        return has_nothing_to_do(run)


def complete_run(project, steps=PIPELINE.steps):
    project.run(steps)
    with open_run(project.workspace) as run:
        note_complete_run(project.workspace, run.store)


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
    "a deleted index": lambda project: project.workspace.index.unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_is_work_and_looking_for_it_stores_nothing(project, change):
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "Start")
    project.save(project.transcript(0).edit(f"{project.root}/cart.py", "total = add_up(cart)"))
    complete_run(project)
    assert is_idle(project)
    before = project.tables()
    CHANGES[change](project)
    assert (is_idle(project), project.tables()) == (False, before)


@pytest.mark.parametrize(("age", "later"), [(timedelta(), timedelta(hours=1)), (timedelta(days=6), timedelta(days=2))])
def test_a_session_going_idle_and_code_turning_a_week_old_are_work(project, age, later):
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "Start")
    transcript = Transcript("recent", datetime.now(UTC) - age - timedelta(minutes=5), str(project.root))
    project.save(transcript.prompt("Add up the cart").edit(f"{project.root}/cart.py", "total = add_up(cart)"))
    complete_run(project)
    assert (is_idle(project), is_idle(project, later)) == (True, False)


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
def test_a_second_run_says_the_same_without_importing_dagster(project):
    project.miss_migration(range(4))
    first = project.json("run")
    command = [sys.executable, "-X", "importtime", "-m", "retro_pipeline", "run", "--offline"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert ("sqlalchemy" in imported, "dagster" in imported) == (True, False)
    assert project.json("run") == first | {"new_sessions": 0}
