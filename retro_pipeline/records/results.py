"""Results of the analyses that are nested in tables and in the meta-retrospection."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Verdict = Literal["improving", "degrading", "stable", "insufficient_data"]
PatternState = Literal["new", "ongoing", "resolved", "regressed"]
AlertKind = Literal[
    "trend",
    "drift",
    "recurring_issue",
    "recurring_issue_rate",
    "application_rate",
    "unverified_success",
    "rule",
]


@dataclass(frozen=True)
class Rate:
    """A share with its counts and 95% interval. With a total of 0 it is unknown, not zero."""

    count: int
    total: int
    value: float | None
    low: float | None
    high: float | None

    def __str__(self) -> str:
        if self.value is None:
            return "unknown"
        return f"{self.percent} ({self.count:,} of {self.total:,}; {self.interval})"

    @property
    def percent(self) -> str:
        return "unknown" if self.value is None else f"{self.value:.{self._decimals}%}"

    @property
    def interval(self) -> str:
        if self.low is None:
            return "unknown"
        return f"{self.low * 100:.{self._decimals}f}–{self.high:.{self._decimals}%}"

    @property
    def _decimals(self) -> int:
        """Returns enough decimals that something rare does not read as never, nor an interval as a point."""
        sizes = (min(self.value or 0, 1 - (self.value or 0)), (self.high or 0) - (self.low or 0))
        smallest = min((size for size in sizes if size), default=1)
        return 0 if smallest >= 0.01 else 1 if smallest >= 0.001 else 2


@dataclass(frozen=True)
class TrendResult:
    """Whether a measure has changed, and the evidence."""

    verdict: Verdict
    sessions: int
    overall: Rate
    log10_bayes_factor: float | None = None
    # The smallest step, in the middle of this many sessions, that would usually be found.
    detectable_change: float | None = None
    change_index: int | None = None
    before: Rate | None = None
    after: Rate | None = None
    changed_at: datetime | None = None
    # More than one means that sessions were compared only with others of their project, person and task type.
    strata: int = 1
    also_changed: list[str] = field(default_factory=list)

    @property
    def has_changed(self) -> bool:
        return self.verdict in ("improving", "degrading")


@dataclass(frozen=True)
class MeasureResult:
    """A measure in one batch, and its trend over the sessions up to that batch's end."""

    batch: Rate
    trend: TrendResult


@dataclass(frozen=True)
class StrayLearning:
    """A learning that has left the person's intent."""

    learning_key: str
    id: str
    insight: str
    against: str | None  # the constraint that it goes against; None if it is just unrelated


@dataclass(frozen=True)
class TopicShift:
    """The batch is about other things than the sessions before it. That is no fault."""

    p_value: float
    earlier_sessions: int
    new_words: list[str]
