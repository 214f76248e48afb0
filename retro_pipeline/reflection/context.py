"""All that is known of a task before it is analysed. Every text in it is masked."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from retro_pipeline.core.diagnosis.findings import added_exemptions, failed_tests
from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.core.diagnosis.signatures import Diagnosis
from retro_pipeline.core.diagnosis.verdicts import CheckRun
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip, quoted
from retro_pipeline.history.evidence.failures import Evidence
from retro_pipeline.records.events import Events, FileEdit, ToolCall, Turn
from retro_pipeline.records.history import Session
from retro_pipeline.records.pushback import FollowUpRecord
from retro_pipeline.records.reflections import Depth, ExpertiseUpdate, PatternSeen

_LONGEST_TEXT = 2000


@dataclass(eq=False)
class Event:
    """A stored turn or call, with what the evidence says of it."""

    row: Turn | ToolCall
    path: str
    minute: float
    directory: str = ""  # the working directory, which is left out of its texts
    number: int = 0  # its place in the timeline, from 0
    refusal: str = ""  # what the user said on rejecting the call
    pushback: FollowUpRecord | None = None  # the estimate for that, or for a follow-up
    edits: Sequence[FileEdit] = ()
    changes_code: bool = False
    checks: Sequence[CheckRun] = ()  # those that passed or failed
    diagnosis: Diagnosis | None = None
    recovered_by: "Event | None" = field(default=None, repr=False)
    recovery: str | None = None  # completes "The error went away after the agent ..."

    def __post_init__(self) -> None:
        row = self.row
        call = row if isinstance(row, ToolCall) else None
        self.kind = "call" if isinstance(row, ToolCall) else "prompt" if row.kind == "plan" else row.kind
        self.is_a_plan = isinstance(row, Turn) and row.kind == "plan"
        self.line = call.last_line if call else row.line
        self.tool, self.action, self.status = call.tool if call else "", call and call.action, call and call.status

    @cached_property
    def text(self) -> str:
        """Returns what was said, or a call's command or file, relative to the working directory."""
        return (self._relative(self.row.target) if isinstance(self.row, ToolCall) else self.row.text)[:_LONGEST_TEXT]

    @cached_property
    def output(self) -> str:
        """Returns the output of a call that failed, else an empty string."""
        return self._relative(self.row.output) if isinstance(self.row, ToolCall) and self.has_failed else ""

    def _relative(self, text: str) -> str:
        if not self.directory or self.directory not in text:
            return text
        folder = re.escape(self.directory)
        return re.sub(rf"""^cd ["']?{folder}/?["']? && |(?<![\w./-]){folder}[/\\]""", "", text)

    @property
    def change(self) -> tuple[str, str] | None:
        """Returns the lines that an edit of one file removed and added, where both are known."""
        edit = self.edits[0] if len(self.edits) == 1 else None
        return (
            (edit.removed, edit.added)
            if edit and edit.removed != edit.added and edit.lines_removed is not None
            else None
        )

    @property
    def exemptions(self) -> list[str]:
        """Returns the comments that an edit adds to switch lint rules off."""
        known = (edit for edit in self.edits if edit.lines_removed is not None)
        return [clip(one, 100) for edit in known for one in added_exemptions(edit.removed, edit.added)]

    @cached_property
    def steps(self) -> list[Invocation]:
        """Returns the programs that a shell command runs."""
        return invocations(self.text) if self.action == "shell" else []

    @property
    def has_failed(self) -> bool:
        is_hidden_by_a_pipe = self.status == "ok" and self.diagnosis is not None
        return self.status == "error" or is_hidden_by_a_pipe or not all(run.passed for run in self.checks)

    @property
    def has_worked(self) -> bool:
        return self.status == "ok" and not self.has_failed

    @property
    def signature(self) -> str:
        return self.diagnosis.signature if self.diagnosis else ""

    @property
    def failed_test(self) -> str | None:
        """Returns the name of the first test that failed."""
        return next(iter(failed_tests(self.output)), None)

    @property
    def label(self) -> str:
        """Returns a short name for the call, to use in a sentence."""
        return quoted(self.text) if self.action == "shell" else f"{self.tool} {quoted(self.text)}".removesuffix(" ``")


@dataclass
class TaskContext:
    session: Session
    depth: Depth
    ended_at: datetime
    transcript_mark: str | None
    # One list of events for each transcript: the session's own, and in a deep reflection its sub-agents'.
    threads: list[list[Event]]
    agents: list[str]
    reported_failures: list[str] = field(default_factory=list)
    patterns: list[PatternSeen] = field(default_factory=list)
    expertise: ExpertiseUpdate | None = None

    def __post_init__(self) -> None:
        for number, event in enumerate(self.timeline):
            event.number = number

    @property
    def task_id(self) -> str:
        return self.session.task_id or self.session.session_id

    @property
    def description(self) -> str | None:
        return self.session.intent

    @property
    def timeline(self) -> list[Event]:
        return [event for thread in self.threads for event in thread]

    @property
    def inputs(self) -> list[str]:
        """Returns what the user asked."""
        return [event.text for event in self.timeline if event.kind == "prompt"]

    @property
    def outputs(self) -> list[str]:
        """Returns the files that were changed."""
        return list(dict.fromkeys(one.text for one in self.timeline if one.action == "edit" and one.status == "ok"))

    @property
    def tools(self) -> dict[str, int]:
        return dict(Counter(event.tool for event in self.timeline if event.tool).most_common())

    @property
    def errors(self) -> list[Event]:
        return [event for event in self.timeline if event.has_failed]


def thread_of(events: Events, evidence: Evidence, estimates: Sequence[FollowUpRecord], path: str) -> list[Event]:
    """Returns a transcript's calls, replies, interrupts and requests as events, in the order of its lines."""
    clock, edits, directory = evidence.clock, grouped_by(events.edits, "number"), events.directory.rstrip("/\\")
    refusals = {turn.line: turn.text[:_LONGEST_TEXT] for turn in events.turns if turn.kind == "refusal"}
    pushback = {one.line: one for one in estimates}
    calls = [
        Event(
            call,
            path,
            clock.minute(call.ended_at or call.at),
            directory,
            refusal=refusals.get(call.last_line, "") if call.status == "rejected" else "",
            pushback=pushback.get(call.last_line),
            edits=edits[call.number],
            changes_code=bool(files),
            checks=[run for run in checks if run.passed is not None],
        )
        for call, checks, files in zip(evidence.calls, evidence.checks, evidence.edited, strict=True)
    ]
    for incident in evidence.incidents:
        event = calls[incident.index]
        event.diagnosis = incident.diagnosis
        if incident.recovery:
            event.recovered_by, event.recovery = calls[incident.recovery.index], incident.recovery.how
    # An interrupt that a call's own result tells of is that call's.
    stopped = {call.line for call in calls if call.status == "interrupted"}
    said = [
        Event(turn, path, clock.minute(turn.at), pushback=pushback.get(turn.line))
        for turn in events.turns
        if turn.is_a_persons_request or turn.kind == "reply" or (turn.kind == "interrupt" and turn.line not in stopped)
    ]
    return sorted([*calls, *said], key=lambda event: event.line)
