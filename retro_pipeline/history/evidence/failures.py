"""What a session's tool calls show: its failures, what made them go away, and how it ended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from retro_pipeline.core.diagnosis.signatures import Diagnosis, diagnose, known_error, telling_line
from retro_pipeline.core.masking import mask
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, ends_of, quoted
from retro_pipeline.history.evidence.checks import COMPILE_ERROR, CheckKind, CheckRun, broken_rules, check_runs
from retro_pipeline.history.evidence.clock import ActiveClock
from retro_pipeline.history.evidence.edits import edited_code, file_name
from retro_pipeline.history.evidence.ending import Ending, judge_ending
from retro_pipeline.history.evidence.recovery import Recovery, find_recovery
from retro_pipeline.records.events import Events, ToolCall
from retro_pipeline.records.session_record import FailureRecord

_FINDING = re.compile(
    r"(?<!\S)\S+:\d+(?::\d+:?|:) (?!: #).*|^[^\S\n]+\d+:\d+\s+error\s.*|^error\b.*|^[A-Z]{1,5}\d{3,4} .*", re.MULTILINE
)
_FILE_AND_LINE = re.compile(r"(?<![\w./\\-])([\w./\\-]+\.\w{1,6})(?::\d+|\(\d+,|$(?=\n\s+\d+:\d+\s))", re.MULTILINE)
_TEST_FILE = re.compile(r"(?<![\w./-])(?=[\w./-]*(?:test|spec))[\w./-]+\.(?:py|[jt]sx?|rb|php)\b(?<!manage\.py)")
_MISSING_FILE = re.compile(r"([^\s':]+)'?(?: for reading)?: No such file")
_FAILING_TEST = re.compile(r"^[^\S\n]*(?:--- FAIL|FAILED|FAIL)\b.*", re.MULTILINE)
_MOST_TEST_FILES, _ENDS_OF_A_RUN = 50, 30_000


@dataclass(frozen=True)
class Incident:
    """Describes a failure by the tool calls that it involved."""

    index: int
    diagnosis: Diagnosis
    recovery: Recovery | None


@dataclass
class Evidence:
    calls: list[ToolCall]  # without the results whose calls are in another transcript
    failures: list[FailureRecord]
    incidents: list[Incident]
    ending: Ending
    checks: list[list[CheckRun]]  # of each call
    edited: list[list[str]]  # the code files of each call


def weigh(events: Events, is_whole_session: bool = True) -> Evidence:
    """Collects the evidence in a transcript's calls.

    A sub-agent's part may end on a failing test without abandoning it.
    """
    calls, files = [call for call in events.calls if call.tool], grouped_by(events.edits, "number")
    edited = [edited_code(call, [edit.file for edit in files[call.number]]) for call in calls]
    checks = _verdicts(calls, edited)
    edits = [index for index, changed in enumerate(edited) if changed]
    first_edit = edits[0] if edits else len(calls)
    found: list[tuple[int, Diagnosis, CheckRun | None]] = []
    # A check that failed before the agent changed anything is the task, not its mistake, until it passes once.
    inherited: set[CheckKind] = set()
    for index, call in enumerate(calls):
        if call.denied_by == "sandbox":
            found.append((index, _stopped_by_sandbox(call), None))
        if not checks[index] and call.status != "error":
            continue
        inherited -= {run.kind for run in checks[index] if run.passed}
        failed = next((run for run in checks[index] if not run.passed), None)
        if failed and (obstacle := _obstacle(call)):
            checks[index] = []
            found.append((index, obstacle, None))
        elif failed and index < first_edit:
            inherited.add(failed.kind)
        elif failed:
            if failed.kind not in inherited and (diagnosis := _diagnose_check(call, failed)):
                found.append((index, diagnosis, failed))
        elif call.status == "error" and not checks[index]:
            command = mask(call.target) if call.action == "shell" else None
            said = f"Exit code {call.exit_code}\n{call.output}" if call.exit_code else call.output
            if diagnosis := diagnose(mask(call.tool), command, said):
                found.append((index, diagnosis, None))

    incidents = [
        Incident(index, diagnosis, find_recovery(calls, checks, index, diagnosis, check))
        for index, diagnosis, check in found
    ]
    failures, ending = _failures(calls, incidents, ActiveClock(events.times)), judge_ending(calls, checks, edits)
    if ending.outcome == "failure" and is_whole_session:
        last = next(call for call in calls if call.last_line == ending.verification_line and call.action == "shell")
        failures.append(_abandoned(last))
    return Evidence(calls, failures, incidents, ending, checks, edited)


def _blames_only_other_files(output: str, edited: set[str]) -> bool:
    """Lint findings in files that the agent never touched were there before it."""
    named = {file_name(path) for path in _FILE_AND_LINE.findall(output)}
    return bool(named) and not named & edited and not COMPILE_ERROR.search(output)


def _runs_other_tests(passing: ToolCall, failing: ToolCall) -> bool:
    chosen = _TEST_FILE.findall(passing.target)[:_MOST_TEST_FILES]
    said = ends_of(failing.target, _ENDS_OF_A_RUN) + ends_of(failing.output, _ENDS_OF_A_RUN) if chosen else ""
    return bool(chosen) and not any(file_name(name) in said for name in chosen)


def _verdicts(calls: Sequence[ToolCall], files: Sequence[Sequence[str]]) -> list[list[CheckRun]]:
    """Returns each call's checks, less those that say nothing of the agent's work."""
    runs: list[list[CheckRun]] = []
    edited: set[str] = set()
    failing: ToolCall | None = None
    for call, changed in zip(calls, files, strict=True):
        edited.update(changed)
        kept: list[CheckRun] = []
        is_beside_the_point: bool | None = None
        for run in check_runs(call):
            if run.kind == "test" and run.passed and failing and is_beside_the_point is None:
                is_beside_the_point = _runs_other_tests(call, failing)
            if run.kind == "lint" and not run.passed and edited and _blames_only_other_files(call.output, edited):
                run = replace(run, passed=True)
            elif run.kind == "test" and run.passed and failing and is_beside_the_point:
                continue
            if run.kind == "test":
                failing = None if run.passed else call
            kept.append(run)
        runs.append(kept)
    return runs


def _stopped_by_sandbox(call: ToolCall) -> Diagnosis:
    """Hooks and permission rules deny what someone meant them to. A sandbox that is often met is too tight."""
    return Diagnosis(
        signature="sandbox_denial",
        title="Is stopped by its sandbox",
        line=telling_line(call.output),
        mode="setup_failure",
        advice="Let the sandbox reach what the project's commands need, such as their caches and local ports.",
    )


def _obstacle(call: ToolCall) -> Diagnosis | None:
    """Diagnoses what kept a check from running at all. In a long output, the same words are a test's own."""
    if call.status != "error" or (call.output.count("\n") > 8 and "Command timed out" not in call.output[:200]):
        return None
    return known_error(mask(call.target), mask(call.output))


