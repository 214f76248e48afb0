"""Drafts from what trials say of lessons, and from approved rules that have gone stale."""

from collections.abc import Callable, Iterator, Sequence

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, listed, sentence
from retro_pipeline.lessons.states import files_named
from retro_pipeline.lessons.trials import describe_effect
from retro_pipeline.proposals.drafting.drafts import RULES_FILE, Draft, add_rule, as_one_line, draft_proposal
from retro_pipeline.proposals.scoring import feasibility, impact, scores_of
from retro_pipeline.records.history import Session
from retro_pipeline.records.lessons import Lesson, LessonEffect
from retro_pipeline.records.proposals import Edit, Instruction, Score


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


def stale_rules(instructions: Sequence[Instruction], is_gone: Callable[[str], bool]) -> Iterator[Draft]:
    """Drafts the removal of approved rules whose files are all gone.

    One that names a file to say that it is not there names another.
    """
    size = sum(len(one.text) for one in instructions)
    for proposal_id, own in grouped_by([one for one in instructions if one.proposal_id], "proposal_id").items():
        text = " ".join(one.text for one in own)
        if own[0].path != RULES_FILE or not (files := files_named(text)) or not all(map(is_gone, files)):
            continue
        gone = listed([f"`{name}`" for name in files])
        proposal = draft_proposal(
            "improvement",
            f"remove {proposal_id}",
            title=f"Retire a stale rule: {text}",
            category="claude_md_update",
            problem=f"The rule at {own[0].place} names {gone}, which the project no longer has.",
            root_cause="The project has changed since the rule was approved.",
            proposed_change=f"Remove it from {RULES_FILE}.",
            expected_impact="The agent is no longer sent to a file that is not there.",
            text="",
            edits=[Edit("remove_rule", RULES_FILE, proposal_id)],
            subject_ids=[own[0].instruction_id],
            sessions=[],
            scores=[
                Score("recurrence", 5, "Structural: every session is given it."),
                impact(len(text) / size, f"It is {len(text) / size:.0%} of the written instructions."),
                Score("generality", 5, "It is loaded for every task."),
                feasibility("a few lines"),
            ],
        )
        yield Draft(proposal, "IMP")
