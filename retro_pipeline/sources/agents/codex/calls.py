"""Follows each tool call to its result, which may come in its output, in an item, or in the output of a later poll."""

import posixpath
import re
from dataclasses import replace

import msgspec

from retro_pipeline.core.edits.file_changes import FileChange
from retro_pipeline.records.events import Action
from retro_pipeline.sources.agents.codex.items import Execution
from retro_pipeline.sources.agents.codex.results import Result
from retro_pipeline.sources.agents.codex.sandbox import Sandbox, has_denied
from retro_pipeline.sources.agents.codex.tool_requests import POLL, ToolRequest, fingerprint
from retro_pipeline.sources.agents.event_log import EventLog

MOST_OPEN_CALLS = 50
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:")
_OPENING = 200
_STOPPED_BY_A_SIGNAL = (130, 143)


class Call(msgspec.Struct, omit_defaults=True):
    """What is remembered of a call until it has ended."""

    action: Action = "other"
    fingerprint: str = ""
    sandbox: Sandbox = "none"
    is_poll: bool = False
    process: str = ""  # the one that it started and that outlived it, or the one that it asks after
    opening: tuple[int, str] | None = None  # the length and the fingerprint of the first text that it printed
    is_being_stopped: bool = False
    verdict: str = ""  # the status that its item or its first output points to


class OpenCalls(msgspec.Struct, omit_defaults=True):
    by_id: dict[str, Call] = {}
    sandbox: Sandbox = "none"  # that of the current turn
    stop_is_counted: bool = False  # refusing a call can end the turn too, and the two are one event

    def start(self, call_id: str, request: ToolRequest, log: EventLog) -> None:
        log.call(call_id, request.tool, request.action, request.target, request.changes, _directory(request, log))
        sandbox = "none" if request.leaves_sandbox else self.sandbox
        call = Call(request.action, request.fingerprint, sandbox, request.tool == POLL, request.process)
        self.by_id.setdefault(call_id, call)
        if request.stops_process and (command := self.starter_of(request.process)):
            self.by_id[command].is_being_stopped = True
        if len(self.by_id) > MOST_OPEN_CALLS:
            del self.by_id[next(iter(self.by_id))]

    def starter_of(self, process: str) -> str | None:
        """Returns the id of the call whose command runs as this process."""
        calls = reversed(self.by_id.items())
        return next((key for key, call in calls if process and call.process == process and not call.is_poll), None)

    def hear_output(self, call_id: str, result: Result, log: EventLog) -> None:
        call = self.by_id.get(call_id, Call())
        if call.is_poll and result.is_of_a_process:
            # What a poll hears of a command is the command's result, and not the poll's.
            self.finish(call_id, Result("ok"), log)
            if command := self.starter_of(call.process):
                self.finish(command, result, log)
        elif call.verdict == "rejected" and result.status == "interrupted":
            self.finish(call_id, Result("rejected"), log)
            self.stop_is_counted = True
        elif call.verdict == "error" and call.action != "shell" and result.status == "ok":
            self.finish(call_id, replace(result, status="error"), log)
        else:
            self.finish(call_id, result, log)

    def hear_item(self, execution: Execution, log: EventLog) -> None:
        """Notes the item of a direct call. The call's own output tells more, unless the command has outlived it."""
        call = self.by_id[execution.call_id]
        if call.process and not call.is_poll:
            self.finish_by_item(execution.call_id, execution, log)
        else:
            call.verdict = execution.result.status
            log.finish(execution.call_id, "pending", changes=_best_changes(call, execution))

    def finish_by_item(self, call_id: str, execution: Execution, log: EventLog) -> None:
        call, request, result = self.by_id[call_id], execution.request, execution.result
        if request.action == "shell" or call.fingerprint != request.fingerprint:
            log.revise_call(call_id, request.target, request.directory)
        # Older clients leave out of the item what the command printed at first.
        is_whole = not call.opening or fingerprint(result.text[: call.opening[0]]) == call.opening[1]
        self.finish(call_id, result, log, changes=_best_changes(call, execution), is_whole=is_whole)

    def finish(
        self,
        call_id: str,
        result: Result,
        log: EventLog,
        *,
        changes: list[FileChange] | None = None,
        is_whole: bool = False,
        stays_open: bool = False,
    ) -> None:
        call = self.by_id.get(call_id, Call())
        if result.status == "error" and result.exit_code is not None:
            if call.is_being_stopped or (call.process and result.exit_code in _STOPPED_BY_A_SIGNAL):
                result = Result("cancelled", result.text)
            elif call.verdict == "denied" or has_denied(call.sandbox, result.text, result.exit_code):
                result = replace(result, status="denied", denied_by="sandbox")
        elif result.status == "pending" and call.action == "shell" and has_denied(call.sandbox, result.text, None):
            call.verdict = "denied"  # it holds if the command goes on to fail
        if result.process and (opening := result.text[:_OPENING]):
            call.opening = call.opening or (len(opening), fingerprint(opening))
        call.process = result.process or call.process
        if not (stays_open or result.status == "pending"):
            self.by_id.pop(call_id, None)
        log.finish(
            call_id,
            result.status,
            result.text,
            exit_code=result.exit_code if call.action != "edit" else None,
            denied_by=result.denied_by,
            changes=changes,
            stays_open=stays_open,
            replaces_output=is_whole,
        )


def _directory(request: ToolRequest, log: EventLog) -> str:
    is_relative = request.directory and not _ABSOLUTE.match(request.directory)
    return posixpath.join(log.state.cwd, request.directory) if is_relative else request.directory


def _best_changes(call: Call, execution: Execution) -> list[FileChange] | None:
    """Returns an item's changes, unless it leaves out lines that the text of the patch showed."""
    changes = execution.request.changes
    tells_more = not call.fingerprint or any(change.lines_added is not None for change in changes)
    return changes if changes and tells_more else None
