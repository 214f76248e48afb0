"""Reads a transcript's lines, whose values may be of any type or missing."""

import hashlib
import io
import json
import os
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec
import orjson
import zstandard

from retro_pipeline.core import limits
from retro_pipeline.core.files import read_text
from retro_pipeline.core.json_values import as_string
from retro_pipeline.core.text import counted
from retro_pipeline.records.loose import PLAUSIBLE_YEARS
from retro_pipeline.sources.base import in_utc

_Record = TypeVar("_Record")
_LINES_NAMED = 5
_OPENING_LINES = 500
_BYTES_COMPARED = 1 << 16
COMPRESSED = ".zst"
SUFFIXES = (".jsonl", f".jsonl{COMPRESSED}")


class Position(msgspec.Struct, array_like=True):
    """How far a file was read."""

    offset: int = 0
    lines: int = 0
    is_mid_line: bool = False  # the last line was whole, but for its line feed
    ends: str = ""  # a hash of the first and the last bytes that were read
    modified: int = 0
    faults: dict[str, tuple[int, list[str]]] = {}  # by what is wrong with a line: how often, and the first places

    def holds_in(self, path: Path) -> bool:
        """Tells whether the file is as it was, or has only grown."""
        with limits.open_input(path, limits.TRANSCRIPT) as file:
            status = os.fstat(file.fileno())
            is_longer_or_untouched = status.st_size > self.offset or status.st_mtime_ns == self.modified
            return is_longer_or_untouched and _ends(file, self.offset) == self.ends


def _ends(file: BinaryIO, offset: int) -> str:
    size = min(offset, _BYTES_COMPARED)
    file.seek(0)
    start = file.read(size)
    file.seek(offset - size)
    return hashlib.blake2b(start + file.read(size), digest_size=8).hexdigest()


class JsonLines(Generic[_Record]):
    """Yields what `parse` makes of each line, with the line's number, and notes the lines that give nothing.

    Raises Refused if the file is past the limit. Once all is read, `position` says where to go on; a compressed file
    has none.
    """

    def __init__(self, path: Path, parse: Callable[[bytes], _Record | None], start: Position | None = None) -> None:
        self._path, self._parse, self._start = path, parse, start or Position()
        self._faults = dict(self._start.faults)
        self.position: Position | None = None

    def __iter__(self) -> Iterator[tuple[int, _Record]]:
        with limits.open_input(self._path, limits.TRANSCRIPT) as file:
            if self._path.suffix == COMPRESSED:
                yield from self._records(io.BufferedReader(io.BytesIO(_decompressed(file))))
                self.position = None
                return
            modified = os.fstat(file.fileno()).st_mtime_ns
            file.seek(self._start.offset)
            yield from self._records(file)
            if self.position:
                self.position.ends, self.position.modified = _ends(file, self.position.offset), modified

    def _records(self, file: io.BufferedReader) -> Iterator[tuple[int, _Record]]:
        offset, number, is_mid_line = self._start.offset, self._start.lines, self._start.is_mid_line
        faults = self._faults
        for line in limits.lines_of(file):
            record = None if isinstance(line, int) else self._parse(line)
            is_cut_off = isinstance(line, bytes) and not line.endswith(b"\n")
            if is_cut_off and record is None:
                # It may be half written, and is read again when the file has grown.
                faults = dict(faults)
                self._note(line, number + (not is_mid_line))
                break
            number += not is_mid_line
            offset, is_mid_line = offset + (line if isinstance(line, int) else len(line)), is_cut_off
            if record is None:
                self._note(line, number)
            else:
                yield number, record
        self.position = Position(offset, number, is_mid_line, faults=faults)

    def _note(self, line: bytes | int, number: int) -> None:
        if isinstance(line, int):
            fault, place = f"over {limits.LINE}", f"{number} with {line:,} bytes"
        elif line.strip():
            is_deep = limits.nests_too_deeply(line.decode("latin-1"))
            fault, place = limits.TOO_DEEP if is_deep else "not valid JSON", str(number)
        else:
            return
        count, places = self._faults.get(fault, (0, []))
        self._faults[fault] = count + 1, [*places, place if count < _LINES_NAMED else "…"][: _LINES_NAMED + 1]

    @property
    def problems(self) -> list[str]:
        return [
            f"{counted(count, 'line is', 'lines are')} {fault} (line {', '.join(places)})"
            for fault, (count, places) in self._faults.items()
        ]


def _decompressed(file: BinaryIO, most: int | None = None) -> bytes:
    try:
        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
        return stream.read(most) if most else limits.TRANSCRIPT.read(stream)
    except zstandard.ZstdError as error:
        raise limits.Refused(f"it cannot be decompressed: {error}") from None


def opening_lines(path: Path) -> Iterator[bytes]:
    """Yields the first lines of a transcript of any size, which tell whose it is. Raises Refused and OSError."""
    with limits.open_input(path, None) as file:
        if path.suffix == COMPRESSED:
            yield from _decompressed(file, limits.MB).split(b"\n")[:_OPENING_LINES]
        else:
            yield from (line for line in islice(limits.lines_of(file), _OPENING_LINES) if isinstance(line, bytes))


def parse_object(line: bytes) -> dict[str, Any] | None:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        try:  # orjson refuses lone surrogates, invalid UTF-8 and a byte order mark
            written = json.dumps(json.loads(line.decode("utf-8-sig", "replace")), ensure_ascii=False)
            record = json.loads(written.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        except (ValueError, RecursionError):
            return None
    return record if isinstance(record, dict) else None


def read_object(path: Path, limit: limits.Limit) -> dict[str, Any] | None:
    """Reads a file that is one JSON object. Raises ValueError if it is past a limit or is no text."""
    if limits.nests_too_deeply(text := read_text(path, limit)):
        raise ValueError(f"the JSON is {limits.TOO_DEEP}")
    return parse_object(text.encode())


def as_time(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value)
        moment = moment if moment.tzinfo is UTC else in_utc(moment, UTC)
    except (TypeError, ValueError, OverflowError):
        return None
    return moment if moment.year in PLAUSIBLE_YEARS else None


def content_blocks(content: Any) -> list[dict[str, Any]]:
    """Returns a message's content as a list of blocks, also if it is a bare text."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def content_text(content: Any) -> str:
    return "\n".join(as_string(block.get("text")) for block in content_blocks(content))