def _diagnose_check(call: ToolCall, check: CheckRun) -> Diagnosis | None:
    broken_build = COMPILE_ERROR.search(call.output)
    if check.kind == "test" and not broken_build:
        return None  # failing tests are how work gets done; only those left failing count
    if "E902 No such file" in call.output:
        return diagnose(call.tool, mask(call.target), mask(call.output))  # a wrong path, and no finding in the code
    output, name = mask(call.output), mask(check.name)
    line = clip(finding[0], 300) if (finding := _FINDING.search(output)) else telling_line(output)
    if broken_build or check.kind == "build":
        return Diagnosis(
            signature="broken_build",
            title="Leaves code that does not compile after its edits",
            line=line,
            mode="syntax_error" if re.search(r"syntax error|expected '|unexpected", output) else "type_error",
            advice="Tell the agent to check the imports, signatures and callers that an edit touches.",
        )
    return Diagnosis(
        signature=f"lint|{name}",
        title=f"Writes code that fails the lint run `{name}`",
        line=line,
        advice="Name the lint rules that it breaks in CLAUDE.md, so that the code is right the first time.",
    )


def _failures(calls: Sequence[ToolCall], incidents: Sequence[Incident], clock: ActiveClock) -> list[FailureRecord]:
    failures, next_time = [], dict[str, int]()
    for incident in reversed(incidents):
        failures.append(_failure(calls, incident, next_time.get(incident.diagnosis.signature), clock))
        next_time[incident.diagnosis.signature] = incident.index
    return failures[::-1]


def _failure(
    calls: Sequence[ToolCall], incident: Incident, fails_again: int | None, clock: ActiveClock
) -> FailureRecord:
    index, diagnosis, recovery = incident.index, incident.diagnosis, incident.recovery
    call = calls[index]
    # The cost runs to the recovery, or to the same error's return, which carries the rest.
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
    )


def _details(call: ToolCall, diagnosis: Diagnosis) -> list[str]:
    if diagnosis.signature.startswith("lint|"):
        return broken_rules(mask(call.output))
    if diagnosis.signature != "guessed_path":
        return []
    name = file_name(missing_file(diagnosis) if call.action == "shell" else mask(call.target))
    return [clip(name, 80).replace("`", "'")] if name else []


def missing_file(diagnosis: Diagnosis) -> str:
    """The path that a shell command did not find; empty if its message names none."""
    return missing[1] if (missing := _MISSING_FILE.search(diagnosis.line)) else ""


def _subject(call: ToolCall) -> str:
    target = mask(call.target)
    if call.action == "shell":
        return quoted(target, 80)
    return clip(" ".join([mask(call.tool), "/".join(re.split(r"[/\\]", target)[-2:])]), 120)


def _abandoned(call: ToolCall) -> FailureRecord:
    output = mask(call.output)
    line = clip(failing[0], 300) if (failing := _FAILING_TEST.search(output)) else telling_line(output)
    return FailureRecord(
        description=f"{_subject(call)} was still failing at the end: {line}",
        line=call.last_line,
        occurred_at=call.at,
        mode="incomplete_fix",
        signature="abandoned_check",
        title="Ends the session with tests or the build failing",
        advice="Tell the agent to run the tests again before it stops, and to say so if they still fail.",
    )
