"""Claude Code transcripts: one JSON record a line."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import orjson

from retro_pipeline.core.masking import mask
from retro_pipeline.core.projects import project_root
from retro_pipeline.core.text import counted, printable
from retro_pipeline.records.session_record import Activity, SessionRecord
from retro_pipeline.sources.base import Format, ReadContext, Reading, file_time, in_utc
from retro_pipeline.sources.claude_prompts import INTERRUPT, intent_of, opens_with_plan, typed_prompt
from retro_pipeline.sources.evidence import weigh
from retro_pipeline.sources.habits import habits_of
from retro_pipeline.sources.tool_calls import Action, Status, ToolCall
from retro_pipeline.sources.transcript_files import find_transcripts

_IDLE_CAP_MINUTES = 5
_ACTIONS: dict[str, Action] = {
    "Read": "read", "Glob": "search", "Grep": "search", "LS": "search", "Bash": "shell", "PowerShell": "shell",
    "Edit": "edit", "MultiEdit": "edit", "Write": "edit", "NotebookEdit": "edit",
    "EnterPlanMode": "plan", "ExitPlanMode": "plan", "TodoWrite": "plan", "TaskCreate": "plan",
}  # fmt: skip
_TARGET_KEYS = ("command", "file_path", "notebook_path", "path")
_NOT_ERRORS: dict[Status, tuple[str, ...]] = {
    "rejected": ("The user doesn't want to", "User rejected"),
    "interrupted": (INTERRUPT, "Interrupted by user"),
    "cancelled": ("Cancelled: parallel tool call", "Sibling tool call errored"),
}
_CLIENT_RECORDS = frozenset({"summary", "system", "progress", "file-history-snapshot", "queue-operation"})


@dataclass(slots=True)
class _Message:
    line: int
    record: dict[str, Any]
    at: datetime | None


def read(path: Path, context: ReadContext) -> Reading:
    messages, reading = _load(path)
    if not messages:
        return reading
    reading.ends_at = max((message.at for message in messages if message.at), default=None) or file_time(path)
    ids = [message.record["uuid"] for message in messages if message.record["uuid"]]
    repeated = context.claim_messages(ids, reading.ends_at)
    own = [message for message in messages if message.record["uuid"] not in repeated]
    tally = _Tally()
    for message in own:
        tally.add(message)
    if not (tally.prompts or tally.calls or tally.tokens_by_reply):
        only_repeats = reading.repeats_others = len(own) < len(messages)
        reading.unused_reason = "only repeats another transcript" if only_repeats else "no request and no reply in it"
    else:
        reading.records.append(_session_record(path, own, tally))
    return reading


def who_said_what(path: Path) -> Iterator[tuple[Literal["person", "agent", "tool"], str]]:
    """Every text of a transcript, in order and not masked."""
    tally = _Tally()
    for message in _load(path)[0]:
        typed = len(tally.prompts)
        tally.add(message)
        yield from (("person", prompt) for prompt in tally.prompts[typed:])
        for block in _blocks(_object(message.record.get("message")).get("content")):
            if call := tally.calls.get(_string(block.get("tool_use_id"))):
                result = "\n".join(_string(part.get("text")) for part in _blocks(block.get("content")))
                yield "person" if call.status == "rejected" else "tool", result
            elif message.record["type"] == "assistant":
                yield "agent", "\n".join(map(_string, [block.get("text"), *_object(block.get("input")).values()]))


def _load(path: Path) -> tuple[list[_Message], Reading]:
    """The file's messages, each once, and what was wrong with the rest."""
    messages: list[_Message] = []
    seen: set[str] = set()
    bad_lines: list[int] = []
    other_types: set[str] = set()
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            record = _parse(line)
            if record is None:
                bad_lines += [number] if line.strip() else []
            elif not _is_message(record):
                other_types.add("system" if "sessionId" in record else str(record.get("type")))
            elif (uuid := _string(record.get("uuid"))) not in seen or not uuid:
                seen.add(uuid)
                record["uuid"] = uuid
                record.pop("toolUseResult", None)  # a second copy of the result, often the larger
                messages.append(_Message(number, record, _time(record.get("timestamp"))))
    reading = Reading()
    if bad_lines:
        shown = ", ".join(map(str, bad_lines[:5])) + (", …" if len(bad_lines) > 5 else "")
        reading.problems.append(f"{counted(len(bad_lines), 'line is', 'lines are')} not valid JSON (line {shown})")
    elif not messages:
        is_foreign = other_types and not other_types & _CLIENT_RECORDS
        kind = "not a Claude Code transcript" if is_foreign else "no message in it"
        reading.unused_reason = kind if other_types else "the file is empty"
    return messages, reading


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        try:  # orjson refuses lone surrogates, invalid UTF-8 and a byte order mark
            record = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return None
    return record if isinstance(record, dict) else None


def _is_message(record: dict[str, Any]) -> bool:
    if record.get("type") == "attachment":
        return _object(record.get("attachment")).get("type") == "queued_command"
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _time(value: Any) -> datetime | None:
    try:
        moment = in_utc(datetime.fromisoformat(value), UTC)
    except (TypeError, ValueError, OverflowError):
        return None
    return moment if 1990 <= moment.year <= 2200 else None


def _blocks(content: Any) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


