"""How a session ended, as far as its checks and commits show."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from retro_pipeline.history.evidence.checks import CheckRun
from retro_pipeline.records.events import ToolCall
from retro_pipeline.records.retrospection import Outcome
from retro_pipeline.records.session_record import Verification

_COMMIT = re.compile(r"\bgit\b[^\n|;&]{0,300}\bcommit\b")
_COMMITTED = re.compile(r"^\[[^\n\]]+ [0-9a-f]{7,}\]", re.MULTILINE)


class Ending(NamedTuple):
    outcome: Outcome
    verification: Verification | None
    verification_line: int | None


def judge_ending(calls: Sequence[ToolCall], checks: Sequence[Sequence[CheckRun]], edits: Sequence[int]) -> Ending:
    """Judges the outcome by the last test or build after the last edit, else by a commit.

    Without either nothing is known.

    `checks` are those of each call, and `edits` the indices of the calls that changed code.
    """
    last_edit = edits[-1] if edits else -1
    last = {run.kind: (index, run.passed) for index, runs in enumerate(checks) for run in runs}
    committed = any(
        call.status == "ok" and _COMMIT.search(call.target) and _COMMITTED.search(call.output)
        for call in calls[max(0, last_edit) :]
        if call.action == "shell"
    )
    proofs = [last[kind] for kind in ("test", "build") if kind in last]
    if not proofs:
        # Where a failing lint run was the task, its passing is the proof.
        was_the_task = bool(edits) and any(not run.passed for runs in checks[: edits[0]] for run in runs)
        is_done = committed or (was_the_task and last["lint"][1] and last["lint"][0] >= last_edit)
        return Ending("success" if is_done else "unknown", "not_run" if edits else None, None)
    index, passed = max(proofs)
    tested_at, tests_passed = last.get("test", (index, passed))
    if passed and tested_at < last_edit:
        # A build or a commit shows that the work was finished, unless the tests were failing when they last ran.
        is_done = tests_passed and (committed or index >= last_edit)
        return Ending("success" if is_done else "unknown", "changed_since", calls[last_edit].last_line)
    if index < last_edit:
        return Ending("unknown", "changed_since", calls[last_edit].last_line)
    if passed and not tests_passed:
        index, passed = tested_at, False  # a build that passes does not make up for tests that fail
    if not passed:
        return Ending("failure" if edits else "unknown", "failed", calls[index].last_line)
    lint_left_failing = "lint" in last and last["lint"][0] > last_edit and not last["lint"][1]
    outcome: Outcome = "unknown" if not (edits or committed) else "partial" if lint_left_failing else "success"
    return Ending(outcome, "passed", calls[index].last_line)
