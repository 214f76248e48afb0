"""Selects which stored lessons a run must look at, so that its cost does not grow with the ledger."""

from collections.abc import Collection
from datetime import datetime

from retro_pipeline.records.decisions import LessonDecision
from retro_pipeline.records.figures import Citation
from retro_pipeline.records.history import Batch, Failure
from retro_pipeline.records.lessons import Lesson, LessonSource
from retro_pipeline.store.lookup import LessonIds
from retro_pipeline.store.store import Between, Not, Store

LATEST_IN_PLAY = 10_000


def lessons_in_play(store: Store) -> list[Lesson]:
    """Returns the lessons learned or applied lately, and any that a person, a trial or a conflict has singled out."""
    latest = store.select(Lesson, order_by="-last_used_at", limit=LATEST_IN_PLAY)
    if len(latest) < LATEST_IN_PLAY:
        return latest
    singled_out = {
        *with_dependencies(store),
        *store.values(Lesson, "lesson_id", verdict=["helps", "hurts", "no_clear_effect"]),
        *store.values(Lesson, "lesson_id", scope="global"),
    }
    return [*latest, *store.select(Lesson, lesson_id=singled_out - {lesson.lesson_id for lesson in latest})]


def with_dependencies(store: Store) -> set[str]:
    """Returns the ids of the lessons whose state also depends on an opposite lesson, a decision or an entry."""
    opposed = store.select(LessonSource, opposes=Between())
    decided = store.values(LessonDecision, "lesson_id")
    ids = LessonIds(store, decided)
    return {
        *(lesson_id for source in opposed for lesson_id in (source.lesson_id, *(source.opposes or ()))),
        *map(ids.current, decided),
        *store.values_of_any(
            Lesson, "lesson_id", conflicts_with=Not([]), decided_as=Between(), logged_as=Between(), is_adopted=True
        ),
    }


def touched_after(store: Store, settled: Batch) -> set[str]:
    """Returns the ids of the lessons that later batches affect now, or affected before they were derived again."""
    batches, positions = Between(settled.batch_number + 1), Between(settled.last_position + 1)
    cited = store.values(Citation, "learning_key", batch_number=batches)
    return {
        *store.values(Lesson, "lesson_id", last_position=positions),
        *store.values(LessonSource, "lesson_id", batch_number=batches),
        *store.values(LessonSource, "lesson_id", learning_key=cited),
        *about_patterns(store, store.values(Failure, "pattern_id", position=positions)),
    }


def about_patterns(store: Store, pattern_ids: Collection[str]) -> set[str]:
    """Returns the ids of every lesson that has one of these among its `pattern_ids`, and perhaps a few more."""
    met_in = store.values(Failure, "session_id", pattern_id=set(pattern_ids))
    return set(store.values(LessonSource, "lesson_id", session_id=met_in, failure_ids=Not([])))


def across_the_age_limit(store: Store, stale_before: datetime | None) -> set[str]:
    """Returns the ids of the lessons that may have gone stale, or become fresh again."""
    aged = (
        store.values(Lesson, "lesson_id", stale=None, last_used_at=Between(None, stale_before)) if stale_before else []
    )
    return {*aged, *store.values(Lesson, "lesson_id", stale=Between(), last_used_at=Between(stale_before))}
