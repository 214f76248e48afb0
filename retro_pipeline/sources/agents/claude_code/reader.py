"""Goes through the records of a Claude Code transcript."""

import re

import msgspec

from retro_pipeline.core.edits.claude_code import planned_changes, recorded_changes
from retro_pipeline.core.json_values import as_string
from retro_pipeline.core.masking import mask
from retro_pipeline.records.events import Action
from retro_pipeline.sources.agents.claude_code.background import BackgroundTasks
from retro_pipeline.sources.agents.claude_code.records import Block, Message, Record
from retro_pipeline.sources.agents.claude_code.results import bad_ending, whole_output
from retro_pipeline.sources.agents.claude_code.turns import HOST_PREAMBLE, INTERRUPT, user_text
from retro_pipeline.sources.agents.event_log import EventLog
from retro_pipeline.sources.json_lines import COMPRESSED, as_time

_ACTIONS: dict[str, Action] = {
    "Read": "read", "Glob": "search", "Grep": "search", "LS": "search", "Bash": "shell", "PowerShell": "shell",
    "Edit": "edit", "MultiEdit": "edit", "Write": "edit", "NotebookEdit": "edit",
    "EnterPlanMode": "plan", "ExitPlanMode": "plan", "TodoWrite": "plan", "TaskCreate": "plan",
}  # fmt: skip
_TARGET_KEYS = ("command", "file_path", "notebook_path", "path")
# Some releases end a command's result with a name by which the agent can run it again.
_RERUN_NAME = re.compile(r"\[rerun: (b\d{1,6})\]\s*\Z")
_MOST_RERUNS, _LONGEST_RERUN = 20, 500
# The client's own bookkeeping. Each release adds types, which are passed over too unless they are most of a file.
_NO_MESSAGES = frozenset(
    "summary system progress attachment file-history-snapshot file-history-delta queue-operation last-prompt mode "
    "permission-mode ai-title custom-title agent-name agent-color agent-setting pr-link bridge-session tag "
    "worktree-state".split()
)


