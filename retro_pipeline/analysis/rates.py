"""Computes proportions with their 95% intervals."""

import math
from collections.abc import Iterable, Sequence

from retro_pipeline.records.history import Session
from retro_pipeline.records.results import Rate, Tally, TrendMeasure

_Z = 1.959964
FALSE_DISCOVERY_RATE = 0.05


def rate(count: int, total: int, effective_total: float | None = None) -> Rate:
    """Returns a share with Wilson's score interval (1927).

    `effective_total` widens it for trials that are not independent.
    """
    if not total:
        return Rate(0, 0, None, None, None)
    share, size = count / total, effective_total or total
    centre = share + _Z**2 / (2 * size)
    spread = _Z * math.sqrt(share * (1 - share) / size + (_Z / (2 * size)) ** 2)
    low, high = ((centre + sign * spread) / (1 + _Z**2 / size) for sign in (-1, 1))
    return Rate(count, total, round(share, 4), round(max(0, low), 4), round(min(1, high), 4))


def rate_of(outcomes: Iterable[bool | None]) -> Rate:
    """Returns the share of true values among those that are known."""
    known = [outcome for outcome in outcomes if outcome is not None]
    return rate(sum(known), len(known))


def clustered_rate(count: int, total: int, units: int, squared_residuals: float) -> Rate:
    """Returns a ratio whose unit is the session, with the effective size of a cluster sample (Kish 1965).

    `squared_residuals` is the sum over sessions of (events - overall share * steps) squared.
    """
    if not 0 < count < total or units < 2 or not squared_residuals:
        return rate(count, total)
    share = count / total
    variance = squared_residuals / total**2 * units / (units - 1)
    return rate(count, total, min(total, share * (1 - share) / variance))


def tally_of(sessions: Iterable[Session]) -> Tally:
    return Tally.summed(map(_tally_of_one, sessions))


def _tally_of_one(session: Session) -> Tally:
    succeeded, mishaps, steps = session.succeeded, session.mishaps, session.steps
    products = (mishaps**2, mishaps * steps, steps**2)
    return Tally(1, succeeded is not None, succeeded is True, steps > 0, mishaps, steps, *products)


def rate_in(tally: Tally, measure: TrendMeasure) -> Rate:
    """Friction is tool errors, rejections and interrupts per step, over the sessions that have a transcript."""
    if measure == "success":
        return rate(tally.successes, tally.judged)
    count, total = tally.mishaps, tally.steps
    # In whole numbers, so that nothing is lost where the terms nearly cancel.
    scaled = (
        tally.mishaps_squared * total**2 - 2 * tally.mishaps_by_steps * count * total + tally.steps_squared * count**2
    )
    return clustered_rate(count, total, tally.sized, scaled / total**2 if total else 0)


def sessions_in(tally: Tally, measure: TrendMeasure) -> int:
    """Counts the sessions that have data for the measure."""
    return tally.judged if measure == "success" else tally.sized


def success_rate(sessions: Iterable[Session]) -> Rate:
    return rate_of(session.succeeded for session in sessions)


def friction_rate(sessions: Iterable[Session]) -> Rate:
    return rate_in(tally_of(sessions), "friction")


def difference(one: Rate, other: Rate) -> tuple[float, float, float] | None:
    """`one` minus `other`, and the ends of its 95% interval (Newcombe 1998, method 10)."""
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
