"""The weekly note: what changed, what it cost, what needs a decision, the worst session."""

import re
import shlex

import pytest

from retro_pipeline.core.workspace import Settings
from retro_pipeline.metrics.trend_wording import describe_difference
from retro_pipeline.records.measures import SUCCESS, Sums, Tally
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
    assert "**In short: nothing changed by more than chance. Nothing needs a decision.**" in text
    assert re.findall(r"^## (.*)", text, re.MULTILINE) == [
        "What changed",
        "What it cost",
        "Needs a decision",
        "The worst session",
        "Spot check",
    ]
    assert "Within chance: success 90% of 20 sessions (before: 95%)." in text
    assert ", no stated goal" in text  # our words, so not in quotation marks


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
    message, _, ids = note(project, "01-12").partition("\n---\n")
    assert "**New issue:** “The tests failed on a missing column”, in 8 sessions." in message
    assert MIGRATE in message.partition("## What it cost")[0]
    assert not re.search(r"IMP-|pat-|alert-|retro |\|", message)
    (number,) = re.findall(r"- (\[\d+\]) `retro audit IMP-001`", ids)
    assert number in message.partition("## Needs a decision")[2]
    assert "IMP-001" not in project.retro("report", "--until", "2026-01-11").stdout
    project.decide("reject", "IMP-001")
    assert "IMP-001" not in project.retro("report").stdout


def test_a_success_that_the_transcript_belies_is_put_up_for_checking(project):
    project.retrospect(0, intent="Fix the cart")
    project.save(project.transcript(0).call("Edit", f"{project.root}/cart.py").run_tests(False))
    project.run()
    assert (
        "“Fix the cart”: the agent reported success, but the last test run failed"
        in note(project, "01-05").partition("## Spot check")[2]
    )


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
        (0, "**Did not come up:** “{}”, after 8 sessions before."),
        (6, "\n- “{}”: 6 sessions (before: 8 sessions)."),
        (32, "**More often:** “{}”, in 32 sessions (before: 8)."),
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


def test_the_worst_session_is_one_that_failed_and_a_good_week_has_none(project):
    two_weeks(project, failing=(WEEK + 3,), intent="Add $5 coupons")
    project.run(now=hour(0))
    project.run()
    assert "## The worst session\n\n2026-01-12, “Add $5 coupons”: it failed. [1]" in note(project, "01-12")
    assert f"- [1] `retro show s{WEEK + 3}`" in note(project, "01-12")
    assert "The worst session" not in note(project, "01-05")


def test_a_demos_commands_name_the_demo(project):
    project.workspace.write_settings(Settings(synthetic=True))
    project.retrospect(0, session_id="my session", outcome="failure")
    project.run()
    (command,) = re.findall(r"- \[1\] `(.*)`", note(project, "01-05"))
    assert shlex.split(command) == ["retro", "show", "my session", "--project", str(project.root)]


def test_a_difference_has_a_decimal_where_the_rounded_figures_would_not_add_up():
    def told(*counts):
        tallies = (Tally(1000, {"success": Sums(1000, count, 1000, count, count, 1000)}) for count in counts)
        return describe_difference(SUCCESS, *tallies).partition(" (")[0]

    assert (told(534, 548), told(530, 550)) == ("That is 53.4% after 54.8%, or -1.4 points", "That is -2 points")


def test_a_share_of_a_few_units_and_an_inferred_success_are_left_out(project):
    for number in range(6):
        project.save(project.transcript(number).call("Edit", "a.py").run_tests(True))
    project.save(project.transcript(WEEK).prompt("No, that is wrong").run_tests(True))
    project.run()
    first, second = (
        project.retro("report", "--until", f"2026-01-{day}").stdout.partition("---")[0] for day in (11, 18)
    )
    assert "friction 0% of 18 steps" in first and "success" not in first
    assert "%" not in second and "too little work" in second