class TranscriptReader(msgspec.Struct, omit_defaults=True):
    opens_with_queued_text: bool = False  # the only mark of a headless run before records had an `entrypoint`
    has_host: bool = False  # an application relays what a person types, by the interface that scripts use
    stop_is_counted: bool = False
    command_is_unanswered: bool = False
    reruns: dict[str, str] = {}  # the latest commands by their names, masked
    background: BackgroundTasks = msgspec.field(default_factory=BackgroundTasks)

    def read(self, record: Record, log: EventLog) -> bool:
        if (blocks := record.blocks) is None:
            self.opens_with_queued_text |= log.line == 1 and record.type == "queue-operation" and bool(record.content)
            return record.type in _NO_MESSAGES
        reply = record.message if record.type == "assistant" else None
        if log.enter(record.uuid, reply.id if reply else ""):
            log.at = as_time(record.timestamp)
            _note_heading(record, log)
            if not reply:
                self._user(record, blocks, log)
            elif reply.model != "<synthetic>" and not record.is_api_error_message:
                self._reply(reply, blocks, log)
        return True

    def _reply(self, reply: Message, blocks: list[Block], log: EventLog) -> None:
        if self.command_is_unanswered:
            log.revise_last_turn("person", "prompt")  # a command that the agent answers was a request after all
        self.stop_is_counted = self.command_is_unanswered = False
        tokens = msgspec.structs.astuple(reply.usage) if reply.usage else None
        log.reply_usage(reply.id or f"line {log.line}", reply.model, tokens)
        for block in blocks:
            if block.type == "tool_use":
                self._call(block, log)
            elif block.text.strip():
                log.turn("agent", "reply", block.text)

    def _call(self, block: Block, log: EventLog) -> None:
        arguments, action = block.input or {}, _ACTIONS.get(block.name, "other")
        target = next(filter(None, (as_string(arguments.get(key)) for key in _TARGET_KEYS)), "")
        target = target or self.reruns.get(as_string(arguments.get("rerun")), "")
        call_id = block.id or f"line {log.line}"
        changes = planned_changes(target, arguments) if action == "edit" else ()
        log.call(call_id, block.name or "unnamed", action, target, changes)
        self.background.note_call(call_id, target, arguments)

    def _user(self, record: Record, blocks: list[Block], log: EventLog) -> None:
        texts, has_result = [], False
        for block in blocks:
            if block.type == "tool_result":
                self._result(block, record, log)
                has_result = True
            elif block.text.startswith(INTERRUPT):
                # Stopping a tool call leaves a result and this note, which are one event.
                if not (self.stop_is_counted and "for tool use" in block.text) and not record.is_sidechain:
                    log.turn("program", "interrupt")
                self.stop_is_counted = self.command_is_unanswered = False
            elif block.text:
                texts.append(block.text)
        if texts and has_result:
            log.turn("program", "notice", "\n".join(texts))
        elif texts:
            self._text(record, texts, log)

    def _text(self, record: Record, texts: list[str], log: EventLog) -> None:
        if self.command_is_unanswered and record.is_meta and not texts[0].startswith(("<", "Caveat:")):
            return  # the command's expansion, which is part of its turn
        self.has_host |= any(text.lstrip().startswith(HOST_PREAMBLE) for text in texts)
        is_scripted = record.entrypoint.startswith("sdk") if record.entrypoint else self.opens_with_queued_text
        if said := user_text(record, texts, is_headless=is_scripted and not self.has_host):
            log.turn(said.author, said.kind, said.text)
            self.command_is_unanswered = said.is_client_command and not is_scripted
            self.background.hear_notices(said.text, log)

    def _result(self, block: Block, record: Record, log: EventLog) -> None:
        call_id, text = block.tool_use_id, block.result
        call = log.open_call(call_id)
        action = call.action if call else "shell"  # its call may come later; a command's result needs most care
        if call and action == "shell" and (name := _RERUN_NAME.search(text[-40:])):
            self.reruns.pop(name[1], None)  # a resumed session counts from the start again
            if len(call.target) <= _LONGEST_RERUN:
                self.reruns = dict([*self.reruns.items(), (name[1], mask(call.target))][-_MOST_RERUNS:])
        details = record.details() if action in ("shell", "edit") else {}
        changes = recorded_changes(details, call.target if call else "")
        if block.is_error:
            ending = bad_ending(text, record)
            output = whole_output(ending.output, log.path)
            log.finish(
                call_id, ending.status, output, exit_code=ending.exit_code, denied_by=ending.denied_by, changes=changes
            )
            if ending.reason:
                log.turn("person", "refusal", ending.reason)
            if ending.status == "interrupted" and not self.stop_is_counted:
                log.turn("program", "interrupt")
            self.stop_is_counted |= ending.status in ("rejected", "interrupted")
            self.background.readers.pop(call_id, None)
        elif action != "shell":
            log.finish(call_id, "ok", text, changes=changes)
        elif self.background.has_started(call_id, text, details):
            log.finish(call_id, "pending")
        else:
            # The client passes some other codes as a success, such as grep's for no match, and then says so.
            exit_code = None if details.get("returnCodeInterpretation") or details.get("interrupted") else 0
            log.finish(call_id, "ok", text := whole_output(text, log.path), exit_code=exit_code, changes=changes)
        self.background.hear_result(call_id, text, log)


def _note_heading(record: Record, log: EventLog) -> None:
    heading, path = log.heading, log.path
    if not heading.session_id:
        heading.line, heading.is_subagent = log.line, path.name.startswith("agent-") and record.is_sidechain
        parents = (folder.parent.name for folder in path.parents if folder.name == "subagents")
        name = path.name.removesuffix(COMPRESSED).rpartition(".")[0] or path.name
        heading.session_id = (next(parents, None) or record.session_id or name) if heading.is_subagent else name
    heading.client_version = record.version or heading.client_version
    heading.branch = heading.branch if record.git_branch in ("", "HEAD") else record.git_branch
    log.work_in(record.cwd)
