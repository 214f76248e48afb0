"""Reads a transcript's lines, whose values may be of any type or missing."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

import orjson

from retro_pipeline.core import limits
from retro_pipeline.core.files import read_text
from retro_pipeline.core.text import counted
from retro_pipeline.records.loose import PLAUSIBLE_YEARS
from retro_pipeline.sources.base import in_utc

_Record = TypeVar("_Record")
_LINES_NAMED = 5


class JsonLines(Generic[_Record]):
    """Yields what `parse` makes of each line, with the line's number, and notes the lines that give nothing.

    Raises Refused if the file is past the limit.
    """

    def __init__(self, path: Path, parse: Callable[[bytes], _Record | None]) -> None:
        self._path, self._parse = path, parse
        self._counts = Counter[str]()
        self._places = defaultdict[str, list[str]](list)

    def __iter__(self) -> Iterator[tuple[int, _Record]]:
        with limits.open_input(self._path, limits.TRANSCRIPT) as file:
            for number, line in enumerate(limits.lines_of(file), 1):
                if isinstance(line, int):
                    self._note(f"over {limits.LINE}", f"{number} with {line:,} bytes")
                elif (record := self._parse(line)) is not None:
                    yield number, record
                elif line.strip():
                    is_deep = limits.nests_too_deeply(line.decode("latin-1"))
                    self._note(limits.TOO_DEEP if is_deep else "not valid JSON", str(number))

    def _note(self, fault: str, place: str) -> None:
        self._counts[fault] += 1
        if self._counts[fault] <= _LINES_NAMED + 1:
            self._places[fault].append(place if self._counts[fault] <= _LINES_NAMED else "…")

    @property
    def problems(self) -> list[str]:
        return [
            f"{counted(count, 'line is', 'lines are')} {fault} (line {', '.join(self._places[fault])})"
            for fault, count in self._counts.items()
        ]


def parse_object(line: bytes) -> dict[str, Any] | None:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        try:  # orjson refuses lone surrogates, invalid UTF-8 and a byte order mark
            record = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            return None
    return record if isinstance(record, dict) else None


def read_object(path: Path, limit: limits.Limit) -> dict[str, Any] | None:
    """Of a file that is one JSON document. Raises ValueError if it is past a limit or is no text."""
    if limits.nests_too_deeply(text := read_text(path, limit)):
        raise ValueError(f"the JSON is {limits.TOO_DEEP}")
    return parse_object(text.encode())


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
    return moment if moment.year in PLAUSIBLE_YEARS else None


def content_blocks(content: Any) -> list[dict[str, Any]]:
    """A message's content is a text, or a list of blocks."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def content_text(content: Any) -> str:
    return "\n".join(as_string(block.get("text")) for block in content_blocks(content))
