"""Turns an analysis into learnings, recommendations and the finished reflection."""

from collections.abc import Sequence

from retro_pipeline.core.limits import MOST_FAILURES_STUDIED
from retro_pipeline.core.text import counted, sentence
from retro_pipeline.language.guardrail import Guardrail
from retro_pipeline.language.risky_subjects import risk_of
from retro_pipeline.records.lessons import BELIEF_CONFIDENCE
from retro_pipeline.records.reflections import (
    BeliefUpdate,
    Depth,
    ExpertiseUpdate,
    ExtractedLearning,
    Insight,
    ReflectionResult,
    reflection_id_of,
)
from retro_pipeline.reflection.context import TaskContext
from retro_pipeline.reflection.corrections import standing_wishes, things_asked_for
from retro_pipeline.reflection.findings import ExecutionAnalysis, Finding, Takeaway, lines_of
from retro_pipeline.reflection.fixes import lasting_fixes
from retro_pipeline.reflection.lint_rules import lint_lessons

MOST_OF_EACH: dict[Depth, int] = {"quick": 3, "standard": 6, "deep": 12}


def extract_learnings(analysis: ExecutionAnalysis, objection_to: Guardrail) -> list[ExtractedLearning]:
    """Returns the learnings, the most confident first.

    Many a session teaches nothing that will hold next time, and then there are none.
    """
    context, distinct = analysis.context, list[str]()
    elsewhere = {pattern.title for pattern in context.patterns}
    found = (one for own in context.threads for one in (*standing_wishes(own), *lasting_fixes(own, elsewhere)))
    rules = (one for thread in context.threads for one in (*things_asked_for(thread), *lint_lessons(thread)))
    kept: list[Takeaway] = []
    for takeaway in sorted([*found, *analysis.takeaways, *rules], key=lambda one: -one.confidence):
        # "X is refused." adds nothing to "X is refused; Y works."
        if not any(known.startswith(takeaway.content.rstrip(".")) for known in distinct):
            distinct.append(takeaway.content)
            kept += [] if objection_to(takeaway.content) else [takeaway]
        if len(kept) == MOST_OF_EACH[context.depth] or len(distinct) == MOST_FAILURES_STUDIED:
            break
    return [
        ExtractedLearning(
            content=one.content,
            confidence=one.confidence,
            domain=context.session.inferred_domain,
            category=one.category,
            path=one.events[0].path,
            lines=lines_of(one.events),
            from_tool_output=one.from_tool_output,
            worded_by_model=one.worded_by_model,
            file_kinds=list(one.file_kinds),
        )
        for one in kept
    ]


def expertise_updates(context: TaskContext) -> list[ExpertiseUpdate]:
    """Returns the session's updates to expertise. An unknown outcome moves no estimate, so it gives none."""
    return [context.expertise] if context.expertise else []


def recommend(analysis: ExecutionAnalysis, objection_to: Guardrail) -> list[str]:
    """Returns the recommendations. A slip earns one only if it was repeated, here or in other sessions."""
    context, advice = analysis.context, []
    elsewhere = {pattern.title: pattern.other_sessions for pattern in context.patterns}
    for finding in (one for one in (*analysis.failures, *analysis.bottlenecks) if one.advice):
        diagnosis = finding.events[0].diagnosis
        if not (diagnosis and diagnosis.advice == finding.advice) or finding.events[1:]:
            advice.append(str(finding.advice))
        elif (others := elsewhere.get(diagnosis.title, 0)) >= 2:
            advice.append(f"{finding.advice} {counted(others, 'other session')} met this too.")
    advice += [sentence(text) for text in analysis.recommendations if not (objection_to(text) or risk_of(text))]
    return list(dict.fromkeys(advice))[: MOST_OF_EACH[context.depth]]


def conclude(analysis: ExecutionAnalysis, objection_to: Guardrail) -> ReflectionResult:
    context, session = analysis.context, analysis.context.session
    learnings, most = extract_learnings(analysis, objection_to), MOST_OF_EACH[context.depth]
    main_path = next((event.path for event in context.timeline), None)

    def cited(findings: Sequence[Finding]) -> list[str]:
        return [finding.cited(main_path) for finding in findings[: 2 * most]]

    # These are read off the transcript, not inferred.
    insights = [Insight(content=text, confidence=1) for text in cited([*analysis.pivots, *analysis.bottlenecks])]
    return ReflectionResult(
        reflection_id=reflection_id_of(session.session_id),
        task_id=context.task_id,
        session_id=session.session_id,
        timestamp=context.ended_at,
        description=context.description,
        task_type=session.inferred_task_type,
        domain=session.inferred_domain,
        outcome=session.outcome,
        depth=context.depth,
        analyst=analysis.analyst,
        note=analysis.note,
        what_worked=cited(analysis.successes),
        what_didnt_work=cited(analysis.failures),
        key_insights=[*insights, *analysis.insights[:most]],
        patterns_identified=context.patterns[:most],
        learnings_extracted=learnings,
        beliefs_to_update=[
            BeliefUpdate(content=one.content, confidence=one.confidence)
            for one in learnings
            if one.confidence >= BELIEF_CONFIDENCE and not (one.from_tool_output or risk_of(one.content))
        ],
        expertise_updates=expertise_updates(context),
        future_recommendations=recommend(analysis, objection_to),
        causes=analysis.causes[: 2 * most],
        preference_signals=analysis.signals,
        transcript_mark=context.transcript_mark,
    )
