"""What a run's successes and notes are worth keeping as: a skill, or knowledge."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import get_args

from retro_pipeline.core.text import counted, digest, listed
from retro_pipeline.integrations.crew.causes import Case
from retro_pipeline.integrations.crew.patterns import MITIGATIONS, alike_successes, shape_of, waves_of
from retro_pipeline.integrations.crew.tasks import as_session
from retro_pipeline.language.advice import tagged_parts
from retro_pipeline.language.preference_wording import slug_of
from retro_pipeline.proposals import scoring
from retro_pipeline.proposals.drafting.drafts import Draft, add_skill, draft_proposal
from retro_pipeline.proposals.drafting.knowledge import (
    KnowledgeType,
    Priority,
    knowledge_draft,
    tells_of_the_crew,
    tie_to_its_run,
)
from retro_pipeline.records.crew import CrewRun, Note
from retro_pipeline.records.failure_modes import snake_case

# The personas that any project has: a short name, the step, and what it leaves.
_ROLES = {
    "researcher": ("research", "Find out what the request needs, and note the facts with their sources", "notes"),
    "coder": ("implement", "Make the change, and run the tests", "a tested change"),
    "writer": ("write", "Write the text from what the earlier steps found", "a document"),
    "reviewer": ("review", "Review the result against the request, and mend what is found", "a review"),
    "tester": ("test", "Write and run tests for the result", "test results"),
}
_USES = {
    "coder": ("a new endpoint in a web service", "a new option in a command-line tool", "a library upgrade in an app"),
    "": ("a design note for a web service", "a migration guide for a library", "a comparison of tools for a data team"),
}
_FEWEST_STEPS, _USES_A_MONTH, _RECOMMENDED, _CONDITIONAL = 3, 3, 12, 9
_MONTH = timedelta(days=30)
_NAME = re.compile(r"[\w-]+(?::[\w.-]+){2,}")


def from_shape(run: CrewRun, earlier: Sequence[CrewRun]) -> Iterator[Draft]:
    """Drafts a skill from the run's shape if it meets every condition for one, else knowledge."""
    if len(alike := alike_successes(run, earlier)) < 2:
        return
    shape = shape_of(run)
    span = max(one.timestamp for one in alike) - min(one.timestamp for one in alike)
    # The rate is the number of gaps between runs over their span. A shorter span than a week counts as a week.
    a_month = (len(alike) - 1) * _MONTH / max(span, timedelta(days=7))
    is_about_the_crew = any(tells_of_the_crew(one.request or "") for one in alike)
    is_general = all(one.persona in _ROLES for one in run.tasks) and not is_about_the_crew
    skill = (
        _skill(run, alike, earlier, a_month)
        if is_general and len(shape) >= _FEWEST_STEPS and a_month >= _USES_A_MONTH
        else None
    )
    if skill:
        yield skill
    if not skill or skill.flaw:
        what = f"Split such a request into {counted(len(shape), 'stage')}, by role: `{' → '.join(shape)}`."
        evidence = f"That gave only green results for {len(alike)} different requests."
        name = f"multi_agent:decomposition:{snake_case('_'.join(shape))[:60]}"
        priority: Priority = "medium" if alike[2:] else "low"
        yield knowledge_draft(
            name, "best_practice", priority, what, evidence, [*map(as_session, alike)], f"shape-{digest(shape)}"
        )


