"""All that is known of a task before it is analysed. Every text in it is masked."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property, partial
from typing import Literal

from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.core.diagnosis.signatures import Diagnosis
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip, ends_of, quoted
from retro_pipeline.history.evidence.checks import CheckRun, added_exemptions
from retro_pipeline.records.history import Session
from retro_pipeline.records.reflections import Depth, ExpertiseUpdate, PatternSeen
from retro_pipeline.sources.conversation import Conversation
from retro_pipeline.sources.tool_calls import Action, Status

_LONGEST_TEXT, _ENDS_OF_AN_OUTPUT = 2000, 3000
# Masking needs some text past the cut, or it would miss a secret that the cut runs through.
_PAST_THE_CUT = 2000
_FAILED_TEST = re.compile(r"^[^\S\n]*(?:--- FAIL: (\w+)|FAILED \S+::(\w+))", re.MULTILINE)


@dataclass(eq=False)
class Event:
    kind: Literal["prompt", "reply", "interrupt", "call"]
    path: str
    line: int
    minute: float
    wording: str | Callable[[], str] = field(repr=False)  # `text`, or what gives it when it is first asked for
    number: int = 0  # its place in the timeline, from 0
    tool: str = ""
    action: Action | None = None
    status: Status | None = None
    output: str = ""  # only of a call that failed
    refusal: str = ""
    changes_code: bool = False
    change: tuple[int, int] | None = None  # hashes of an edit's old and new text, to compare within a thread
    exemptions: Sequence[str] = ()  # comments that an edit adds to switch lint rules off
    checks: Sequence[CheckRun] = ()
    diagnosis: Diagnosis | None = None
    recovered_by: "Event | None" = field(default=None, repr=False)
    recovery: str | None = None  # completes "The error went away after the agent ..."

    @cached_property
    def text(self) -> str:
        """What was said, or a call's command or file, relative to the working directory."""
        return self.wording if isinstance(self.wording, str) else self.wording()

    @cached_property
    def steps(self) -> list[Invocation]:
        """Returns the programs that a shell command runs."""
        return invocations(self.text) if self.action == "shell" else []

    @property
    def has_failed(self) -> bool:
        return self.status == "error" or (bool(self.checks) and not all(run.passed for run in self.checks))

    @property
    def has_worked(self) -> bool:
        return self.status == "ok" and not self.has_failed

    @property
    def signature(self) -> str:
        return self.diagnosis.signature if self.diagnosis else ""

    @property
    def failed_test(self) -> str | None:
        """Returns the name of the first test that failed."""
        return (found[1] or found[2]) if (found := _FAILED_TEST.search(self.output)) else None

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


def events_of(conversation: Conversation, path: str) -> list[Event]:
    # Only a model reads the agent's replies, which are most of the text.
    said = [Event(kind, path, line, at, partial(_masked_start, text)) for kind, text, line, at in conversation.remarks]
    calls = list(_calls(conversation, path))
    for incident in conversation.incidents:
        event = calls[incident.index]
        event.diagnosis = incident.diagnosis
        if incident.recovery:
            event.recovered_by, event.recovery = calls[incident.recovery.index], incident.recovery.how
    return sorted([*calls, *said], key=lambda event: event.line)


def _calls(conversation: Conversation, path: str) -> Iterator[Event]:
    folder = conversation.directory.rstrip("/\\") or "\0"
    escaped = re.escape(folder)
    in_project = re.compile(rf"""^cd ["']?{escaped}/?["']? && |(?<![\w./-]){escaped}[/\\]""")
    name_of = cache(lambda tool: clip(mask(tool), 80))

    def relative(text: str) -> str:
        return in_project.sub("", text) if folder in text else text

    for call, checks, files in zip(conversation.calls.values(), conversation.checks, conversation.edited, strict=True):
        event = Event("call", path, call.line, call.minute, _masked_start(relative(call.target)))
        event.tool, event.action, event.status = name_of(call.tool), call.action, call.status
        event.refusal, event.changes_code = _masked_start(call.refusal), bool(files)
        if call.change:
            event.change = hash(call.change[0]), hash(call.change[1])
            event.exemptions = [clip(mask(one), 100) for one in added_exemptions(*call.change)]
        if checks:
            event.checks = [CheckRun(run.kind, mask(run.name), run.passed) for run in checks]
        if event.has_failed:
            event.output = ends_of(mask(relative(call.output)), _ENDS_OF_AN_OUTPUT)
        yield event


def _masked_start(text: str) -> str:
    return mask(text[: _LONGEST_TEXT + _PAST_THE_CUT])[:_LONGEST_TEXT] if text else ""
