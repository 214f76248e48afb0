"""What happened in a transcript, whichever agent wrote it, and the session record that follows from it."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from retro_pipeline.core.files import file_time
from retro_pipeline.core.masking import mask
from retro_pipeline.core.projects import project_root
from retro_pipeline.core.text import printable
from retro_pipeline.history.evidence.checks import CheckRun
from retro_pipeline.history.evidence.failures import Incident, weigh
from retro_pipeline.history.evidence.habits import habits_of, procedure_of
from retro_pipeline.language.preference_signals import detect
from retro_pipeline.language.task_kinds import infer_domain
from retro_pipeline.records.session_record import Activity, SessionRecord
from retro_pipeline.sources.claude_prompts import intent_of, opens_with_plan
from retro_pipeline.sources.messages import Remark, users_messages
from retro_pipeline.sources.tool_calls import ToolCall

_IDLE_CAP_MINUTES = 5
_MOST_SIGNALS = 100


@dataclass(frozen=True)
class Heading:
    """Whose transcript it is."""

    session_id: str  # for a sub-agent, its parent's
    is_subagent: bool
    source: str
    line: int
    directory: str
    client_version: str


@dataclass
class Conversation:
    """A reader fills it, message by message. Its texts are not masked yet."""

    prompts: list[str] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    calls: dict[str, ToolCall] = field(default_factory=dict)
    # Results whose call is in another file: they count as events, but not as calls.
    stray_results: dict[str, ToolCall] = field(default_factory=dict)
    tokens_by_reply: dict[str, int] = field(default_factory=dict)
    model_by_reply: dict[str, str] = field(default_factory=dict)
    interrupts: int = 0
    minute: float = 0.0
    earliest: datetime | None = None
    latest: datetime | None = None
    # Set once it is complete.
    directory: str = ""
    incidents: list[Incident] = field(default_factory=list)
    checks: list[list[CheckRun]] = field(default_factory=list)  # of each call
    edited: list[list[str]] = field(default_factory=list)  # the code files of each call

    @property
    def is_empty(self) -> bool:
        return not (self.prompts or self.calls or self.tokens_by_reply)

    def pass_time(self, at: datetime | None) -> None:
        if at is None:
            return
        if self.latest is None or self.earliest is None:
            self.earliest = self.latest = at
        elif at > self.latest:
            minutes = (at - self.latest).total_seconds() / 60
            self.minute += minutes if minutes < _IDLE_CAP_MINUTES else _IDLE_CAP_MINUTES
            self.latest = at
        elif at < self.earliest:
            self.earliest = at

    def note(self, kind: Literal["prompt", "reply", "interrupt"], text: str, line: int) -> None:
        self.remarks.append(Remark(kind, text, line, self.minute))
        if kind == "prompt":
            self.prompts.append(text)
        self.interrupts += kind == "interrupt"

    def answered_call(self, call_id: str, line: int) -> ToolCall:
        """The call that a result belongs to, or a stand-in if it is in another file."""
        return self.calls.get(call_id) or self.stray_results.setdefault(
            call_id, ToolCall("A tool", "other", "", line, self.minute)
        )

    def session_record(self, heading: Heading, path: Path) -> SessionRecord:
        calls = list(self.calls.values())
        statuses = Counter(call.status for call in (*calls, *self.stray_results.values()))
        evidence = weigh(calls, heading.directory, is_whole_session=not heading.is_subagent)
        self.directory, self.incidents, self.checks = heading.directory, evidence.incidents, evidence.checks
        self.edited = evidence.edited
        changed = [path for call in calls if call.action == "edit" for path in (call.target, *call.other_targets)]
        models = Counter(self.model_by_reply.values()).most_common(1)
        # What a sub-agent is told comes from its parent, not from the user.
        messages = () if heading.is_subagent else users_messages(self.remarks, calls)
        signals = [signal for message in messages for signal in detect(message)]
        return SessionRecord(
            session_id=printable(heading.session_id)[:300],
            kind="subagent" if heading.is_subagent else "transcript",
            source=heading.source,
            line=heading.line,
            timestamp=self.earliest or file_time(path),
            timestamp_is_file_time=self.earliest is None,
            last_active_at=self.latest or file_time(path),
            project_root=project_root(printable(heading.directory)) if heading.directory else None,
            intent=intent_of(self.prompts),
            inferred_domain=infer_domain(changed or [call.target for call in calls if call.action == "read"]),
            outcome=evidence.ending.outcome,
            verification=evidence.ending.verification,
            verification_line=evidence.ending.verification_line,
            failures=evidence.failures,
            habits=habits_of(calls, any(map(opens_with_plan, self.prompts[:3]))),
            signals=signals[:_MOST_SIGNALS],
            procedure=procedure_of(calls),
            model=mask(models[0][0]) if models else None,
            client_version=mask(heading.client_version) or None,
            activity=Activity(
                prompts=len(self.prompts),
                tool_calls=len(calls),
                tool_errors=statuses["error"],
                rejections=statuses["rejected"],
                interrupts=self.interrupts,
                output_tokens=sum(self.tokens_by_reply.values()),
                active_minutes=round(self.minute, 2),
            ),
        )
