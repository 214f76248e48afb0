"""A person's decisions on lessons."""

from typing import Literal

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip
from retro_pipeline.core.workspace import RULES
from retro_pipeline.engine.run import Run
from retro_pipeline.lessons.current import CurrentLessons
from retro_pipeline.records.decisions import LessonDecision
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.loose import shown
from retro_pipeline.store.lookup import SHORTEST_PREFIX, LessonIds, only_match


def find_lesson(current: CurrentLessons, identifier: str) -> Lesson:
    wanted = LessonIds(current.store, [identifier]).current(identifier)
    found = [one for one in current.lessons if one.lesson_id == wanted]
    if not found and len(wanted) >= SHORTEST_PREFIX:
        found = [one for one in current.lessons if one.lesson_id.startswith(wanted)]
    if not (lesson := only_match(found, "lesson_id", identifier)):
        raise RetroError(f"No lesson has the id {shown(identifier)}. `retro lessons` lists them.")
    return lesson


def decide(run: Run, lesson: Lesson, decision: Literal["kept", "retired"], reason: str | None, undo: bool) -> None:
    """Keeps or retires a lesson, or undoes that. The ledger follows when it is next derived."""
    store = run.store
    earlier = store.first(LessonDecision, lesson_id=lesson.decided_as)
    if undo and not (earlier and earlier.decision == decision):
        raise RetroError(f"You have not {decision} {lesson.lesson_id}, so there is nothing to undo.")
    if not undo and lesson.state == "rule":
        raise RetroError(f"{lesson.lesson_id} is a rule. Claude Code loads it for as long as it is in {RULES}.")
    if not undo and decision == "kept" and lesson.held == "guardrail":
        raise RetroError(f"{lesson.lesson_id} cannot be kept. {lesson.reason} If you mean it, put it in CLAUDE.md.")
    why = clip(mask(reason), 500) if reason else None
    with store.transaction():
        store.delete(LessonDecision, lesson_id=[lesson.lesson_id, lesson.decided_as or ""])
        if not undo:
            store.insert([LessonDecision.on(lesson, decision, why, run.now)])
