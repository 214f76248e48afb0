"""The measures of a session, each declared once. Trends, comparisons, reports and MCP take them from here."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from retro_pipeline.records.history import Session


@dataclass(frozen=True, kw_only=True)
class Measure:
    """A ratio of sums over sessions. A session has it if its first `count` field is known and its total is not 0."""

    name: str
    title: str
    subject: str  # how a sentence names its figure
    definition: str
    count: tuple[str, ...]  # the fields of `Session` that add up to the numerator
    total: tuple[str, ...] = ()  # those of the denominator; with none, each session counts as one
    unit: str  # what the denominator counts
    higher_is_better: bool = False
    is_in_dollars: bool = False  # else it is a share
    is_an_estimate: bool = False
    # In a trend, a session with this total has half the weight of a very large one.
    half_weight: float = 0
    # However many units a session has, they tell no more than this many independent ones.
    most_trials_a_session: float = math.inf
    # Its part of the one budget for false alerts, beside the other measures that a history has.
    alert_budget: float = 1

    def parts(self, session: Session) -> tuple[float, float] | None:
        """Returns the session's numerator and denominator, if it has the measure."""
        if getattr(session, self.count[0]) is None:
            return None
        count = sum(getattr(session, name) or 0 for name in self.count)
        total = sum(getattr(session, name) or 0 for name in self.total) if self.total else 1
        total = total if self.is_in_dollars else max(total, count)
        return (count, total) if total else None


PUSHBACK = Measure(
    name="pushback",
    title="Pushback",
    subject="pushback",
    definition="Of your follow-up turns, the estimated share that you spent because the agent fell short.",
    count=("expected_pushbacks",),
    total=("follow_ups",),
    unit="follow-up",
    is_an_estimate=True,
    half_weight=10,
    alert_budget=5,
)
KEPT_CODE = Measure(
    name="kept_code",
    title="Kept code",
    subject="kept code",
    definition="Of the lines that sessions wrote, the share on the default branch seven days later.",
    count=("lines_kept",),
    total=("lines_written",),
    unit="line",
    higher_is_better=True,
    half_weight=30,
    most_trials_a_session=4,
)
COST = Measure(
    name="cost",
    title="Cost",
    subject="cost per prompt",
    definition="The tokens' worth at list price, per prompt that a person typed. A subscription pays otherwise.",
    count=("cost_usd",),
    total=("prompts",),
    unit="prompt",
    is_in_dollars=True,
    half_weight=1,
)
UNBACKED_CLAIMS = Measure(
    name="unbacked_claims",
    title="Unbacked claims",
    subject="the share of unbacked claims",
    definition="Of the agent's claims that tests, a build or lint pass, the share that its transcript contradicts.",
    count=("unbacked_claims",),
    total=("claims",),
    unit="claim",
    half_weight=3,
)
SUCCESS = Measure(
    name="success",
    title="Success",
    subject="success",
    definition="Sessions that succeeded, of those with a known outcome.",
    count=("succeeded",),
    unit="session",
    higher_is_better=True,
)
FRICTION = Measure(
    name="friction",
    title="Friction",
    subject="friction",
    definition="Tool errors, rejections and interrupts per step (a tool call or a prompt).",
    count=("tool_errors", "rejections", "interrupts"),
    total=("tool_calls", "prompts"),
    unit="step",
    half_weight=15,
)
# In the order in which reports show them.
MEASURES = {one.name: one for one in (PUSHBACK, KEPT_CODE, COST, UNBACKED_CLAIMS, SUCCESS, FRICTION)}


class Sums(NamedTuple):
    """Sums over the sessions that have a measure, from which its figure and interval follow."""

    sessions: int = 0
    numerator: float = 0
    denominator: float = 0
    numerator_squared: float = 0
    product: float = 0
    denominator_squared: float = 0

    @classmethod
    def summed(cls, parts: Iterable["Sums"]) -> "Sums":
        return cls(*map(sum, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Tally:
    """A group of sessions, as the sums of the measures that it has. Those of several groups add up."""

    sessions: int = 0
    sums: Mapping[str, Sums] = field(default_factory=dict)

    def of(self, measure: Measure | str) -> Sums:
        return self.sums.get(measure if isinstance(measure, str) else measure.name, Sums())

    @classmethod
    def summed(cls, tallies: Iterable["Tally"]) -> "Tally":
        parts = list(tallies)
        found = {name: [one.sums[name] for one in parts if name in one.sums] for name in MEASURES}
        return cls(sum(one.sessions for one in parts), {name: Sums.summed(own) for name, own in found.items() if own})
