"""Goes through the records of a Codex rollout."""

import re
import shlex
from pathlib import Path
from typing import Any

import msgspec

from retro_pipeline.core.locations import file_stem
from retro_pipeline.records.events import Action
from retro_pipeline.sources.agents.codex.results import read_result
from retro_pipeline.sources.agents.event_log import EventLog
from retro_pipeline.sources.agents.file_changes import FileChange
from retro_pipeline.sources.json_lines import as_object, as_string, as_time, content_text, opening_lines, parse_object

RECORD_TYPES = frozenset({"session_meta", "response_item", "event_msg", "turn_context", "compacted"})
_ACTIONS: dict[str, Action] = dict.fromkeys(("exec_command", "shell", "shell_command", "container.exec"), "shell")
_ACTIONS |= {"apply_patch": "edit", "update_plan": "plan", "read_file": "read", "grep_files": "search"}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
# The editor extension puts open files and attachments before the request.
_REQUEST = "## My request for Codex:"
_DEEPEST_NESTING = 8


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
        for line in opening_lines(path):
            if (meta := as_object((parse_object(line) or {}).get("payload"))).get("id") == session_id:
                return meta
    return {}


def _command(arguments: dict[str, Any]) -> str:
    command = arguments.get("cmd") or arguments.get("command")
    if not isinstance(command, list):
        return as_string(command)
    words = [str(word) for word in command if not isinstance(word, dict | list)]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)


class RolloutReader(msgspec.Struct, omit_defaults=True):
    thread: str = ""
    tokens_so_far: int = 0
    model: str = ""
    running: dict[str, str] = {}  # by a process's id: the call that started it
    polls: dict[str, str] = {}  # by the id of a call that asks after a process: that process's id

    def read(self, record: dict[str, Any], log: EventLog) -> bool:
        payload, log.at = as_object(record.get("payload")), as_time(record.get("timestamp"))
        kind, is_typed = as_string(payload.get("type") or record.get("type")), not log.heading.is_subagent
        if kind == "session_meta" and not self.thread:
            self.thread, heading = as_string(payload.get("id")), log.heading
            heading.session_id, heading.is_subagent = _topmost_session(log.path, payload), _is_subagent(payload)
            heading.line, heading.client_version = log.line, as_string(payload.get("cli_version"))
            log.work_in(as_string(payload.get("cwd")))
        log.enter(f"{self.thread}:{log.line}")
        total = as_object(as_object(payload.get("info")).get("total_token_usage")).get("output_tokens")
        if kind == "turn_context":
            self.model = as_string(payload.get("model")) or self.model
        elif kind == "user_message":
            if request := as_string(payload.get("message")).rpartition(_REQUEST)[2].strip():
                log.turn("person" if is_typed else "program", "prompt", request)
        elif kind == "agent_message":
            log.turn("agent", "reply", as_string(payload.get("message")))
        elif kind == "turn_aborted" and is_typed and payload.get("reason", "interrupted") == "interrupted":
            log.turn("program", "interrupt")
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self._call(payload, log)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._result(payload, log)
        elif isinstance(total, int) and total != self.tokens_so_far:
            new = total - self.tokens_so_far * (total > self.tokens_so_far)
            log.reply_usage(str(log.line), self.model, (0, new, 0, 0))
            self.tokens_so_far = total
        return as_string(record.get("type")) in RECORD_TYPES

    def _call(self, payload: dict[str, Any], log: EventLog) -> None:
        tool, call_id = as_string(payload.get("name")) or "shell", as_string(payload.get("call_id")) or str(log.line)
        written = as_string(payload.get("arguments")).encode("utf-8", "replace")
        arguments = parse_object(written) or as_object(payload.get("action"))
        action, target = _ACTIONS.get(tool, "other"), _command(arguments)
        patch = as_string(payload.get("input") or arguments.get("input"))
        if action == "shell" and target.lstrip("'").startswith("apply_patch"):
            tool, action, patch = "apply_patch", "edit", target
        changes = [FileChange(name.strip(), "patch") for name in _PATCHED_FILE.findall(patch)]
        if action != "shell":
            target = changes[0].file if changes else as_string(arguments.get("file_path") or arguments.get("path"))
        if tool == "write_stdin":
            self.polls[call_id] = str(arguments.get("session_id"))
        log.call(call_id, tool, action, target, changes)

    def _result(self, payload: dict[str, Any], log: EventLog) -> None:
        call_id, output = as_string(payload.get("call_id")), payload.get("output")
        result = read_result(content_text(as_object(output).get("content", output)))
        if result.is_of_a_process and (command := self.running.get(self.polls.pop(call_id, ""))):
            log.finish(call_id, "ok")
            call_id = command
        log.finish(call_id, result.status, result.text, exit_code=result.exit_code)
        if result.process:
            self.running[result.process] = call_id
