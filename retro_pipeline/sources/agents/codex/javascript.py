"""Finds the tool calls in a code-mode script without running it.

Literals, constants and loops over literal lists are followed. Whatever a script computes is unknown, and is None.
"""

import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)
    |(?P<kept>"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?|[\w$]+|=>|\S)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_PLACEHOLDER = re.compile(r"(?<!\\)\$\{([\w$]+)\}")
_NAMED_RESULTS = re.compile(r"(?<![\w$])([\w$]++) = await tools \.|\[ ([\w$ ,]{1,400}+)\] = await Promise \.")
_PRINTING = re.compile(r"\b(?:text|log) \( ([^;)]{1,300}+)")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_QUOTES = ('"', "'", "`")
_DEEPEST_NESTING = 12
# Loops and constants multiply, so both the work and the texts that it builds are bounded.
_MOST_STEPS, _MOST_CHARACTERS = 200_000, 20_000_000

Names = dict[str, Any]


def tool_calls_in(script: str) -> list[tuple[str, Any]]:
    """Returns the name and the argument of each `tools.name(argument)`, in the order in which they are written."""
    reader = _Reader([token for token in _TOKEN.findall(script) if token])
    return list(reader.calls(0, len(reader.tokens), {}, 0))


def places_of_printing(script: str, calls: int) -> list[int] | None:
    """Returns where the script first prints each call's result, if it keeps each of them under a name."""
    tokens = [token for token in _TOKEN.findall(script) if token]
    code = " ".join(token for token in tokens if not token.startswith(_QUOTES))
    names = [
        name for one, several in _NAMED_RESULTS.findall(code) for name in (one or several).replace(",", " ").split()
    ]
    places: dict[str, int] = {}
    for printed in _PRINTING.finditer(" ".join(tokens)):
        for name in re.findall(r"[\w$]+", printed[1]):
            places.setdefault(name, len(places))
    is_known = len(names) == len(set(names)) == calls and places.keys() >= set(names)
    return [places[name] for name in names] if is_known else None


def _unescape(escape: re.Match[str]) -> str:
    if escape[4] is not None:
        return _ESCAPED.get(escape[4], escape[4])
    return chr(int(escape[1] or escape[2] or escape[3], 16))


def _without_escapes(text: str) -> str:
    # A character beyond 16 bits is written as two escapes.
    return _ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Reader:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self._steps, self._characters = _MOST_STEPS, _MOST_CHARACTERS
        self._closed_at: dict[int, int] = {}
        opened = []
        for index, token in enumerate(tokens):
            if token in _OPENING:
                opened.append(index)
            elif token in _CLOSING and opened:
                self._closed_at[opened.pop()] = index

    def _at(self, index: int) -> str:
        return self.tokens[index] if index < len(self.tokens) else ""

    def _follows(self, index: int, *tokens: str) -> bool:
        return tuple(self.tokens[index : index + len(tokens)]) == tokens

    def _after(self, index: int) -> int:
        """Returns the index after a token, or after all that a bracket encloses."""
        self._steps -= 1
        return self._closed_at.get(index, len(self.tokens)) + 1 if self._at(index) in _OPENING else index + 1

    def _entries(self, bracket: int) -> Iterator[int]:
        """Yields the index at which each entry between a pair of brackets begins."""
        index, end, is_first = bracket + 1, self._after(bracket) - 1, True
        while index < end and self._steps > 0:
            if is_first and self.tokens[index] != ",":
                yield index
            index, is_first = self._after(index), self.tokens[index] == ","

    def calls(self, index: int, end: int, names: Names, depth: int) -> Iterator[tuple[str, Any]]:
        while index < end and self._steps > 0:
            self._steps -= 1
            token = self._at(index)
            if token == "tools" and self._at(index + 1) == "." and self._at(index + 3) == "(":
                yield self.tokens[index + 2], self._value(index + 4, names, depth)[0]
            elif token in ("const", "let", "var") and self._at(index + 2) == "=":
                names[self.tokens[index + 1]] = self._value(index + 3, names, depth)[0]
            elif depth < _DEEPEST_NESTING and (loop := self._loop(index, names, depth)):
                elements, variable, body, index = loop
                for element in elements if isinstance(elements, list) else [None]:
                    yield from self.calls(body, index, names | self._bind(variable, element), depth + 1)
                continue
            index += 1

    def _loop(self, index: int, names: Names, depth: int) -> tuple[Any, int, int, int] | None:
        """Returns what a loop goes through, where its variable stands, and where its body begins and ends."""
        if self._follows(index, "for", "(") and self._at(source := self._after(index + 3)) == "of":
            end = body = self._after(index + 1)
            while self._at(body) != "{" and self._at(end) not in (";", "", *_CLOSING) and self._steps > 0:
                end = self._after(end)
            return self._value(source + 1, names, depth)[0], index + 3, body, max(end, self._after(body))
        dot = self._after(index)
        if self._at(index) not in ("[", *_CLOSING) and self._at(index) not in names:
            return None
        if self._follows(dot, ".", "map", "(") or self._follows(dot, ".", "forEach", "("):
            variable = dot + 3 + (self._at(dot + 3) == "async")
            variable += self._at(variable) == "("
            return self._term(index, names, depth)[0], variable, dot + 3, self._after(dot + 2)
        return None

    def _bind(self, variable: int, element: Any) -> Names:
        if self._at(variable) not in _OPENING:
            return {self._at(variable): element}
        parts = [self.tokens[index] for index in self._entries(variable)]
        if isinstance(element, dict):
            return {part: element.get(part) for part in parts}
        return dict.fromkeys(parts) | dict(zip(parts, element if isinstance(element, list) else (), strict=False))

    def _joined(self, parts: list[Any], separator: Any = "") -> str | None:
        if not all(isinstance(part, str) for part in (separator, *parts)):
            return None
        self._characters -= sum(len(part) + len(separator) for part in parts)
        return separator.join(parts) if self._characters > 0 else None

    def _value(self, index: int, names: Names, depth: int) -> tuple[Any, int]:
        parts = []
        while True:
            value, index = self._term(index, names, depth)
            while self._at(index) == ".":
                member, index = self._at(index + 1), index + 2
                if member == "join" and isinstance(value, list):
                    value = self._joined(value, self._term(index + 1, names, depth + 1)[0])
                elif member != "trim":
                    value = value.get(member) if isinstance(value, dict) else None
                index = self._after(index) if self._at(index) == "(" else index
            parts.append(None if self._at(index) in ("(", "[", "?") else value)
            if self._at(index) != "+" or self._steps <= 0:
                return parts[0] if len(parts) == 1 else self._joined(parts), index
            index += 1

    def _term(self, index: int, names: Names, depth: int) -> tuple[Any, int]:
        token, after = self._at(index), self._after(index)
        if depth > _DEEPEST_NESTING or self._steps <= 0:
            return None, after
        if self._follows(index, "String", ".", "raw"):
            return self._text(self._at(index + 3), names, is_raw=True), index + 4
        if token.startswith(_QUOTES):
            return self._text(token, names), after
        if token == "[":
            return [self._value(entry, names, depth + 1)[0] for entry in self._entries(index)], after
        if token == "{":
            return dict(self._property(entry, names, depth + 1) for entry in self._entries(index)), after
        return int(token) if token.isdecimal() and len(token) < 16 else names.get(token), after

    def _property(self, index: int, names: Names, depth: int) -> tuple[str, Any]:
        key = self.tokens[index].strip("\"'")
        return key, self._value(index + 2, names, depth)[0] if self._at(index + 1) == ":" else names.get(key)

    def _text(self, literal: str, names: Names, *, is_raw: bool = False) -> str | None:
        if self._characters <= 0:
            return None
        pieces = _PLACEHOLDER.split(literal[1:-1]) if literal.startswith("`") else [literal[1:-1]]
        pieces[::2] = pieces[::2] if is_raw else map(_without_escapes, pieces[::2])
        pieces[1::2] = [
            str(names[name]) if isinstance(names.get(name), str | int) else f"${{{name}}}" for name in pieces[1::2]
        ]
        return self._joined(pieces)
