"""The truths that a simulated history has planted in it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

# A chance, as a function of the session's index.
Curve = Callable[[int], float]


def steady(chance: float) -> Curve:
    return lambda index: chance


def jump(before: float, after: float, at: int) -> Curve:
    return lambda index: before if index < at else after


@dataclass(frozen=True)
class PlantedFailure:
    """One failure, reported in several wordings."""

    wordings: tuple[str, ...]
    chance: Curve
    prevention: str | None = None
    mode: str | None = None


@dataclass(frozen=True)
class PlantedLesson:
    """Describes a lesson that the first session writes after meeting its failure.

    Hooks then deliver it, or withhold it.
    """

    text: str
    failure: str
    chance_without: float
    chance_with: float


@dataclass(frozen=True)
class Work:
    """How the sessions' code turns out, and what the person has to say to it."""

    pushback: Curve  # the chance for each follow-up
    kept: Curve  # the usual share of the lines
    untested_last_edit: Curve  # after which the agent still says that the tests pass


@dataclass(frozen=True)
class Scenario:
    """The defaults describe a healthy project in which nothing changes."""

    sessions: int = 200
    seed: int = 0
    start: datetime = datetime(2026, 1, 5, 9, tzinfo=UTC)
    hours_apart: float = 9
    success: Curve = steady(0.8)
    # The chance that a step goes wrong in the ordinary way. With None, sessions have no transcript.
    friction: Curve | None = None
    # With None, transcripts have no follow-ups, code or claims.
    work: Work | None = None
    edits_unread: Curve = steady(0)
    planted_failures: tuple[PlantedFailure, ...] = ()
    planted_lessons: tuple[PlantedLesson, ...] = ()
    holdout_rate: float = 0
    one_off_failures: Curve = steady(0.15)
    stray_learnings: Curve = steady(0)
    # The chance that a due learning is applied. With None, sessions do not record it.
    application: Curve | None = steady(0.8)
    model: Callable[[int], str] = lambda index: "example-model-1"
