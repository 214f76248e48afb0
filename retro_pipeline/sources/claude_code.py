"""Claude Code transcripts: one JSON record a line."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from retro_pipeline.core.limits import Refused
from retro_pipeline.sources.base import ReadContext, Reading, file_time
from retro_pipeline.sources.claude_prompts import INTERRUPT, typed_prompt
from retro_pipeline.sources.claude_records import Block, Message, Record, parse_record
from retro_pipeline.sources.conversation import Conversation, Heading
from retro_pipeline.sources.json_lines import JsonLines, as_string, as_time
from retro_pipeline.sources.tool_calls import Action, Status, ToolCall

_ACTIONS: dict[str, Action] = {
    "Read": "read", "Glob": "search", "Grep": "search", "LS": "search", "Bash": "shell", "PowerShell": "shell",
    "Edit": "edit", "MultiEdit": "edit", "Write": "edit", "NotebookEdit": "edit",
    "EnterPlanMode": "plan", "ExitPlanMode": "plan", "TodoWrite": "plan", "TaskCreate": "plan",
}  # fmt: skip
_TARGET_KEYS = ("command", "file_path", "notebook_path", "path")
_NOT_ERRORS: dict[Status, tuple[str, ...]] = {
    "rejected": ("The user doesn't want to", "User rejected"),
    "interrupted": (INTERRUPT, "Interrupted by user"),
    "cancelled": ("Cancelled: parallel tool call", "Sibling tool call errored"),
}
_BEFORE_A_REASON = "the user said:"
_CLIENT_RECORDS = frozenset({"summary", "system", "progress", "file-history-snapshot", "queue-operation"})


@dataclass(slots=True)
class _Message:
    line: int
    record: Record
    blocks: list[Block]
    at: datetime | None


def read(path: Path, context: ReadContext) -> Reading:
    messages, reading = _load(path)
    if not messages:
        return reading
    reading.ends_at = max([message.at for message in messages if message.at], default=None) or file_time(path)
    ids = [message.record.uuid for message in messages if message.record.uuid]
    repeated = context.claim_messages(ids, reading.ends_at)
    own = [message for message in messages if message.record.uuid not in repeated] if repeated else messages
    tally = _Tally()
    for message in own:
        tally.add(message)
    if tally.is_empty:
        reading.note_empty_conversation(only_repeats=len(own) < len(messages))
    else:
        reading.records.append(tally.session_record(_heading(path, own), path))
        reading.conversation = tally
    return reading


def who_said_what(path: Path) -> Iterator[tuple[Literal["person", "agent", "tool"], str]]:
    """Every text of a transcript, in order and not masked. Nothing if the file is refused."""
    try:
        tally, messages = _Tally(), _load(path)[0]
    except Refused:
        return
    for message in messages:
        typed = len(tally.prompts)
        tally.add(message)
        yield from (("person", prompt) for prompt in tally.prompts[typed:])
        for block in message.blocks if message.record.type != "attachment" else ():
            if call := tally.calls.get(block.tool_use_id):
                yield "person" if call.status == "rejected" else "tool", block.result
            elif message.record.type == "assistant":
                yield "agent", "\n".join([block.text, *map(as_string, (block.input or {}).values())])


def _load(path: Path) -> tuple[list[_Message], Reading]:
    """The file's messages, each once, and what was wrong with the rest."""
    messages: list[_Message] = []
    seen: set[str] = set()
    other_types: set[str] = set()
    for number, record in (lines := JsonLines(path, parse_record)):
        if (blocks := record.blocks) is None:
            other_types.add(record.type if record.session_id is None else "system")
        elif record.uuid not in seen or not record.uuid:
            seen.add(record.uuid)
            messages.append(_Message(number, record, blocks, as_time(record.timestamp)))
    reading = Reading(problems=lines.problems)
    if not (messages or reading.problems):
        is_foreign = other_types and not other_types & _CLIENT_RECORDS
        kind = "not a transcript of Claude Code or Codex" if is_foreign else "no message in it"
        reading.unused_reason = kind if other_types else "the file is empty"
    return messages, reading


