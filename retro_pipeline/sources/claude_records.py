"""The fields that we use of a Claude Code record. Decoding into these types skips the rest, which is most of a file."""

from typing import Any

import msgspec

from retro_pipeline.sources.json_lines import as_object, as_string, content_blocks, content_text, parse_object


class Text(msgspec.Struct, gc=False):
    text: str = ""


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str = ""
    # Of a call.
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    # Of a result.
    tool_use_id: str = ""
    is_error: bool | None = None
    content: str | list[Text] = ""

    @property
    def result(self) -> str:
        return self.content if isinstance(self.content, str) else "\n".join([part.text for part in self.content])


class Usage(msgspec.Struct, gc=False):
    output_tokens: int | None = None


class Message(msgspec.Struct, gc=False):
    id: str = ""
    model: str = ""
    usage: Usage | None = None
    content: str | list[Block] = []


class Attachment(msgspec.Struct, gc=False):
    type: str = ""
    prompt: str | list[Block] = []


class Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str = ""
    session_id: str | None = None
    timestamp: str = ""
    cwd: str = ""
    version: str = ""
    is_meta: bool = False
    is_sidechain: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    message: Message | None = None
    attachment: Attachment | None = None

    @property
    def blocks(self) -> list[Block] | None:
        """What was said. None if the record is no message."""
        if self.message and self.type in ("user", "assistant"):
            content = self.message.content
        elif self.attachment and self.type == "attachment" and self.attachment.type == "queued_command":
            content = self.attachment.prompt
        else:
            return None
        return [Block("text", content)] if isinstance(content, str) else content


_decode = msgspec.json.Decoder(Record).decode


def parse_record(line: bytes) -> Record | None:
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        return parse_leniently(line)


def parse_leniently(line: bytes) -> Record | None:
    """For a line with a value of an unusual type, or with text that is not valid Unicode."""
    if (record := parse_object(line)) is None:
        return None
    message, attachment = record.get("message"), as_object(record.get("attachment"))
    return Record(
        **{name: as_string(record.get(name)) for name in ("type", "uuid", "timestamp", "cwd", "version")},
        session_id=as_string(record["sessionId"]) if "sessionId" in record else None,
        is_meta=bool(record.get("isMeta")),
        is_sidechain=bool(record.get("isSidechain")),
        is_compact_summary=bool(record.get("isCompactSummary")),
        is_api_error_message=bool(record.get("isApiErrorMessage")),
        message=_message(message) if isinstance(message, dict) else None,
        attachment=Attachment(as_string(attachment.get("type")), _blocks(attachment.get("prompt"))),
    )


def _message(message: dict[str, Any]) -> Message:
    tokens = as_object(message.get("usage")).get("output_tokens")
    usage = Usage(tokens if isinstance(tokens, int) else None)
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
