"""What the model asks of a tool, in the same terms whether it calls the tool directly or from a script."""

import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from retro_pipeline.core.edits.codex import folder_of_patch, planned_changes
from retro_pipeline.core.edits.file_changes import FileChange
from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.core.text import digest
from retro_pipeline.records.events import Action

POLL = "write_stdin"
_ACTIONS: dict[str, Action] = {
    "exec_command": "shell", "shell": "shell", "shell_command": "shell", "container.exec": "shell",
    "apply_patch": "edit", "update_plan": "plan", "read_file": "read", "view_image": "read",
    "grep_files": "search", "list_dir": "search",
}  # fmt: skip
_RUNS_A_SCRIPT = ("-c", "-lc", "-command", "/c")
_SHELL = re.compile(r"(?:.*[/\\])?(?:\w{0,2}sh|fish|powershell|cmd)(?:\.exe)?", re.IGNORECASE)
_CONTROL_C = "\x03"


@dataclass
class ToolRequest:
    tool: str
    action: Action
    target: str = ""
    changes: list[FileChange] = field(default_factory=list)
    directory: str = ""  # where it differs from the turn's
    leaves_sandbox: bool = False
    process: str = ""  # the one that a poll asks after
    stops_process: bool = False

    @property
    def fingerprint(self) -> str:
        """Returns a key that the request shares with the client's record of carrying it out.

        It is empty if that is not known.
        """
        if self.action == "edit":
            names = sorted(re.split(r"[/\\]", change.file)[-1] for change in self.changes)
            return fingerprint("\n".join(names))
        return fingerprint(self.target if self.action == "shell" else self.tool)


def fingerprint(text: str) -> str:
    return text and digest(text.strip())


def tool_request(tool: str, argument: Any) -> ToolRequest:
    """Builds the request from a tool's argument, which is an object or the text of a patch."""
    arguments, action = as_object(argument), _ACTIONS.get(tool, "other")
    request = ToolRequest(tool, action, directory=as_string(arguments.get("workdir")))
    patch = as_string(argument) or as_string(arguments.get("input"))
    if action == "shell":
        request.target = command_line(arguments.get("cmd") or arguments.get("command"))
        is_escalated = arguments.get("sandbox_permissions") == "require_escalated"
        request.leaves_sandbox = is_escalated or arguments.get("with_escalated_permissions") is True
        if (folder := folder_of_patch(patch := request.target)) is not None:
            request.tool, request.action = "apply_patch", "edit"
            request.directory = folder or request.directory
    elif tool == POLL:
        request.process = process_id(arguments.get("session_id"))
        request.stops_process = _CONTROL_C in as_string(arguments.get("chars"))
    else:
        request.target = as_string(arguments.get("file_path") or arguments.get("path") or arguments.get("dir_path"))
    if request.action == "edit":
        request.changes = planned_changes(patch)
        request.target = request.changes[0].file if request.changes else ""
    return request


def command_line(command: Any) -> str:
    """Returns a command as a person would type it, without the shell that the client starts for it."""
    if not isinstance(command, list):
        return as_string(command)
    words = [str(word) for word in command if not isinstance(word, dict | list)]
    is_wrapped = len(words) > 2 and words[-2].lower() in _RUNS_A_SCRIPT and _SHELL.fullmatch(words[0])
    return words[-1] if is_wrapped else shlex.join(words)


def process_id(value: Any) -> str:
    """Returns the number that the client gives a process or a script, or nothing if the value is no such number."""
    return text if isinstance(value, str | int) and (text := str(value)[:20]).isdecimal() else ""
