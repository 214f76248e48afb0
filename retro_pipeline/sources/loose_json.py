"""Finds JSON in what a model wrote: fenced, wrapped in prose, with comments, trailing commas or Python's quotes."""

import ast
import json
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from retro_pipeline.core import limits
from retro_pipeline.records.loose import shown

_OBJECT_START = r"""\{\s*(?:["'“}]|/[/*]|\w+\s*:)"""
_START = re.compile(rf"{_OBJECT_START}|\[\s*+(?://[^\n]{{0,300}}+\n\s*+){{0,30}}+{_OBJECT_START}|\A\s*\[\s*\]")
_COMMENT = r"//[^\n]*|/\*.*?\*/|\#[^\n]*"
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_TOKEN = re.compile(
    rf"""(?P<string>{_STRING})|(?P<single>'(?:[^'\\\n]|\\.)*+')|(?P<curly>“[^”\n]*”)
    |(?P<comment>{_COMMENT})|(?P<unclosed>(?:"|/\*).*|'(?:[^\\\n]|\\.)*+|“[^\n]*)|(?P<open>[{{\[])|(?P<close>[}}\]])
    |(?P<key>[A-Za-z_]\w*(?=\s*:))|(?P<word>\b(?:True|False|None)\b)|(?P<comma>,)|(?P<space>\s+)|(?P<other>\w+|.)""",
    re.DOTALL | re.VERBOSE,
)
_STRING_OR_NEWLINE = re.compile(rf"{_STRING}|\n")
_NEXT_DOCUMENT = re.compile(r"\s*(?:```|\{)")
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_BAD_ESCAPE = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\(\'?)')


@dataclass
class Document:
    """One top-level JSON value, or the reason why it is broken."""

    line: int
    value: Any = None
    problem: str | None = None
    # Each string with its lines, and the line of each object that is the value or one of its items.
    string_lines: dict[str, list[int]] = field(default_factory=dict)
    object_lines: list[int] = field(default_factory=list)

    def line_of(self, text: Any, start: int) -> int:
        """Returns the line of a string, at or after line `start`."""
        lines = self.string_lines.get(text, ()) if isinstance(text, str) else ()
        return lines[bisect_left(lines, start)] if lines and lines[-1] >= start else start


def find_documents(text: str) -> Iterator[Document]:
    position, line, line_end = 0, 1, -1
    is_strict, has_broken_line = True, False
    while found := _START.search(text, position):
        start = found.start()
        line += text.count("\n", position, start)
        if line_end < start:
            line_end = newline if (newline := text.find("\n", start)) >= 0 else len(text)
        is_one_of_lines = line_end > start + 2 and text.startswith("{", line_end + 1)
        document = Document(line)
        end = _read_strict_object(text, start, document) if is_strict else None
        if end is None:
            # Each broken line would else be read on through all those after it.
            stop = line_end if has_broken_line and is_one_of_lines else len(text)
            end, is_strict = _read(text, start, stop, document), False
        yield document
        if document.problem:
            # In JSON Lines the next line starts afresh; in a document over many lines nothing after the break does.
            if is_one_of_lines:
                end, has_broken_line = line_end, True
            elif not text.startswith("\n", start + 1) or not _NEXT_DOCUMENT.match(text, end):
                return
        line += text.count("\n", start, end)
        position = end


def _read_strict_object(text: str, start: int, document: Document) -> int | None:
    """Parses an object that needs no repair, which is quicker. Returns where it ends, or None for anything else."""
    if text[start] != "{":
        return None
    try:
        value, end = _STRICT.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    if limits.nests_too_deeply(text[start:end]):
        return None
    document.value, line = value, document.line
    document.object_lines.append(line)
    for token in _STRING_OR_NEWLINE.findall(text, start, end):
        if token == "\n":
            line += 1
        else:
            document.string_lines.setdefault(json.loads(token) if "\\" in token else token[1:-1], []).append(line)
    return end


def _read(text: str, start: int, stop: int, document: Document) -> int:
    """Rewrites the value at `start` as strict JSON, line for line, and parses it. Returns where it ends."""
    pieces: list[str] = []
    depth, line, end = 0, document.line, stop
    dangling_comma: int | None = None
    for token in _TOKEN.finditer(text, start, stop):
        kind, piece = token.lastgroup, token[0]
        if kind in ("space", "comment"):
            pieces.append("\n" * piece.count("\n") or " ")
            line += piece.count("\n")
            continue
        if kind in ("string", "single", "curly", "key"):
            value = _string_value(kind, piece)
            document.string_lines.setdefault(value, []).append(line)
            piece = json.dumps(value) + "\n" * piece.count("\n")
            line += piece.count("\n")
        elif kind == "unclosed":
            piece = piece[0]  # enough to be refused; reading on in it would search for an end again and again
        elif kind == "open":
            if piece == "{" and depth <= (pieces[:1] == ["["]):
                document.object_lines.append(line)
            if (depth := depth + 1) > limits.DEEPEST_NESTING:
                document.problem = f"line {line}: the JSON is {limits.TOO_DEEP}"
                return end
        elif kind == "close":
            depth -= 1
            if dangling_comma is not None:
                pieces[dangling_comma] = ""
        dangling_comma = len(pieces) if kind == "comma" else None
        pieces.append(_PYTHON_WORDS[piece] if kind == "word" else piece)
        if depth == 0:
            end = token.end()
            break
    strict = "".join(pieces)
    try:
        document.value = json.loads(strict, object_pairs_hook=_without_conflicts)
    except json.JSONDecodeError as error:
        cause = "it ends before its brackets close" if error.pos >= len(strict.rstrip()) else error.msg.lower()
        if strict[error.pos : error.pos + 1] == '"' and strict.count('"', error.pos) == 1:
            cause = "it ends in the middle of a text"
        document.problem = f"line {document.line + error.lineno - 1}: not valid JSON: {cause}"
    except ValueError as error:
        document.problem = f"line {document.line}: {error}"
    return end


def _string_value(kind: str, token: str) -> str:
    if kind == "key":
        return token
    if kind == "curly" or "\\" not in token:
        return token[1:-1]
    if kind == "single":
        try:
            with warnings.catch_warnings(action="ignore"):
                return str(ast.literal_eval(token))
        except (SyntaxError, ValueError):
            return token[1:-1]
    # A backslash that starts no escape, as in `\d+` or `C:\Users`, stands for itself.
    escaped = _BAD_ESCAPE.sub(lambda match: match[1] or match[2] or r"\\", token)
    return str(json.loads(escaped, strict=False))


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) == len(pairs):
        return members
    members = {}
    for key, value in pairs:
        if members.setdefault(key, value) is not value and members[key] != value:
            raise ValueError(f"the key {shown(key)} is given twice, with different values")
    return members


_STRICT = json.JSONDecoder(object_pairs_hook=_without_conflicts)
