"""How a rule was kept: before and since it was written, and when it began to be broken. The session is the unit."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from retro_pipeline.analysis.comparison import FEWEST_TO_COMPARE, gap_between_groups
from retro_pipeline.analysis.rates import t_quantile
from retro_pipeline.records.rules import RuleEffect, RuleVerdict

_RARE = 0.05  # a rule broken on a smaller share of its occasions counts as kept
_FEWEST_OCCASIONS, _FEWEST_SESSIONS_WITHOUT = 3, 10
_FALSE_HELPS = 0.025  # the chance of wrongly crediting any rule at all
_JUST_BEFORE = timedelta(days=1)
_SPELL, _CALM = 10, 30  # sessions with an occasion


class Conduct(NamedTuple):
    """Counts one session's occasions to keep one rule, and how many of them it broke."""

    at: datetime
    person: str | None
    broken: int
    occasions: int


class Effect(NamedTuple):
    verdict: RuleEffect | None = None
    change: float | None = None
    low: float | None = None
    high: float | None = None


def share_broken(sessions: Sequence[Conduct]) -> float:
    return sum(one.broken for one in sessions) / max(1, sum(one.occasions for one in sessions))


def verdict_of(since: Sequence[Conduct], sessions_given: int) -> RuleVerdict:
    """Classifies a rule by how it has been kept since it was written.

    `sessions_given` counts those without an occasion too.
    """
    if share_broken(since) >= _RARE:
        return "broken"
    if not since and sessions_given >= _FEWEST_SESSIONS_WITHOUT:
        return "never_applied"
    return "followed" if sum(one.occasions for one in since) >= _FEWEST_OCCASIONS else "too_early"


def is_comparable(before: Sequence[Conduct], since: Sequence[Conduct]) -> bool:
    return min(len(before), len(since)) >= FEWEST_TO_COMPARE


def effect_of(before: Sequence[Conduct], since: Sequence[Conduct], written_at: datetime, rules_tested: int) -> Effect:
    """Estimates how writing a rule changed the share of occasions on which it was broken.

    Both lists are in time order. A rule gets credit only for a fall that chance gives none of the tested rules.
    """
    if not is_comparable(before, since):
        return Effect()
    was_kept = share_broken(before) < _RARE
    # A rule is often written in answer to a breach, and that breach would make any rule look helpful.
    prompts = [one for one in before if one.broken and written_at - one.at <= _JUST_BEFORE][-1:]
    baseline = [one for one in before if one not in prompts] if len(before) > FEWEST_TO_COMPARE else before
    groups = [[(one.person, (one.broken, one.occasions)) for one in group] for group in (baseline, since)]
    gap, error, freedom, _ = gap_between_groups(*groups)
    spread, is_clear = (
        t_quantile(0.975, freedom) * error,
        abs(gap) > t_quantile(1 - _FALSE_HELPS / rules_tested, freedom) * error,
    )
    verdict: RuleEffect = "kept_anyway" if was_kept and share_broken(since) < _RARE else "no_clear_effect"
    if is_clear and (gap > 0 or not was_kept):
        verdict = "got_worse" if gap > 0 else "helped"
    return Effect(verdict, *(round(max(-1, min(1, one)), 4) for one in (gap, gap - spread, gap + spread)))


def spell_starts(broke_it: Sequence[bool], threshold: int) -> list[int]:
    """Returns the places at which `threshold` of the last ten sessions had broken a rule, after a calm or at first."""
    starts, last_over = [], None
    for at in (at for at, has_broken in enumerate(broke_it) if has_broken):
        if sum(broke_it[max(0, at + 1 - max(_SPELL, threshold)) : at + 1]) >= threshold:
            if last_over is None or at - last_over > _CALM:
                starts.append(at)
            last_over = at
    return starts
