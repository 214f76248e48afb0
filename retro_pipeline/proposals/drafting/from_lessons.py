"""Drafts from what trials say of lessons."""

from collections.abc import Sequence

from retro_pipeline.core.text import clip, sentence
from retro_pipeline.lessons.trials import describe_effect
from retro_pipeline.proposals.drafting.drafts import RULES_FILE, Draft, add_rule, as_one_line, draft_proposal
from retro_pipeline.proposals.scoring import impact, scores_of
from retro_pipeline.records.history import Session
from retro_pipeline.records.lessons import Lesson, LessonEffect
from retro_pipeline.records.proposals import Edit


def from_verdict(
    lesson: Lesson, effect: LessonEffect, tried_in: Sequence[Session], sessions: Sequence[Session]
) -> Draft:
    """Drafts a proposal from a trial's verdict.

    A lesson that helps becomes a rule, which every session gets. One that hurts is retired.
    """
    helps, text, change = effect.verdict == "helps", as_one_line(sentence(lesson.text)), abs(effect.change or 0)
    measured = impact(change, f"In its trial it made a difference in {change:.0%} of the sessions.")
    proposal = draft_proposal(
        "improvement",
        f"{'promote' if helps else 'retire'} {lesson.lesson_id}",
        title=f"{'Make a rule of a lesson that helps' if helps else 'Retire a lesson that hurts'}: {lesson.text}",
        category="claude_md_update" if helps else "config_change",
        problem=f"Its randomised trial shows that it {effect.verdict}. {describe_effect(effect)}",
        root_cause="As a lesson, it reaches only some sessions." if helps else "Hooks deliver it until it is retired.",
        proposed_change=f"Add to {RULES_FILE}: “{text}”"
        if helps
        else f"Never deliver “{clip(lesson.text, 200)}” again.",
        expected_impact="Every session gets it, and its trial ends."
        if helps
        else "Sessions go as those without it did.",
        text=text if helps else "",
        edits=[add_rule(text, [lesson.lesson_id]) if helps else Edit("retire_lesson", None, lesson.lesson_id)],
        subject_ids=[lesson.lesson_id, *lesson.pattern_ids] if helps else [lesson.lesson_id],
        sessions=tried_in,
        scores=scores_of(tried_in, sessions, "a few lines", measured=measured),
    )
    return Draft(proposal, "IMP", advice=text if helps else None)
