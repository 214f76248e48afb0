"""Trends and comparisons of all measures together, on seeded synthetic teams."""

from dataclasses import replace

import pytest

from retro_pipeline.analysis.comparison import compare
from retro_pipeline.analysis.model_switches import switches
from retro_pipeline.analysis.rates import rate_among
from retro_pipeline.analysis.timeline import Timeline
from retro_pipeline.metrics.comparison_wording import caveats, overall_verdict
from retro_pipeline.records.measures import KEPT_CODE, PUSHBACK
from retro_pipeline.simulation.scenario import jump
from retro_pipeline.simulation.teams import changes_ever_shown, team_history

RISE = jump(0.15, 0.3, at=100)


def handover(index):
    """The mildest person leaves most of the work to the sternest."""
    return (0.8, 0.1, 0.1) if index < 100 else (0.1, 0.8, 0.1)


def halves(history):
    return compare("before", history[:100], "after", history[100:])


def of_pushback(comparison):
    return next(one for one in comparison.differences if one.measure == "pushback")


@pytest.mark.slow
def test_at_most_one_unchanged_history_in_twenty_ever_shows_a_change():
    histories = [team_history(seed, **options) for seed in range(40) for options in ({}, {"who": handover})]
    assert sum(bool(changes_ever_shown(one)) for one in histories) <= 0.05 * len(histories)


def test_a_doubling_of_pushback_is_found():
    """This is the last look alone. The benchmark counts every look, and finds more."""
    verdicts = [Timeline(team_history(seed, pushback=RISE)).trends_at(200)["pushback"].verdict for seed in range(30)]
    assert verdicts.count("degrading") >= 21 and "improving" not in verdicts


def test_a_change_of_people_is_no_change_of_the_agent():
    history = team_history(0, who=handover)
    assert rate_among(history[100:], PUSHBACK).low > rate_among(history[:100], PUSHBACK).high
    assert not any(one.has_changed for one in Timeline(history).trends_at(200).values())
    assert overall_verdict(halves(history)) == "no clear difference"
    assert "who worked and when they took place" in caveats(halves(history))
    unnamed = [replace(one, person=None) for one in history]
    assert Timeline(unnamed).trends_at(200)["pushback"].verdict == "degrading"


@pytest.mark.slow
def test_an_interval_holds_the_true_difference_nineteen_times_in_twenty():
    found = [of_pushback(halves(team_history(seed, pushback=RISE))) for seed in range(200)]
    assert sum(one.low <= 0.15 <= one.high for one in found) >= 184  # 95%, less twice the standard error
    assert sum(one.verdict == "worse" for one in found) >= 160


def test_groups_without_a_common_person_are_compared_as_they_are_and_say_so():
    history = [replace(one, person=str(one.position > 100)) for one in team_history(1)]
    assert not of_pushback(halves(history)).is_like_for_like
    assert "Too few people worked in both groups" in caveats(halves(history))
    assert of_pushback(compare("few", history[:4], "many", history[4:])).verdict == "too few sessions"


def test_the_lines_of_one_session_are_no_independent_trials():
    session = replace(team_history(0, sessions=1)[0], lines_written=1000, lines_kept=500)
    kept = rate_among([session], KEPT_CODE)
    assert (kept.value, kept.high - kept.low > 0.6) == (0.5, True)


@pytest.mark.parametrize(
    ("models", "found"),
    [
        pytest.param("a" * 16 + "b" * 16, [(16, "a", "b")], id="a switch"),
        pytest.param("a" * 16 + "ababbbba" + "b" * 16, [(17, "a", "b")], id="a gradual one"),
        pytest.param("a" * 16 + "b" * 16 + "a" * 16, [(16, "a", "b"), (32, "b", "a")], id="and back"),
        pytest.param("aaaac" * 4 + "bbbbc" * 4, [(20, "a", "b")], id="beside a third model"),
        pytest.param("a" * 16 + "b" * 6 + "a" * 16, [], id="a try"),
        pytest.param("a" * 16 + "b" * 4, [], id="too early"),
        pytest.param("aabbabbbaa" * 4, [], id="two in use"),
        pytest.param("", [], id="none"),
    ],
)
def test_a_model_takes_over_where_it_clearly_replaces_another(models, found):
    assert [(one.at, one.old, one.new) for one in switches(models)] == found
