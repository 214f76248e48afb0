"""The seven failure patterns and the six success patterns of a run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

from retro_pipeline.core.text import counted, listed
from retro_pipeline.records.crew import UNDER_WAY, CrewRun, Task

# Each failure pattern, with what prevents it in any system of several agents.
MITIGATIONS = {
    "result missing": "Have each worker create its result file first, and fill it in as it goes.",
    "abnormal status": "Give each task one goal and a check that tells when it is done.",
    "degraded quality": "Put the acceptance criteria into each task, and have the worker check them before it ends.",
    "incomplete": "Keep each task to one deliverable, so that it fits into the worker's turns.",
    "excessive retries": "Change a failed task's instructions or model before it is tried again.",
    "timeout": "Split a task that needs more turns than a worker has, or raise the limit.",
    "dependency problem": "Start a task only when all that it depends on has finished, and refuse a plan with a cycle.",
}
MODES: dict[str, str | None] = dict.fromkeys(MITIGATIONS) | {"timeout": "timeout", "incomplete": "incomplete_fix"}
_ROOTS = ("dependency problem", "timeout", "excessive retries", "result missing")
_SYMPTOMS = ("abnormal status", "degraded quality", "incomplete")
SMALL_MODELS = ("haiku", "mini", "flash")
_GREEN_ENOUGH, _TASKS_A_WAVE = 0.8, 2
_TIMES_THE_USUAL, _TOO_QUICK_SECONDS = 3, 5
OUT_OF_TURNS = re.compile(r"max[_ ]turns|turn limit|out of turns|(?<![パリ])ターン", re.IGNORECASE)
_TIMED_OUT = re.compile(r"timed? ?-?out|タイムアウト", re.IGNORECASE)
_BLAMES_A_DEPENDENCY = re.compile(r"depend|依存", re.IGNORECASE)

Shape = tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    pattern: str
    task: Task
    fact: str
    file: str

    @property
    def description(self) -> str:
        return f"{self.task.label}: {self.fact}"


@dataclass(frozen=True)
class Success:
    pattern: str
    fact: str
    side: str  # where to look for the reason
    reason: str


def signature_of(pattern: str) -> str:
    return f"crew|{pattern}"


def is_small(model: str | None) -> bool:
    return any(name in (model or "").replace("gemini", "") for name in SMALL_MODELS)


def failures_of(run: CrewRun) -> list[Failure]:
    """Returns the run's failure patterns. In a run that goes on, a task that has not ended shows none."""
    ended = [one for one in run.tasks if not run.is_under_way or one.logged_status not in (None, *UNDER_WAY)]
    found = [one for task in ended if not _was_skipped(task, run) for one in (*_of_result(task), *_of_log(task))]
    found += _of_dependencies(run)
    return sorted(found, key=lambda one: list(MITIGATIONS).index(one.pattern))


def main_failures(failures: Sequence[Failure]) -> list[Failure]:
    """Returns the failures with the likeliest root cause first.

    A task's symptoms are left out where it has another failure to explain them.
    """
    found: list[Failure] = []
    for failure in sorted(failures, key=lambda one: (*_ROOTS, *_SYMPTOMS).index(one.pattern)):
        if failure.pattern in _ROOTS or not any(one.task is failure.task for one in found):
            found.append(failure)
    return found


def _was_skipped(task: Task, run: CrewRun) -> bool:
    """Tells whether the crew left the task out because one before it failed. By design, it then has no result."""
    if task.logged_status != "skipped":
        return False
    upstream = upstream_of(task, run)
    is_blocked = any(one.number in upstream and not one.is_done for one in run.tasks)
    return is_blocked or any(map(_BLAMES_A_DEPENDENCY.search, task.errors))


