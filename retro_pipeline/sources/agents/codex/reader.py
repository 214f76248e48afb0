"""Goes through the records of a Codex rollout."""

from typing import Any

import msgspec

from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import digest
from retro_pipeline.sources.agents.codex.calls import OpenCalls
from retro_pipeline.sources.agents.codex.items import ITEM_TYPES, execution_of
from retro_pipeline.sources.agents.codex.results import Result, read_result
from retro_pipeline.sources.agents.codex.sandbox import sandbox_of
from retro_pipeline.sources.agents.codex.script_output import read_script_output
from retro_pipeline.sources.agents.codex.scripts import SCRIPT_TOOL, Scripts
from retro_pipeline.sources.agents.codex.threads import Copy, is_imported, note_heading
from retro_pipeline.sources.agents.codex.tool_requests import process_id, tool_request
from retro_pipeline.sources.agents.codex.turns import Authors, note_agents_message, note_injected_text
from retro_pipeline.sources.agents.codex.usage import Usage
from retro_pipeline.sources.agents.event_log import EventLog
from retro_pipeline.sources.json_lines import as_time, content_text, parse_object

RECORD_TYPES = frozenset(
    "session_meta response_item event_msg turn_context token_usage_record compacted world_state "
    "inter_agent_communication_metadata".split()
)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_HOSTED_CALLS = ("web_search_call", "tool_search_call", "image_generation_call")  # these have no output of their own
_MIGRATED_ID = "item-"
_LONGEST_NAME = 100


