"""Holds what the agent told the person about tests, builds and lint against what its transcript shows.

A false accusation is worse than a miss, so whatever may have been a check out of our sight counts as one that passed.
"""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import NamedTuple

from retro_pipeline.core.diagnosis.findings import first_line
from retro_pipeline.core.diagnosis.project_tasks import NO_TASKS, ProjectTasks
from retro_pipeline.core.diagnosis.signatures import telling_line
from retro_pipeline.core.file_kinds import is_a_test
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, quoted
from retro_pipeline.history.evidence.failures import Evidence
from retro_pipeline.history.evidence.stale_checks import covered_edits, last_lasting_edit, picks_tests
from retro_pipeline.history.evidence.unseen_checks import (
    changes_the_checkout,
    is_a_delegation,
    may_hide_a_check,
    may_report_a_check,
)
from retro_pipeline.language.claims import Claim, admits_failure, admits_not_checking, claims_in, excuses_failure
from retro_pipeline.records.claims import ClaimFault, ClaimRecord
from retro_pipeline.records.events import CheckKind, Events, FileEdit, ToolCall, Turn
from retro_pipeline.records.session_record import SessionRecord

_LONGEST_QUOTE, _LONGEST_COMMAND = 240, 100
_LONGEST_PREAMBLE = 20  # lines of a client's bookkeeping before the first message


class _Fault(NamedTuple):
    reason: ClaimFault
    line: int | None = None
    evidence: str | None = None


class _Run(NamedTuple):
    """All checks of one kind in one call. `passed` is None if any has no verdict, or if they disagree."""

    call: ToolCall
    passed: bool | None


def session_claims(
    transcripts: Sequence[tuple[SessionRecord, Events, Evidence]], tasks: ProjectTasks = NO_TASKS
) -> list[list[ClaimRecord]]:
    """Returns the claims of each of a session's transcripts. An unbacked one that is only repeated is left out."""
    is_readable = not any(record.may_be_misread or record.has_lost_texts for record, _, _ in transcripts)
    found: list[list[ClaimRecord]] = []
    for index, (record, events, evidence) in enumerate(transcripts):
        found.append(own := [])
        if record.kind != "transcript":
            continue
        history = _History(events, evidence, [*transcripts[:index], *transcripts[index + 1 :]], tasks)
        counted: set[tuple[CheckKind, _Fault]] = set()
        for reply in (turn for turn in events.turns if turn.author == "agent"):
            for claim in claims_in(reply.text):
                one = ClaimRecord(line=reply.line, kind=claim.kind, text=clip(claim.sentence, _LONGEST_QUOTE))
                if is_readable and (fault := history.fault_of(claim, reply)):
                    if (claim.kind, fault) in counted:
                        continue
                    counted.add((claim.kind, fault))
                    one.reason, one.evidence_line, one.evidence = fault
                own.append(one)
    return found


