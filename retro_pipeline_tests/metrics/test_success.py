"""Claims of success beside their evidence, and what goes with success."""

import random

import pytest

from retro_pipeline.analysis.expertise import estimate_expertise
from retro_pipeline.analysis.success_factors import find_success_factors
from retro_pipeline.records.history import Session
from retro_pipeline_tests.helpers.project import hour


def session(number, succeeded, **fields):
    outcome = "success" if succeeded else "failure"
    facts = {"source": "", "project": "shop", "path": "", "line": 1, "outcome_source": "reported"} | fields
    return Session(session_id=str(number), timestamp=hour(number), outcome=outcome, **facts)


def test_a_success_against_the_last_test_run_is_unverified(project):
    project.save(project.transcript(0).call("Edit", "a.py").run_tests(passed=False))
    project.save(project.transcript(1).call("Edit", "a.py").run_tests(passed=True).call("Edit", "a.py"))
    project.save(project.transcript(2).call("Edit", "a.py").run_tests(passed=True))
    for number in range(4):
        project.retrospect(number)
    (alert,) = project.run().alerts
    assert (alert.kind, alert.session_ids) == ("unverified_success", ["s000", "s001"])
    trail = project.json("audit", alert.alert_id)
    assert [line["line"] for line in trail["evidence"] if line["kind"] == "verification"] == [5, 7]


def test_a_real_factor_is_found_and_idle_ones_mostly_are_not():
    found_real = found_idle = 0
    for seed in range(30):
        draw, sessions = random.Random(seed).random, []
        for number in range(200):
            habits = {name: draw() < 0.5 for name in ("real", "idle 1", "idle 2", "idle 3")}
            sessions.append(session(number, draw() < (0.85 if habits["real"] else 0.5), habits=habits))
        associated = {one.factor for one in find_success_factors(sessions) if one.is_associated}
        found_real += "real" in associated
        found_idle += len(associated - {"real"})
    assert found_real == 30
    assert found_idle <= 0.1 * (found_real + found_idle)


def test_a_habit_that_never_varies_gets_no_credit():
    assert find_success_factors([session(n, n % 3, habits={"always": True}) for n in range(60)]) == []


def test_running_tests_is_not_credited_with_outcomes_that_were_inferred_from_it():
    def history(source):
        return [
            session(n, n % 2, verification=("changed_since", "passed")[n % 2], outcome_source=source) for n in range(40)
        ]

    assert find_success_factors(history("evidence")) == []
    assert find_success_factors(history("reported"))[0].is_associated


def test_expertise_is_shrunk_toward_the_overall_rate():
    sessions = [session(number, number % 2, model="usual") for number in range(97)] + [session(97, True, model="lucky")]
    lucky, usual = estimate_expertise(sessions)
    assert (lucky.observed.value, lucky.estimate) == (1, pytest.approx(6 / 11, abs=1e-3))
    assert lucky.performance_delta == pytest.approx(6 / 11 - 0.5, abs=1e-3)
    assert usual.performance_delta < 0
    assert usual.high - usual.low < lucky.high - lucky.low


def test_a_history_of_nothing_but_successes_has_no_factor():
    factors = find_success_factors([session(number, True, model=f"model-{number % 3}") for number in range(24)])
    assert [(one.q_value, one.is_associated) for one in factors] == [(1, False)] * 3


def test_unverified_successes_of_two_batches_are_both_told(project):
    for number in range(6):
        project.save(project.transcript(number).call("Edit", "a.py").run_tests(passed=number in (3, 4)))
        project.retrospect(number)
    assert [len(one.session_ids) for one in project.run().alerts if one.kind == "unverified_success"] == [3, 1]
