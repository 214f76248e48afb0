"""Drafts against a run's failures: one for each cause, however many patterns it shows as."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.core.text import counted, listed
from retro_pipeline.history.merging import pattern_id_of
from retro_pipeline.integrations.crew.causes import SIDES, Case, file_for
from retro_pipeline.integrations.crew.parsing.settings import FoundSettings, settings_of_run
from retro_pipeline.integrations.crew.patterns import signature_of
from retro_pipeline.integrations.crew.tasks import as_session
from retro_pipeline.proposals import scoring
from retro_pipeline.proposals.drafting.drafts import Draft, draft_proposal
from retro_pipeline.records.crew import CrewRun
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.proposals import Edit

RUNS_OF_A_TREND = 2  # before this one
_MOST_TURNS = 100  # claude-crew's own check allows no more
_A_GUESS = 0.5  # a weight
# For each side: the title, and the line for the template.
_CHANGES = {
    "dependency design": (
        "Check the plan's dependencies",
        "List every task whose output a task reads under Depends On, put it in a later wave than all of those, and "
        "allow no cycle.",
    ),
    "task design": (
        "Make tasks smaller",
        "Give each task one deliverable and fewer than ten steps; split any that has more.",
    ),
    "choice of persona": (
        "Match the persona to the work",
        "Choose the persona by the task's main verb: coder to change code, researcher to find out, writer for prose, "
        "reviewer to judge.",
    ),
    "choice of model": (
        "Keep small models for simple tasks",
        "Give a small model only tasks that look up or reformat; one that designs, reasons or writes code gets a "
        "larger one.",
    ),
    "clarity of instructions": (
        "Say when a task is done",
        "State in each task its inputs, the file to write, and the checks that its result must pass. Leave no choice "
        "to words such as “as needed”.",
    ),
    "output conventions": (
        "Have workers write their result first",
        "Create the result file with its front matter before the work, update it as you go, and end it with the "
        "COMPLETE marker.",
    ),
    "too few turns": ("Give workers more turns", ""),
}


@dataclass(frozen=True)
class Setup:
    work: Path  # holds the runs
    present: FoundSettings
    editable: Collection[str]  # the crew's files that are in the project; a change to any other is the person's to make
    approved: Sequence[JournalEntry]


def improvement_drafts(
    cases: Sequence[Case], past: Sequence[Case], runs: Sequence[CrewRun], setup: Setup
) -> Iterator[Draft]:
    """Yields one draft for each cause of failure and the file that could address it.

    `cases` are those of the last of the `runs`, and `past` those of the others.
    """
    by_cause: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in cases:
        by_cause[case.side, file_for(case.side, case.task)].append(case)
    for (side, file), own in by_cause.items():
        key, before = f"crew {side} {file}", [one for one in past if one.side == side]
        if last := next((one for one in reversed(setup.approved) if one.proposal.key.startswith(key)), None):
            # Only what has happened since speaks of the crew as it is now. Turns can be raised again; a line is there.
            end = last.in_force_after
            is_anew = side == "too few turns" and runs[-1].timestamp > end
            key = f"{key} after {last.proposal_id}" if is_anew else last.proposal.key
            before = [one for one in before if one.run.timestamp > end]
        yield _draft(key, file, own, before, runs, setup)


def _file_in_effect(side: str, file: str, setup: Setup) -> str:
    """Returns the file that the crew really reads: a local setting wins, and a custom persona has its own folder."""
    if side == "too few turns":
        return setup.present.turns_file
    custom = file.replace("templates/", "personas/")
    return custom if file not in setup.editable and custom in setup.editable else file


def _more_turns(run: CrewRun, setup: Setup) -> tuple[str, list[Edit], str | None]:
    """Returns the change, its edits, and the reason if it is not worth making."""
    file, line = setup.present.turns_file, setup.present.settings.turns_line
    had = settings_of_run(setup.work / run.run_id).settings.worker_max_turns or 0
    if not (turns := setup.present.settings.worker_max_turns):
        unread = [f"{one}." for one in setup.present.problems[:1]]
        return (
            " ".join([f"Raise `worker_max_turns` by half. No value for it could be read in {file}.", *unread]),
            [],
            None,
        )
    too_few = max(turns, had)
    more = max(turns, min(_MOST_TURNS, too_few + max(5, too_few // 2)))
    flaw = None
    if 0 < had < turns:
        flaw = f"`worker_max_turns` has been raised from {had} to {turns} since that run."
    elif more == turns:
        flaw = f"`worker_max_turns` is {turns}, and claude-crew allows no more than {_MOST_TURNS}."
    edits = [Edit("replace_text", file, line, line.replace(str(turns), str(more)))] if line else []
    return f"Raise `worker_max_turns` from {turns} to {more}.", edits, flaw


def _draft(
    key: str, file: str, cases: Sequence[Case], before: Sequence[Case], runs: Sequence[CrewRun], setup: Setup
) -> Draft:
    run, side = runs[-1], cases[0].side
    patterns = list(dict.fromkeys(one.pattern for case in cases for one in case.failures))
    affected = [as_session(one.run, one.task) for one in (*before, *cases)]
    run_ids = list(dict.fromkeys(one.session_id for one in affected))
    (title, text), file = _CHANGES[side], _file_in_effect(side, file, setup)
    change, edits, flaw = (
        (f"Add to {file}: “{text}”", [Edit("add_rule", file, content=text)], None) if text else _more_turns(run, setup)
    )
    share, touched = len(cases) / len(run.tasks), f"{len(cases)} of {counted(len(run.tasks), 'task')}"
    trend = f"it is a trend, over {len(run_ids)} runs" if len(run_ids) > RUNS_OF_A_TREND else None
    is_a_guess = all(one.causes[0].weight <= _A_GUESS for one in cases)
    told = [f"In {run.run_id}: {listed(patterns)}.", *map(_told, cases[:3])]
    proposal = draft_proposal(
        "improvement",
        key,
        title=title,
        category="config_change" if side == "too few turns" else "template_update",
        target_file=file,
        problem=" ".join([*told, *["The cause is a guess: nothing in the files points to one."] * is_a_guess]),
        root_cause=" ".join(map(_weighed, cases[:3])),
        proposed_change=change,
        expected_impact=f"In a run like this one, up to {touched} would not fail.",
        text=text,
        edits=edits if file in setup.editable else [],
        subject_ids=[f"crew-{snake_case(side)}"],
        details={
            "pattern_id": pattern_id_of(signature_of(cases[0].pattern)),
            "tasks": " ".join(str(one.task.number) for one in cases),
        },
        sessions=run_ids,
        scores=[
            scoring.recurrence(affected[:9], trend, "task"),  # many tasks of one run are no trend
            scoring.impact(share, f"It touches {touched} ({share:.0%})."),
            scoring.generality(affected, [as_session(one, task) for one in runs for task in one.tasks]),
            scoring.feasibility("a few lines"),
        ],
    )
    # What has been met before comes first.
    return Draft(proposal, "IMP", advice=text or None, flaw=flaw, rank=len(run_ids))


def _told(case: Case) -> str:
    error = f" Its error: “{case.task.errors[0]}”" if case.task.errors else ""
    return f"{case.task.label}: {listed([one.fact for one in case.failures])}.{error}"


def _weighed(case: Case) -> str:
    told = "; ".join(f"{one.side} ({one.weight:g} of 3), since {one.reason}" for one in case.causes)
    return f"Task {case.task.number}: {told}. Nothing points to the other {len(SIDES) - len(case.causes)} sides."
