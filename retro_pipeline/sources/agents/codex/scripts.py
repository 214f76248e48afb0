"""Code mode, in which one `exec` call holds a script that calls the tools. Each of those is a call of its own.

The script's text tells which calls it means to make. Their results come from the client's items, and for a call
without an item from what the script printed.
"""

import re
import shlex
from contextlib import suppress
from dataclasses import replace

import msgspec

from retro_pipeline.sources.agents.codex.calls import MOST_OPEN_CALLS, Call, OpenCalls
from retro_pipeline.sources.agents.codex.items import Execution
from retro_pipeline.sources.agents.codex.javascript import places_of_printing, tool_calls_in
from retro_pipeline.sources.agents.codex.results import Result
from retro_pipeline.sources.agents.codex.sandbox import has_denied
from retro_pipeline.sources.agents.codex.script_output import ScriptOutput, joined_by_process
from retro_pipeline.sources.agents.codex.tool_requests import POLL, ToolRequest, command_line, fingerprint, tool_request
from retro_pipeline.sources.agents.event_log import EventLog

SCRIPT_TOOL = "exec"
_NESTED_ID = "exec-"
_OF_JAVASCRIPT = re.compile(r"(?:Uncaught )?\w*Error\b")
_OF_A_PATCH = re.compile(r"apply_patch |patch rejected")
_OF_A_COMMAND = re.compile(r"(?:exec_command|shell\w*) failed|Exit code: |approval policy")
_NAMED_COMMAND = re.compile(r"`(\S+ -\w+ .*?)`(?::| rejected)|\. Command: (.*)", re.DOTALL)
_MOST_SCRIPTS = 10


class Script(msgspec.Struct, omit_defaults=True):
    calls: list[str] = []  # the ids of its calls, in the order of its text
    unprinted: list[str] = []  # those of its commands and polls whose results it has not printed yet
    printed: list[str] = []
    polls: bool = False
    names_its_codes: bool = False  # whether its text mentions a command's exit code or process
    last_item: tuple[str, str] | None = None  # the action and the status
    cell: str = ""  # its number, if it has outlived its call


