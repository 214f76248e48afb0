"""Claude Code transcripts: one JSON record a line."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from retro_pipeline.sources.base import ReadContext, Reading, file_time
from retro_pipeline.sources.claude_prompts import INTERRUPT, typed_prompt
from retro_pipeline.sources.conversation import Conversation, Heading, note_empty_conversation
from retro_pipeline.sources.json_lines import JsonLines, as_object, as_string, as_time, content_blocks, content_text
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
    record: dict[str, Any]
    at: datetime | None


def read(path: Path, context: ReadContext) -> Reading:
    messages, reading = _load(path)
    if not messages:
        return reading
    reading.ends_at = max((message.at for message in messages if message.at), default=None) or file_time(path)
    ids = [message.record["uuid"] for message in messages if message.record["uuid"]]
    repeated = context.claim_messages(ids, reading.ends_at)
    own = [message for message in messages if message.record["uuid"] not in repeated]
    tally = _Tally()
    for message in own:
        tally.add(message)
    if tally.is_empty:
        note_empty_conversation(reading, only_repeats=len(own) < len(messages))
    else:
        reading.records.append(tally.session_record(_heading(path, own), path))
        reading.conversation = tally
    return reading


def who_said_what(path: Path) -> Iterator[tuple[Literal["person", "agent", "tool"], str]]:
    """Every text of a transcript, in order and not masked."""
    tally = _Tally()
    for message in _load(path)[0]:
        typed = len(tally.prompts)
        tally.add(message)
        yield from (("person", prompt) for prompt in tally.prompts[typed:])
        for block in content_blocks(as_object(message.record.get("message")).get("content")):
            if call := tally.calls.get(as_string(block.get("tool_use_id"))):
                result = content_text(block.get("content"))
                yield "person" if call.status == "rejected" else "tool", result
            elif message.record["type"] == "assistant":
                yield "agent", "\n".join(map(as_string, [block.get("text"), *as_object(block.get("input")).values()]))


def _load(path: Path) -> tuple[list[_Message], Reading]:
    """The file's messages, each once, and what was wrong with the rest."""
    messages: list[_Message] = []
    seen: set[str] = set()
    other_types: set[str] = set()
    for number, record in (lines := JsonLines(path)):
        if not _is_message(record):
            other_types.add("system" if "sessionId" in record else str(record.get("type")))
        elif (uuid := as_string(record.get("uuid"))) not in seen or not uuid:
            seen.add(uuid)
            record["uuid"] = uuid
            record.pop("toolUseResult", None)  # a second copy of the result, often the larger
            messages.append(_Message(number, record, as_time(record.get("timestamp"))))
    reading = Reading(problems=lines.problems)
    if not (messages or reading.problems):
        is_foreign = other_types and not other_types & _CLIENT_RECORDS
        kind = "not a transcript of Claude Code or Codex" if is_foreign else "no message in it"
        reading.unused_reason = kind if other_types else "the file is empty"
    return messages, reading


def _is_message(record: dict[str, Any]) -> bool:
    if record.get("type") == "attachment":
        return as_object(record.get("attachment")).get("type") == "queued_command"
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


@dataclass
class _Tally(Conversation):
    """Goes through a transcript's messages in order."""

    stop_is_counted: bool = False

    def add(self, message: _Message) -> None:
        self.pass_time(message.at)
        record = message.record
        if record["type"] == "assistant":
            self._reply(record, message.line, message.at)
        elif record["type"] == "user":
            self._user(record, content_blocks(record["message"].get("content")), message.line)
        else:
            self._user(record, content_blocks(record["attachment"].get("prompt")), message.line)

    def _reply(self, record: dict[str, Any], line: int, at: datetime | None) -> None:
        reply = record["message"]
        if reply.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
            return
        self.stop_is_counted = False
        reply_id = as_string(reply.get("id")) or f"line {line}"
        tokens = as_object(reply.get("usage")).get("output_tokens")
        if isinstance(tokens, int) and 0 <= tokens < 10**9:
            self.tokens_by_reply[reply_id] = tokens
        self.tokens_by_reply.setdefault(reply_id, 0)
        if model := as_string(reply.get("model")):
            self.model_by_reply[reply_id] = model
        for block in content_blocks(reply.get("content")):
            if block.get("type") == "tool_use":
                tool, arguments = as_string(block.get("name")), as_object(block.get("input"))
                target = next((arguments[key] for key in _TARGET_KEYS if as_string(arguments.get(key))), "")
                call = ToolCall(tool, _ACTIONS.get(tool, "other"), target, line, self.minute, made_at=at)
                call.in_background = bool(arguments.get("run_in_background"))
                if "old_string" in arguments:
                    call.change = as_string(arguments["old_string"]), as_string(arguments.get("new_string"))
                self.calls.setdefault(as_string(block.get("id")) or f"line {line}", call)
            elif text := as_string(block.get("text")):
                self.note("reply", text, line)

    def _user(self, record: dict[str, Any], blocks: list[dict[str, Any]], line: int) -> None:
        typed: list[str] = []
        for block in blocks:
            if block.get("type") == "tool_result":
                self._result(block, line)
            elif (text := as_string(block.get("text"))).startswith(INTERRUPT):
                # Stopping a tool call leaves a result and this note, which are one event.
                if not (self.stop_is_counted and "for tool use" in text) and not record.get("isSidechain"):
                    self.note("interrupt", "", line)
                self.stop_is_counted = False
            elif prompt := typed_prompt(text):
                typed.append(prompt)
        from_client = record.get("isMeta") or record.get("isCompactSummary") or record.get("isSidechain")
        if typed and not from_client and not any(block.get("type") == "tool_result" for block in blocks):
            self.note("prompt", "\n".join(typed), line)

    def _result(self, block: dict[str, Any], line: int) -> None:
        call = self.answered_call(as_string(block.get("tool_use_id")), line)
        call.line, call.minute, call.status = line, self.minute, "ok"
        if block.get("is_error") or call.action == "shell":
            call.output = content_text(block.get("content"))
        if block.get("is_error"):
            opening = call.output.removeprefix("<tool_use_error>").removeprefix("Error: ")
            call.status = next((status for status, texts in _NOT_ERRORS.items() if opening.startswith(texts)), "error")
            if call.status == "error" and opening.startswith("Exit code") and INTERRUPT in opening[:80]:
                call.status = "interrupted"
            call.refusal = opening.partition(_BEFORE_A_REASON)[2].strip() if call.status == "rejected" else ""
            self.interrupts += call.status == "interrupted" and not self.stop_is_counted
            self.stop_is_counted |= call.status in ("rejected", "interrupted")


def _heading(path: Path, messages: list[_Message]) -> Heading:
    first, last = messages[0].record, messages[-1].record
    is_subagent = path.name.startswith("agent-") and bool(first.get("isSidechain"))
    parent = next((folder.parent.name for folder in path.parents if folder.name == "subagents"), None)
    return Heading(
        session_id=(parent or as_string(first.get("sessionId")) or path.stem) if is_subagent else path.stem,
        is_subagent=is_subagent,
        source="claude-code",
        line=messages[0].line,
        directory=next((cwd for message in messages if (cwd := as_string(message.record.get("cwd")))), ""),
        client_version=as_string(last.get("version")),
    )
