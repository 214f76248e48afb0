"""Simulated trials, through the hooks' own draw and the pipeline's own analysis, without files or a store."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from retro_pipeline.hooks.index import Item
from retro_pipeline.hooks.spool import draw
from retro_pipeline.lessons.trials import Trials, TrialSession, TriedLesson
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.lessons import Delivery, LessonEffect
from retro_pipeline.simulation.scenario import Curve, Scenario


@dataclass(frozen=True)
class TrueEffect:
    """The chance of a lesson's failure by the session's index. The lesson is written at 0; earlier ones are below."""

    without: Curve
    given: Curve
    # Lessons that name the same pattern are about one failure, which the first of them governs.
    pattern: str | None = None


def looks_at_trial(
    truths: Sequence[TrueEffect], seed: int, sessions: int, holdout_rate: float, every: int = 5, before: int = 0
) -> Iterator[dict[str, LessonEffect]]:
    """Yields each lesson's effect on its failure, once per `every` sessions. Lessons are named by their index."""
    chance, trial_sessions, draws = random.Random(seed), [], []
    patterns = [truth.pattern or f"pattern-{number}" for number, truth in enumerate(truths)]
    last_met: dict[str, str] = {}
    lessons: dict[str, TriedLesson] = {}
    for index in range(-before, sessions):
        session = _session(f"trial-{seed}-{index}", index)
        if index == 0:  # each is written by the last session that met its failure
            lessons = {
                str(number): TriedLesson({pattern: "reported"}, {last_met.get(pattern, "")}, set())
                for number, pattern in enumerate(patterns)
            }
        own = [_delivery(session, lesson_id, holdout_rate) for lesson_id in lessons]
        failures = []
        for pattern in dict.fromkeys(patterns):
            number = patterns.index(pattern)
            curve = truths[number].given if own and not own[number].withheld else truths[number].without
            if chance.random() < curve(index):
                failures.append(_failure(session, pattern))
                last_met[pattern] = session.session_id
        trial_sessions.append(TrialSession(session, failures))
        draws += own
        if index >= 0 and (index + 1) % every == 0:
            effects = Trials(trial_sessions, draws, lessons).effects()
            yield {effect.lesson_id: effect for effect in effects if effect.measure == "failure"}


def _session(session_id: str, index: int) -> Session:
    start = Scenario.start + timedelta(hours=index)
    return Session(
        session_id=session_id,
        source="synthetic",
        project="shop",
        timestamp=start,
        has_retrospection=True,
        path="",
        line=0,
    )


def _delivery(session: Session, lesson_id: str, holdout_rate: float) -> Delivery:
    withheld, probability, is_control = draw(session.session_id, Item(lesson_id, "lesson", ""), holdout_rate)
    return Delivery(
        session_id=session.session_id,
        item_id=lesson_id,
        kind="lesson",
        route="start",
        drawn_at=session.timestamp,
        withheld=withheld,
        probability=probability,
        holdout_rate=holdout_rate,
        is_control=is_control,
        path="",
        line=0,
    )


def _failure(session: Session, pattern_id: str) -> Failure:
    return Failure(
        failure_id=f"{session.session_id}-{pattern_id}",
        session_id=session.session_id,
        ordinal=0,
        origin="reported",
        mode="unclassified",
        description="",
        pattern_id=pattern_id,
        own_pattern_id=pattern_id,
        path="",
        line=0,
    )
