"""The weekly note: what changed, what needs a decision, what to spot-check."""

import re

import pytest

from retro_pipeline_tests.helpers.project import MIGRATE, hour

WEEK = 24 * 7


def note(project, first_day):
    return (project.workspace.reports / f"2026-{first_day}-weekly.md").read_text("utf-8")


def two_weeks(project, failing=(), **fields):
    for number in (*range(0, 60, 3), *range(WEEK, WEEK + 60, 3)):
        project.retrospect(number, outcome="failure" if number in failing else "success", **fields)


def test_a_quiet_week_says_so(project):
    two_weeks(project, failing=(0, WEEK, WEEK + 3))
    project.run()
    text = note(project, "01-12")
    assert "**In short: nothing changed by more than chance. Nothing needs you.**" in text
    assert re.findall(r"^## (.*)", text, re.MULTILINE) == ["What changed", "Needs a decision", "Spot check"]
    assert "**Success** was 90% (18 of 20; 70–97%), after 95% (19 of 20; 76–99%)" in text


def test_a_bad_week_leads_with_it(project):
    two_weeks(project, failing=range(WEEK, WEEK + 45))
    project.run()
    assert "In short: success has fallen." in note(project, "01-12")
    for number in range(2 * WEEK, 2 * WEEK + 60, 3):
        project.retrospect(number, outcome="failure" if number % 4 else "success")
    project.run()
    assert "In short: success is still down." in note(project, "01-19")


def test_a_few_sessions_are_not_compared(project):
    for number in (0, 1, WEEK, WEEK + 1):
        project.retrospect(number, outcome="success" if number < WEEK else "failure")
    project.run()
    assert "In short: too little to compare" in note(project, "01-12")


@pytest.mark.slow
def test_a_new_issue_comes_with_its_fix_and_its_proposal_until_that_is_decided(project):
    two_weeks(project)
    project.miss_migration(range(WEEK // 3, WEEK // 3 + 8))
    project.run()
    changed, decisions, _ = note(project, "01-12").split("\n## ")[1:]
    assert "**New issue:** “The tests failed on a missing column” now counts as recurring. It came up in 8" in changed
    assert MIGRATE in changed
    assert "IMP-001" in decisions
    assert "IMP-001" not in project.retro("report", "--until", "2026-01-11").stdout
    project.decide("reject", "IMP-001")
    assert "IMP-001" not in project.retro("report").stdout


def test_a_success_that_the_transcript_belies_is_put_up_for_checking(project):
    project.retrospect(0, intent="Fix the cart")
    project.save(project.transcript(0).call("Edit", f"{project.root}/cart.py").run_tests(False))
    project.run()
    assert "“Fix the cart”: the last test run failed" in note(project, "01-05").partition("## Spot check")[2]


def test_an_issue_is_new_in_one_week_only_and_absent_before(project):
    project.retrospect(0)
    project.run()
    # One batch, which reaches into both weeks.
    project.miss_migration([50, 51, 56, 57, 58])
    project.run()
    assert "missing column" not in note(project, "01-05").partition("## Needs")[0]
    assert "**New issue:**" in note(project, "01-12")


@pytest.mark.parametrize(
    ("count", "line"),
    [
        (0, "**Did not come up:** “{}”, seen in 8 sessions the period before"),
        (6, "with no clear change:\n  - “{}”: 6 sessions, and 8 the period before"),
        (32, "**More often:** “{}” came up in 32 sessions, and in 8 the period before"),
    ],
)
def test_a_known_issue_is_set_beside_its_count_of_the_week_before(project, count, line):
    for first, failing in ((0, 8), (WEEK // 3, count)):
        spread = {first + 40 * step // failing for step in range(failing)}
        project.miss_migration(spread)
        for number in set(range(first, first + 40)) - spread:
            project.retrospect(3 * number)
    project.run()
    assert line.format("The tests failed on a missing column") in note(project, "01-12")


def test_a_switch_of_model_on_a_sunday_is_told_once(project):
    for number in range(0, 3 * WEEK - 12, 8):
        project.retrospect(number, model="old" if number < WEEK - 16 else "new")
    project.run(now=hour(0))
    project.run()
    told = [day for day in ("01-05", "01-12", "01-19") if "2026-01-11.** The model went from old" in note(project, day)]
    assert told == ["01-12"]


def test_a_week_off_still_shows_what_waits(project):
    project.miss_migration(range(10))
    project.run()
    text = project.retro("report", "--since", "2026-02-02", "--until", "2026-02-08").stdout
    assert "No sessions in this period" in text and "IMP-001" in text
