"""What a session's tool calls show: its failures, and what made them go away."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retro_pipeline.core.diagnosis.findings import broken_rules, first_line
from retro_pipeline.core.diagnosis.known_errors import ErrorMessages
from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.diagnosis.signatures import Diagnosis, telling_line
from retro_pipeline.core.diagnosis.verdicts import CheckRun
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, quoted
from retro_pipeline.history.evidence.checks import runs_of, telling_runs
from retro_pipeline.history.evidence.clock import ActiveClock
from retro_pipeline.history.evidence.diagnoses import diagnose_call, diagnose_check, stopped_by_sandbox
from retro_pipeline.history.evidence.edits import edited_code, file_name
from retro_pipeline.history.evidence.prices import Bill
from retro_pipeline.history.evidence.recovery import Recovery, find_recovery
from retro_pipeline.records.events import Events, ToolCall
from retro_pipeline.records.session_record import FailureRecord

_MISSING_FILE = re.compile(r"([^\s':]+)'?(?: for reading)?: No such file|Cannot find path '([^']+)'")


@dataclass(frozen=True)
class Incident:
    """Describes a failure by the tool calls that it involved."""

    index: int
    diagnosis: Diagnosis
    recovery: Recovery | None


@dataclass
class Evidence:
    calls: list[ToolCall]  # without the results whose calls are in another transcript
    incidents: list[Incident]
    runs: list[list[CheckRun]]  # of each call
    checks: list[list[CheckRun]]  # the same, as far as they tell of the agent's own work
    edited: list[list[str]]  # the code files of each call
    clock: ActiveClock


def weigh(events: Events, tasks: ProjectTasks, messages: ErrorMessages) -> Evidence:
    """Collects the evidence in a transcript's calls."""
    calls, files = [call for call in events.calls if call.tool], grouped_by(events.edits, "number")
    runs = [runs_of(call, tasks, messages) for call in calls]
    edited = [
        edited_code(call, [edit.file for edit in files[call.number]], events.directory, _has_verdict(own))
        for call, own in zip(calls, runs, strict=True)
    ]
    checks = telling_runs(calls, runs, edited)
    edits = [index for index, changed in enumerate(edited) if changed]
    incidents = [
        Incident(index, diagnosis, find_recovery(calls, checks, edited, index, diagnosis, check))
        for index, diagnosis, check in _mistakes(calls, runs, checks, edits[0] if edits else len(calls), messages)
    ]
    return Evidence(calls, incidents, runs, checks, edited, ActiveClock(events.times))


def _has_verdict(runs: Sequence[CheckRun]) -> bool:
    return any(run.passed is not None for run in runs)


def _mistakes(
    calls: Sequence[ToolCall],
    runs: Sequence[Sequence[CheckRun]],
    checks: Sequence[Sequence[CheckRun]],
    first_edit: int,
    messages: ErrorMessages,
) -> Iterator[tuple[int, Diagnosis, CheckRun | None]]:
    """Yields each mistake, with the check that showed it. `runs` are all of a call's, `checks` those that tell."""
    # A check that failed before the agent changed anything is the task, not its mistake, until it passes once.
    inherited: set[str] = set()
    for index, call in enumerate(calls):
        inherited -= {run.kind for run in checks[index] if run.passed}
        failed = [run for run in checks[index] if run.passed is False]
        if index < first_edit:
            inherited |= {run.kind for run in failed}
        diagnosed = ((diagnose_check(call, run, messages), run) for run in failed if run.kind not in inherited)
        is_explained = any(run.passed is False for run in runs[index])
        has_erred = call.status == "error" or any(run.verdict == "could_not_run" for run in runs[index])
        if call.denied_by == "sandbox":
            yield index, stopped_by_sandbox(call), None
        elif found := next(((diagnosis, run) for diagnosis, run in diagnosed if diagnosis), None):
            yield index, *found
        elif has_erred and not is_explained and (diagnosis := diagnose_call(call, messages)):
            yield index, diagnosis, None


def failures_of(evidence: Evidence, bill: Bill) -> list[FailureRecord]:
    failures, next_time, clock = [], dict[str, int](), evidence.clock
    for incident in reversed(evidence.incidents):
        failures.append(_failure(evidence.calls, incident, next_time.get(incident.diagnosis.signature), clock, bill))
        next_time[incident.diagnosis.signature] = incident.index
    return failures[::-1]


def _failure(
    calls: Sequence[ToolCall], incident: Incident, fails_again: int | None, clock: ActiveClock, bill: Bill
) -> FailureRecord:
    index, diagnosis, recovery = incident.index, incident.diagnosis, incident.recovery
    call = calls[index]
    # The cost is counted up to the recovery, or up to the same error's next case, which is charged the rest.
    end = min(recovery.index, fails_again or recovery.index) if recovery else index
    return FailureRecord(
        description=f"{_subject(call)}: {diagnosis.line}",
        line=call.last_line,
        occurred_at=call.at,
        mode=diagnosis.mode,
        signature=diagnosis.signature,
        title=diagnosis.title,
        advice=diagnosis.advice,
        recovery=recovery.how if recovery else None,
        details=_details(call, diagnosis),
        retries=max(1, end - index),
        minutes=round(max(0, clock.minute(calls[end].ended_at) - clock.minute(call.ended_at)), 2),
        # Without a recovery it cost at least the reply that led to the next call.
        cost_usd=bill.between(call.line, calls[min(max(end, index + 1), len(calls) - 1)].line),
    )


def _details(call: ToolCall, diagnosis: Diagnosis) -> list[str]:
    if diagnosis.signature.startswith("lint|"):
        return broken_rules(call.output)
    if diagnosis.signature != "guessed_path":
        return []
    name = file_name(missing_file(diagnosis) if call.action == "shell" else call.target)
    return [clip(name, 80).replace("`", "'")] if name else []


def missing_file(diagnosis: Diagnosis) -> str:
    """Returns the path that a shell command did not find, or an empty string if its message names none."""
    return missing[1] or missing[2] if (missing := _MISSING_FILE.search(diagnosis.line)) else ""


def _subject(call: ToolCall) -> str:
    if call.action == "shell":
        return quoted(call.target, 80)
    return clip(" ".join([call.tool, "/".join(re.split(r"[/\\]", call.target)[-2:])]), 120)


def abandoned_check(call: ToolCall) -> FailureRecord:
    line = first_line(call.output, "compile_error", "failed_test", "failed") or telling_line(call.output)
    return FailureRecord(
        description=f"{_subject(call)} was still failing at the end: {line}",
        line=call.last_line,
        occurred_at=call.at,
        mode="incomplete_fix",
        signature="abandoned_check",
        title="Ends the session with tests or the build failing",
        advice="Tell the agent to run the tests again before it stops, and to say so if they still fail.",
    )
