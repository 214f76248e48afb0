import numpy as np
import pytest

from retro_pipeline.analysis.rates import difference, rate
from retro_pipeline.analysis.trend import assess_friction, assess_trend
from retro_pipeline_tests.helpers.project import hour


def draw(chances, histories, seed=0):
    return (np.random.default_rng(seed).random((histories, len(chances))) < np.array(chances)).astype(int)


def ever_alarms(history, strata=None):
    looks = range(5, len(history) + 1, 5)
    return any(assess_trend(history[:n], None if strata is None else strata[:n]).has_changed for n in looks)


def test_wilson_and_newcombe_intervals_match_newcombes_examples():
    assert (rate(81, 263).low, rate(81, 263).high) == (0.2553, 0.3662)
    assert difference(rate(56, 70), rate(48, 80)) == pytest.approx((0.2, 0.0524, 0.3339), abs=2e-4)
    assert rate(0, 0).value is None


@pytest.mark.parametrize("outcomes", [[], [1, 0, 1], [0] * 9 + [1] * 10])
def test_too_few_sessions_are_a_verdict_of_their_own(outcomes):
    assert assess_trend(outcomes).verdict == "insufficient_data"


@pytest.mark.parametrize("outcomes", [[1] * 60, [0] * 60, [0, 1] * 30])
def test_no_change_is_stable(outcomes):
    assert assess_trend(outcomes).verdict == "stable"


@pytest.mark.parametrize("arguments", [([1, None],), ([0.5],), ([1, 0], ["one"])])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match="outcomes"):
        assess_trend(*arguments)


def test_a_change_is_placed_with_the_rates_on_both_sides():
    result = assess_trend([1, 1, 1, 1, 0] * 10 + [0, 0, 0, 0, 1] * 10)
    assert (result.verdict, result.change_index) == ("degrading", 49)
    assert (result.before.count, result.after.count) == (40, 10)


def test_after_a_fall_and_a_recovery_the_recovery_is_reported():
    result = assess_trend([1] * 100 + [0] * 60 + [1] * 30)
    assert (result.verdict, result.change_index, result.before.value) == ("improving", 160, 0)


@pytest.mark.slow
def test_unchanged_histories_rarely_ever_alarm():
    histories = np.vstack([draw([chance] * 200, 200, seed) for seed, chance in enumerate((0.3, 0.6, 0.9))])
    assert np.mean([ever_alarms(history) for history in histories]) <= 0.05


def test_a_drop_and_a_climb_are_found():
    drops, climbs = draw([0.8] * 100 + [0.5] * 100, 1000), draw(np.linspace(0.4, 0.8, 200), 1000)
    assert np.mean([assess_trend(history).verdict == "degrading" for history in drops]) >= 0.88
    assert np.mean([assess_trend(history).verdict == "improving" for history in climbs]) >= 0.65


def test_a_changing_mix_of_work_is_no_trend():
    strata = ["easy"] * 100 + ["hard"] * 100
    histories = draw([0.9] * 100 + [0.4] * 100, 60)
    assert all(assess_trend(history).has_changed for history in histories)
    assert np.mean([ever_alarms(history, strata) for history in histories]) <= 0.1


def test_friction_is_relative_to_size_and_one_bad_session_is_no_trend():
    assert assess_friction([1, 0] * 25 + [10, 0] * 25, [10] * 50 + [100] * 50).verdict == "stable"
    assert assess_friction([1, 0] * 40 + [400], [20] * 80 + [500]).verdict == "stable"
    assert assess_friction([1, 0] * 25 + [4, 2] * 25, [20] * 100).verdict == "degrading"


def test_the_alert_says_when_and_what_else_changed(project):
    for number in range(60):
        outcome, model = ("success", "old") if number < 30 else ("failure", "new")
        project.retrospect(number, outcome=outcome, model=model)
    findings = project.run()
    (alert,) = findings.alerts
    assert findings.latest_meta.trend.changed_at == hour(30)
    assert alert.message.startswith("Success fell around 2026-01-06, from 100% (30 of 30; 89–100%) to 0% (0 of 30")
    assert "the model went from old to new" in alert.message
    assert len(alert.session_ids) == 30


def test_a_trend_alert_ends_but_the_verdict_stays(project):
    for number in range(150):
        project.retrospect(number, outcome="success" if number < 30 else "failure")
    assert project.run().alerts == []
    assert "No, it got worse." in project.dashboard
    assert "1. Success has not recovered" in project.dashboard


def test_task_types_are_strata_and_unknown_outcomes_stay_out(project):
    for number in range(60):
        outcome, kind = ("success", "docs") if number < 30 else ("partial", "migration")
        project.retrospect(number, outcome=outcome if number < 55 else "unknown", task_type=kind)
    meta = project.run().latest_meta
    assert (meta.trend.verdict, meta.trend.overall.total, meta.success_rate) == ("stable", 55, None)


@pytest.mark.parametrize("rise", [np.repeat([0.2, 0.6, 0.95], 300), np.linspace(0.3, 0.9, 600)])
def test_a_late_fall_is_not_hidden_by_a_long_rise(rise):
    verdicts = [assess_trend(history).verdict for history in draw([*rise, *[0.45] * 60], 50)]
    assert verdicts.count("degrading") >= 45


def test_a_second_fall_alerts_after_the_first_alert_has_ended(project):
    outcomes = ["success"] * 40 + ["success", "failure"] * 70 + ["failure"] * 40
    for number, outcome in enumerate(outcomes):
        project.retrospect(number, outcome=outcome)
    (alert,) = project.run().alerts
    assert "to 0%" in alert.message
