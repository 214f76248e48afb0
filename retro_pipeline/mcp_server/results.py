"""What the tools return."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeVar

from pydantic import BaseModel, Field
from pydantic_core import to_json

from retro_pipeline.api.pattern_recognizer import Factor, FailurePattern
from retro_pipeline.language.risky_subjects import risk_of
from retro_pipeline.lessons.hook_wording import inert
from retro_pipeline.lessons.search import SearchHit
from retro_pipeline.records.lessons import Lesson, LessonState
from retro_pipeline.records.reflections import ExpertiseUpdate, ReflectionResult

Item = TypeVar("Item")
# Claude Code refuses a result of over 25,000 tokens, and Japanese takes a token for every three bytes or so.
MOST_BYTES = 24_000


class Learning(BaseModel):
    id: str = Field(description="Cite it in a retrospection's learnings_applied if it changed what you did.")
    content: str
    source_task: str
    confidence: float | None
    state: LessonState = Field(description="A candidate has not been confirmed.")
    sessions: int = Field(description="How many have learned it.")
    last_learned: str
    caveat: str | None = None

    @classmethod
    def of(cls, lesson: Lesson, source_task: str) -> "Learning":
        return cls(
            id=lesson.lesson_id,
            content=inert(lesson.text),
            source_task=source_task,
            confidence=lesson.confidence,
            state=lesson.state,
            sessions=lesson.session_count,
            last_learned=f"{lesson.last_learned_at:%Y-%m-%d}",
            caveat=lesson.reason
            if lesson.held
            else "Its trial shows harm."
            if lesson.verdict == "hurts"
            else lesson.stale,
        )

    @classmethod
    def offered(cls, hit: SearchHit) -> "Learning":
        return cls.of(hit.lesson, hit.source_task)


class Learnings(BaseModel):
    learnings: list[Learning]
    note: str | None = None


class FailurePatterns(BaseModel):
    patterns: list[FailurePattern]
    note: str | None = None


class SuccessFactors(BaseModel):
    factors: list[Factor]
    note: str | None = None


class Summary(BaseModel):
    since: datetime
    until: datetime
    total_reflections: int
    key_learnings: list[Learning]
    top_patterns: list[FailurePattern]
    expertise_changes: list[ExpertiseUpdate]
    measures: dict[str, str] = {}


class Saved(BaseModel):
    session_id: str
    path: str
    replaced_an_earlier_one: bool
    lessons: list[Learning]
    note: str | None = None


class Reflected(ReflectionResult):
    """On a project without sessions, only the note is set."""

    reflection_id: str | None = None  # type: ignore[assignment]
    task_id: str | None = None  # type: ignore[assignment]
    timestamp: datetime | None = None  # type: ignore[assignment]


def fitting(
    items: Iterable[Item], shown_as: Callable[[Item], object] = lambda item: item, room: int = MOST_BYTES
) -> list[Item]:
    """The first items, as far as they fit."""
    kept = []
    for item in items:
        if (room := room - len(to_json(shown_as(item)))) < 0:
            break
        kept.append(item)
    return kept


def bounded(reflection: ReflectionResult) -> Reflected:
    """The learnings that wait for a person stay out."""
    fields = dict(reflection)
    fields["learnings_extracted"] = [
        one for one in reflection.learnings_extracted if not (one.from_tool_output or risk_of(one.content))
    ]
    lists = {name: value for name, value in fields.items() if isinstance(value, list) and value}
    return Reflected(**fields | {name: fitting(items, room=MOST_BYTES // len(lists)) for name, items in lists.items()})
