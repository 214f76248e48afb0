import numpy as np
import pytest

from retro_pipeline.lessons.deduplication import _ninetieth_percentile


@pytest.mark.parametrize("size", [40, 41, 51, 137, 10_040])
@pytest.mark.parametrize("decimals", [1, 4])  # one decimal gives many ties
def test_the_percentile_is_numpys(size, decimals):
    values = np.random.default_rng(size).uniform(-1, 1, size).round(decimals)
    assert _ninetieth_percentile(values) == pytest.approx(np.quantile(values, 0.9), abs=1e-12)