def _of_result(task: Task) -> Iterator[Failure]:
    if not (result := task.result):
        logged = f", and the log says {task.logged_status}" if task.logged_status else ""
        yield Failure("result missing", task, f"it has no result file{logged}", "plan.md")
        return
    if result.status != "success":
        yield Failure("abnormal status", task, f"its status is {result.status or 'not stated'}", result.file)
    if result.quality in ("YELLOW", "RED"):
        yield Failure("degraded quality", task, f"its quality is {result.quality}", result.file)
    if result.completeness is not None and result.completeness < 100:
        yield Failure("incomplete", task, f"it is {result.completeness:g}% complete", result.file)
    elif not result.is_finished:
        yield Failure("incomplete", task, "its result is cut off before the closing marker", result.file)


def _of_log(task: Task) -> Iterator[Failure]:
    if task.retries:
        yield Failure("excessive retries", task, f"it took {task.retries + 1} attempts", "execution_log.yaml")
    if any(one.status == "timeout" for one in task.attempts):
        yield Failure("timeout", task, "it timed out", "execution_log.yaml")
    elif fact := _overwritten_timeout(task):
        yield Failure("timeout", task, fact, "execution_log.yaml")


def _overwritten_timeout(task: Task) -> str | None:
    """Recognises the traces of a time-out in the log, where each retry overwrites the task's status."""
    logged = [one.error for one in task.attempts if one.error]
    if task.logged_status == "partial":
        if any(OUT_OF_TURNS.search(one) or _TIMED_OUT.search(one) for one in task.errors):
            return "it timed out, and was left partial"
        # Used-up retries end as `failure`, unless they were time-outs.
        if task.retries and not task.errors:
            return "it was left partial after its retries, which is how the crew logs time-outs"
    elif any(OUT_OF_TURNS.search(one) or _TIMED_OUT.match(one) for one in logged) and task.retries:
        return "it timed out, and was tried again"
    return None


def _of_dependencies(run: CrewRun) -> Iterator[Failure]:
    tasks = {one.number: one for one in run.tasks}
    for task in run.tasks:
        began = min((one.started for one in task.attempts if one.started and one.status != "skipped"), default=None)
        last = {
            number: tasks[number].attempts[-1]
            for number in task.depends_on
            if number in tasks and tasks[number].attempts
        }
        early = [
            str(number)
            for number, one in last.items()
            if began and (began < one.finished if one.finished else one.status in UNDER_WAY)
        ]
        if task.number in upstream_of(task, run):
            yield Failure("dependency problem", task, "it is part of a cycle in the plan", "plan.md")
        elif early:
            yield Failure(
                "dependency problem", task, f"it began before task {listed(early)} had finished", "execution_log.yaml"
            )
        elif unknown := [str(number) for number in task.depends_on if number not in tasks]:
            yield Failure(
                "dependency problem", task, f"it depends on task {listed(unknown)}, which is not in the plan", "plan.md"
            )


def upstream_of(task: Task, run: CrewRun) -> set[int]:
    """Returns all the tasks that this one depends on, directly or not."""
    needs = {one.number: one.depends_on for one in run.tasks}
    found, waiting = set[int](), list(task.depends_on)
    while waiting:
        if (number := waiting.pop()) not in found:
            found.add(number)
            waiting += needs.get(number, [])
    return found


def waves_of(run: CrewRun) -> list[list[Task]]:
    """Returns the waves of tasks as planned, else as the dependencies allow."""
    upstream = {one.number: upstream_of(one, run) for one in run.tasks}

    @cache
    def depth(number: int) -> int:
        before = [one for one in upstream[number] if one in upstream and number not in upstream[one]]
        return 1 + max(map(depth, before), default=0)

    is_planned = all(one.wave is not None for one in run.tasks)
    places = {
        one.number: one.wave or 0 if is_planned else depth(one.number)
        for one in sorted(run.tasks, key=lambda one: len(upstream[one.number]))
    }
    return [[one for one in run.tasks if places[one.number] == wave] for wave in sorted({*places.values()})]


def shape_of(run: CrewRun) -> Shape:
    """Returns the personas, wave by wave."""
    return tuple(" + ".join(sorted({one.persona or "worker" for one in wave})) for wave in waves_of(run))


