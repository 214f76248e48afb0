"""Adds to and removes from a JSON file's text, leaving every other byte alone. Removing undoes adding exactly."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

KeyPath = Sequence[str | int]
_GAP = re.compile(r"[\s,:\ufeff]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str | int
    start: int  # of its key, in an object
    value_start: int
    end: int


def parse(text: str) -> Any:
    return json.loads(text.removeprefix("\ufeff"))


def _skip(text: str, position: int) -> int:
    return gap.end() if (gap := _GAP.match(text, position)) else position


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """Returns the members of the object or array that opens at this index, and the index at which it closes."""
    members: list[_Member] = []
    position = _skip(text, opening + 1)
    while text[position] not in "}]":
        start, key = position, len(members)
        if text[opening] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = _skip(text, position)
        end = _DECODER.raw_decode(text, position)[1]
        members.append(_Member(key, start, position, end))
        position = _skip(text, end)
    return members, position


def _index_of(members: Sequence[_Member], key: str | int) -> int:
    return max(index for index, member in enumerate(members) if member.key == key)  # of a repeated key, the last counts


def _opening_of(text: str, path: KeyPath) -> int:
    position = _skip(text, 0)
    for key in path:
        members, _ = _members(text, position)
        position = members[_index_of(members, key)].value_start
    return position


def add(text: str, container: KeyPath, key: str | None, value: Any) -> str:
    """Returns the text with a member appended to an object, or with `key` None to an array, indented as the file is."""
    opening = _opening_of(text, container)
    members, closing = _members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = indented[1] if (indented := re.search(r"\n([ \t]+)\S", text)) else "  "
    outer = newline + unit * len(container)
    item = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", outer + unit)
    item = outer + unit + (f"{json.dumps(key)}: " if key else "") + item
    if members:
        return f"{text[: members[-1].end]},{item}{text[members[-1].end :]}"
    return f"{text[:closing]}{item}{outer}{text[closing:]}"


def remove(text: str, path: KeyPath) -> str:
    opening = _opening_of(text, path[:-1])
    members, closing = _members(text, opening)
    index = _index_of(members, path[-1])
    if index:
        return text[: members[index - 1].end] + text[members[index].end :]
    if members[1:]:
        return text[: members[0].start] + text[members[1].start :]
    # The line that `add` began for the only member goes too; what was between the brackets before it stays.
    return re.sub(r"\r?\n[ \t]*\Z", "", text[: members[0].start]) + text[closing:]
