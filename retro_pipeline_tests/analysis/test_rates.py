"""Friction's interval, and our quick stand-ins for two of scipy's tests."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from retro_pipeline.analysis.rates import false_discovery_rates, fisher_p_value, friction_rate, rate
from retro_pipeline.analysis.trend import assess_friction

COUNTS = st.tuples(st.integers(0, 60), st.integers(0, 60)).filter(any)


@given(COUNTS, COUNTS)
def test_fishers_exact_test(one, other):
    ours = fisher_p_value(rate(one[0], sum(one)), rate(other[0], sum(other)))
    assert ours == pytest.approx(stats.fisher_exact([one, other]).pvalue, rel=1e-6)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_false_discovery_rates(p_values):
    assert false_discovery_rates(p_values) == pytest.approx(list(stats.false_discovery_control(p_values)))


def friction_of_sessions(mishaps, steps):
    pairs = zip(mishaps, steps, strict=True)
    rest = {"rejections": 0, "interrupts": 0, "prompts": 0}
    return friction_rate(SimpleNamespace(tool_errors=count, tool_calls=total, **rest) for count, total in pairs)


def friction_of_a_trend(mishaps, steps):
    return assess_friction(mishaps, steps).overall


@pytest.mark.parametrize("friction", [friction_of_sessions, friction_of_a_trend])
@pytest.mark.parametrize(
    ("mishaps", "steps", "interval"),
    [
        # Residuals -5, -5, -5, 15: the variance is 300 / 100² * 4 / 3 = 0.04, so 0.2 * 0.8 / 0.04 = 4 steps count.
        ([0, 0, 0, 20], [25, 25, 25, 25], (0.0308, 0.6631)),
        # Residuals -2, -4, -2, 8: the variance is 88 / 100² * 4 / 3, so 13.6 steps count.
        ([0, 0, 4, 16], [10, 20, 30, 40], (0.0672, 0.4647)),
        # More even than chance would have it. The interval is that of 100 independent steps, and never narrower.
        ([5, 5, 4, 6], [25, 25, 25, 25], (0.1334, 0.2888)),
        ([5, 5, 5, 5], [25, 25, 25, 25], (0.1334, 0.2888)),
        ([20], [100], (0.1334, 0.2888)),
    ],
)
def test_frictions_interval_widens_as_mishaps_gather_in_few_sessions(friction, mishaps, steps, interval):
    found = friction(mishaps, steps)
    assert (found.count, found.total, found.value) == (20, 100, 0.2)
    assert (found.low, found.high) == pytest.approx(interval, abs=1e-4)


def test_the_rates_on_both_sides_of_a_change_in_friction_are_widened_too():
    found = assess_friction([0, 8] * 15 + [20, 12] * 15, [25] * 60)
    assert (found.verdict, found.change_index) == ("degrading", 30)
    for side in (found.before, found.after):
        # Each session is 4 mishaps off its side's mean.
        size = side.value * (1 - side.value) / (30 * 4**2 / 750**2 * 30 / 29)
        assert side == rate(side.count, 750, size) != rate(side.count, 750)