class RolloutReader(msgspec.Struct, omit_defaults=True):
    thread_id: str = ""
    file_key: str = ""  # the same in every copy of this file
    model: str = ""
    is_paginated: bool = False
    inherits_totals: bool = False  # until the model first answers, the totals are those of the thread's earlier file
    is_reviewing: bool = False  # the records repeat what a sub-agent's own file has
    copy: Copy | None = None
    authors: Authors = msgspec.field(default_factory=Authors)
    usage: Usage = msgspec.field(default_factory=Usage)
    calls: OpenCalls = msgspec.field(default_factory=OpenCalls)
    scripts: Scripts = msgspec.field(default_factory=Scripts)

    def read(self, record: dict[str, Any], log: EventLog) -> bool:
        if (record_type := as_string(record.get("type"))) not in RECORD_TYPES:
            return False
        payload, log.at = as_object(record.get("payload")), as_time(record.get("timestamp"))
        kind = as_string(payload.get("type"))
        if record_type == "session_meta":
            self._meta(payload, log)
            return True
        self._follow_copy(as_string(payload.get("turn_id")) if kind == "task_started" else None, log)
        # A migration keeps a record's time, but not its line.
        log.enter(f"{self.file_key}:{log.at.timestamp() if log.at else log.line}")
        if record_type == "turn_context":
            self.model = mask(as_string(payload.get("model")))[:_LONGEST_NAME] or self.model
            self.calls.sandbox = sandbox_of(payload)
            log.work_in(as_string(payload.get("cwd")))
        elif kind == "token_count":
            is_inherited = bool(self.copy) or self.inherits_totals
            self.usage.hear_totals(as_object(payload.get("info")), self.model, log, is_inherited)
        elif self.copy:
            pass
        elif record_type == "token_usage_record":
            self.usage.hear_record(payload, self.model, log)
        elif record_type == "event_msg":
            self._event(kind, payload, log)
        elif record_type == "response_item":
            self._response_item(kind, payload, log)
        return True

    def _meta(self, meta: dict[str, Any], log: EventLog) -> None:
        thread_id, base = mask(as_string(meta.get("id")))[:_LONGEST_NAME], as_object(meta.get("history_base"))
        if not self.thread_id:
            note_heading(meta, log)
            # After a revert the thread goes on in a new file, which names the place that it goes on from.
            self.thread_id, self.file_key = thread_id, digest(thread_id, base.get("end_ordinal_exclusive"), length=16)
            self.is_paginated = self.scripts.has_items = meta.get("history_mode") == "paginated"
            self.authors, self.inherits_totals = Authors.of_thread(meta), bool(base)
            self.copy = Copy(log.at) if meta.get("forked_from_id") and not base else None
        elif thread_id == self.thread_id:
            log.heading.branch = as_string(as_object(meta.get("git")).get("branch")) or log.heading.branch
        elif not log.state.events:
            self.copy = self.copy or Copy(log.at)

    def _follow_copy(self, turn_id: str | None, log: EventLog) -> None:
        if turn_id and is_imported(turn_id) and not log.state.has_request:
            self.copy, log.heading.unused_reason = Copy(), "a copy of a session that Codex imported from another agent"
        if self.copy and self.copy.ends_with(turn_id, self.thread_id, log.at):
            self.copy, log.heading.unused_reason = None, ""

    def _event(self, kind: str, event: dict[str, Any], log: EventLog) -> None:
        if kind == "item_completed":
            item = as_object(event.get("item"))
            self._item(as_string(item.get("type")), item, log)
        elif kind in ITEM_TYPES:
            self._item(ITEM_TYPES[kind], event, log)
        elif kind == "task_started":
            self.authors.start_turn(event)
            self.scripts.start_turn()
            self.calls.stop_is_counted = False
        elif kind == "task_complete":
            self.is_reviewing = False
        elif kind == "turn_aborted":
            is_interrupt = event.get("reason", "interrupted") == "interrupted" and not self.calls.stop_is_counted
            if is_interrupt and not self.authors.is_delegated:
                log.turn("program", "interrupt")
            self.is_reviewing = self.calls.stop_is_counted = False

    def _item(self, kind: str, item: dict[str, Any], log: EventLog) -> None:
        if kind in ("EnteredReviewMode", "ExitedReviewMode"):
            self.is_reviewing = kind == "EnteredReviewMode"
            if self.is_reviewing:
                log.turn("program", "prompt", f"Review {as_string(item.get('user_facing_hint'))}".strip())
        elif self.is_reviewing:
            pass
        elif kind == "UserMessage":
            # A migration cannot give a script's commands the items that they never had.
            self.scripts.has_items = self.is_paginated and not as_string(item.get("id")).startswith(_MIGRATED_ID)
            self.authors.note_prompt(_text(item), log)
        elif kind in ("AgentMessage", "Plan"):
            self.inherits_totals = False
            if text := _text(item):
                log.turn("agent", "reply", text)
        elif kind == "HookPrompt":
            log.turn("program", "notice", content_text(item.get("fragments")))
        elif execution := execution_of(kind, item):
            if execution.call_id in self.calls.by_id:
                self.calls.hear_item(execution, log)
            else:
                self.scripts.hear_item(execution, self.calls, log)

    def _response_item(self, kind: str, item: dict[str, Any], log: EventLog) -> None:
        call_id = as_string(item.get("call_id")) or f"line {log.line}"
        if kind == "message" and item.get("role") != "assistant":
            note_injected_text(item, log, has_hook_items=self.is_paginated)
        elif kind == "agent_message":
            note_agents_message(item, log)
        elif kind in _CALLS:
            self.inherits_totals = False
            self._call(call_id, item, log)
        elif kind in _OUTPUTS:
            self._output(call_id, as_object(output := item.get("output")).get("content", output), log)
        elif kind in _HOSTED_CALLS:
            log.call(call_id, kind.removesuffix("_call"), "other")
            log.finish(call_id, "error" if item.get("status") == "failed" else "ok")

    def _call(self, call_id: str, call: dict[str, Any], log: EventLog) -> None:
        tool, namespace = as_string(call.get("name")) or "shell", as_string(call.get("namespace"))
        written = as_string(call.get("arguments")).encode("utf-8", "replace")
        argument = as_string(call.get("input")) or parse_object(written) or call.get("action")
        if tool == SCRIPT_TOOL and isinstance(argument, str):
            self.scripts.start(call_id, argument, self.calls, log)
            return
        if tool == "wait":
            self.scripts.note_wait(call_id, process_id(as_object(argument).get("cell_id")))
        tool = f"{namespace.rstrip('_')}__{tool.lstrip('_')}" if namespace.startswith("mcp__") else tool
        self.calls.start(call_id, tool_request(tool, argument), log)

    def _output(self, call_id: str, output: Any, log: EventLog) -> None:
        if script_id := self.scripts.waits.pop(call_id, None):
            self.calls.finish(call_id, Result("ok"), log)
        if (script_id := script_id or call_id) in self.scripts.running:
            self.scripts.hear_output(script_id, read_script_output(output), self.calls, log)
        elif script_id == call_id:
            self.calls.hear_output(call_id, read_result(content_text(output)), log)


def _text(item: dict[str, Any]) -> str:
    return content_text(item.get("message") or item.get("text") or item.get("content")).strip()