def is_clean(run: CrewRun) -> bool:
    is_disputed = run.report is not None and run.report.status not in (None, "success")
    return bool(run.tasks) and all(one.is_done and one.is_green for one in run.tasks) and not is_disputed


def alike_successes(run: CrewRun, earlier: Sequence[CrewRun]) -> list[CrewRun]:
    """Returns the clean runs that have this run's shape, one for each request.

    A run with a single task has no shape worth repeating.
    """
    if not (is_clean(run) and run.tasks[1:]):
        return []
    shape = shape_of(run)
    return list(
        {one.request or one.run_id: one for one in (*earlier, run) if is_clean(one) and shape_of(one) == shape}.values()
    )


def successes_of(run: CrewRun, earlier: Sequence[CrewRun]) -> Iterator[Success]:
    tasks, total = run.tasks, len(run.tasks)
    briefs = [one.brief for one in tasks if one.brief]
    if tasks and all(one.is_done for one in tasks):
        size = f"No task had more than {counted(max(one.steps for one in briefs), 'listed step')}." if briefs else ""
        yield Success(
            "all tasks done", f"{total} of {total}", "task design", size or "Each task fitted its worker's turns."
        )
    if tasks and (green := [one for one in tasks if one.is_green]) and len(green) >= _GREEN_ENOUGH * total:
        personas = listed(sorted({one.persona for one in green if one.persona})) or "its workers"
        yield Success(
            "at least 80% green", f"{len(green)} of {total}", "persona", f"The green results came from {personas}."
        )
    logged = [one for one in tasks if one.logged_status != "skipped" and one.attempts]
    if any(one.is_done for one in logged) and not any(one.retries for one in tasks):
        clear = f"{sum(one.names_its_output for one in briefs)} of {len(briefs)} instructions name their output."
        yield Success(
            "no retries",
            counted(len(logged), "logged task"),
            "prompt",
            clear if briefs else "The instructions are not there to see.",
        )
    waves = waves_of(run)
    is_sound = not any(_of_dependencies(run)) and 2 * sum(one.is_done for one in tasks) > total
    if is_sound and total > _TASKS_A_WAVE and total >= _TASKS_A_WAVE * len(waves):
        widest = f"Up to {max(map(len, waves))} tasks needed nothing from each other."
        yield Success(
            "a plan with much parallelism and few waves",
            f"{total} tasks in {counted(len(waves), 'wave')}",
            "workflow",
            widest,
        )
    if (small := [one for one in tasks if is_small(one.model)]) and all(
        one.is_done and one.is_green and not one.retries for one in small
    ):
        whose = listed(sorted({one.persona or "worker" for one in small}))
        yield Success(
            "a small model that was enough",
            f"{counted(len(small), 'task')} on {small[0].model}",
            "model",
            f"The small model was given only tasks for a {whose}.",
        )
    if len(alike := alike_successes(run, earlier)) > 1:
        order = f"The order {' → '.join(shape_of(run))} held for different requests."
        yield Success("a task shape that succeeded in several settings", f"{len(alike)} runs", "workflow", order)


def odd_durations(run: CrewRun) -> Iterator[str]:
    times = {one.number: seconds for one in run.tasks if (seconds := _seconds(one)) is not None}
    for number, seconds in times.items():
        others = [other for key, other in times.items() if key != number and other > 0]
        if seconds < 0:
            yield f"task {number} ended before it began, by the log"
        elif others[1:] and seconds >= _TIMES_THE_USUAL * median(others):
            yield f"task {number} took {seconds:,.0f} s, against a median of {median(others):,.0f} s for the others"
        elif seconds < _TOO_QUICK_SECONDS:
            yield f"task {number} ended after {seconds:g} s"


def _seconds(task: Task) -> float | None:
    if not task.attempts or (last := task.attempts[-1]).status in ("skipped", *UNDER_WAY):
        return None
    if last.seconds is None and last.started and last.finished:
        return (last.finished - last.started).total_seconds()
    return last.seconds