@dataclass
class _Tally(Conversation):
    """Goes through a transcript's messages in order."""

    stop_is_counted: bool = False

    def add(self, message: _Message) -> None:
        self.pass_time(message.at)
        record = message.record
        if record.type != "assistant":
            self._user(record, message.blocks, message.line)
        elif record.message and record.message.model != "<synthetic>" and not record.is_api_error_message:
            self._reply(record.message, message)

    def _reply(self, reply: Message, message: _Message) -> None:
        self.stop_is_counted = False
        reply_id = reply.id or f"line {message.line}"
        tokens = reply.usage.output_tokens if reply.usage else None
        if tokens is not None and 0 <= tokens < 10**9:
            self.tokens_by_reply[reply_id] = tokens
        else:
            self.tokens_by_reply.setdefault(reply_id, 0)
        if reply.model:
            self.model_by_reply[reply_id] = reply.model
        for block in message.blocks:
            if block.type == "tool_use":
                self.calls.setdefault(block.id or f"line {message.line}", self._call(block, message))
            elif block.text:
                self.note("reply", block.text, message.line)

    def _call(self, block: Block, message: _Message) -> ToolCall:
        arguments = block.input or {}
        call = ToolCall(block.name, _ACTIONS.get(block.name, "other"), "", message.line, self.minute)
        for key in _TARGET_KEYS:
            if (target := arguments.get(key)) and isinstance(target, str):
                call.target = target
                break
        call.made_at, call.in_background = message.at, bool(arguments.get("run_in_background"))
        if "old_string" in arguments:
            call.change = as_string(arguments["old_string"]), as_string(arguments.get("new_string"))
        return call

    def _user(self, record: Record, blocks: list[Block], line: int) -> None:
        typed: list[str] = []
        is_from_client = record.is_meta or record.is_compact_summary or record.is_sidechain
        for block in blocks:
            if block.type == "tool_result":
                self._result(block, line)
                is_from_client = True
            elif block.text.startswith(INTERRUPT):
                # Stopping a tool call leaves a result and this note, which are one event.
                if not (self.stop_is_counted and "for tool use" in block.text) and not record.is_sidechain:
                    self.note("interrupt", "", line)
                self.stop_is_counted = False
            elif not is_from_client and (prompt := typed_prompt(block.text)):
                typed.append(prompt)
        if typed and not is_from_client:
            self.note("prompt", "\n".join(typed), line)

    def _result(self, block: Block, line: int) -> None:
        call = self.answered_call(block.tool_use_id, line)
        call.line, call.minute, call.status = line, self.minute, "ok"
        if block.is_error or call.action == "shell":
            call.output = block.result
        if block.is_error:
            opening = call.output.removeprefix("<tool_use_error>").removeprefix("Error: ")
            call.status = next((status for status, texts in _NOT_ERRORS.items() if opening.startswith(texts)), "error")
            if call.status == "error" and opening.startswith("Exit code") and INTERRUPT in opening[:80]:
                call.status = "interrupted"
            call.refusal = opening.partition(_BEFORE_A_REASON)[2].strip() if call.status == "rejected" else ""
            self.interrupts += call.status == "interrupted" and not self.stop_is_counted
            self.stop_is_counted |= call.status in ("rejected", "interrupted")


def _heading(path: Path, messages: list[_Message]) -> Heading:
    first, last = messages[0].record, messages[-1].record
    is_subagent = path.name.startswith("agent-") and first.is_sidechain
    parents = (folder.parent.name for folder in path.parents if folder.name == "subagents")
    return Heading(
        session_id=(next(parents, None) or first.session_id or path.stem) if is_subagent else path.stem,
        is_subagent=is_subagent,
        source="claude-code",
        line=messages[0].line,
        directory=next((message.record.cwd for message in messages if message.record.cwd), ""),
        client_version=last.version,
    )
