"""What the charts and filters show: counts per period and project, marks, and the images."""

import re
import xml.etree.ElementTree as ET
from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retro_pipeline.analysis.rates import rate, tally_of
from retro_pipeline.analysis.time_buckets import TimeBucket, points_of
from retro_pipeline.api.forgetting import forget
from retro_pipeline.engine.run import open_run
from retro_pipeline.metrics.trend_wording import describe_points
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import Tally
from retro_pipeline.reports.charts import charts_of
from retro_pipeline.reports.queries.evidence import examples_in
from retro_pipeline.simulation.demo import DEMO
from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline_tests.helpers.project import hour

FIRST_DAY = date(2026, 1, 1)


def days_with(sizes):
    days = (FIRST_DAY + timedelta(days=number) for number in range(len(sizes)))
    return [TimeBucket(day, day, day.toordinal(), Tally(size), {}) for day, size in zip(days, sizes, strict=True)]


def exact(tally):
    """The database and Python add fractions up in different orders."""
    return tally.sessions, {name: [round(one, 6) for one in sums] for name, sums in tally.sums.items()}


def marks(findings):
    return [(str(mark.day), mark.kind, mark.text) for mark in findings.views.opening.annotations]


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Auckland"])
@pytest.mark.slow
def test_every_view_counts_what_its_sessions_hold(project, zone):
    write_history(project.workspace, simulate(replace(DEMO, sessions=40, hours_apart=61)))
    project.retrospect(5, outcome="unknown")
    project.set_policy(f"timezone: {zone}")
    findings = project.run()
    with project.store() as store:
        sessions = store.select(Session)
    assert [view.choice.label for view in findings.views.all] == [
        *("Last 7 days", "Last 30 days", "Last 90 days", "Whole history")
    ]
    assert any(view.patterns for view in findings.views.all)

    def in_period(period):
        return [one for one in sessions if one.timestamp.astimezone(findings.policy.zone).date() in period]

    failures = project.rows("failures")
    for view in findings.views.all:
        own = in_period(view.choice.period)
        assert exact(view.tally) == exact(tally_of(own)) == exact(Tally.summed(bar.tally for bar in view.bars))
        assert exact(view.before) == exact(tally_of(in_period(view.choice.compared.before)))
        for one in view.patterns:
            met = {row["session_id"] for row in failures if row["pattern_id"] == one.pattern.pattern_id}
            assert one.sessions == len(met & {session.session_id for session in own})


@given(st.lists(st.integers(1, 60), min_size=1, max_size=130))
def test_points_lose_no_session_and_are_few_and_large_enough(sizes):
    points = points_of(days_with(sizes), lambda one: one.tally.sessions)
    counts = [point.tally.sessions for point in points]
    assert sum(counts) == sum(sizes)
    assert len(points) <= 27 and min(counts) >= min(5, sum(sizes))


def test_changes_of_policy_and_rules_are_marked(project):
    project.miss_migration(range(10))
    project.run()
    project.decide("approve", "IMP-001")
    for number in range(100, 110):
        project.retrospect(number)
    project.run()
    project.set_policy("thresholds:\n  alert_on_drift_score: 0.5")
    for number in range(200, 210):
        project.retrospect(number)
    findings = project.run()
    rule, policy = marks(findings)
    assert rule[:2] == (str(hour(100).date()), "rule") and rule[2].startswith("IMP-001 was approved")
    assert policy[1:] == ("policy", "The policy changed: `thresholds.alert_on_drift_score`.")
    assert "IMP-001</a> was approved" in project.workspace.page.read_text()
    assert "IMP-001 was approved" in project.dashboard


def test_a_trend_names_the_approval_that_came_just_before_it(project):
    for number in range(60):
        project.retrospect(number, outcome="failure")
    project.miss_migration(range(1, 20, 2))
    project.run()
    project.decide("approve", "IMP-001")
    for number in range(60, 100):
        project.retrospect(number)
    assert any("IMP-001" in one for one in project.run().history[-1].trend.success.also_changed)


def test_one_wrong_date_does_not_flatten_the_charts(project):
    for day in range(30):
        project.retrospect(24 * day)
    project.retrospect(1, timestamp="2001-01-01T00:00:00Z")
    views = project.run().views
    assert (views.opening.tally.sessions, views.opening.days.days, views.all[-1].tally.sessions) == (30, 30, 31)


def test_the_dashboards_images_are_well_formed_and_go_with_their_subject(project):
    title = "The <script>alert(1)</script> & </text> \uffff tag broke the page"
    for day in range(24):
        project.retrospect(24 * day, failures=[title] * (day % 8 == 0))
    project.run()
    linked = re.findall(r"!\[.*\]\((.*)\)", project.dashboard)
    assert linked == ["charts/trends.svg", "charts/patterns.svg"]
    trends, patterns = (ET.parse(project.workspace.dashboard.parent / path).getroot() for path in linked)
    assert len(trends.findall(".//{*}circle")) == 2
    assert "The <script>alert(1)</script> & </text>" in "".join(patterns.itertext())
    assert patterns.findall(".//{*}script") == []

    with open_run(project.workspace) as run:
        forget(run, "s000")
    project.run()
    assert [path.name for path in project.workspace.charts.iterdir()] == ["trends.svg"]


def test_no_line_crosses_a_long_break_and_the_evidence_is_the_latest_in_time(project):
    project.miss_migration(range(2000, 2012))
    project.run()
    project.miss_migration(range(3))
    findings = project.run()
    (plot,) = charts_of(findings.views.opening, {}, findings.policy.zone).trends
    assert [sum(point.sessions for point in run) for run in plot.runs] == [3, 12]
    with project.store() as store:
        (examples,) = examples_in(store, [findings.views.opening])
    assert [one.session.session_id for own in examples.values() for one in own] == ["s6033", "s6030", "s6027"]


def test_a_failure_that_returns_after_the_look_back_is_not_called_gone(project):
    for number in range(0, 3 * 330, 3):
        project.retrospect(number)
    project.miss_migration([*range(6), *range(324, 330)])
    project.retrospect(3 * 323, failures=["The tests failed on a missing database column"])
    findings = project.run()
    assert (len(findings.issues), findings.resolved) == (1, [])
    assert "came back later" in project.workspace.page.read_text()


def test_a_rare_share_does_not_read_as_zero():
    assert str(rate(33, 100_000)) == "0.03% (33 of 100,000; 0.02–0.05%)"
    assert str(rate(0, 20)) == "0% (0 of 20; 0–16%)"
    assert describe_points(0.05, -0.002, 0.11) == "+5 points (-0.2 to +11)"
