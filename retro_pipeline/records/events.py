"""Tables of what happened in a transcript, in the same terms for every agent."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from retro_pipeline.records.schema import COUNT, Row, column, joined, table

Author = Literal["person", "program", "agent"]
TurnKind = Literal["prompt", "plan", "refusal", "interrupt", "notice", "reply"]
Action = Literal["read", "search", "edit", "shell", "plan", "other"]
Status = Literal["ok", "error", "rejected", "denied", "interrupted", "cancelled", "pending"]
Denier = Literal["hook", "permission", "sandbox"]
EditMeans = Literal["tool", "patch", "shell"]
CheckKind = Literal["test", "lint", "build"]
CheckVerdict = Literal["passed", "tests_failed", "lint_findings", "compile_error", "failed", "could_not_run", "unknown"]

UNDATED = datetime.min.replace(tzinfo=UTC)  # sorts an event without a time before all others

_FILE = "transcripts.source_id"
_NUMBER = "The event's place in its transcript, from 1, among the events of all four tables."


@table("transcripts")
class Transcript(Row):
    """One row per transcript whose events are stored."""

    source_id: int = column("The file.", key=True, references="sources.source_id")
    session_id: str = column("The session; for a sub-agent's transcript, its parent.", index=True)
    path: str = column("The transcript.")
    directory: str = column("The working directory in which it began.")
    has_texts: bool = column("False once the policy's limit has removed them.")
    cursor: str | None = column("Where the reading stopped, and what was unfinished there.", compressed=True)


@table("turns")
class Turn(Row):
    """One row per message of the user's side, and per reply of the agent that has text."""

    source_id: int = column("The transcript's row in `sources`.", key=True, default=0, references=_FILE)
    number: int = column(_NUMBER, key=True)
    session_id: str = joined(Transcript, default="")
    role: Literal["user", "assistant"] = column("The side that it comes from.")
    author: Author = column("Who wrote it. Whatever no person typed on the user's side is a program's.")
    kind: TurnKind = column(
        "A request, an approved plan, the reason for refusing a call, the mark of an interrupt, any other notice of a "
        "program, or a reply."
    )
    at: datetime | None = column("When it was written.", compressed=True)
    text: str = column("Its masked text; empty if the policy keeps none.", compressed=True)
    path: str = joined(Transcript, default="")
    line: int = column("The line in the transcript.", between=COUNT)

    @property
    def is_a_persons_request(self) -> bool:
        return self.author == "person" and self.kind in ("prompt", "plan")


@table("tool_calls")
class ToolCall(Row):
    """One row per tool call, those inside a script too."""

    source_id: int = column("The transcript's row in `sources`.", key=True, default=0, references=_FILE)
    number: int = column(_NUMBER, key=True)
    session_id: str = joined(Transcript, default="")
    tool: str = column("The tool's name; empty for a result whose call is in another transcript.")
    action: Action = column("What sort of tool it is.")
    target: str = column("The command, or the path relative to the repository.", compressed=True)
    status: Status = column(
        "How it ended: rejected by the person, denied by a hook, a permission rule or a sandbox, or pending while no "
        "result is known. Only `error` is a tool error.",
        default="pending",
    )
    denied_by: Denier | None = column("What denied it.", default=None)
    exit_code: int | None = column("A command's exit code, where the transcript tells it.", default=None)
    output: str = column("The telling part of a command's output or of an error.", default="", compressed=True)
    at: datetime | None = column("When the call was made.", compressed=True)
    ended_at: datetime | None = column("When its result came.", default=None, compressed=True)
    path: str = joined(Transcript, default="")
    line: int = column("The call's line in the transcript.", between=COUNT)
    result_line: int | None = column("The line of its result.", default=None, between=COUNT)

    @property
    def last_line(self) -> int:
        return self.result_line or self.line


@table("file_edits")
class FileEdit(Row):
    """One row per file that a call changed."""

    source_id: int = column("The transcript's row in `sources`.", key=True, default=0, references=_FILE)
    number: int = column("The call's number in `tool_calls`.", key=True)
    ordinal: int = column("Order within the call.", key=True)
    session_id: str = joined(Transcript, default="")
    file: str = column("Its path in the repository, with forward slashes; absolute if it lies outside.")
    means: EditMeans = column("Whether an editing tool, a patch or a shell command changed it.")
    lines_added: int | None = column("Null where only the command tells of the change.", between=COUNT)
    lines_removed: int | None = column("Null where the transcript does not show the old text.", between=COUNT)
    added: str = column("The added lines, masked.", compressed=True)
    removed: str = column("The removed lines, masked.", compressed=True)
    at: datetime | None = column("When the call was made.", compressed=True)
    path: str = joined(Transcript, default="")
    line: int = column("The call's line in the transcript.", between=COUNT)


@table("model_usage")
class ModelUsage(Row):
    """One row per reply of a model, with or without text."""

    source_id: int = column("The transcript's row in `sources`.", key=True, default=0, references=_FILE)
    number: int = column(_NUMBER, key=True)
    session_id: str = joined(Transcript, default="")
    model: str | None = column("The model that wrote the reply.")
    input_tokens: int = column("Tokens that it read, without those of the cache.", default=0, between=COUNT)
    output_tokens: int = column("Tokens that it wrote, its reasoning included.", default=0, between=COUNT)
    cache_read_tokens: int = column("Tokens that it read from the cache.", default=0, between=COUNT)
    cache_write_tokens: int = column("Tokens that it wrote to the cache.", default=0, between=COUNT)
    at: datetime | None = column("When the reply began.", compressed=True)
    path: str = joined(Transcript, default="")
    line: int = column("The reply's first line in the transcript.", between=COUNT)


@table("check_runs")
class JudgedCheck(Row):
    """One row per test, lint or build run in a shell call. Unlike the events, it is derived."""

    source_id: int = column("The transcript's row in `sources`.", key=True)
    number: int = column("The call's number in `tool_calls`.", key=True)
    ordinal: int = column("Order within the transcript.", key=True)
    session_id: str = joined(Transcript, default="")
    kind: CheckKind = column("What sort of check it is.")
    name: str = column("The program with its subcommand or task.")
    verdict: CheckVerdict = column("How it went. `failed` is a failure whose cause the output does not tell.")
    path: str = joined(Transcript, default="")
    line: int = column("The call's line in the transcript.", between=COUNT)


Event = Turn | ToolCall | FileEdit | ModelUsage
EVENT_TABLES: tuple[type[Event], ...] = (Turn, ToolCall, FileEdit, ModelUsage)


@dataclass
class Events:
    """One transcript's events, each kind in the order of its numbers."""

    directory: str = ""
    turns: list[Turn] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    edits: list[FileEdit] = field(default_factory=list)
    usage: list[ModelUsage] = field(default_factory=list)

    @property
    def by_table(self) -> tuple[list[Any], ...]:
        """Returns the four lists in the order of `EVENT_TABLES`."""
        return self.turns, self.calls, self.edits, self.usage

    @property
    def times(self) -> list[datetime]:
        """Returns every time that the events state, in the order of the transcript's lines."""
        timed: list[Turn | ToolCall | ModelUsage] = [*self.turns, *self.calls, *self.usage]
        marks = [(one.line, one.at) for one in timed if one.at]
        marks += [(call.last_line, call.ended_at) for call in self.calls if call.ended_at]
        return [at for _, at in sorted(marks)]
