import csv
import io
import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from retro_pipeline.reports.export import as_csv, column_names
from retro_pipeline.reports.markdown import cell, escape
from retro_pipeline.reports.periods import Period
from retro_pipeline.reports.verdict import answers
from retro_pipeline.simulation.demo import DEMO, write_demo
from retro_pipeline_tests.helpers.project import CHECKOUT, hour

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = "![x](http://example.invalid/a.png) <img src=x> | `a|b` **bold**\n# heading `open"
MARKUP_SOUP = st.lists(st.sampled_from([*"`\\|*_[]()<>!#-+~&=. a1\n", "http://x", "&amp;", "<b>", "```"])).map("".join)


def reports(project):
    return {path.name: path.read_text("utf-8") for path in sorted(project.workspace.reports.iterdir())}


@given(MARKUP_SOUP)
def test_any_text_stays_text(text):
    assert set(re.findall(r"<(\w+)", PARSER.render(f"- {escape(text)}"))) <= {"ul", "li", "code"}
    table = PARSER.render(f"| a | b |\n| --- | --- |\n| {cell(text)} | last |")
    assert "<td>last</td>" in table
    assert set(re.findall(r"<(\w+)", table)) <= {"table", "thead", "tbody", "tr", "th", "td", "code"}


def test_an_agents_markup_does_not_reach_any_page(project):
    for number in range(3):
        failure = {"description": HOSTILE, "prevention": HOSTILE, "mode": "timeout"}
        project.retrospect(number, intent=HOSTILE, failures=[failure], learnings=[HOSTILE], learnings_applied=[HOSTILE])
    project.run()
    for page in (project.dashboard, *reports(project).values()):
        html = PARSER.render(page)
        assert "&lt;img src=x&gt;" in html
        assert not re.search("<img|<a |<strong>bold|<h1>heading", html)


def test_csv_cells_cannot_run_as_formulas(project):
    project.retrospect(0, intent='=HYPERLINK("x"),\n"y"')
    project.run()
    (row,) = csv.DictReader(io.StringIO(as_csv(column_names("sessions"), project.rows("sessions"))))
    assert (row["intent"], row["tool_calls"], row["line"]) == ('\'=HYPERLINK("x"),\n"y"', "", "1")


@pytest.mark.slow
def test_the_pipeline_finds_the_demos_story(project):
    write_demo(project.workspace)
    findings = project.run()
    progress, change, mistakes, _, effect = answers(findings)
    assert progress.text.startswith("Yes. Success rose")
    assert "from example-model-1 to example-model-2" in progress.text
    assert [" ".join(item.text.split()[:3]) for item in progress.items] == [
        *("Pushback fell around", "Kept code rose", "Cost per prompt", "Unbacked claims: 11")
    ]
    assert change.text.startswith("Yes. Pushback is lower") and "cost per prompt is higher" in change.text
    assert [*map(str, effect.items)] == [f"Helps: {DEMO.planted_lessons[0].text}"]
    assert all(word in item.text for word, item in zip(("cents", "tests", "port 8000"), mistakes.items, strict=True))
    assert any("migration" in one.pattern.title for one in findings.issues)
    assert "Edits a file before reading it" in [one.title for one in findings.resolved]
    assert not any("before reading" in one.title for one in findings.proposals.open)
    assert [alert.subject for alert in findings.alerts] == ["cost", "drift"]
    assert "synthetic" in project.dashboard.splitlines()[2]
    assert re.findall(r"^## (.*)", project.dashboard, re.MULTILINE) == [
        "What to do next",
        "Alerts",
        "Proposals",
        "Trends",
        *("What you had to correct", "What work lasted", "What it cost", "Unbacked claims", "Models and agents"),
        "Recurring issues",
        "Lessons",
        "Reflections",
        "Drift",
        "Application of learnings",
        "What goes with success",
        "Expertise",
        "Spot check",
        "Skipped",
    ]


def test_with_nothing_to_read_it_says_how_to_get_data(project):
    project.run()
    assert "retro run --transcripts DIR" in project.dashboard
    assert "0%" not in project.dashboard
    project.write("empty.json", "")
    project.run()
    assert "1 file found, 0 used, 1 skipped" in project.dashboard
    assert "the file is empty" in project.dashboard


def test_the_spot_check_repeats_and_follows_the_sample_rate(project):
    for number in range(40):
        project.retrospect(number)
    drawn = {}
    for share in (0, 0.05, 0.25):
        project.set_policy(f"review:\n  sample_rate: {share}")
        drawn[share] = {session.session_id for session in project.run().spot_check}
    assert [len(sample) for sample in drawn.values()] == [1, 2, 10]
    assert drawn[0] < drawn[0.05] < drawn[0.25]


def test_days_are_the_users_own(project):
    project.retrospect(0, timestamp="2026-01-12T04:00:00Z")
    project.set_policy("timezone: America/Los_Angeles")
    project.run()
    assert project.column("sessions", "timestamp") == ["2026-01-12T04:00:00Z"]
    assert "on 2026-01-11 (time zone America/Los_Angeles)" in project.dashboard
    assert list(reports(project)) == ["2026-01-05-weekly.md"]


def test_any_run_finishes_the_open_report_and_writes_those_that_are_overdue(project):
    project.retrospect(0)
    project.run(now=hour(1))
    assert "so far" in reports(project)["2026-01-05-weekly.md"].splitlines()[0]
    for day in (2, 8, 22):
        project.retrospect(24 * day)
    project.run(now=hour(24 * 40))
    written = reports(project)
    assert list(written) == ["2026-01-05-weekly.md", "2026-01-12-weekly.md", "2026-01-26-weekly.md"]
    assert "so far" not in written["2026-01-05-weekly.md"].splitlines()[0]
    assert "1 session (before: 2 sessions)." in written["2026-01-12-weekly.md"]


@pytest.mark.parametrize(
    ("frequency", "name"), [("daily", "2026-01-06-daily.md"), ("monthly", "2026-01-01-monthly.md")]
)
def test_the_frequency_sets_the_period(frequency, name, project):
    project.retrospect(24)
    project.set_policy(f"review:\n  frequency: {frequency}")
    project.run()
    assert list(reports(project)) == [name]


def test_the_period_before():
    assert Period.around(date(2026, 3, 31), "monthly").before == Period(date(2026, 2, 1), date(2026, 2, 28))
    assert Period(date(2026, 3, 4), date(2026, 3, 6)).before == Period(date(2026, 3, 1), date(2026, 3, 3))


def test_a_late_session_changes_its_report_and_the_next(project):
    for day in (0, 7, 14, 21):
        project.retrospect(24 * day)
        project.run(now=hour(24 * day + 1))
    project.retrospect(1)
    project.run()
    assert "- 2 sessions.\n" in reports(project)["2026-01-05-weekly.md"]
    assert "1 session (before: 2 sessions)." in reports(project)["2026-01-12-weekly.md"]


def test_an_address_does_not_become_a_link():
    assert escape("See https://a.example or www.b.example") == r"See https\://a.example or www\.b.example"


def test_no_template_relies_on_a_space_that_escaping_drops():
    templates = (CHECKOUT / "retro_pipeline").rglob("*.md.j2")
    assert [path.name for path in templates if '{{ " ' in path.read_text("utf-8")] == []
