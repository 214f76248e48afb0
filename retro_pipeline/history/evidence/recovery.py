"""Finds the call with which an error went away, and says what the agent did to get there."""

from collections.abc import Sequence
from dataclasses import dataclass

from retro_pipeline.core.diagnosis.signatures import Diagnosis
from retro_pipeline.core.diagnosis.verdicts import CheckRun
from retro_pipeline.core.text import quoted
from retro_pipeline.records.events import ToolCall

# How many calls later a success can still be the answer to this error.
_REACH = 8
_REACH_OF_CHECKS = 40


@dataclass(frozen=True, slots=True)
class Recovery:
    index: int
    how: str  # completes "The error went away after the agent ..."


def find_recovery(
    calls: Sequence[ToolCall],
    checks: Sequence[Sequence[CheckRun]],
    edited: Sequence[Sequence[str]],
    index: int,
    diagnosis: Diagnosis,
    check: CheckRun | None,
) -> Recovery | None:
    failed = calls[index]
    for later in range(index + 1, min(len(calls), index + 1 + (_REACH_OF_CHECKS if check else _REACH))):
        call, between = calls[later], [other for other in calls[index + 1 : later] if other.status == "ok"]
        if call.line < failed.last_line:
            continue  # made in parallel, before the error was seen
        is_changed = any(edited[index + 1 : later + 1]) or any(other.action == "edit" for other in between)
        rerun = "changed the code and ran it again" if is_changed else "ran it again"
        if check:
            passed = any(run.passed and run.kind == check.kind for run in checks[later])
            how = rerun if passed else None
        elif call.status != "ok" or call.action != failed.action:
            continue
        elif failed.action == "shell":
            how = _shell_recovery(failed, call, between, diagnosis, rerun)
        else:
            how = _tool_recovery(failed, call, between)
        if how:
            return Recovery(later, how)
    return None


def _quoted(call: ToolCall) -> str:
    return quoted(call.target, 100)


def _shell_recovery(
    failed: ToolCall, call: ToolCall, between: Sequence[ToolCall], diagnosis: Diagnosis, rerun: str
) -> str | None:
    if call.target == failed.target:
        prepared = [other for other in between if other.action in ("shell", "edit")]
        is_one_command = len(prepared) == 1 and prepared[0].action == "shell"
        return f"ran {_quoted(prepared[0])} first" if is_one_command else rerun
    words, new_words = set(failed.target.split()), set(call.target.split())
    same_program = diagnosis.subject is None or diagnosis.subject in call.target
    if same_program and len(words & new_words) >= 0.6 * len(words):
        return f"ran {_quoted(call)} instead"
    return None


def _tool_recovery(failed: ToolCall, call: ToolCall, between: Sequence[ToolCall]) -> str | None:
    if failed.action == "edit":
        if call.target != failed.target:
            return None
        was_read = any(other.action == "read" and other.target == failed.target for other in between)
        return "read the file and made the edit again" if was_read else "made the edit again with other text"
    if call.tool != failed.tool or not failed.target:
        return None
    if failed.action == "read" and any(other.action == "search" for other in between):
        return "searched for the file first"
    if between:
        return None
    return "repeated the call" if call.target == failed.target else "tried another path"