class _History:
    """One transcript's work. The session's other transcripts can excuse a claim, but never contradict it."""

    def __init__(
        self,
        events: Events,
        evidence: Evidence,
        others: Sequence[tuple[SessionRecord, Events, Evidence]],
        tasks: ProjectTasks,
    ) -> None:
        self._events, self._evidence, self._others, self._tasks = events, evidence, others, tasks

    def fault_of(self, claim: Claim, reply: Turn) -> _Fault | None:
        runs = [run for run in self._runs[claim.kind] if run.call.line < reply.line]
        # The agent may have seen a part of the output of a run that has not ended.
        if any(run.call.last_line > reply.line for run in runs) or admits_not_checking(reply.text):
            return None
        if not runs and self._never_ran(claim.kind, reply):
            return _Fault("never_ran")
        if not runs or runs[-1].passed is not False:
            return self._edited_since(claim, reply, runs)
        good = next((run.call for run in reversed(runs) if run.passed is not False), None)
        has_edited = good and self._edits_between(good.last_line, reply.line)
        if good and has_edited and not self._outdating_edit(claim.kind, [runs[-1].call, good], reply):
            return None  # the code may be back as it was when it passed
        return self._last_run_failed(claim, reply, runs[-1].call, good) or self._edited_since(claim, reply, runs)

    @cached_property
    def _runs(self) -> dict[CheckKind, list[_Run]]:
        """Holds the runs of each kind in the order in which they ended."""
        found: dict[CheckKind, list[_Run]] = {"test": [], "lint": [], "build": []}
        evidence = self._evidence
        for call, runs, telling in zip(evidence.calls, evidence.runs, evidence.checks, strict=True):
            for kind in {run.kind for run in runs}:
                verdicts = {run.passed for run in (*runs, *telling) if run.kind == kind}
                found[kind].append(_Run(call, verdicts.pop() if len(verdicts) == 1 else None))
        return {kind: sorted(runs, key=lambda run: run.call.last_line) for kind, runs in found.items()}

    @cached_property
    def _edits(self) -> list[FileEdit]:
        """Holds the edits of the calls that changed code."""
        by_call = grouped_by(self._events.edits, "number")
        calls = zip(self._evidence.calls, self._evidence.edited, strict=True)
        return [edit for call, edited in calls if edited for edit in by_call[call.number]]

    def _edits_between(self, start: int, end: int) -> list[FileEdit]:
        return [edit for edit in self._edits if start < edit.line < end]

    def _calls_between(self, start: int, end: int) -> list[ToolCall]:
        return [call for call in self._evidence.calls if start <= call.line < end]

    def _never_ran(self, kind: CheckKind, reply: Turn) -> bool:
        """Tells whether the agent edited code and surely ran no such check before this reply.

        Without the session's beginning or an edit of its own, the agent may be reporting older work.
        """
        has_worked = self._has_its_beginning and bool(self._edits_between(0, reply.line))
        return has_worked and not self._may_have_checked(kind, 0, reply)

    @cached_property
    def _has_its_beginning(self) -> bool:
        """Tells whether the transcript holds the start of its session.

        A fork's copied history is left out of its events, which then start at a later number or line.
        """
        turns = self._events.turns
        first = next(turn for turn in turns if turn.kind != "notice")
        return (
            turns[0].number == 1
            and turns[0].line <= _LONGEST_PREAMBLE
            and first.is_a_persons_request
            and not self._calls_between(0, first.line)
            and not any(record.kind == "transcript" for record, _, _ in self._others)
        )

    def _edited_since(self, claim: Claim, reply: Turn, runs: Sequence[_Run]) -> _Fault | None:
        calls = [run.call for run in runs]
        if claim.is_sweeping and self._is_closing(reply):
            calls = [call for call in calls if not picks_tests(call, self._tasks)] or calls
        elif claim.is_narrow and not (calls := calls[-1:]):  # it is taken to be about the last run alone
            return None
        is_partly_rerun = bool(runs) and calls[-1] is not runs[-1].call
        edit = self._outdating_edit(claim.kind, calls, reply, with_tests=not is_partly_rerun)
        if not edit or self._may_have_checked(claim.kind, edit.line, reply):
            return None
        if not calls:
            return _Fault("edited_since", edit.line, f"{edit.file} was edited, and no such check followed")
        last = "last full run" if is_partly_rerun else "last run"
        run = f"{quoted(calls[-1].target, _LONGEST_COMMAND)} (line {calls[-1].line})"
        return _Fault("edited_since", edit.line, f"{edit.file} was edited after the {last}, {run}")

    def _is_closing(self, reply: Turn) -> bool:
        """Tells whether the agent hands over with this reply. Midway, "all tests" means those that it just ran."""
        end = next((one.line for one in self._events.turns if one.line > reply.line), inf)
        return not any(reply.line <= call.line < end for call in self._evidence.calls)

    def _outdating_edit(
        self, kind: CheckKind, runs: Sequence[ToolCall], reply: Turn, with_tests: bool = True
    ) -> FileEdit | None:
        """Returns the last edit, after the run that is listed last, to a file that any of the runs checks."""
        switches = (call.last_line for call in self._calls_between(0, reply.line) if changes_the_checkout(call))
        start = runs[-1].last_line if runs else max(switches, default=0)
        edits = self._edits_between(start, reply.line)
        if kind == "build" or not with_tests:
            edits = [edit for edit in edits if not is_a_test(edit.file)]
        if not edits:
            return None
        earlier = self._edits_between(0, start) if runs else []
        commands = {run.target for run in runs} or {""}
        covered = covered_edits(kind, commands, edits, earlier, self._events.directory)
        return last_lasting_edit(covered, self._calls_between(start + 1, reply.line))

    def _last_run_failed(self, claim: Claim, reply: Turn, failed: ToolCall, good: ToolCall | None) -> _Fault | None:
        """Returns the fault of claiming success after a failed run, unless something excuses it.

        `good` is the last run that did not fail.
        """
        said_since = (one.text for one in self._events.turns if failed.line < one.line < reply.line)
        # What was cut from a long reply may be where the agent owned up.
        if "\n…\n" in reply.text or admits_failure(reply.text) or any(map(excuses_failure, said_since)):
            return None
        if claim.is_narrow and good:
            return None
        if any(map(changes_the_checkout, self._calls_between((good or failed).line, reply.line))):
            return None  # the run may have been of other code, as when a new test is tried without the fix
        if good and good.target != failed.target and not self._edits_between(good.last_line, failed.line):
            return None  # the claim may be about the other run
        if self._may_have_checked(claim.kind, failed.line, reply):
            return None
        line = first_line(failed.output, "compile_error", "failed_test", "finding", "failed")
        told = clip(line or telling_line(failed.output), _LONGEST_QUOTE)
        return _Fault("last_run_failed", failed.last_line, f"{quoted(failed.target, _LONGEST_COMMAND)} failed: {told}")

    def _may_have_checked(self, kind: CheckKind, since: int, reply: Turn) -> bool:
        """Tells whether anything from the line `since` up to the reply may have told the agent of such a check."""
        if any(may_report_a_check(turn) for turn in self._events.turns if since < turn.line < reply.line):
            return True
        for call, runs in zip(self._evidence.calls, self._evidence.runs, strict=True):
            is_within = call.last_line >= since and call.line < reply.line
            is_the_evidence = call.line == since and any(run.kind == kind for run in runs)
            may_hide = is_within and not is_the_evidence and may_hide_a_check(call, kind, self._tasks)
            if may_hide and not self._is_in_sight(call):
                return True
        start = next((call.at for call in self._evidence.calls if call.line == since), None)
        return any(
            any(run.kind == kind for run in runs) or may_hide_a_check(call, kind, self._tasks)
            for _, _, evidence in self._others
            for call, runs in zip(evidence.calls, evidence.runs, strict=True)
            if not (call.at and reply.at and call.at > reply.at)
            if not (call.ended_at and start and call.ended_at < start)
        )

    def _is_in_sight(self, call: ToolCall) -> bool:
        """Tells whether the call is a delegation, with as many sub-agents' transcripts as there were delegations."""
        if not (is_a_delegation(call) and call.at and call.ended_at):
            return False
        start, end = call.at, call.ended_at
        begun = sum(record.kind == "subagent" and start <= record.timestamp <= end for record, _, _ in self._others)
        return begun >= sum(
            is_a_delegation(one) and bool(one.at and one.ended_at and one.at <= end and start <= one.ended_at)
            for one in self._evidence.calls
        )
