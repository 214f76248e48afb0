"""What the store says of the reflections, gathered for the dashboard and the terminal."""

from collections import Counter
from dataclasses import dataclass

from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.store.store import Between, Store

_LESSONS_SHOWN = 10


@dataclass(frozen=True)
class ReflectionFindings:
    count: int
    by_a_model: int
    setbacks: list[tuple[str, int]]  # why the model added nothing, with the number of sessions
    lesson_count: int
    lessons: list[Lesson]  # the best founded


def gather_reflections(store: Store) -> ReflectionFindings:
    noted = store.values(Reflection, "note session_id", analyst="evidence", note=Between())
    usable = store.select(
        Lesson,
        origin="reflection",
        held=None,
        state=["rule", "belief", "active", "candidate"],
        order_by="-independent_sessions -confidence -last_learned_at",
    )
    count = store.count(Reflection)
    return ReflectionFindings(
        count=count,
        by_a_model=count - store.count(Reflection, analyst="evidence"),
        setbacks=Counter(sorted(note for note, _ in noted)).most_common(5),
        lesson_count=store.count(Lesson, origin="reflection"),
        lessons=sorted(usable, key=lambda one: one.state == "candidate")[:_LESSONS_SHOWN],
    )
