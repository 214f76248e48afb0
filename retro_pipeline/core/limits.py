"""How large and how deeply nested an input may be, and opening one within that. Hooks use it, so it imports little."""

import io
import os
import stat
from collections.abc import Iterator
from itertools import accumulate

from retro_pipeline.core.lazy_re import lazy

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms
if TYPE_CHECKING:
    from typing import BinaryIO

MB = 1 << 20
DEEPEST_NESTING = 100
MOST_CREW_TASKS = 500
LONGEST_INSTRUCTION_LINE = 20_000  # characters. Each of its sentences is stored with the whole line.
# A reflection holds a dozen findings of a kind, and each failure that is studied costs a pass over the session.
MOST_FAILURES_STUDIED = 200
TOO_DEEP = f"nested too deeply; the limit is {DEEPEST_NESTING} levels"

_BUFFER_BYTES = 1 << 16  # with the default, a transcript's typical line takes several reads
_NO_BRACKET = lazy(r'(?s)(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+"?)++')


class Refused(ValueError):
    """An input is past a limit, or is no ordinary file."""


class Limit:
    def __init__(self, subject: str, size: int) -> None:
        self.subject, self.size = subject, size

    def __str__(self) -> str:
        return f"the limit of {self.size // MB:,} MB for {self.subject}"

    def check(self, size: int) -> None:
        if size > self.size:
            raise Refused(f"its size, {size:,} bytes, is over {self}")

    def read(self, stream: "BinaryIO") -> bytes:
        """Reads all of a stream whose size is not known beforehand."""
        data = bytearray()
        while piece := stream.read(_BUFFER_BYTES):
            data += piece
            if len(data) > self.size:
                raise Refused(f"the input is over {self}")
        return bytes(data)


TRANSCRIPT = Limit("a transcript", 2048 * MB)
LINE = Limit("a line", 128 * MB)
TRACES = Limit("a database of traces", 1024 * MB)
COLLECTION = Limit("a file of many records", 128 * MB)
DOCUMENT = Limit("a document", 16 * MB)
YAML = Limit("YAML", 1 * MB)
HOOK_EVENT = Limit("a hook's event", 16 * MB)


def open_input(path: "str | os.PathLike[str]", limit: Limit | None) -> io.BufferedReader:
    """Raises Refused before reading anything, and OSError as `open` does."""
    file = io.FileIO(path, opener=_open_without_waiting)
    try:
        check_file(file.fileno(), limit)
    except Refused:
        file.close()
        raise
    return io.BufferedReader(file, _BUFFER_BYTES)


def check_file(descriptor: int, limit: Limit | None) -> None:
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise Refused("it is a pipe or a device, not a file")
    if limit:
        limit.check(status.st_size)


def _open_without_waiting(path: str, flags: int) -> int:
    """Opens the file without blocking, since opening a named pipe would wait for a writer."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def lines_of(file: io.BufferedReader) -> Iterator[bytes | int]:
    """Yields each line. For a line over the limit it yields only the size, and never holds the line in memory."""
    while line := file.readline(_BUFFER_BYTES):
        if len(line) < _BUFFER_BYTES or line.endswith(b"\n"):
            yield line
            continue
        size = len(line)
        while not line.endswith(b"\n") and (line := file.readline(_BUFFER_BYTES)):
            size += len(line)
        if size > LINE.size:
            yield size
        else:
            file.seek(-size, os.SEEK_CUR)
            yield file.read(size)


def nests_too_deeply(json_text: str) -> bool:
    if json_text.count("[") + json_text.count("{") <= DEEPEST_NESTING:
        return False
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in _NO_BRACKET.sub("", json_text))
    return any(depth > DEEPEST_NESTING for depth in depths)
