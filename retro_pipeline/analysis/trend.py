"""Has a measure changed? A test that may be repeated after every batch.

The evidence is a Bayes factor against "nothing changed": likelihood ratios, averaged over where a step may lie, over
a steady slope, and over the change's size and sign. Under no change such a mixture rarely gets large however often it
is looked at (Robbins 1970). The ratios come from score statistics centred within each stratum, so that a changing mix
of easy and hard work does not look like a change in the agent.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retro_pipeline.analysis.rates import rate, rate_from
from retro_pipeline.records.measures import FRICTION, Measure, Sums
from retro_pipeline.records.results import Rate, TrendResult, Verdict

MIN_SESSIONS = 20
_MIN_SIDE = 10
_SHORTEST_END = 70
# Set by simulation, so that 200 unchanged sessions with a look every 5 pass it in under 5% of histories.
_EVIDENCE_NEEDED = 17.0
# The prior on a step's size, in standard deviations of one session.
_SIZES = np.array([0.25, 0.5, 1.0])
_SIZE_WEIGHTS = np.array([0.2, 0.6, 0.2])
_SLOPE_WEIGHT = 0.5
_SLOPE_RISE = 1.4  # a slope's whole rise, as a multiple of the step's size
# A mid-way step of this many standard errors is found about four times in five.
_DETECTABLE_ERRORS = 4.1
_CENT = 0.01

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Strata = Sequence[Hashable] | NDArray[Any] | None


@dataclass(frozen=True)
class _Evidence:
    log_bayes_factor: float
    index: int  # of the first session after the most likely step
    rises: bool


def assess_trend(outcomes: ArrayLike, strata: Strata = None, *, measures: float = 1) -> TrendResult:
    """Assesses the trend of outcomes, 0 or 1 in time order. `strata` labels each with its project or task type.

    `measures` is how many measures are being tested together; they share the false-alarm rate.
    """
    values = np.asarray(outcomes, np.float64)
    if values.ndim != 1 or not ((values == 0) | (values == 1)).all():
        raise ValueError("outcomes must be a sequence of 0 and 1; leave out sessions whose outcome is unknown")

    def rate_between(start: int, end: int) -> Rate:
        return rate(int(values[start:end].sum()), end - start)

    # Smoothed, so that a history of nothing but successes does not promise to notice any change at all.
    share = (values.sum() + 2) / (len(values) + 4)
    spread = math.sqrt(share * (1 - share))
    return _assess(values, _codes(strata, len(values)), measures, rate_between, spread, ("degrading", "improving"))


def assess_friction(mishaps: ArrayLike, steps: ArrayLike, strata: Strata = None, *, measures: float = 1) -> TrendResult:
    """Assesses the trend of mishaps per step."""
    return assess_measure(FRICTION, mishaps, steps, strata, measures=measures)


def assess_measure(
    measure: Measure, counts: ArrayLike, totals: ArrayLike, strata: Strata = None, *, measures: float = 1
) -> TrendResult:
    """Assesses the trend of a measure. Each session is one observation, and a small one has less say."""
    if not measure.total:
        return assess_trend(counts, strata, measures=measures)
    events, sizes = np.asarray(counts, np.float64), np.asarray(totals, np.float64)
    codes = _codes(strata, len(events))
    weights = sizes / (sizes + measure.half_weight)
    # Costs differ by factors, not by amounts.
    values = np.log(events / sizes + _CENT) if measure.is_in_dollars else events / sizes
    usual = np.bincount(codes, weights * values) / np.maximum(np.bincount(codes, weights), 1e-12)
    residuals = weights * (values - usual[codes])
    spread = 0.0
    if len(residuals):
        # One disastrous session is not a trend.
        residuals = np.clip(residuals, -3 * residuals.std(), 3 * residuals.std())
        spread = float(residuals.std() / weights.mean())

    def rate_between(start: int, end: int) -> Rate:
        own, of = events[start:end], sizes[start:end]
        sums = map(float, (own.sum(), of.sum(), own @ own, own @ of, of @ of))
        return rate_from(Sums(end - start, *sums), measure)

    fall_and_rise: tuple[Verdict, Verdict] = ("degrading", "improving")
    fall_and_rise = fall_and_rise if measure.higher_is_better else fall_and_rise[::-1]
    return _assess(residuals, codes, measures, rate_between, spread, fall_and_rise)


def _codes(strata: Strata, count: int) -> Codes:
    if strata is None:
        return np.zeros(count, np.intp)
    if len(strata) != count:
        raise ValueError(f"strata has {len(strata)} labels for {count} outcomes")
    if isinstance(strata, np.ndarray) and strata.dtype.kind == "i":
        return np.unique(strata, return_inverse=True)[1]
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in strata], np.intp)


def _assess(
    values: Floats,
    codes: Codes,
    measures: float,
    rate_between: Callable[[int, int], Rate],
    spread: float,
    fall_and_rise: tuple[Verdict, Verdict],
) -> TrendResult:
    count = len(values)
    sizes = np.bincount(codes)
    detectable = _DETECTABLE_ERRORS * spread * math.sqrt(4 / count) if count and spread else None
    known: dict[str, Any] = {
        "sessions": count,
        "overall": rate_between(0, count),
        "strata": max(1, len(sizes)),
        "detectable_change": detectable and round(min(1.0, detectable), 3),
    }
    # A session alone in its stratum has nothing to be compared with.
    if sizes[sizes > 1].sum() < MIN_SESSIONS:
        return TrendResult("insufficient_data", **known)
    needed = math.log(_EVIDENCE_NEEDED * measures)
    evidence = _weigh(values, codes)
    if evidence.log_bayes_factor <= needed:
        return TrendResult("stable", log10_bayes_factor=_log10(evidence), **known)
    # After a fall and a recovery, the recovery is the news.
    start, index = 0, evidence.index
    while found := _later_change(values, codes, index, needed):
        start, evidence = found
        index = start + evidence.index
    return TrendResult(
        fall_and_rise[evidence.rises],
        log10_bayes_factor=_log10(evidence),
        change_index=index,
        before=rate_between(start, index),
        after=rate_between(index, count),
        **known,
    )


def _later_change(values: Floats, codes: Codes, start: int, needed: float) -> tuple[int, _Evidence] | None:
    """Finds a change after `start`, and returns where the stretch that shows it begins, with its evidence.

    A long climb can hide a late fall, so ever shorter ends of the history are tried too.
    """
    shortest = MIN_SESSIONS
    while len(values) - start >= shortest:
        if (evidence := _weigh(values[start:], codes[start:])).log_bayes_factor > needed:
            return start, evidence
        start, shortest = (start + len(values)) // 2, _SHORTEST_END
    return None


def _log10(evidence: _Evidence) -> float:
    return round(evidence.log_bayes_factor / math.log(10), 2)


def _weigh(values: Floats, codes: Codes) -> _Evidence:
    count = len(values)
    sizes = np.bincount(codes)

    def centred(series: Floats) -> Floats:
        result: Floats = series - (np.bincount(codes, series) / np.maximum(sizes, 1))[codes]
        return result

    residuals = centred(values)
    pooled_variance = float(residuals @ residuals) / max(1, count - int(np.count_nonzero(sizes)))
    if pooled_variance < 1e-18:
        return _Evidence(0.0, count // 2, rises=False)
    residuals /= math.sqrt(pooled_variance)
    variances = (np.bincount(codes, residuals**2) / np.maximum(sizes - 1, 1))[codes]

    # Under shuffling within strata, a sum of the first c of a stratum's n has a variance of c (n - c) / n.
    earlier_in_stratum = np.empty(count)
    earlier_in_stratum[np.argsort(codes, kind="stable")] = np.arange(count) - np.repeat(sizes.cumsum() - sizes, sizes)
    growth = variances * (sizes[codes] - 2 * earlier_in_stratum - 1) / sizes[codes]
    splits = np.arange(_MIN_SIDE, count - _MIN_SIDE + 1)
    step_scores, step_variances = -residuals.cumsum()[splits - 1], np.maximum(growth.cumsum()[splits - 1], 0)
    ramp = centred(np.linspace(0, _SLOPE_RISE, count, endpoint=False))

    place_weights = splits * (count - splits)
    log_prior = np.log(np.append((1 - _SLOPE_WEIGHT) * place_weights / place_weights.sum(), _SLOPE_WEIGHT))
    scores = np.outer(_SIZES, np.append(step_scores, ramp @ residuals))
    penalties = np.outer(_SIZES**2 / 2, np.append(step_variances, ramp**2 @ variances))
    log_terms = np.logaddexp(scores, -scores) - penalties + log_prior + np.log(_SIZE_WEIGHTS / 2)[:, None]
    largest = log_terms.max()
    best = int(np.argmax(step_scores**2 / (step_variances + 1)))
    return _Evidence(
        float(largest + math.log(np.exp(log_terms - largest).sum())), int(splits[best]), bool(step_scores[best] > 0)
    )
