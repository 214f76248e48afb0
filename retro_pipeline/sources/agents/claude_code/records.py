"""The fields that we use of a Claude Code record. Decoding into these types skips the rest, which is most of a file."""

import json
from collections.abc import Callable
from typing import Any

import msgspec

from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.sources.json_lines import content_blocks, content_text, parse_object


class Text(msgspec.Struct, gc=False):
    text: str = ""


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    # These are set in a tool call.
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    # These are set in a tool's result.
    tool_use_id: str = ""
    is_error: bool | None = None
    content: str | list[Text] = ""

    @property
    def result(self) -> str:
        return self.content if isinstance(self.content, str) else "\n".join([part.text for part in self.content])


class Usage(msgspec.Struct, gc=False):
    input_tokens: Any = None
    output_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None


class Message(msgspec.Struct, gc=False):
    id: str = ""
    model: str = ""
    usage: Usage | None = None
    content: str | list[Block] = []


class Attachment(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    prompt: str | list[Block] = []
    command_mode: str = ""
    origin: Any = None


class Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str = ""
    session_id: str | None = None
    timestamp: str = ""
    cwd: str = ""
    version: str = ""
    git_branch: str = ""
    entrypoint: str = ""
    prompt_source: str = ""
    tool_denial_kind: str = ""
    is_meta: bool = False
    is_sidechain: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    origin: Any = None
    permission_decision: Any = None
    content: Any = None  # of a record that is no message, such as the text that was queued
    message: Message | None = None
    attachment: Attachment | None = None
    tool_use_result: msgspec.Raw = msgspec.Raw(b"null")

    @property
    def blocks(self) -> list[Block] | None:
        """Returns the message's content blocks, or None if the record is no message."""
        if self.message and self.type in ("user", "assistant"):
            content = self.message.content
        elif self.attachment and self.type == "attachment" and self.attachment.type == "queued_command":
            content = self.attachment.prompt
        else:
            return None
        return [Block("text", content)] if isinstance(content, str) else content

    @property
    def origin_kind(self) -> str:
        """Returns the client's own word for who sent a message, where it has one."""
        attachment = self.attachment or Attachment()
        mode = "" if attachment.command_mode == "prompt" else attachment.command_mode
        return as_string(as_object(self.origin or attachment.origin).get("kind")) or mode

    def details(self) -> dict[str, Any]:
        """Returns what the client records beside a result. It is decoded on request, since it repeats whole files."""
        return parse_object(bytes(self.tool_use_result)) or {}


_decode = msgspec.json.Decoder(Record).decode
_FIELDS = msgspec.structs.fields(Record)


def parse_record(line: bytes) -> Record | None:
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        return parse_leniently(line)


def parse_leniently(line: bytes) -> Record | None:
    """Parses a line that strict decoding refuses, for a value of an unusual type or text that is not valid Unicode."""
    if (record := parse_object(line)) is None:
        return None
    message, attachment = record.get("message"), as_object(record.get("attachment"))
    readers: dict[Any, Callable[[Any], Any]] = {str: as_string, bool: bool, Any: lambda value: value}
    plain: dict[str, Any] = {
        one.name: readers[one.type](record.get(one.encode_name)) for one in _FIELDS if one.type in readers
    }
    return Record(
        **plain,
        session_id=as_string(record["sessionId"]) if "sessionId" in record else None,
        message=_message(message) if isinstance(message, dict) else None,
        attachment=Attachment(
            as_string(attachment.get("type")),
            _blocks(attachment.get("prompt")),
            as_string(attachment.get("commandMode")),
            attachment.get("origin"),
        ),
        tool_use_result=msgspec.Raw(json.dumps(record.get("toolUseResult")).encode()),
    )


def _message(message: dict[str, Any]) -> Message:
    counts = as_object(message.get("usage"))
    usage = Usage(*map(counts.get, Usage.__struct_fields__)) if counts else None
    return Message(
        as_string(message.get("id")), as_string(message.get("model")), usage, _blocks(message.get("content"))
    )


def _blocks(content: Any) -> list[Block]:
    return [
        Block(
            **{name: as_string(block.get(name)) for name in ("type", "text", "id", "name", "tool_use_id")},
            input=as_object(block.get("input")),
            is_error=bool(block.get("is_error")),
            content=content_text(block.get("content")),
        )
        for block in content_blocks(content)
    ]
