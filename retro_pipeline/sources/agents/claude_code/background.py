"""Follows the commands that Claude Code runs in the background, whose results come in later records."""

import re
from typing import Any

import msgspec

from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.json_values import as_string
from retro_pipeline.records.events import Status
from retro_pipeline.sources.agents.event_log import EventLog

_STARTED = re.compile(r"Command (?:running in|[^\n]{0,120}?) ?background(?:ed)?\b[^\n]{0,40}?ID: ([\w-]{1,40})")
_NOTICE = re.compile(r"<task-notification>(.*?)(?:</task-notification>|\Z)", re.DOTALL)
_TASK = re.compile(r"<task-id>([\w-]{1,40})<")
_STATUS = re.compile(r"<status>(\w+)<")
_EXIT_CODE = re.compile(r"<exit_code>(-?\d{1,10})<|exit code (-?\d{1,10})\)?</summary>")
_PRINTED = re.compile(r"<(?:output|stdout|stderr)>\n?(.*)</(?:output|stdout|stderr)>", re.DOTALL)
_OUTPUT_FILE = re.compile(r"tasks[/\\]([\w-]{1,40})\.output\b")
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_ENDINGS: dict[str, Status] = {"completed": "ok", "failed": "error", "killed": "cancelled", "stopped": "cancelled"}
_STOPPED_BY_A_SIGNAL = (129, 130, 137, 143, 144)
_SHOW_THE_END = ("cat", "tail", "sleep", "echo", "wc")
_MOST_TASKS = 20


class BackgroundTasks(msgspec.Struct, omit_defaults=True):
    calls: dict[str, str] = {}  # by a task's id: the call that started it
    readers: dict[str, str] = {}  # by the id of a call that asks after a task: that task's id

    def has_started(self, call_id: str, text: str, details: dict[str, Any]) -> bool:
        """Tells whether a command's result only says that it goes on in the background, and notes its task."""
        started = _STARTED.match(text)
        if task := as_string(details.get("backgroundTaskId"))[:40] or (started and started[1]):
            self.calls = dict([*self.calls.items(), (task, call_id)][-_MOST_TASKS:])
        return bool(task)

    def note_call(self, call_id: str, target: str, arguments: dict[str, Any]) -> None:
        if self.calls:
            named = [arguments.get(key) for key in ("task_id", "bash_id", "shell_id")]
            tasks = {one for one in (*map(as_string, named), *_OUTPUT_FILE.findall(target)) if one in self.calls}
            # A search of the output may hide its failures.
            is_unfiltered = "offset" not in arguments and "limit" not in arguments and "pattern" not in arguments
            if "command" in arguments:
                is_unfiltered = all(step.program in _SHOW_THE_END for step in invocations(target))
            if len(tasks) == 1 and is_unfiltered:
                self.readers[call_id] = tasks.pop()

    def hear_result(self, call_id: str, text: str, log: EventLog) -> None:
        """Credits what a later call reads of a background task to the command that started the task."""
        if task := self.readers.pop(call_id, None):
            if _STATUS.search(head := text.partition("<output>")[0][:500]):
                self._update(task, head, printed[1] if (printed := _PRINTED.search(text)) else "", log)
            elif text.startswith('{"message":"Successfully'):
                self._update(task, "<status>stopped<", "", log)
            elif (call := log.open_call(self.calls.get(task, ""))) and call.status != "pending":
                self._update(task, "", _LINE_NUMBER.sub("", text), log)

    def hear_notices(self, text: str, log: EventLog) -> None:
        for notice in _NOTICE.findall(text) if self.calls else ():
            if task := _TASK.search(notice):
                self._update(task[1], notice, "", log)

    def _update(self, task: str, report: str, printed: str, log: EventLog) -> None:
        if not (call := log.open_call(call_id := self.calls.get(task, ""))):
            return
        status, exit_code = call.status, call.exit_code
        if status == "pending" and (stated := _STATUS.search(report)):
            status = _ENDINGS.get(stated[1], status)
            exit_code = (
                int(code[1] or code[2]) if (code := _EXIT_CODE.search(report)) else 0 if status == "ok" else None
            )
            if exit_code:
                status = "cancelled" if exit_code in _STOPPED_BY_A_SIGNAL else "error"  # as when a server is stopped
        if status != "pending" and not (printed or call.output):
            printed = "…"  # an output that nobody has read must not pass for an empty one
        log.finish(call_id, status, printed and f"{printed}\n", exit_code=exit_code, stays_open=True)
