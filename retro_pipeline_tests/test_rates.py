"""Our quick stand-ins for two of scipy's tests give scipy's results."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from retro_pipeline.analysis.rates import false_discovery_rates, fisher_p_value, rate

COUNTS = st.tuples(st.integers(0, 60), st.integers(0, 60)).filter(any)


@given(COUNTS, COUNTS)
def test_fishers_exact_test(one, other):
    ours = fisher_p_value(rate(one[0], sum(one)), rate(other[0], sum(other)))
    assert ours == pytest.approx(stats.fisher_exact([one, other]).pvalue, rel=1e-6)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_false_discovery_rates(p_values):
    assert false_discovery_rates(p_values) == pytest.approx(list(stats.false_discovery_control(p_values)))
