"""Collects the events that an adapter finds in a transcript, and what is unfinished where the reading stops."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from retro_pipeline.core.diagnosis.shell_edits import files_written
from retro_pipeline.core.edits.file_changes import FileChange
from retro_pipeline.core.masking import mask
from retro_pipeline.records.events import Action, Author, Denier, ModelUsage, Status, ToolCall, Turn, TurnKind

_EARLY_RESULTS = 10
_MOST_TOKENS = 10**9
_LARGEST_EXIT_CODE = 2**32


class Heading(msgspec.Struct, omit_defaults=True):
    """Identifies the session that a transcript belongs to. The adapter fills it in."""

    session_id: str = ""  # for a sub-agent, its parent's
    is_subagent: bool = False
    line: int = 1  # where the session starts
    directory: str = ""  # the working directory in which it began
    branch: str = ""  # the one that it worked on last
    client_version: str = ""
    unused_reason: str = ""  # why the file is no session of its own, such as that it was imported


class OpenCall(msgspec.Struct, omit_defaults=True):
    """A call with what is needed to finish it."""

    row: ToolCall
    message: str
    cwd: str
    changes: list[FileChange] = []  # those that it makes if it works
    result_message: str = ""


class Reply(msgspec.Struct, array_like=True):
    message: str
    usage: ModelUsage | None = None


class LogState(msgspec.Struct, omit_defaults=True):
    """Holds the state from which the reading of a file that has grown continues."""

    heading: Heading = msgspec.field(default_factory=Heading)
    events: int = 0
    cwd: str = ""
    message: str = ""
    has_request: bool = False
    has_call: bool = False
    calls: dict[str, OpenCall] = {}  # by the agent's id: those that may still change
    replies: dict[str, Reply] = {}  # by the agent's id
    seen: dict[str, None] = {}  # message ids, as a set that keeps its order
    last_turn: Turn | None = None


class EventLog:
    """Collects the events that an adapter finds in one transcript.

    Its texts are whole and not masked; `conversations.conversation_of` turns it into what is stored. Before each
    record, `line` is set for the adapter, and the adapter sets `at` and calls `enter`.
    """

    def __init__(self, path: Path, state: LogState | None = None, keeps_every_output: bool = False) -> None:
        self.path, self.state, self._keeps_every_output = path, state or LogState(), keeps_every_output
        self.heading = self.state.heading
        self.line = 0
        self.at: datetime | None = None
        self.problems: list[str] = []
        # By number: the events that are new or have changed, and the message that each belongs to.
        self.turns: dict[int, Turn] = {}
        self.calls: dict[int, OpenCall] = {}
        self.usage: dict[int, ModelUsage] = {}
        self.messages: dict[int, str] = {}

    def enter(self, message_id: str, reply_id: str = "") -> bool:
        """Begins a message, whose id is the same in every file that repeats it. Returns False if this file had it.

        The messages with one `reply_id` are lines of one reply.
        """
        state = self.state
        if message_id and message_id in state.seen:
            return False
        state.seen[message_id] = None
        state.message = state.replies.setdefault(reply_id, Reply(message_id)).message if reply_id else message_id
        return True

    def work_in(self, directory: str) -> None:
        """Notes the working directory, against which relative paths are read."""
        if directory:
            self.state.cwd = directory
            self.heading.directory = self.heading.directory or directory

    def turn(self, author: Author, kind: TurnKind, text: str = "") -> None:
        role = "assistant" if author == "agent" else "user"
        turn = Turn(number=self._next(), role=role, author=author, kind=kind, at=self.at, text=text, line=self.line)  # type: ignore[arg-type]
        self.turns[turn.number] = self.state.last_turn = turn
        self.state.has_request |= kind in ("prompt", "plan")

    def revise_last_turn(self, author: Author, kind: TurnKind) -> None:
        """Corrects the author and kind of the last user-side turn, where only the next record shows them."""
        if turn := self.state.last_turn:
            turn.author, turn.kind = author, kind
            self.turns[turn.number] = turn
            self.messages.setdefault(turn.number, self.state.message)
            self.state.has_request |= kind in ("prompt", "plan")

    def reply_usage(
        self, reply_id: str, model: str, tokens: tuple[object, object, object, object] | None = None
    ) -> None:
        """Notes a reply with its input, output, cache-read and cache-write tokens. The last counts given hold."""
        reply = self.state.replies.setdefault(reply_id, Reply(self.state.message))
        usage = reply.usage = reply.usage or ModelUsage(number=self._next(), model=None, at=self.at, line=self.line)
        usage.model = model or usage.model
        if tokens:
            counts = (count if type(count) is int and 0 <= count < _MOST_TOKENS else 0 for count in tokens)
            usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens = counts
        self.usage[usage.number], self.messages[usage.number] = usage, reply.message

    def call(
        self,
        call_id: str,
        tool: str,
        action: Action,
        target: str = "",
        changes: Sequence[FileChange] = (),
        cwd: str = "",
    ) -> None:
        """Notes a call, unless one with this id is still open. `target` is a command or a path."""
        early = self.state.calls.get(call_id)
        if early and early.row.tool:
            return
        planned = _written_by(target) if action == "shell" and not changes else list(changes)
        if early:
            self._join_early_result(call_id, tool, action, target, planned)
        else:
            row = ToolCall(number=self._next(), tool=tool, action=action, target=target, at=self.at, line=self.line)
            call = OpenCall(row, self.state.message, cwd or self.state.cwd, planned)
            self.calls[row.number] = self.state.calls[call_id] = call
        self.state.has_call |= bool(tool)

    def _join_early_result(
        self, call_id: str, tool: str, action: Action, target: str, planned: list[FileChange]
    ) -> None:
        call = self.state.calls[call_id]
        row = call.row
        row.tool, row.action, row.target, row.at, row.line = tool, action, target, self.at, self.line
        if action != "shell":
            row.exit_code = None
            row.output = row.output if self._keeps_output(row) else ""
        call.changes = [one._replace(file=one.file or target) for one in call.changes] or planned
        self.calls[row.number], self.messages[row.number] = call, call.message
        if row.status != "pending":
            del self.state.calls[call_id]

    def _keeps_output(self, row: ToolCall) -> bool:
        return self._keeps_every_output or row.action == "shell" or not row.tool or row.status in ("error", "denied")

    def revise_call(self, call_id: str, target: str, cwd: str = "") -> None:
        """Corrects an open call whose command or path only a later record shows. Call `finish` afterwards."""
        if call := self.state.calls.get(call_id):
            call.row.target, call.cwd = target, cwd or call.cwd
            if call.row.action == "shell":
                call.changes = _written_by(target)

    def open_call(self, call_id: str) -> ToolCall | None:
        return call.row if (call := self.state.calls.get(call_id)) else None

    def finish(
        self,
        call_id: str,
        status: Status,
        output: str = "",
        *,
        exit_code: int | None = None,
        denied_by: Denier | None = None,
        changes: Sequence[FileChange] | None = None,
        stays_open: bool = False,
        replaces_output: bool = False,
    ) -> None:
        """Notes a call's result, and adds `output` to what it has printed. `changes` replace those given before.

        A call that is still pending, or `stays_open`, can be finished again. A result whose call is unknown waits
        for it, since a client may write the two in either order. If none comes, it is stored with no tool, unless all
        went well.
        """
        if call_id not in self.state.calls:
            waiting = [key for key, call in self.state.calls.items() if not call.row.tool]
            for key in waiting[:-_EARLY_RESULTS]:
                del self.state.calls[key]
            self.call(call_id, "", "other")
        is_open = stays_open or status == "pending" or not self.state.calls[call_id].row.tool
        call = self.state.calls[call_id] if is_open else self.state.calls.pop(call_id)
        row = call.row
        if row.status == "pending":
            row.result_line, row.ended_at = self.line, self.at
            call.result_message = "" if status in ("ok", "pending") else self.state.message
        row.status, row.denied_by = status, denied_by
        row.exit_code = exit_code if exit_code is not None and abs(exit_code) <= _LARGEST_EXIT_CODE else None
        if self._keeps_output(row):
            row.output = output if replaces_output else row.output + output
        if changes is not None:
            call.changes = list(changes)
        self.calls[row.number], self.messages[row.number] = call, call.message

    def _next(self) -> int:
        self.state.events += 1
        self.messages[self.state.events] = self.state.message
        return self.state.events


def _written_by(command: str) -> list[FileChange]:
    """Returns the files that a shell command writes.

    Names are taken from the masked command, since part of a secret may read as a redirection.
    """
    names = files_written(command) and files_written(mask(command))
    return [FileChange(name, "shell") for name in dict.fromkeys(names)]
