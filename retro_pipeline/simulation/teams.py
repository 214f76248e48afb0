"""Synthetic sessions of a team with every measure, without files or a store. People differ, and so do their days."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from retro_pipeline.analysis.timeline import Timeline
from retro_pipeline.records.history import Session
from retro_pipeline.simulation.scenario import Curve, Scenario, steady


class Person(NamedTuple):
    name: str
    pushback: float  # as a multiple of the team's
    kept: float
    dollars_a_prompt: float


PEOPLE = (Person("first", 0.5, 0.8, 0.4), Person("second", 1.5, 0.55, 1.2), Person("third", 1, 0.7, 0.7))
# Beta distributions of a turn's estimate, for a model that tells pushback from the rest with an AUC of 0.86.
_IF_PUSHBACK, _IF_NOT = (1.2, 1.35), (0.55, 3.7)
_STEADINESS = 12  # of a session's own chance of pushback around its person's


def team_history(
    seed: int,
    sessions: int = 200,
    pushback: Curve = steady(0.2),  # noqa: B008
    who: Callable[[int], tuple[float, ...]] = lambda index: (1 / 3,) * 3,
    is_estimated: bool = False,
) -> list[Session]:
    """Returns a team's synthetic sessions.

    `who` gives each person's chance of having a session. Unless it `is_estimated`, pushback is known for sure. A
    session has 5.7 follow-ups on average, 3 at the median, and none in 18%, as in a real team's history.
    """
    random, history = np.random.default_rng(seed), []
    for index in range(sessions):
        person = PEOPLE[random.choice(len(PEOPLE), p=who(index))]
        follow_ups = 0 if random.random() < 0.18 else max(1, round(random.lognormal(1.45, 0.98)))
        usual = pushback(index) * person.pushback
        count = random.binomial(follow_ups, random.beta(_STEADINESS * usual, _STEADINESS * (1 - usual)))
        estimate = random.beta(*_IF_PUSHBACK, count).sum() + random.beta(*_IF_NOT, follow_ups - count).sum()
        calls, lines, claims = 1 + int(random.lognormal(3.3, 1)), int(random.lognormal(4.5, 1.3)), random.poisson(3)
        has_code = random.random() < 0.6
        history.append(
            Session(
                session_id=f"team-{seed}-{index}",
                source="claude-code",
                project="shop",
                person=person.name,
                timestamp=Scenario.start + timedelta(hours=4 * index),
                position=index + 1,
                outcome="success" if random.random() < 0.95 else "failure",
                prompts=follow_ups + 1,
                follow_ups=follow_ups,
                expected_pushbacks=float(estimate if is_estimated else count),
                tool_calls=calls,
                tool_errors=random.binomial(calls, min(1, random.gamma(2, 0.02))),
                cost_usd=(follow_ups + 1) * person.dollars_a_prompt * random.lognormal(0, 0.9),
                lines_written=lines if has_code else None,
                lines_kept=round(lines * random.beta(2 * person.kept, 2 * (1 - person.kept))) if has_code else None,
                claims=claims,
                unbacked_claims=random.binomial(claims, 0.02),
                path="",
                line=0,
            )
        )
    return history


def changes_ever_shown(history: Sequence[Session]) -> set[tuple[str, str]]:
    """Returns each measure and verdict of a change that shows at any look, with one look every five sessions."""
    timeline = Timeline(history)
    looks = (timeline.trends_at(end) for end in range(5, len(history) + 1, 5))
    return {(name, one.verdict) for trends in looks for name, one in trends.items() if one.has_changed}