@dataclass
class _Tally:
    """Goes through a transcript's messages in order."""

    prompts: list[str] = field(default_factory=list)
    calls: dict[str, ToolCall] = field(default_factory=dict)
    # Results whose call is in another file: they count as events, but not as calls.
    stray_results: dict[str, ToolCall] = field(default_factory=dict)
    tokens_by_reply: dict[str, int] = field(default_factory=dict)
    model_by_reply: dict[str, str] = field(default_factory=dict)
    interrupts: int = 0
    stop_is_counted: bool = False
    minute: float = 0
    latest: datetime | None = None

    def add(self, message: _Message) -> None:
        if message.at and (self.latest is None or message.at > self.latest):
            self.minute += min((message.at - (self.latest or message.at)).total_seconds() / 60, _IDLE_CAP_MINUTES)
            self.latest = message.at
        record = message.record
        if record["type"] == "assistant":
            self._reply(record, message.line, message.at)
        elif record["type"] == "user":
            self._user(record, _blocks(record["message"].get("content")), message.line)
        else:
            self._user(record, _blocks(record["attachment"].get("prompt")), message.line)

    def _reply(self, record: dict[str, Any], line: int, at: datetime | None) -> None:
        reply = record["message"]
        if reply.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
            return
        self.stop_is_counted = False
        reply_id = _string(reply.get("id")) or f"line {line}"
        tokens = _object(reply.get("usage")).get("output_tokens")
        if isinstance(tokens, int) and 0 <= tokens < 10**9:
            self.tokens_by_reply[reply_id] = tokens
        self.tokens_by_reply.setdefault(reply_id, 0)
        if model := _string(reply.get("model")):
            self.model_by_reply[reply_id] = model
        for block in _blocks(reply.get("content")):
            if block.get("type") == "tool_use":
                tool, arguments = _string(block.get("name")), _object(block.get("input"))
                target = next((arguments[key] for key in _TARGET_KEYS if _string(arguments.get(key))), "")
                call = ToolCall(tool, _ACTIONS.get(tool, "other"), target, line, self.minute, made_at=at)
                call.in_background = bool(arguments.get("run_in_background"))
                self.calls.setdefault(_string(block.get("id")) or f"line {line}", call)

    def _user(self, record: dict[str, Any], blocks: list[dict[str, Any]], line: int) -> None:
        typed: list[str] = []
        for block in blocks:
            if block.get("type") == "tool_result":
                self._result(block, line)
            elif (text := _string(block.get("text"))).startswith(INTERRUPT):
                # Stopping a tool call leaves a result and this note, which are one event.
                if not (self.stop_is_counted and "for tool use" in text) and not record.get("isSidechain"):
                    self.interrupts += 1
                self.stop_is_counted = False
            elif prompt := typed_prompt(text):
                typed.append(prompt)
        from_client = record.get("isMeta") or record.get("isCompactSummary") or record.get("isSidechain")
        if typed and not from_client and not any(block.get("type") == "tool_result" for block in blocks):
            self.prompts.append("\n".join(typed))

    def _result(self, block: dict[str, Any], line: int) -> None:
        call_id = _string(block.get("tool_use_id"))
        call = self.calls.get(call_id) or self.stray_results.setdefault(
            call_id, ToolCall("A tool", "other", "", line, self.minute)
        )
        call.line, call.minute, call.status = line, self.minute, "ok"
        if block.get("is_error") or call.action == "shell":
            call.output = "\n".join(_string(part.get("text")) for part in _blocks(block.get("content")))
        if block.get("is_error"):
            opening = call.output.removeprefix("<tool_use_error>").removeprefix("Error: ")
            call.status = next((status for status, texts in _NOT_ERRORS.items() if opening.startswith(texts)), "error")
            if call.status == "error" and opening.startswith("Exit code") and INTERRUPT in opening[:80]:
                call.status = "interrupted"
            self.interrupts += call.status == "interrupted" and not self.stop_is_counted
            self.stop_is_counted |= call.status in ("rejected", "interrupted")


def _session_record(path: Path, messages: list[_Message], tally: _Tally) -> SessionRecord:
    first, last = messages[0].record, messages[-1].record
    is_subagent = path.name.startswith("agent-") and bool(first.get("isSidechain"))
    parent = next((folder.parent.name for folder in path.parents if folder.name == "subagents"), None)
    session_id = (parent or _string(first.get("sessionId")) or path.stem) if is_subagent else path.stem
    statuses = Counter(call.status for call in (*tally.calls.values(), *tally.stray_results.values()))
    times = [message.at for message in messages if message.at]
    directory = next((cwd for message in messages if (cwd := _string(message.record.get("cwd")))), None)
    evidence = weigh(list(tally.calls.values()), directory or "", is_whole_session=not is_subagent)
    models = Counter(tally.model_by_reply.values()).most_common(1)
    return SessionRecord(
        session_id=printable(session_id)[:300],
        kind="subagent" if is_subagent else "transcript",
        source="claude-code",
        line=messages[0].line,
        timestamp=min(times, default=None) or file_time(path),
        timestamp_is_file_time=not times,
        last_active_at=max(times, default=None) or file_time(path),
        project_root=project_root(printable(directory)) if directory else None,
        intent=intent_of(tally.prompts),
        outcome=evidence.outcome,
        verification=evidence.verification,
        verification_line=evidence.verification_line,
        failures=evidence.failures,
        habits=habits_of(list(tally.calls.values()), any(map(opens_with_plan, tally.prompts[:3]))),
        model=mask(models[0][0]) if models else None,
        client_version=mask(_string(last.get("version"))) or None,
        activity=Activity(
            prompts=len(tally.prompts),
            tool_calls=len(tally.calls),
            tool_errors=statuses["error"],
            rejections=statuses["rejected"],
            interrupts=tally.interrupts,
            output_tokens=sum(tally.tokens_by_reply.values()),
            active_minutes=round(tally.minute, 2),
        ),
    )


FORMAT = Format("transcript", version=2, find=find_transcripts, read=read)