class Scripts(msgspec.Struct, omit_defaults=True):
    running: dict[str, Script] = {}  # by the id of the `exec` call
    waits: dict[str, str] = {}  # by the id of a call that waits for a script: that script's id
    has_items: bool = False  # whether the client records an item for each command and patch that it carries out

    def start(self, script_id: str, source: str, calls: OpenCalls, log: EventLog) -> None:
        script = Script(names_its_codes="exit_code" in source or ".session_id" in source)
        for number, (tool, argument) in enumerate(tool_calls_in(source)[:MOST_OPEN_CALLS]):
            calls.start(call_id := f"{script_id}/{number}", request := tool_request(tool, argument), log)
            script.calls.append(call_id)
            script.polls |= tool == POLL
            # A poll of a process that the script has only just started gives no result of its own.
            if request.action == "shell" or request.process:
                script.unprinted.append(call_id)
        if places := places_of_printing(source, len(script.calls)):
            script.unprinted.sort(key=dict(zip(script.calls, places, strict=True)).__getitem__)
        self.running = dict([*self.running.items(), (script_id, script)][-_MOST_SCRIPTS:])

    def note_wait(self, call_id: str, cell: str) -> None:
        waited_for = [(call_id, key) for key, script in self.running.items() if cell and script.cell == cell]
        self.waits = dict([*self.waits.items(), *waited_for][-_MOST_SCRIPTS:])

    def hear_item(self, execution: Execution, calls: OpenCalls, log: EventLog) -> None:
        """Notes an item that has no direct call's id."""
        if not (self.running or execution.call_id.startswith(_NESTED_ID)):
            return  # its call has ended
        if not (call_id := calls.starter_of(execution.process) or self._call_of(execution, calls)):
            calls.start(call_id := execution.call_id or f"line {log.line}", execution.request, log)
        if script := next(reversed(self.running.values()), None):
            script.last_item = execution.request.action, execution.result.status
        if (row := log.open_call(call_id)) and row.status == "interrupted":
            calls.finish(call_id, Result("interrupted"), log)
        else:
            calls.finish_by_item(call_id, execution, log)

    def _call_of(self, execution: Execution, calls: OpenCalls) -> str | None:
        """Returns the open call that fits an item best. A command may end long after its script."""
        request = execution.request
        current = {call_id for script in self.running.values() for call_id in script.calls}
        fits: dict[str, tuple[bool, bool, bool]] = {}
        for call_id, call in calls.by_id.items():
            if call.action == request.action and not call.process and not call.is_poll:
                is_current = call_id in current and call.action != "other"
                fit = (call.fingerprint == request.fingerprint, is_current, not call.fingerprint)
                if any(fit):
                    fits[call_id] = fit
        return max(fits, key=fits.__getitem__, default=None)

    def start_turn(self) -> None:
        """Forgets the scripts that never answered."""
        self.running = {key: script for key, script in self.running.items() if script.cell}

    def hear_output(self, script_id: str, output: ScriptOutput, calls: OpenCalls, log: EventLog) -> None:
        script = self.running[script_id]
        if self._hear_results(script, output, calls, log):
            output = replace(output, texts=[]) if script.unprinted else output  # the text is the other commands'
        if output.cell:
            script.cell = output.cell
            if not self.has_items and len(script.unprinted) == 1 and script.unprinted[0] in calls.by_id:
                calls.finish(script.unprinted[0], Result("pending", output.text), log)
            return
        del self.running[script_id]
        waiting = [call_id for call_id in script.calls if call_id in calls.by_id and call_id not in script.printed]
        if output.failure:
            waiting = self._hear_failure(script_id, script, waiting, output.failure, calls, log)
        elif not (script.calls or script.last_item):
            log.call(script_id, SCRIPT_TOOL, "other")
            log.finish(script_id, "ok", output.text)
        self._settle(script, waiting, output, calls, log)

    def _hear_results(self, script: Script, output: ScriptOutput, calls: OpenCalls, log: EventLog) -> bool:
        """Gives the printed results to the commands in their order, if their numbers agree. Tells whether it did."""
        results, is_complete = output.results(), not (output.cell or output.failure)
        if script.polls and len(results) != len(script.unprinted):
            results = joined_by_process(results)
        if is_complete and len(results) != len(script.unprinted):
            script.unprinted = [call_id for call_id in script.unprinted if call_id in calls.by_id]
        is_a_loop = len(results) > len(script.unprinted) == 1 and not self.has_items
        if is_a_loop and (row := log.open_call(first := script.unprinted[0])):
            for number in range(1, min(len(results), MOST_OPEN_CALLS)):
                script.unprinted.append(call_id := f"{first}/{log.line}/{number}")
                calls.start(call_id, ToolRequest(row.tool, row.action, row.target), log)
        # A script that has not got to its end has printed the results of its first commands.
        if len(results) > len(script.unprinted) or (is_complete and len(results) < len(script.unprinted)):
            return False
        for result in results:
            script.printed.append(call_id := script.unprinted.pop(0))
            if call_id in calls.by_id:
                calls.hear_output(call_id, result, log)
        return bool(results)

    def _hear_failure(
        self, script_id: str, script: Script, waiting: list[str], failure: Result, calls: OpenCalls, log: EventLog
    ) -> list[str]:
        """Gives the failure to the call that raised it, and cancels those after it. Returns those before it."""
        last_action, last_status = script.last_item or ("", "")
        if last_status == "rejected" and failure.status == "interrupted":
            calls.stop_is_counted, failure = True, Result("rejected")
        is_scripts_own = failure.status == "error" and _OF_JAVASCRIPT.match(failure.text)
        has_item = last_status == failure.status and not is_scripts_own and _may_raise(last_action, failure)
        # An item shows that the script got as far as its call.
        reached = max((index for index, call_id in enumerate(script.calls) if call_id not in waiting), default=-1)
        ahead = script.calls[reached + 1 :]
        culprit = None if is_scripts_own or has_item else _culprit(ahead or waiting, failure, calls)
        if culprit:
            # The item of an interrupted command comes when the process ends.
            is_awaited = self.has_items and failure.status in ("interrupted", "cancelled")
            calls.finish(culprit, failure, log, stays_open=is_awaited)
        elif not has_item:
            log.call(script_id, SCRIPT_TOOL, "other")
            log.finish(script_id, failure.status, failure.text, denied_by=failure.denied_by)
        if is_scripts_own and not self.has_items and not failure.text.startswith("SyntaxError"):
            return [call_id for call_id in waiting if call_id not in ahead]  # of the others nothing is known
        unreached = ahead[ahead.index(culprit) + 1 :] if culprit in ahead else ahead
        for call_id in unreached:
            calls.finish(call_id, Result("cancelled"), log, stays_open=self.has_items)  # it may run in parallel
        return [call_id for call_id in waiting if call_id != culprit and call_id not in unreached]

    def _settle(
        self, script: Script, waiting: list[str], output: ScriptOutput, calls: OpenCalls, log: EventLog
    ) -> None:
        """Ends the calls that the script got past, but that have neither an item nor a printed result."""
        commands = [call_id for call_id in script.unprinted if call_id in waiting]
        shares = dict(
            zip(commands, output.shares(len(commands), script.names_its_codes) if commands else (), strict=True)
        )
        caught = output.caught_failure()
        for call_id in waiting:
            call = calls.by_id.get(call_id, Call())
            if call.action == "edit":
                calls.finish(call_id, caught or Result("cancelled" if self.has_items else "ok"), log)
                caught = None
            elif call_id in shares:
                self._settle_command(call_id, call, shares[call_id], calls, log)
            else:
                calls.finish(call_id, Result("ok", output.text), log)

    def _settle_command(self, call_id: str, call: Call, share: Result, calls: OpenCalls, log: EventLog) -> None:
        if share.is_of_a_process:
            calls.hear_output(call_id, share, log)
        elif call.is_poll:
            calls.finish(call_id, Result("ok"), log)
            if not self.has_items and (command := calls.starter_of(call.process)):
                calls.finish(command, share, log, stays_open=True)
        elif has_denied(call.sandbox, share.text if self.has_items else share.text.strip().rpartition("\n")[2], None):
            # The client records no item for a command that the sandbox stops at once.
            calls.finish(call_id, replace(share, status="denied", denied_by="sandbox"), log, stays_open=self.has_items)
        else:
            calls.finish(call_id, Result("pending") if self.has_items else share, log)


def _may_raise(action: str, failure: Result) -> bool:
    if _OF_A_PATCH.match(failure.text):
        return action == "edit"
    if _OF_A_COMMAND.match(failure.text):
        return action == "shell"
    return failure.status != "error" or action != "shell"


def _culprit(candidates: list[str], failure: Result, calls: OpenCalls) -> str | None:
    """Returns the call whose command the failure names, else the first that could have raised it."""
    named = _NAMED_COMMAND.search(failure.text[:10_000])
    command = named[2] if named else None
    with suppress(ValueError):
        command = command_line(shlex.split(named[1])) if named and named[1] else command
    fitting = [call_id for call_id in candidates if _may_raise(calls.by_id[call_id].action, failure)]
    exact = (call_id for call_id in fitting if command and calls.by_id[call_id].fingerprint == fingerprint(command))
    return next(exact, None) or next(iter(fitting), None)
