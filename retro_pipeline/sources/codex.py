"""Codex rollouts: one record a line, each with a time, a type and a payload."""

import re
import shlex
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from retro_pipeline.core.limits import Refused
from retro_pipeline.core.locations import file_stem
from retro_pipeline.history.evidence.habits import READ_FIRST
from retro_pipeline.sources.base import ReadContext, Reading, file_time
from retro_pipeline.sources.codex_results import read_result
from retro_pipeline.sources.conversation import Conversation, Heading
from retro_pipeline.sources.json_lines import JsonLines, as_object, as_string, as_time, content_text, parse_object
from retro_pipeline.sources.tool_calls import Action, ToolCall

_RECORD_TYPES = frozenset({"session_meta", "response_item", "event_msg", "turn_context"})
_ACTIONS: dict[str, Action] = dict.fromkeys(("exec_command", "shell", "shell_command", "container.exec"), "shell")
_ACTIONS |= {"apply_patch": "edit", "update_plan": "plan", "read_file": "read", "grep_files": "search"}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
# The editor extension puts open files and attachments before the request.
_REQUEST = "## My request for Codex:"
_A_REPLAY_TAKES = timedelta(milliseconds=250)
_DEEPEST_NESTING = 8


@dataclass(frozen=True, slots=True)
class _Record:
    line: int
    kind: str  # the payload's type where it has one, else the record's
    payload: dict[str, Any]
    at: datetime | None


def _records(lines: JsonLines[dict[str, Any]]) -> Iterator[_Record]:
    for number, record in lines:
        payload, kind = as_object(record.get("payload")), as_string(record.get("type"))
        if kind in _RECORD_TYPES:
            yield _Record(number, as_string(payload.get("type")) or kind, payload, as_time(record.get("timestamp")))


def is_rollout(path: Path) -> bool:
    opening = (record for _, record in islice(JsonLines(path, parse_object), 3))
    return any("payload" in record and as_string(record.get("type")) in _RECORD_TYPES for record in opening)


def read(path: Path, context: ReadContext) -> Reading:
    records = list(_records(lines := JsonLines(path, parse_object)))
    reading = Reading(problems=lines.problems)
    meta = next((record for record in records if record.kind == "session_meta"), None)
    if not (meta and as_string(meta.payload.get("id"))):
        reading.problems.append("it is a Codex rollout without the `session_meta` that names its session")
        return reading
    # A copy of the file, or an earlier state of it, has the same records on the same lines.
    reading.ends_at = max((record.at for record in records if record.at), default=None) or file_time(path)
    places = {f"{meta.payload['id']}:{record.line}": index for index, record in enumerate(records)}
    repeated = context.claim_messages(list(places), reading.ends_at)
    own_start = max([_end_of_replay(records, meta), *(places[place] + 1 for place in repeated)])
    is_subagent = _is_subagent(meta.payload)
    rollout = _Rollout(is_typed=not is_subagent, tokens_so_far=max(map(_total_tokens, records[:own_start]), default=0))
    for record in records[own_start:]:
        rollout.add(record)
    rollout.join_outputs()
    if rollout.is_empty:
        reading.note_empty_conversation(only_repeats=own_start > 0)
        return reading
    heading = Heading(
        session_id=_topmost_session(path, meta.payload),
        is_subagent=is_subagent,
        source="codex",
        line=meta.line,
        directory=as_string(meta.payload.get("cwd")),
        client_version=as_string(meta.payload.get("cli_version")),
    )
    reading.records.append(session := rollout.session_record(heading, path))
    reading.conversation = rollout
    session.habits.pop(READ_FIRST, None)  # Codex reads through the shell, so its calls do not show this
    return reading


def _is_subagent(meta: dict[str, Any]) -> bool:
    return "subagent" in as_object(meta.get("source")) or meta.get("thread_source") == "subagent"


def _spawn(meta: dict[str, Any]) -> dict[str, Any]:
    return as_object(as_object(as_object(meta.get("source")).get("subagent")).get("thread_spawn"))


def _topmost_session(path: Path, meta: dict[str, Any]) -> str:
    """A sub-agent may have sub-agents, which name only their own parent."""
    session_id = as_string(meta.get("id"))
    for _ in range(_DEEPEST_NESTING):
        if not _is_subagent(meta):
            break
        parents = (meta.get("parent_thread_id"), _spawn(meta).get("parent_thread_id"), meta.get("forked_from_id"))
        session_id = next(filter(None, map(as_string, parents)), session_id)
        if _spawn(meta).get("depth", 1) == 1 or not (meta := _meta_of(session_id, beside=path)):
            break
    return session_id


def _meta_of(session_id: str, beside: Path) -> dict[str, Any]:
    folder = next((parent for parent in beside.parents[:4] if parent.name == "sessions"), beside.parent)
    for path in folder.rglob(f"*{file_stem(session_id)}.jsonl"):
        with suppress(OSError, Refused):  # that file's own reading reports it
            for record in islice(_records(JsonLines(path, parse_object)), 1):
                if record.payload.get("id") == session_id:
                    return record.payload
    return {}


