"""The events that each client would have sent its hooks during a recorded session."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.common import Record
from retro_pipeline.core.json_values import as_list, as_object, as_string
from retro_pipeline.sources.json_lines import content_text, parse_object
from retro_pipeline.sources.transcripts import whole_log


class Sent(NamedTuple):
    line: int  # where in the transcript it would have been sent
    call_line: int
    event: Record
    file_text: str | None = None  # what the edited file held at that moment


def _records(path: Path) -> dict[int, Record]:
    return {number: parse_object(line) or {} for number, line in enumerate(path.read_bytes().split(b"\n"), 1)}


def of_claude_code(path: Path) -> Iterator[Sent]:
    """The client runs the calls of one reply in turn, so each one's events stand at its result."""
    records, calls = _records(path), dict[str, tuple[int, Record]]()
    for line, record in records.items():  # first, since a quick call's result may be written before the call
        for block in _blocks(record):
            if block.get("type") == "tool_use":
                named = {"tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"]}
                calls.setdefault(block["id"], (line, named | {"cwd": record.get("cwd")}))
    mode: Record = {}
    for line, record in records.items():
        mode = {"permission_mode": record["permissionMode"]} if "permissionMode" in record else mode
        if prompt := _prompt(record):
            yield Sent(line, line, {"hook_event_name": "UserPromptSubmit", "prompt": prompt})
        for block in _blocks(record):
            if block.get("type") == "tool_result" and block.get("tool_use_id") in calls:
                call_line, call = calls[block["tool_use_id"]]
                if call["tool_name"] in ("EnterPlanMode", "ExitPlanMode") and not block.get("is_error"):
                    mode = {"permission_mode": "plan"} if call["tool_name"] == "EnterPlanMode" else {}
                text, details = content_text(block.get("content")), as_object(record.get("toolUseResult"))
                if text.startswith("<tool_use_error>"):
                    continue  # a call that fails validation reaches no hook
                yield Sent(line, call_line, call | mode | {"hook_event_name": "PreToolUse"}, _text_before(details))
                after = {"hook_event_name": "PostToolUse", "tool_response": details}
                if block.get("is_error"):
                    after = {"hook_event_name": "PostToolUseFailure", "error": text}
                if not block.get("is_error") or text.removeprefix("Error: ").startswith("Exit code"):
                    yield Sent(line, call_line, call | after | {"cwd": record.get("cwd")})


def _blocks(record: Record) -> list[Record]:
    return [as_object(block) for block in as_list(as_object(record.get("message")).get("content"))]


def _prompt(record: Record) -> str:
    """What the person typed. Of a slash command, the transcript has the arguments between tags."""
    if record.get("type") != "user" or record.get("isMeta") or "toolUseResult" in record:
        return ""
    return re.sub("</?command-args>", " ", content_text(as_object(record.get("message")).get("content")))


def _text_before(details: Record) -> str | None:
    """Of a large file the client keeps only the lines around the change."""
    if isinstance(original := details.get("originalFile"), str) and original:
        return original.replace("\r\n", "\n")
    lines = [line for hunk in as_list(details.get("structuredPatch")) for line in hunk["lines"]]
    return "".join(f"{line[1:]}\n" for line in lines if line.startswith((" ", "-"))) if lines else None


def of_codex(path: Path) -> Iterator[Sent]:
    """The adapter joins each command to its output. The exit code that it also finds reaches no hook."""
    records = _records(path)
    for call in whole_log(path).calls.values():
        row, payload = call.row, as_object(records[call.row.line].get("payload"))
        if row.action == "shell":
            tool, command, has_ended = "Bash", row.target, row.exit_code is not None
        elif row.action == "edit":
            arguments = as_object(json.loads(payload.get("arguments") or "{}"))
            patch = as_string(payload.get("input") or arguments.get("input") or arguments.get("cmd"))
            tool, command, has_ended = "apply_patch", patch, row.status == "ok"
        else:
            continue
        event = {"turn_id": "", "tool_name": tool, "tool_input": {"command": command}, "cwd": call.cwd}
        event["tool_use_id"] = f"call-{row.number}"
        yield Sent(row.line, row.line, event | {"hook_event_name": "PreToolUse"})
        if has_ended:
            after = {"hook_event_name": "PostToolUse", "tool_response": row.output}
            yield Sent(row.last_line, row.line, event | after)
