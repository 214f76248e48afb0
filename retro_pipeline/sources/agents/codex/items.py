"""The client's own records of what it did: `item_completed` items, and the events that older rollouts have for them."""

from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from retro_pipeline.core.edits.codex import recorded_changes
from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.sources.agents.codex.results import Result, read_result
from retro_pipeline.sources.agents.codex.tool_requests import ToolRequest, command_line, process_id
from retro_pipeline.sources.json_lines import content_text

# By the type of an older event: that of the item which took its place.
ITEM_TYPES = {
    "user_message": "UserMessage",
    "agent_message": "AgentMessage",
    "exec_command_end": "CommandExecution",
    "patch_apply_end": "FileChange",
    "mcp_tool_call_end": "McpToolCall",
    "entered_review_mode": "EnteredReviewMode",
    "exited_review_mode": "ExitedReviewMode",
}
_KILLED = -1


@dataclass(frozen=True)
class Execution:
    """A command, a patch or a call of an MCP tool that has come to an end."""

    call_id: str
    request: ToolRequest
    result: Result
    process: str = ""


def execution_of(kind: str, item: dict[str, Any]) -> Execution | None:
    call_id = as_string(item.get("id") or item.get("call_id"))
    if kind == "CommandExecution" and item.get("source") not in ("user_shell", "unified_exec_interaction"):
        request = ToolRequest("exec_command", "shell", command_line(item.get("command")), directory=_directory(item))
        process = process_id(item.get("process_id"))
        return Execution(call_id, request, _command_result(item, has_started=bool(process)), process)
    if kind == "FileChange":
        changes = recorded_changes(as_object(item.get("changes")))
        request = ToolRequest("apply_patch", "edit", changes[0].file if changes else "", changes)
        return Execution(call_id, request, _patch_result(item))
    if kind == "McpToolCall":
        named = as_object(item.get("invocation")) or item
        tool = f"mcp__{as_string(named.get('server'))}__{as_string(named.get('tool'))}".replace("-", "_")
        return Execution(call_id, ToolRequest(tool, "other"), _mcp_result(item))
    return None


def _directory(item: dict[str, Any]) -> str:
    cwd = as_string(item.get("cwd"))
    path = unquote(cwd.removeprefix("file://")) if cwd.startswith("file://") else cwd
    return path[1:] if path[2:3] == ":" else path  # a URL has a slash before a drive


def _command_result(item: dict[str, Any], has_started: bool) -> Result:
    status, code, output = item.get("status"), item.get("exit_code"), as_string(item.get("aggregated_output"))
    if status == "declined":
        return Result("rejected", output)
    if code == _KILLED and has_started:
        return Result("cancelled", output)  # it was still running when the client ended
    if type(code) is int:
        return Result.of_exit(code, output)
    if status == "failed" and not (has_started or output):
        return Result("denied", denied_by="permission")  # it needed an approval that nobody could give
    return Result("error" if status == "failed" else "ok", output)


def _patch_result(item: dict[str, Any]) -> Result:
    if item.get("status", "completed") == "completed" and item.get("success") is not False:
        return Result("ok")
    result = read_result(as_string(item.get("stderr")))
    if result.status in ("denied", "rejected"):
        return result
    return replace(result, status="rejected" if item.get("status") == "declined" else "error")


def _mcp_result(item: dict[str, Any]) -> Result:
    outcome = as_object(item.get("result"))
    answer = as_object(outcome.get("Ok", outcome))
    error = as_string(outcome.get("Err")) or as_string(as_object(item.get("error")).get("message"))
    text = error or content_text(answer.get("content"))
    if error and (refusal := read_result(error)).status in ("denied", "rejected"):
        return refusal
    return Result("error" if error or answer.get("isError") or item.get("status") == "failed" else "ok", text)
