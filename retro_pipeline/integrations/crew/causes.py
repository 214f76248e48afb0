"""Weighs why a task failed, from seven sides. Each weight, from 0 to 3, rests on something in the files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from retro_pipeline.core.text import clip, listed
from retro_pipeline.integrations.crew.patterns import (
    OUT_OF_TURNS,
    Failure,
    failures_of,
    is_small,
    main_failures,
    upstream_of,
)
from retro_pipeline.records.crew import CrewRun, Task

DECOMPOSER = "templates/decomposer.md"
_MANY_STEPS, _LONG_BRIEF, _SHORT_BRIEF = 10, 4000, 120
_SUITED = {
    "reviewer": r"^(?:review|audit|proofread)\b|レビュー",
    "researcher": r"^(?:research|investigate|survey|compare)\b|調査",
    "coder": r"^(?:implement|refactor|fix|debug|migrate)\b|実装|リファクタ",
    "writer": r"^(?:document|draft)\b|^write .*\b(?:docs?|guide|readme|report)\b|執筆|ドキュメント",
}
_ONLY_A_TIMEOUT = re.compile(r"timed? ?-?out|exceeded|limit|タイムアウト|上限", re.IGNORECASE)
_UNCLEAR = re.compile(
    r"(?:task|goal|instruction|requirement|request|scope|spec)\w*.{0,30}(?:ambiguous|unclear|not specified)"
    r"|(?:ambiguous|unclear) (?:task|goal|instruction|requirement|request|scope|spec)|misunderst"
    r"|(?:指示|要件|仕様|タスク|依頼).{0,10}(?:不明|曖昧|あいまい)",
    re.IGNORECASE,
)
_LACKS_INPUT = re.compile(r"result_\d+.*(?:not found|missing|ない|ません)", re.IGNORECASE)


@dataclass(frozen=True)
class Cause:
    side: str
    weight: float
    reason: str


@dataclass(frozen=True)
class Case:
    run: CrewRun
    task: Task
    failures: list[Failure]
    causes: list[Cause]  # the strongest first

    @property
    def side(self) -> str:
        return self.causes[0].side

    @property
    def pattern(self) -> str:
        return main_failures(self.failures)[0].pattern


@dataclass(frozen=True)
class _Signs:
    task: Task
    patterns: set[str]
    run: CrewRun

    @property
    def did_poorly(self) -> bool:
        """Tells whether the work itself fell short, without a timeout."""
        return (
            bool(self.patterns & {"abnormal status", "degraded quality", "excessive retries"})
            and "timeout" not in self.patterns
        )

    def error_like(self, pattern: re.Pattern[str]) -> str | None:
        return next((f"its error says “{clip(one, 100)}”" for one in self.task.errors if pattern.search(one)), None)


Weighed = tuple[float, str] | None


def _task_design(signs: _Signs) -> Weighed:
    brief, ran_out = signs.task.brief, signs.patterns & {"timeout", "incomplete"}
    if brief and (brief.steps >= _MANY_STEPS or brief.size >= _LONG_BRIEF):
        return 3 if ran_out else 1.5, f"its instructions list {brief.steps} steps in {brief.size:,} bytes"
    return (0.5, "part of its work was left undone") if "incomplete" in signs.patterns else None


def _persona(signs: _Signs) -> Weighed:
    task = signs.task
    suited = [name for name, pattern in _SUITED.items() if re.search(pattern, task.title.lower())]
    if signs.did_poorly and len(suited) == 1 and task.persona in _SUITED and task.persona != suited[0]:
        return 2.5, f"it is work for a {suited[0]}, and went to a {task.persona}"
    same, others = ([one for one in signs.run.tasks if (one.persona == task.persona) is side] for side in (True, False))
    if (
        signs.did_poorly
        and same[1:]
        and not any(one.is_green for one in same)
        and others
        and all(one.is_green for one in others)
    ):
        return 1, f"all {len(same)} tasks for a {task.persona} fell short, and no other did"
    return None


def _model(signs: _Signs) -> Weighed:
    first = signs.task.attempts[0].model if signs.task.attempts else None
    if is_small(first) and not is_small(signs.task.model) and signs.task.is_done:
        return 3, f"it failed on {first}, and succeeded on {signs.task.model}"
    if not (signs.did_poorly and is_small(signs.task.model)):
        return None
    larger = [one for one in signs.run.tasks if one.model and not is_small(one.model)]
    if larger and all(one.is_green for one in larger):
        return 2, f"it ran on {signs.task.model}, and every task on a larger model was green"
    return 1, f"it ran on {signs.task.model}"


def _clarity(signs: _Signs) -> Weighed:
    brief = signs.task.brief
    if error := signs.error_like(_UNCLEAR):
        return 3, error
    if signs.did_poorly and brief and brief.vague_words:
        return 2, f"its instructions say {listed([f'“{word}”' for word in brief.vague_words])}"
    if signs.did_poorly and brief and (brief.size < _SHORT_BRIEF or not brief.names_its_output):
        return (
            1.5,
            "its instructions are a line or two" if brief.size < _SHORT_BRIEF else "its instructions name no output",
        )
    return (0.5, "its work fell short") if signs.did_poorly else None


def _dependencies(signs: _Signs) -> Weighed:
    if "dependency problem" in signs.patterns:
        return 3.0, "the plan's order does not hold for it"
    return (2.5, error) if (error := signs.error_like(_LACKS_INPUT)) else None


def _output(signs: _Signs) -> Weighed:
    result, was_fine = signs.task.result, signs.task.logged_status == "success"
    if not result:
        return (3, "the log says success, and there is no result") if was_fine else (0.5, "it left no result")
    if result.status is None:
        return 3, "its result has no status in front matter"
    return None if result.is_finished else (2, "its result lacks the closing marker")


def _turns(signs: _Signs) -> Weighed:
    if error := signs.error_like(OUT_OF_TURNS):
        return 2.5, error
    if "timeout" in signs.patterns and signs.task.errors and not signs.error_like(_ONLY_A_TIMEOUT):
        return 0.5, "it timed out, though its error is about something else"
    return (2.5, "the crew logs a time-out when a worker's turns are used up") if "timeout" in signs.patterns else None


SIDES: dict[str, Callable[[_Signs], Weighed]] = {
    "dependency design": _dependencies,
    "task design": _task_design,
    "choice of persona": _persona,
    "choice of model": _model,
    "clarity of instructions": _clarity,
    "output conventions": _output,
    "too few turns": _turns,
}


def causes_of(task: Task, failures: Sequence[Failure], run: CrewRun) -> list[Cause]:
    """Returns the causes, the strongest first. A task that never ran because an earlier one failed has none."""
    patterns = {one.pattern for one in failures if one.task.number == task.number}
    is_blocked = any(one.number in upstream_of(task, run) and not one.is_done for one in run.tasks)
    if not patterns or (
        is_blocked and patterns == {"result missing"} and task.logged_status in (None, "skipped", "pending")
    ):
        return []
    signs = _Signs(task, patterns, run)
    found = [Cause(side, *weighed) for side, weigh in SIDES.items() if (weighed := weigh(signs))]
    return sorted(found, key=lambda one: -one.weight)


def file_for(side: str, task: Task) -> str:
    if side == "output conventions":
        return f"templates/worker_{re.sub(r'[^a-z0-9_-]', '', task.persona or '') or 'default'}.md"
    return "config.yaml" if side == "too few turns" else DECOMPOSER


def cases_of(run: CrewRun) -> list[Case]:
    """Returns each task that failed for a reason of its own."""
    failures = failures_of(run)
    return [
        Case(run, task, [one for one in failures if one.task is task], causes)
        for task in run.tasks
        if (causes := causes_of(task, failures, run))
    ]