def _end_of_replay(records: Sequence[_Record], meta: _Record) -> int:
    """A fork opens with a copy of its parent's records, all stamped with the time of the fork."""
    own_id = as_string(meta.payload.get("id"))
    has_copy = any(record.kind == "session_meta" and record.payload.get("id") != own_id for record in records)
    if not (has_copy or meta.payload.get("forked_from_id")):
        return 0
    turns = [
        (index, as_string(one.payload.get("turn_id")))
        for index, one in enumerate(records)
        if one.kind == "task_started"
    ]
    # Ids of version 7 sort by the time at which they were made.
    if turns and all(id_[14:15] == "7" for id_ in (own_id, *(turn_id for _, turn_id in turns))):
        return next((index for index, turn_id in turns if turn_id[:13] >= own_id[:13]), len(records))
    later = (index for index, one in enumerate(records) if one.at and meta.at and one.at - meta.at > _A_REPLAY_TAKES)
    return next(later, len(records))


def _total_tokens(record: _Record) -> int:
    total = as_object(as_object(record.payload.get("info")).get("total_token_usage")).get("output_tokens")
    return total if record.kind == "token_count" and isinstance(total, int) and 0 <= total < 10**12 else 0


def _command(arguments: dict[str, Any]) -> str:
    command = arguments.get("cmd") or arguments.get("command")
    if not isinstance(command, list):
        return as_string(command)
    words = [str(word) for word in command if not isinstance(word, dict | list)]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)


@dataclass
class _Rollout(Conversation):
    is_typed: bool = True  # a sub-agent's requests are its parent's, and no person's
    tokens_so_far: int = 0
    model: str = ""
    # Commands that outlived their call, by their process's id; and the calls that ask after them.
    running: dict[str, ToolCall] = field(default_factory=dict)
    polls: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By the call's identity. A command may be polled thousands of times.
    outputs: dict[int, deque[str]] = field(default_factory=dict)

    def add(self, record: _Record) -> None:
        self.pass_time(record.at)
        payload = record.payload
        if record.kind == "turn_context":
            self.model = as_string(payload.get("model")) or self.model
        elif record.kind == "user_message":
            if self.is_typed and (request := as_string(payload.get("message")).rpartition(_REQUEST)[2].strip()):
                self.note("prompt", request, record.line)
        elif record.kind == "agent_message":
            self.note("reply", as_string(payload.get("message")), record.line)
        elif record.kind == "turn_aborted":
            if self.is_typed and payload.get("reason", "interrupted") == "interrupted":
                self.note("interrupt", "", record.line)
        elif record.kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self._call(record)
        elif record.kind in ("function_call_output", "custom_tool_call_output"):
            self._result(record)
        elif (total := _total_tokens(record)) and total != self.tokens_so_far:
            # The count is cumulative, and starts again when a session is resumed or forked.
            self.tokens_by_reply[str(record.line)] = total - self.tokens_so_far * (total > self.tokens_so_far)
            self.tokens_so_far = total
            self.model_by_reply |= {str(record.line): self.model} if self.model else {}

    def _call(self, record: _Record) -> None:
        payload = record.payload
        tool, call_id = as_string(payload.get("name")) or "shell", as_string(payload.get("call_id")) or str(record.line)
        written = as_string(payload.get("arguments")).encode("utf-8", "replace")
        arguments = parse_object(written) or as_object(payload.get("action"))
        call = ToolCall(
            tool, _ACTIONS.get(tool, "other"), _command(arguments), record.line, self.minute, made_at=record.at
        )
        patch = as_string(payload.get("input") or arguments.get("input"))
        if call.action == "shell" and call.target.lstrip("'").startswith("apply_patch"):
            call.tool, call.action, patch = "apply_patch", "edit", call.target
        if call.action == "edit":
            call.target, *call.other_targets = [name.strip() for name in _PATCHED_FILE.findall(patch)] or [""]
        elif call.action != "shell":
            call.target = as_string(arguments.get("file_path") or arguments.get("path"))
        if tool == "write_stdin":
            self.polls[call_id] = {key: one for key, one in arguments.items() if not isinstance(one, dict | list)}
        self.calls.setdefault(call_id, call)

    def _result(self, record: _Record) -> None:
        call_id, output = as_string(record.payload.get("call_id")), record.payload.get("output")
        call = self.answered_call(call_id, record.line)
        result = read_result(content_text(as_object(output).get("content", output)))
        poll = self.polls.get(call_id, {})
        if result.is_of_a_process and (command := self.running.get(str(poll.get("session_id")))):
            # What a later call hears of a command is the command's result, and not that call's.
            call.status, call = "ok", command
            if "\x03" in as_string(poll.get("chars")):
                self.running.pop(str(poll.get("session_id")))
                call.status = "cancelled"
                return
        call.line, call.minute, call.status = record.line, self.minute, result.status
        pieces = self.outputs.setdefault(id(call), deque())
        if call.action == "shell" or result.status == "error":
            pieces.append(result.text)
        if result.process:
            self.running[result.process] = call
        elif result.exit_code and call.action == "shell":
            pieces.appendleft(f"Exit code {result.exit_code}\n")

    def join_outputs(self) -> None:
        for call in self.calls.values():
            call.output = "".join(self.outputs.pop(id(call), ()))
