"""Sets two groups of sessions side by side on every measure.

A difference is taken within each person and project that both groups have, and those are averaged with Mantel and
Haenszel's weights. The session is the unit: the interval comes from how sessions vary within their stratum.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from statistics import median

from retro_pipeline.analysis.rates import rate_in, t_quantile, tally_of
from retro_pipeline.analysis.timeline import stratum_of
from retro_pipeline.records.comparisons import Comparison, Difference, DifferenceVerdict, Group, Imbalance
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import MEASURES

# With fewer sessions a side, the interval of a difference is itself not to be trusted.
FEWEST_TO_COMPARE = 5
_FALSE_VERDICTS = 0.05  # the chance of a false verdict on any measure at all
_UNLIKE_MIX = 0.3  # the share of a group's sessions that would have to be someone else's for the two mixes to match
_MOSTLY = 0.8
_UNLIKE_SIZE = 2

_Parts = list[tuple[float, float]]  # each session's numerator and denominator
_Observed = Sequence[tuple[Hashable, tuple[float, float]]]  # the same, each paired with its stratum


def compare(
    baseline_name: str, baseline: Sequence[Session], name: str, sessions: Sequence[Session], split_by: str = ""
) -> Comparison:
    """Compares a group of sessions with a baseline group on every measure.

    `split_by` is the field of a session that tells the groups apart, if one does. Neither group is empty.
    """
    tallies, both = (tally_of(baseline), tally_of(sessions)), (baseline, sessions)
    shown = [one for one in MEASURES.values() if any(tally.of(one).sessions for tally in tallies)]
    tested = [one for one in shown if all(tally.of(one).sessions >= FEWEST_TO_COMPARE for tally in tallies)]
    differences = []
    for measure in shown:
        base, figure = (rate_in(tally, measure) for tally in tallies)
        if measure not in tested:
            differences.append(Difference(measure.name, base, figure, "too few sessions"))
            continue
        observed = (
            [(stratum_of(one, measure, without=split_by), parts) for one in group if (parts := measure.parts(one))]
            for group in both
        )
        gap, error, freedom, is_like_for_like = gap_between_groups(*observed, is_a_share=not measure.is_in_dollars)
        spread = t_quantile(0.975, freedom) * error
        is_clear = abs(gap) > t_quantile(1 - _FALSE_VERDICTS / 2 / len(tested), freedom) * error
        verdict = _verdict((gap > 0) == measure.higher_is_better, is_clear, abs(gap) > spread)
        low, high = gap - spread, gap + spread
        ends = (low, high) if measure.is_in_dollars else (max(-1, low), min(1, high))
        numbers = (round(one, 4) for one in (gap, *ends))
        differences.append(Difference(measure.name, base, figure, verdict, is_like_for_like, *numbers))
    groups = _group(baseline_name, baseline), _group(name, sessions)
    return Comparison(*groups, differences, _imbalances(baseline, sessions, split_by))


def _group(name: str, sessions: Sequence[Session]) -> Group:
    times = [one.timestamp for one in sessions]
    return Group(name, len(sessions), min(times), max(times))


def _verdict(is_better: bool, is_clear: bool, is_likely: bool) -> DifferenceVerdict:
    if is_clear:
        return "better" if is_better else "worse"
    if is_likely:
        return "perhaps better" if is_better else "perhaps worse"
    return "no clear difference"


def gap_between_groups(
    first: _Observed, second: _Observed, *, is_a_share: bool = True
) -> tuple[float, float, int, bool]:
    """Returns the second group's ratio minus the first's, its standard error, the degrees of freedom, and whether it
    was taken within strata. That takes enough sessions in those that both groups have."""
    found: defaultdict[Hashable, tuple[_Parts, _Parts]] = defaultdict(lambda: ([], []))
    for side, group in enumerate((first, second)):
        for stratum, parts in group:
            found[stratum][side].append(parts)
    strata = [pair for pair in found.values() if all(pair)]
    is_stratified = min(sum(len(pair[side]) for pair in strata) for side in (0, 1)) >= FEWEST_TO_COMPARE
    whole = [parts for _, parts in first], [parts for _, parts in second]
    return *_stratified_gap(strata if is_stratified else [whole], is_a_share), is_stratified


def _stratified_gap(strata: Sequence[tuple[_Parts, _Parts]], is_a_share: bool) -> tuple[float, float, int]:
    gap = variance = weights = 0.0
    for pair in strata:
        (first_count, first_total), (count, total) = (map(sum, zip(*side, strict=True)) for side in pair)
        weight, size = first_total * total / (first_total + total), sum(map(len, pair))
        usual = (first_count + count) / (first_total + total)
        weights += weight
        gap += weight * (count / total - first_count / first_total)
        for side, side_total in zip(pair, (first_total, total), strict=True):
            variance += (weight / side_total) ** 2 * _squared_residuals(side, usual, size)
    # Two groups without a single case are not known to be equal.
    least = 1 / weights if is_a_share else 0
    freedom = min(sum(len(pair[side]) for pair in strata) for side in (0, 1)) - 1
    return gap / weights, max(least, math.sqrt(variance) / weights), freedom


def _squared_residuals(side: _Parts, usual: float, stratum_size: int) -> float:
    """Returns one group's sum of squared jackknife residuals within a stratum.

    A group with too few sessions for that is measured against `usual`, the figure of both groups together.
    """
    if len(side) < FEWEST_TO_COMPARE:
        return sum((count - usual * total) ** 2 for count, total in side) * stratum_size / (stratum_size - 1)
    counts, totals = map(sum, zip(*side, strict=True))
    return sum((count - (counts - count) / (totals - total) * total) ** 2 for count, total in side)


def _imbalances(baseline: Sequence[Session], sessions: Sequence[Session], split_by: str) -> list[Imbalance]:
    found: list[Imbalance] = []
    field: Imbalance
    for field in ("person", "project", "agent"):
        ours, theirs = (Counter(getattr(one, field) for one in group) for group in (baseline, sessions))
        distance = sum(abs(ours[key] / len(baseline) - theirs[key] / len(sessions)) for key in ours | theirs) / 2
        found += [field] * (distance > _UNLIKE_MIX and field != split_by)
    in_order = sorted([(one.timestamp, side) for side, group in enumerate((baseline, sessions)) for one in group])
    rank_sum = sum(rank for rank, (_, side) in enumerate(in_order) if side)
    # The chance that a session of the second group came after one of the first.
    is_later = (rank_sum - len(sessions) * (len(sessions) - 1) / 2) / (len(sessions) * len(baseline))
    if max(is_later, 1 - is_later) > _MOSTLY:
        found.append("time")
    smaller, larger = sorted(median(one.steps for one in group) for group in (baseline, sessions))
    if larger > _UNLIKE_SIZE * smaller > 0:
        found.append("size")
    return found
