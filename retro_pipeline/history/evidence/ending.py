"""How a session ended, as far as its checks and commits show."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from retro_pipeline.core.diagnosis.verdicts import CheckRun
from retro_pipeline.history.evidence.failures import Evidence
from retro_pipeline.records.events import UNDATED, ToolCall
from retro_pipeline.records.retrospection import Outcome
from retro_pipeline.records.session_record import Verification

_COMMIT = re.compile(r"\bgit\b[^\n|;&]{0,300}\bcommit\b")
_TRIES_ANOTHER_STATE = re.compile(r"\bgit (?:stash|checkout|switch|restore)\b")
_COMMITTED = re.compile(r"^\[[^\n\]]+ [0-9a-f]{7,}\]", re.MULTILINE)


class Ending(NamedTuple):
    outcome: Outcome
    verification: Verification | None
    shown_by: ToolCall | None  # the check or the edit that decides the verification


def session_ending(parts: Sequence[Evidence]) -> Ending:
    """Judges all of a session's transcripts together, its sub-agents' too, with their calls in the order of time."""
    steps = []
    for part in parts:
        latest = UNDATED  # within a transcript, the order of its lines holds
        for call, checks, edited in zip(part.calls, part.checks, part.edited, strict=True):
            steps.append((latest := max(latest, call.at or latest), call, checks, edited))
    steps.sort(key=lambda step: step[0])
    edits = [index for index, step in enumerate(steps) if step[3]]
    return _judge([step[1] for step in steps], [step[2] for step in steps], edits)


def _judge(calls: Sequence[ToolCall], checks: Sequence[Sequence[CheckRun]], edits: Sequence[int]) -> Ending:
    """Judges the outcome by the last test or build after the last edit, else by a commit.

    Without either nothing is known, nor if that run's result is not.

    `checks` are those of each call, and `edits` the indices of the calls that changed code.
    """
    last_edit = edits[-1] if edits else -1
    last, open_runs = _last_runs(calls, checks, edits)
    committed = any(
        call.status == "ok" and _COMMIT.search(call.target) and _COMMITTED.search(call.output)
        for call in calls[max(0, last_edit) :]
        if call.action == "shell"
    )
    ending = _by_verdicts(calls, checks, edits, last, committed)
    # A run that tells nothing undoes a pass before it, and a failure only once the code has changed.
    doubts = [
        index
        for kind, (index, verdict) in open_runs.items()
        if kind != "lint" and index >= last_edit
        if verdict == "unknown" or (ending.verification == "passed" and last.get(kind, (-1, True))[0] < last_edit)
    ]
    if not doubts or ending.verification == "failed":
        return ending
    is_done = committed and last.get("test", (0, True))[1]
    return Ending("success" if is_done else "unknown", "unknown", calls[max(doubts)])


def _last_runs(
    calls: Sequence[ToolCall], checks: Sequence[Sequence[CheckRun]], edits: Sequence[int]
) -> tuple[dict[str, tuple[int, bool]], dict[str, tuple[int, str]]]:
    """Returns, by kind, the last call with a verdict and whether it passed; and the last after it without one."""
    last: dict[str, tuple[int, bool]] = {}
    open_runs: dict[str, tuple[int, str]] = {}
    editing = set(edits)
    for index, runs in enumerate(checks):
        # Within a call a pass does not make up for a failure, unless the code may have changed between them.
        is_retried = len(runs) > 1 and (index in editing or _TRIES_ANOTHER_STATE.search(calls[index].target))
        for run in runs:
            if run.passed is None:
                if run.verdict == "unknown" or run.kind not in open_runs:
                    open_runs[run.kind] = index, run.verdict
            elif is_retried or last.get(run.kind) != (index, False):
                last[run.kind] = index, run.passed
                open_runs.pop(run.kind, None)
    return last, open_runs


def _by_verdicts(
    calls: Sequence[ToolCall],
    checks: Sequence[Sequence[CheckRun]],
    edits: Sequence[int],
    last: Mapping[str, tuple[int, bool]],
    committed: bool,
) -> Ending:
    last_edit = edits[-1] if edits else -1
    proofs = [last[kind] for kind in ("test", "build") if kind in last]
    if not proofs:
        # Where a failing lint run was the task, its passing is the proof.
        was_the_task = bool(edits) and any(run.passed is False for runs in checks[: edits[0]] for run in runs)
        is_done = committed or (was_the_task and last["lint"][1] and last["lint"][0] >= last_edit)
        return Ending("success" if is_done else "unknown", "not_run" if edits else None, None)
    index, passed = max(proofs)
    tested_at, tests_passed = last.get("test", (index, passed))
    if passed and tested_at < last_edit:
        # A build or a commit shows that the work was finished, unless the tests were failing when they last ran.
        is_done = tests_passed and (committed or index >= last_edit)
        return Ending("success" if is_done else "unknown", "changed_since", calls[last_edit])
    if index < last_edit:
        return Ending("unknown", "changed_since", calls[last_edit])
    if passed and not tests_passed:
        index, passed = tested_at, False  # a build that passes does not make up for tests that fail
    if not passed:
        return Ending("failure" if edits else "unknown", "failed", calls[index])
    lint_left_failing = "lint" in last and last["lint"][0] > last_edit and not last["lint"][1]
    outcome: Outcome = "unknown" if not (edits or committed) else "partial" if lint_left_failing else "success"
    return Ending(outcome, "passed", calls[index])
