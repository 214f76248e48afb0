"""Our trend test and its peers, each as a function from outcomes to -1 (worse), 0 or 1 (better)."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import pymannkendall
from numpy.typing import NDArray
from otava.analysis import compute_change_points

from retro_pipeline.analysis.trend import assess_trend

BATCH = 5
Outcomes = NDArray[np.int64]
Method = Callable[[Outcomes, Sequence[str] | None], int]


def _batch_rates(outcomes: Outcomes) -> NDArray[np.float64]:
    return outcomes[: len(outcomes) // BATCH * BATCH].reshape(-1, BATCH).mean(axis=1)


def ours(outcomes: Outcomes, strata: Sequence[str] | None) -> int:
    return {"degrading": -1, "improving": 1}.get(assess_trend(outcomes, strata).verdict, 0)


def baseline_rule(outcomes: Outcomes, strata: Sequence[str] | None) -> int:
    """The last three batches minus the first three, beyond 0.1."""
    rates = _batch_rates(outcomes)
    gap = rates[-3:].mean() - rates[:3].mean()
    return int(np.sign(gap)) if abs(gap) > 0.1 else 0


def mann_kendall(outcomes: Outcomes, strata: Sequence[str] | None) -> int:
    """On the batches' success rates, at p < 0.05."""
    rates = _batch_rates(outcomes)
    return {"decreasing": -1, "increasing": 1}.get(pymannkendall.original_test(rates).trend, 0) if rates[3:].size else 0


def otava(outcomes: Outcomes, strata: Sequence[str] | None) -> int:
    """Apache Otava at its default p < 0.001, on the batches' success rates: the direction of the last change point."""
    rates = _batch_rates(outcomes)
    # One window for the whole series: version 0.8.0 misplaces the change points of later windows.
    with warnings.catch_warnings(action="ignore"):
        points = compute_change_points(rates.tolist(), window_len=2 * len(rates))[0] if rates[3:].size else []
    return int(np.sign(points[-1].stats.mean_2 - points[-1].stats.mean_1)) if points else 0


METHODS: dict[str, Method] = {
    "Ours": ours,
    "Baseline rule": baseline_rule,
    "Mann-Kendall": mann_kendall,
    "Apache Otava": otava,
}
