"""Drafts against a run's failures: one for each cause, however many patterns it shows as."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from retro_pipeline.analysis.crew.causes import SIDES, Cause, causes_of, file_for
from retro_pipeline.analysis.crew.patterns import Failure, failures_of, signature_of
from retro_pipeline.analysis.crew.tasks import as_session
from retro_pipeline.analysis.merging import pattern_id_of
from retro_pipeline.analysis.proposals import scoring
from retro_pipeline.analysis.proposals.drafts import Draft, draft_proposal
from retro_pipeline.core.text import counted, listed
from retro_pipeline.records.crew import CrewRun, CrewSettings, Task
from retro_pipeline.records.modes import snake_case
from retro_pipeline.records.proposals import Edit

RUNS_OF_A_TREND = 2  # before this one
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


def improvement_drafts(
    run: CrewRun, earlier: Sequence[CrewRun], settings: CrewSettings, editable: Collection[str]
) -> Iterator[Draft]:
    """`editable` are the crew's files that are in the project. A change to any other is the person's to make."""
    failures = failures_of(run)
    by_side: dict[tuple[str, str], list[tuple[Task, list[Cause]]]] = defaultdict(list)
    for task in run.tasks:
        if causes := causes_of(task, failures, run):
            by_side[causes[0].side, file_for(causes[0].side, task)].append((task, causes))
    past = [(one, failure) for one in earlier for failure in failures_of(one)]
    for (side, file), cases in by_side.items():
        own = [one for one in failures if any(one.task is task for task, _ in cases)]
        yield _draft(run, side, file, cases, own, past, earlier, settings, file in editable)


def _draft(
    run: CrewRun,
    side: str,
    file: str,
    cases: Sequence[tuple[Task, list[Cause]]],
    failures: Sequence[Failure],
    past: Sequence[tuple[CrewRun, Failure]],
    earlier: Sequence[CrewRun],
    settings: CrewSettings,
    is_editable: bool,
) -> Draft:
    patterns = list(dict.fromkeys(one.pattern for one in failures))
    # The pattern that has come up in most runs stands for the others, which are often its symptoms.
    lead = max(reversed(patterns), key=lambda name: len({one.run_id for one, f in past if f.pattern == name}))
    before = [(one, failure.task) for one, failure in past if failure.pattern == lead]
    affected = [as_session(*case) for case in (*before, *((run, task) for task, _ in cases))]
    runs = list(dict.fromkeys(one.session_id for one in affected))
    title, text = _CHANGES[side]
    change, edits = f"Add to {file}: “{text}”", [Edit("add_rule", file, content=text)]
    if side == "too few turns":
        turns = settings.worker_max_turns
        more = f"from {turns} to {turns + max(5, turns // 2)}" if turns else "by half"
        change = f"Raise `worker_max_turns` {more}."
        edits = (
            [Edit("replace_text", file, line, f"worker_max_turns: {more.split()[-1]}")]
            if (line := settings.turns_line)
            else []
        )
    share = len(cases) / len(run.tasks)
    is_a_trend = len(runs) > RUNS_OF_A_TREND
    proposal = draft_proposal(
        "improvement",
        f"crew {side} {file}" + (f" {settings.worker_max_turns}" if side == "too few turns" else ""),
        title=title,
        category="config_change" if side == "too few turns" else "template_update",
        target_file=file,
        problem=f"In {run.run_id}: {listed(patterns)}. " + " ".join(_told(task, failures) for task, _ in cases[:3]),
        root_cause=" ".join(_weighed(task, causes) for task, causes in cases[:3]),
        proposed_change=change,
        expected_impact=f"At most, {share:.0%} of the tasks of such a run are spared it.",
        text=text,
        edits=edits if is_editable else [],
        subject_ids=[f"crew-{snake_case(side)}"],
        details={
            "pattern_id": pattern_id_of(signature_of(lead)),
            "tasks": " ".join(str(task.number) for task, _ in cases),
        },
        sessions=runs,
        scores=[
            scoring.recurrence(
                affected[:9], f"“{lead}” is a trend, over {len(runs)} runs" if is_a_trend else None, "task"
            ),
            scoring.impact(share, f"It touches {len(cases)} of {counted(len(run.tasks), 'task')} ({share:.0%})."),
            scoring.generality(affected, [as_session(one, task) for one in (*earlier, run) for task in one.tasks]),
            scoring.feasibility("a few lines"),
        ],
    )
    # What has been met before comes first.
    return Draft(proposal, "IMP", advice=text or None, rank=len(runs))


def _told(task: Task, failures: Sequence[Failure]) -> str:
    facts = listed([one.fact for one in failures if one.task is task])
    return f"{task.label}: {facts}.{f' Its error: “{task.errors[0]}”' if task.errors else ''}"


def _weighed(task: Task, causes: Sequence[Cause]) -> str:
    told = "; ".join(f"{one.side} ({one.weight:g} of 3), since {one.reason}" for one in causes)
    doubt = " That is a guess: nothing else in the files points anywhere." if causes[0].weight <= _A_GUESS else ""
    return f"Task {task.number}: {told}. Nothing points to the other {len(SIDES) - len(causes)} sides.{doubt}"
