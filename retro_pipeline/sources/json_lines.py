"""Reads a transcript's lines, whose values may be of any type or missing."""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

import orjson

from retro_pipeline.core.text import counted
from retro_pipeline.sources.base import in_utc

_Record = TypeVar("_Record")
_BUFFER_BYTES = 1 << 16  # with the default, a typical line takes several reads


class JsonLines(Generic[_Record]):
    """Yields what `parse` makes of each line, with the line's number, and notes the lines that give None."""

    def __init__(self, path: Path, parse: Callable[[bytes], _Record | None]) -> None:
        self._path, self._parse = path, parse
        self._bad_lines: list[int] = []

    def __iter__(self) -> Iterator[tuple[int, _Record]]:
        with self._path.open("rb", _BUFFER_BYTES) as file:
            for number, line in enumerate(file, 1):
                if (record := self._parse(line)) is not None:
                    yield number, record
                elif line.strip():
                    self._bad_lines.append(number)

    @property
    def problems(self) -> list[str]:
        bad = self._bad_lines
        shown = ", ".join(map(str, bad[:5])) + (", …" if len(bad) > 5 else "")
        return [f"{counted(len(bad), 'line is', 'lines are')} not valid JSON (line {shown})"] if bad else []


def parse_object(line: bytes) -> dict[str, Any] | None:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        try:  # orjson refuses lone surrogates, invalid UTF-8 and a byte order mark
            record = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return None
    return record if isinstance(record, dict) else None


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_time(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value)
        moment = moment if moment.tzinfo is UTC else in_utc(moment, UTC)
    except (TypeError, ValueError, OverflowError):
        return None
    return moment if 1990 <= moment.year <= 2200 else None


def content_blocks(content: Any) -> list[dict[str, Any]]:
    """A message's content is a text, or a list of blocks."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def content_text(content: Any) -> str:
    return "\n".join(as_string(block.get("text")) for block in content_blocks(content))
