"""What the tools return."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from retro_pipeline.api.pattern_recognizer import Factor, FailurePattern
from retro_pipeline.core.rule_checks.definition import in_words
from retro_pipeline.core.text import clip
from retro_pipeline.language.risky_subjects import risk_of
from retro_pipeline.lessons.hook_wording import inert
from retro_pipeline.lessons.search import SearchHit
from retro_pipeline.metrics.comparison_wording import caveats, overall_verdict, summarise
from retro_pipeline.records.comparisons import ModelChange
from retro_pipeline.records.lessons import Lesson, LessonState
from retro_pipeline.records.reflections import ExpertiseUpdate, ReflectionResult
from retro_pipeline.records.rules import AuditedRule
from retro_pipeline.rules.wording import describe_conduct

Item = TypeVar("Item")
# Claude Code refuses a result of over 25,000 tokens, and Japanese takes a token for every three bytes or so.
MOST_BYTES = 24_000
_LONGEST_CAUSE, _LONGEST_RULE = 140, 160


class Learning(BaseModel):
    id: str
    content: str
    source_task: str
    confidence: float | None
    state: LessonState
    sessions: int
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


class Measures(BaseModel):
    measures: dict[str, str]
    last_change_of_model: str | None
    note: str | None = None


class BrokenRule(BaseModel):
    rule: str
    place: str
    check: str | None
    conduct: str

    @classmethod
    def of(cls, rule: AuditedRule, zone: tzinfo) -> "BrokenRule":
        return cls(
            rule=inert(clip(rule.text, _LONGEST_RULE)),
            place=inert(rule.place),
            check=inert(in_words(rule.check)) if rule.check else None,
            conduct=describe_conduct(rule, zone),
        )


class Rules(BaseModel):
    summary: str
    broken: list[BrokenRule]
    dead_references: list[str]
    note: str | None = None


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


def shown_pattern(pattern: FailurePattern, all_causes: bool = False) -> FailurePattern:
    causes = pattern.common_causes
    if causes and not all_causes:
        # One that fits whole, if any does: an error's message comes after its command and path.
        causes = [clip(min(causes, key=lambda one: max(len(one), _LONGEST_CAUSE)), _LONGEST_CAUSE)]
    return replace(
        pattern,
        pattern=inert(pattern.pattern),
        common_causes=[inert(one) for one in causes],
        suggested_mitigations=[inert(one) for one in pattern.suggested_mitigations],
    )


def describe_model_change(change: ModelChange, zone: tzinfo) -> str:
    found, day = change.comparison, f"{change.changed_at.astimezone(zone):%Y-%m-%d}"
    opening = f"From {inert(change.old_model)} to {inert(change.new_model)} ({day}): {overall_verdict(found)}."
    return " ".join(filter(None, (opening, summarise(found), caveats(found))))


def left_out(count: int) -> str | None:
    return f"{count:,} more left out; see `limit`." if count else None


def fitting(
    items: Iterable[Item], shown_as: Callable[[Item], object] = lambda item: item, room: int = MOST_BYTES
) -> list[Item]:
    """Returns as many of the first items as fit into `room` bytes of JSON."""
    kept = []
    for item in items:
        if (room := room - len(to_json(shown_as(item)))) < 0:
            break
        kept.append(item)
    return kept


def bounded(reflection: ReflectionResult) -> Reflected:
    """Cuts a reflection down to the size that a client accepts, and leaves out the learnings that wait for a person."""
    fields = dict(reflection)
    fields["learnings_extracted"] = [
        one for one in reflection.learnings_extracted if not (one.from_tool_output or risk_of(one.content))
    ]
    lists = {name: value for name, value in fields.items() if isinstance(value, list) and value}
    return Reflected(**fields | {name: fitting(items, room=MOST_BYTES // len(lists)) for name, items in lists.items()})
