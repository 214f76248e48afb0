"""The test, lint and build runs among a transcript's calls, as far as they say something of the agent's work."""

import re
from collections.abc import Sequence

from retro_pipeline.core.diagnosis.known_errors import ErrorMessages
from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.diagnosis.verdicts import CheckRun, check_runs
from retro_pipeline.history.evidence.edits import UNNAMED_FILE, file_name
from retro_pipeline.records.events import ToolCall

_FILE_AND_LINE = re.compile(r"(?<![\w./\\-])([\w./\\-]+\.\w{1,6})(?::\d+|\(\d+,|$(?=\n\s+\d+:\d+\s))", re.MULTILINE)
_TEST_FILE = re.compile(r"(?<![\w./-])(?=[\w./-]*(?:test|spec))[\w./-]+\.(?:py|[jt]sx?|rb|php)\b(?<!manage\.py)")
_MOST_TEST_FILES = 50


def runs_of(call: ToolCall, tasks: ProjectTasks, messages: ErrorMessages) -> list[CheckRun]:
    """Returns each check that a call started. One that is still running, or was stopped, has at best its summary."""
    is_refused = call.status in ("rejected", "denied") and call.denied_by != "sandbox"
    never_started = is_refused or (call.status == "cancelled" and not call.output)
    if call.action != "shell" or never_started:
        return []
    command, status, output = call.target, call.status, messages.unwrap(call.output)
    runs = check_runs(command, call.exit_code if status in ("ok", "error") else None, output, tasks)
    if status == "denied":
        # A sandbox stopped it on its way. Its failures may be the sandbox's doing
        # or the code's, so it neither fails nor leaves a pass standing.
        return [
            run if run.passed else run._replace(verdict="unknown" if run.passed is False else "could_not_run")
            for run in runs
        ]
    if runs and status == "error" and messages.find(output, is_of_a_command=True):
        # The client's exit code, as on a time-out, is not the check's.
        runs = check_runs(command, None, output, tasks)
        return [run._replace(verdict="could_not_run") if run.verdict == "unknown" else run for run in runs]
    return runs


def telling_runs(
    calls: Sequence[ToolCall], runs: Sequence[Sequence[CheckRun]], files: Sequence[Sequence[str]]
) -> list[list[CheckRun]]:
    """Excuses lint findings that were there before the agent, and drops passes of other tests than the failing ones."""
    telling: list[list[CheckRun]] = []
    edited: set[str] = set()
    failing: ToolCall | None = None
    for call, own, changed in zip(calls, runs, files, strict=True):
        edited.update(changed)
        telling.append(kept := [])
        for run in own:
            if run.verdict == "lint_findings" and run.kind == "lint" and _blames_only_others(call.output, edited):
                run = run._replace(verdict="passed")
            elif run.kind == "test" and run.passed is not None:
                if run.passed and failing and _runs_other_tests(call, failing):
                    continue
                failing = None if run.passed else call
            kept.append(run)
    return telling


def _blames_only_others(output: str, edited: set[str]) -> bool:
    if not edited or UNNAMED_FILE in edited:
        return False
    named = {file_name(path) for path in _FILE_AND_LINE.findall(output)}
    return bool(named) and not named & edited


def _runs_other_tests(passing: ToolCall, failing: ToolCall) -> bool:
    chosen = _TEST_FILE.findall(passing.target)[:_MOST_TEST_FILES]
    return bool(chosen) and not any(file_name(name) in failing.target + failing.output for name in chosen)
