"""Compares the two arms of a trial, by a test that may be repeated after every session.

It asks whether a session's outcome tells which arm it was drawn into. Without an effect it cannot, whatever else
changed over time, since the draw's chances are known. The model is a logistic one for the draw, with those chances as
offsets. The evidence is a Bayes factor over the log odds ratio, and the interval holds every ratio that the same
evidence does not rule out (Robbins 1970), so verdict and interval always agree.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.analysis.rates import rate_of
from retro_pipeline.records.lessons import LessonVerdict
from retro_pipeline.records.results import Rate

FEWEST_IN_AN_ARM = 20
_FEWEST_OF_AN_OUTCOME = 5
# Set by simulation, so that among 20 useless lessons under 10% of runs flag any.
_LEAST_EVIDENCE, _EVIDENCE_PER_TEST = 20.0, 4.5
_RATIOS = np.linspace(-7, 7, 141)  # above 0, sessions without the lesson go badly more often
_NO_EFFECT = len(_RATIOS) // 2


def _bell(centre: float, width: float) -> NDArray[np.float64]:
    heights = np.exp(-(((_RATIOS - centre) / width) ** 2) / 2)
    return np.asarray(heights / heights.sum())


# Only a large effect can show in the sessions that one project has, and lessons are written to help.
_LOG_PRIOR = np.log(0.73 * _bell(1.7, 0.45) + 0.15 * _bell(-1.7, 0.45) + 0.12 * _bell(0, 1.5))


class Observation(NamedTuple):
    probability: float  # of being withheld
    withheld: bool
    went_badly: bool


@dataclass(frozen=True)
class Comparison:
    with_lesson: Rate
    without_lesson: Rate
    change: tuple[float, float, float] | None  # with minus without, and the ends of its interval
    log10_bayes_factor: float | None
    verdict: LessonVerdict


def can_tell(observations: Sequence[Observation]) -> bool:
    """Tells whether there is enough of both arms and both outcomes for a finding, and so for a false one."""
    withheld, bad = sum(one.withheld for one in observations), sum(one.went_badly for one in observations)
    count = len(observations)
    return min(withheld, count - withheld) >= FEWEST_IN_AN_ARM and min(bad, count - bad) >= _FEWEST_OF_AN_OUTCOME


def compare_arms(observations: Sequence[Observation], tests: int) -> Comparison:
    """Compares the sessions that got a lesson with those that went without.

    `tests` is how many comparisons that `can_tell` are made together; they share the false-alarm rate.
    """
    given, held_out = (rate_of(one.went_badly for one in observations if one.withheld is arm) for arm in (False, True))
    if not (given.total and held_out.total):
        return Comparison(given, held_out, None, None, "too_early")
    needed = math.log(max(_LEAST_EVIDENCE, _EVIDENCE_PER_TEST * tests))
    evidence, change = _weigh(tuple(sorted(Counter(observations).items())), needed)
    verdict: LessonVerdict = "too_early" if min(given.total, held_out.total) < FEWEST_IN_AN_ARM else "no_clear_effect"
    if evidence >= needed and can_tell(observations):
        verdict = "helps" if change[0] < 0 else "hurts"
    return Comparison(given, held_out, change, round(evidence / math.log(10), 2), verdict)


def _expit(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(0.5 + np.tanh(values / 2) / 2)


@lru_cache(maxsize=50_000)
def _weigh(cells: tuple[tuple[Observation, int], ...], needed: float) -> tuple[float, tuple[float, float, float]]:
    """Returns the log Bayes factor against no effect, and the change in the rate with its interval."""
    chances, withheld, bad = (np.array(column, np.float64) for column in zip(*(cell for cell, _ in cells), strict=True))
    counts = np.array([count for _, count in cells], np.float64)
    offsets = np.log(chances / (1 - chances)) + np.outer(_RATIOS, bad)
    intercepts = _fit_intercepts(offsets, counts, float(withheld @ counts))
    logits = offsets + intercepts[:, None]
    likelihood = (logits * withheld - np.logaddexp(0, logits)) @ counts
    against = np.logaddexp.reduce(likelihood + _LOG_PRIOR) - likelihood

    best = int(np.argmin(against + 1e-5 * np.abs(_RATIOS)))
    lowest = np.interp(-needed, -against[: best + 1], _RATIOS[: best + 1])
    highest = np.interp(needed, against[best:], _RATIOS[best:])
    total, share_withheld, bad_count = counts.sum(), withheld @ counts / counts.sum(), bad @ counts
    # With few of one outcome, its overall rate is itself unsure, and the interval must allow for that.
    unsure = min(max(bad_count, 1.5 * needed), total - 1.5 * needed) if total > 3 * needed else total / 2
    likeliest = _peak(likelihood, best)
    estimate = _rate_gap(likeliest, bad_count / total, share_withheld)
    low, high = (_rate_gap(ratio, unsure / total, share_withheld) for ratio in (highest, lowest))
    # That unsureness also scales the change itself, which moves the end that lies away from zero.
    share = bad_count / total
    leeway = math.sqrt(2 * needed * share * (1 - share) / total)
    scaled = (_rate_gap(likeliest, min(1, max(0, share + sign * leeway)), share_withheld) for sign in (-1, 1))
    further = max(0, *(abs(gap) - abs(estimate) for gap in scaled))
    low = estimate - math.hypot(max(0, estimate - low), further if estimate < 0 else 0)
    high = estimate + math.hypot(max(0, high - estimate), further if estimate > 0 else 0)
    return float(against[_NO_EFFECT]), (estimate, round(max(-1, low), 4), round(min(1, high), 4))


def _peak(heights: NDArray[np.float64], best: int) -> float:
    """Returns the log odds ratio at the top of the parabola through the highest point and its neighbours."""
    if 0 < best < len(heights) - 1:
        left, top, right = heights[best - 1 : best + 2]
        if (curvature := 2 * top - left - right) > 1e-4:
            return float(_RATIOS[best] + (right - left) / (2 * curvature) * (_RATIOS[1] - _RATIOS[0]))
    return float(_RATIOS[best])


def _fit_intercepts(offsets: NDArray[np.float64], counts: NDArray[np.float64], withheld: float) -> NDArray[np.float64]:
    """Fits, for each row of offsets, the intercept at which as many sessions are expected to be withheld as were."""
    low, high = np.full(len(offsets), -20.0), np.full(len(offsets), 20.0)
    for _ in range(16):
        middle = (low + high) / 2
        is_above = _expit(offsets + middle[:, None]) @ counts > withheld
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    return np.asarray((low + high) / 2)


def _rate_gap(log_ratio: float, share_bad: float, share_withheld: float) -> float:
    """Returns the risk difference of the two-by-two table with these margins and this odds ratio (Plackett 1965)."""
    ratio = math.exp(log_ratio)
    both = share_bad * share_withheld
    if abs(ratio - 1) > 1e-9:
        middle = 1 + (ratio - 1) * (share_bad + share_withheld)
        both = (middle - math.sqrt(max(0, middle**2 - 4 * ratio * (ratio - 1) * both))) / (2 * (ratio - 1))
    return round(float((share_bad - both) / (1 - share_withheld) - both / share_withheld), 4)