def _skill(run: CrewRun, alike: Sequence[CrewRun], earlier: Sequence[CrewRun], a_month: float) -> Draft:
    waves = [[_ROLES[name] for name in sorted({str(one.persona) for one in wave})] for wave in waves_of(run)]
    name = "-".join(role[0] for wave in waves for role in wave)[:60]
    steps = [f"{number}. {'. '.join(role[1] for role in wave)}." for number, wave in enumerate(waves, 1)]
    output = listed(list(dict.fromkeys(role[2] for wave in waves for role in wave)))
    same_size = sum(len(one.tasks) == len(run.tasks) for one in alike)
    retried = sum(any(task.retries for task in one.tasks) for one in alike)
    marks = {
        "formalisability": (
            3 + (2 * same_size > len(alike)) + (same_size == len(alike)),
            f"{same_size} of {len(alike)} runs had the same number of tasks",
        ),
        "automation": (round(5 - 4 * retried / len(alike)), f"{retried} of {len(alike)} runs needed a retry"),
        "frequency": (3 + (a_month >= 6) + (a_month >= 12), f"it has been used about {a_month:.0f} times a month"),
    }
    total = sum(value for value, _ in marks.values())
    verdict = "recommended" if total >= _RECOMMENDED else "conditional" if total >= _CONDITIONAL else "out"
    description = f"Work through a request in {len(steps)} stages: {name.replace('-', ', ')}."
    text = "\n".join(steps)
    body = f"The request: $ARGUMENTS\n\nGive each step to a sub-agent, with the earlier results.\n\n{text}"
    affected, everyone = [*map(as_session, alike)], [*map(as_session, (*earlier, run))]
    proposal = draft_proposal(
        "skill",
        f"crew skill {name}",
        title=f"Add a skill /{name}",
        category="new_skill",
        problem=f"The order {' → '.join(shape_of(run))} gave only green results for {len(alike)} requests.",
        proposed_change=f"Input: a request. Steps: {' '.join(steps)} Output: {output}.",
        expected_impact="The same stages take one command, in any project.",
        text=text,
        edits=[add_skill(name, description, body)],
        subject_ids=[f"shape-{digest(shape_of(run))}"],
        sessions=affected,
        details={
            "invocation": f"/{name} [request]",
            "what_worked": "Each stage had one role, and began only with the results of the stage before.",
            "other_uses": "; ".join(_USES["coder" if any(one.persona == "coder" for one in run.tasks) else ""]),
            "reuse": f"Its roles are in any project, and here it was used about {a_month:.0f} times a month.",
            "skill_scores": " / ".join(f"{key} {value} ({why})" for key, (value, why) in marks.items())
            + f" = {total}, {verdict}",
        },
        scores=[
            scoring.recurrence(affected, unit="run"),
            scoring.impact(len(alike) / len(everyone), f"It fits {len(alike)} of {counted(len(everyone), 'run')}."),
            scoring.generality(affected, everyone),
            scoring.feasibility("one file"),
        ],
    )
    flaw = f"Its skill scores come to {total}, under {_CONDITIONAL}." if total < _CONDITIONAL else None
    return Draft(proposal, "SKL", advice=f"Work in the stages {name.replace('-', ', ')}", flaw=flaw)


def signatures(cases: Sequence[Case], past: Sequence[Case]) -> Iterator[Draft]:
    """Drafts the signatures of failures that an earlier run had too, for the same cause, and so are likely to recur."""
    for case in cases:
        alike = {one.run.run_id: one for one in (*past, case) if (one.pattern, one.side) == (case.pattern, case.side)}
        if len(alike) < 2:
            continue
        task, mitigation = case.task, MITIGATIONS[case.pattern]
        request = f"Its instructions had {counted(task.brief.steps, 'list item')}." if task.brief else ""
        last = f"last in a task for a {task.persona or 'worker'}"
        evidence = f"“{case.pattern}” in {len(alike)} runs, {last}; the cause: {case.side}. {request}".strip()
        name = f"antipattern:{snake_case(case.side)}:{snake_case(case.pattern)}"
        sessions = [as_session(one.run, one.task) for one in alike.values()]
        priority: Priority = "high" if len(alike) > 2 else "medium"
        draft = knowledge_draft(name, "anti_pattern", priority, mitigation, evidence, sessions, name)
        draft.proposal.details |= {
            "task_type": task.persona or "any",
            "error_pattern": case.pattern,
            "request": request or "Not known.",
            "root_cause": f"{case.side}: {case.causes[0].reason}",
            "mitigation": mitigation,
        }
        yield draft


def from_note(note: Note, run: CrewRun, earlier: Sequence[CrewRun]) -> Draft:
    parts = tagged_parts(note.observation)
    what = parts.get("what") or note.observation
    runs = [*(one for one in earlier if any(other.name == note.name for other in one.notes if other.name)), run]
    stated = snake_case(note.type)
    type_: KnowledgeType = next((one for one in get_args(KnowledgeType) if one == stated), "lesson_learned")
    name = note.name if _NAME.fullmatch(note.name) else f"general:{type_}:{slug_of(note.name or what)}"
    evidence = parts.get("evidence") or f"A worker put it forward in {counted(len(runs), 'run')} of several agents."
    priority: Priority = "high" if runs[1:] else "medium" if "evidence" in parts else "low"
    draft = knowledge_draft(
        name,
        type_,
        priority,
        what,
        evidence,
        [*map(as_session, runs)],
        f"note-{digest(name)}",
        parts.get("caveat"),
        parts.get("scope"),
    )
    draft.flaw = draft.flaw or tie_to_its_run(f"{name.replace(':', ' ')} {note.observation}")
    return draft
