"""Finds a line in a text, whatever a formatter has done to either.

Both are squeezed: they lose the white space, quotes, brackets and separators that formatters add and remove.
"""

import re
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

_LAYOUT = bytes(set(range(33)) - {ord("\n")}) + b"\x7f\"'`,;(){}\\"
_COMMENT_MARKS = b"/#*"
_LETTERS = re.compile(rb"[A-Za-z\x80-\xff]{2}")
# In bytes, once squeezed. Shorter lines, such as `if err != nil {`, are in any file by chance.
_SHORTEST_TELLING_LINE = 12
_CONTEXT = 6


def squeezed_lines(content: bytes) -> list[bytes]:
    return content.translate(None, _LAYOUT).split()


def is_trivial(line: bytes) -> bool:
    return len(_words(line)) < _SHORTEST_TELLING_LINE or not _LETTERS.search(line)


def _is_comment(line: bytes) -> bool:
    return line[0] in _COMMENT_MARKS


def _words(line: bytes) -> bytes:
    return line.lstrip(_COMMENT_MARKS)


class Line(NamedTuple):
    """A squeezed line, with the end of the line that was written before it and the start of the one after it."""

    text: bytes
    before: bytes = b""
    after: bytes = b""

    @property
    def may_be_a_part(self) -> bool:
        """Tells whether the line may be incomplete, since an edit may begin or end in the middle of a line."""
        return not (self.before and self.after)


def in_context(lines: list[bytes]) -> list[Line]:
    words = [b"", *map(_words, lines), b""]
    return [Line(line, words[index][-_CONTEXT:], words[index + 2][:_CONTEXT]) for index, line in enumerate(lines)]


class _Unwrapped:
    """Lines joined into one, with the places at which they were broken."""

    def __init__(self, lines: list[bytes]) -> None:
        self.text = b"".join(lines)
        self._lines = lines

    @cached_property
    def _breaks(self) -> set[int]:
        return {0, *accumulate(map(len, self._lines))}

    def has(self, line: Line, as_a_part: bool) -> bool:
        words, start = _words(line.text), -1
        while (start := self.text.find(words, start + 1)) >= 0:
            end = start + len(words)
            opens = self.text.endswith(line.before, 0, start) if line.before else as_a_part
            closes = self.text.startswith(line.after, end) if line.after else as_a_part
            if (opens or start in self._breaks) and (closes or end in self._breaks):
                return True
        return False


class Text:
    """The content of a file, or of an edit."""

    def __init__(self, content: bytes) -> None:
        self._in_order = squeezed_lines(content)
        self.lines = frozenset(self._in_order)

    # They are kept apart so that code which was commented out is not found.
    @cached_property
    def _code(self) -> _Unwrapped:
        return _Unwrapped([line for line in self._in_order if not _is_comment(line)])

    @cached_property
    def _comments(self) -> _Unwrapped:
        return _Unwrapped([_words(line) for line in self._in_order if _is_comment(line)])

    def has(self, line: Line, as_a_part: bool = False) -> bool:
        """Tells whether the line is there, as it was or wrapped anew.

        Each of its ends must meet a line break or its old neighbour, or a line that was extended would pass for the
        same. With `as_a_part`, an end without a known neighbour may lie anywhere.
        """
        if line.text in self.lines:
            return True
        return (self._comments if _is_comment(line.text) else self._code).has(line, as_a_part)
