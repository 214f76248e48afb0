"""Computes proportions and the measures' figures, with their 95% intervals."""

import math
from collections.abc import Iterable, Sequence

from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import FRICTION, MEASURES, Measure, Sums, Tally
from retro_pipeline.records.results import Rate

_Z = 1.959964
FALSE_DISCOVERY_RATE = 0.05


def rate(count: float, total: int, effective_total: float | None = None) -> Rate:
    """Returns a share with Wilson's score interval (1927).

    `effective_total` widens it for trials that are not independent.
    """
    if not total:
        return Rate(0, 0, None, None, None)
    share, size = count / total, effective_total or total
    centre = share + _Z**2 / (2 * size)
    spread = _Z * math.sqrt(share * (1 - share) / size + (_Z / (2 * size)) ** 2)
    low, high = ((centre + sign * spread) / (1 + _Z**2 / size) for sign in (-1, 1))
    return Rate(round(count), total, round(share, 4), round(max(0, low), 4), round(min(1, high), 4))


def rate_of(outcomes: Iterable[bool | None]) -> Rate:
    """Returns the share of true values among those that are known."""
    known = [outcome for outcome in outcomes if outcome is not None]
    return rate(sum(known), len(known))


def sums_of(parts: Iterable[tuple[float, float] | None]) -> Sums:
    """Adds up sessions' numerators and denominators."""
    return Sums.summed(Sums(1, count, total, count**2, count * total, total**2) for count, total in filter(None, parts))


def tally_of(sessions: Iterable[Session]) -> Tally:
    own = list(sessions)
    every = {name: sums_of(map(measure.parts, own)) for name, measure in MEASURES.items()}
    return Tally(len(own), {name: sums for name, sums in every.items() if sums.sessions})


def rate_in(tally: Tally, measure: Measure | str) -> Rate:
    return rate_from(tally.of(measure), MEASURES[measure] if isinstance(measure, str) else measure)


def sessions_in(tally: Tally, measure: Measure | str) -> int:
    """Counts the sessions that have the measure."""
    return tally.of(measure).sessions


def rate_among(sessions: Iterable[Session], measure: Measure) -> Rate:
    return rate_from(sums_of(map(measure.parts, sessions)), measure)


def rate_from(sums: Sums, measure: Measure) -> Rate:
    """Returns a ratio whose unit is the session."""
    count, total, sessions = sums.numerator, round(sums.denominator), sums.sessions
    if not (total and measure.total):
        return rate(count, total)
    ratio = count / total
    misses = max(0, round(sums.numerator_squared - 2 * ratio * sums.product + ratio**2 * sums.denominator_squared, 6))
    if not measure.is_in_dollars:
        return clustered_rate(count, total, sessions, misses, measure.most_trials_a_session)
    if sessions < 2 or not ratio:
        return Rate(round(count), total, round(ratio, 4), None, None)
    factor = math.exp(t_quantile(0.975, sessions - 1) * math.sqrt(_variance(total, sessions, misses)) / ratio)
    return Rate(round(count), total, *(round(one, 4) for one in (ratio, ratio / factor, ratio * factor)))


def clustered_rate(
    count: float, total: int, units: int, squared_residuals: float, most_trials_a_unit: float = math.inf
) -> Rate:
    """Returns a share with the effective size of a cluster sample (Kish 1965).

    `squared_residuals` is the sum over the units of (count - overall share * total) squared.
    """
    size = min(total, units * most_trials_a_unit) if units else total
    if 0 < count < total and units > 1 and squared_residuals:
        share = count / total
        size = min(size, share * (1 - share) / _variance(total, units, squared_residuals))
    return rate(count, total, size)


def _variance(total: int, units: int, squared_residuals: float) -> float:
    return squared_residuals / total**2 * units / (units - 1)


def t_quantile(probability: float, degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, probability))


def success_rate(sessions: Iterable[Session]) -> Rate:
    return rate_of(session.succeeded for session in sessions)


def friction_rate(sessions: Iterable[Session]) -> Rate:
    return rate_among(sessions, FRICTION)


def difference(one: Rate, other: Rate) -> tuple[float, float, float] | None:
    """Returns `one` minus `other`, and the ends of its 95% interval (Newcombe 1998, method 10)."""
    if one.value is None or one.low is None or one.high is None:
        return None
    if other.value is None or other.low is None or other.high is None:
        return None
    gap = one.value - other.value
    low = gap - math.hypot(one.value - one.low, other.high - other.value)
    high = gap + math.hypot(one.high - one.value, other.value - other.low)
    return round(gap, 4), round(low, 4), round(high, 4)


def chance_of_at_least(count: int, trials: int, probability: float) -> float:
    """Returns the binomial distribution's upper tail."""
    from scipy.special import bdtrc

    return float(bdtrc(count - 1, trials, probability)) if count > 0 else 1.0


# scipy.stats has these two, but importing it takes a tenth of a whole run. A test holds them to its results.
def fisher_p_value(one: Rate, other: Rate) -> float:
    """Returns the two-sided p-value of Fisher's exact test."""

    def log_ways(total: int, chosen: int) -> float:
        return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)

    both = one.count + other.count
    chances = {
        count: log_ways(one.total, count)
        + log_ways(other.total, both - count)
        - log_ways(one.total + other.total, both)
        for count in range(max(0, both - other.total), min(one.total, both) + 1)
    }
    return min(1.0, sum(math.exp(chance) for chance in chances.values() if chance <= chances[one.count] + 1e-9))


def false_discovery_rates(p_values: Sequence[float]) -> list[float]:
    """Returns the q-values of Benjamini and Hochberg."""
    scaled = [(p_value, p_value * len(p_values) / rank) for rank, p_value in enumerate(sorted(p_values), 1)]
    return [min(q_value for other, q_value in scaled if other >= p_value) for p_value in p_values]
