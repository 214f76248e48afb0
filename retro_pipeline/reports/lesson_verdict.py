"""Whether lessons are applied and whether they help, in a few plain lines, and what to do about them."""

from collections.abc import Iterator

from retro_pipeline.analysis.randomised_trial import FEWEST_IN_AN_ARM
from retro_pipeline.core.text import clip, counted
from retro_pipeline.lessons.trials import describe_effect
from retro_pipeline.records.lessons import Lesson, LessonEffect
from retro_pipeline.records.results import Rate
from retro_pipeline.reports.answer import Answer, Item
from retro_pipeline.reports.queries.findings import Findings

_FEWEST_TO_TELL_OF, _MISSED_SHOWN = 5, 1


def verdict_of(effect: LessonEffect | None, plural: bool = False) -> str:
    if effect and effect.design == "observational":
        return "observational"
    verdict = effect.verdict if effect else "too_early"
    return f"they {verdict[:-1]}" if plural and verdict in ("helps", "hurts") else verdict.replace("_", " ")


def is_worth_telling(effect: LessonEffect | None) -> bool:
    return effect is not None and min(effect.with_lesson.total, effect.without_lesson.total) >= _FEWEST_TO_TELL_OF


def whether_they_are_used(findings: Findings) -> Answer:
    """Gives what sessions say that they applied, and what their transcripts show."""
    conduct, recent = findings.lessons.conduct, findings.history[-1].application.recent
    told, items = [], []
    if recent.total:
        told.append(f"An earlier learning was applied in {recent} of the recent sessions for which one was due.")
    if due := conduct.kept_to_all.total:
        told.append(
            f"By what they did, {conduct.kept_to_all} of recent sessions kept to all the lessons that were due."
        )
        if conduct.given < due:
            told.append(f"Hooks had given them to {conduct.given:,}." if conduct.given else "No hook had given them.")
        items = [_missed(*one) for one in conduct.most_missed[:_MISSED_SHOWN]]
    has_drifted = any(alert.kind == "drift" for alert in findings.alerts)
    drift = " Its latest learnings have drifted from your intent." * has_drifted
    return Answer("Are its lessons put to use?", (" ".join(told) or _why_unknown(findings)) + drift, tuple(items))


def _missed(lesson: Lesson, missed: Rate, detail: str) -> Item:
    how = f" Most often, {detail}." if detail else ""
    text = f"Missed in {missed.count:,} of {counted(missed.total, 'session')}: “{lesson.text}”{how}"
    return Item(text, f"(retro audit {lesson.lesson_id})")


def _why_unknown(findings: Findings) -> str:
    if not findings.learning_count and findings.entries:
        return f"Unknown: no session cites the {counted(len(findings.entries), 'entry', 'entries')} in .learnings."
    if not findings.learning_count and findings.reflections.lesson_count:
        return "Unknown: no active lesson has been due in a later session."
    if not findings.learning_count:
        return "It has none yet; `retro init` sets that up."
    learnings = counted(findings.learning_count, "learning")
    if any(figures.application.recorded_sessions for figures in findings.history):
        return f"Unknown: none of its {learnings} has been due in a later session."
    return f"Unknown: it wrote {learnings}, but no session says which it applied."


def whether_they_help(findings: Findings) -> tuple[str, tuple[str, ...]]:
    """The answer for lessons as a whole, and the single ones that stand out."""
    ledger = findings.lessons
    items = (
        *(f"Hurts: {clip(lesson.text, 120)}" for lesson in ledger.harmful[:3]),
        *(f"Helps: {clip(lesson.text, 120)}" for lesson in ledger.helpful[:3]),
    )
    if not ledger.tried:
        none_active = f"none of its {counted(ledger.states.total(), 'lesson')} is active yet"
        return f"Unknown: {'no lesson has been delivered yet' if ledger.deliverable else none_active}.", items
    whole = ledger.together[0] if ledger.together else None
    if not whole or whole.design == "observational":
        if findings.policy.experiments.holdout_rate:
            return "Too early to tell.", items
        return "Unknown: that takes withholding them from some sessions, which `retro init --trials` starts.", items
    if whole.verdict == "too_early":
        controls = max(effect.without_lesson.total for effect in ledger.together if effect.design == "randomised")
        so_far = f"a verdict needs {FEWEST_IN_AN_ARM} sessions without any, and there have been {controls}"
        return f"As a whole, too early to tell: {so_far}.", items
    opening = {"helps": "Yes.", "hurts": "No, they hurt.", "no_clear_effect": "As a whole, no clear effect."}
    return f"{opening[whole.verdict]} {describe_effect(whole)}", items


def lesson_steps(findings: Findings) -> Iterator[str]:
    ledger = findings.lessons
    for lesson in ledger.harmful[:2]:
        yield f"Retire “{clip(lesson.text, 100)}”: sessions go worse with it. `retro retire {lesson.lesson_id}`"
    if ledger.conflicts:
        one, other = ledger.conflicts[0]
        yield (
            f"Settle “{clip(one.text, 80)}” ({one.lesson_id}) against “{clip(other.text, 80)}” ({other.lesson_id}): "
            "run `retro retire ID` on the wrong one."
        )
    if ledger.from_clone and findings.workspace.is_a_project:
        waiting = counted(ledger.from_clone, "lesson")
        yield f"{waiting} came with the clone. Read them with `retro lessons --waiting`; `retro trust` turns them on."
    if ledger.held_only_for_risk:
        waiting = counted(ledger.held_only_for_risk, "lesson touches", "lessons touch")
        yield f"{waiting} something risky, so the agent goes without. Decide with `retro lessons --waiting`."
