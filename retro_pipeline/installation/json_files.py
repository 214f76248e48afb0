"""Adds our entries to a person's JSON file, and later takes out the objects and the file that came with them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from retro_pipeline.core.errors import RetroError
from retro_pipeline.installation import json_text
from retro_pipeline.installation.changes import Plan

_BLANK = "\ufeff \t\r\n"


def parse_file(text: str | None, path: Path) -> Any:
    try:
        return json_text.parse(text) if text and text.strip(_BLANK) else {}
    except json.JSONDecodeError as error:
        raise RetroError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}. Correct it first.") from None


def with_containers(plan: Plan, name: str, containers: Sequence[tuple[list[str], object]]) -> str:
    """Returns the file's text with each of these JSON paths present.

    A missing one is added with its empty value, and noted in the receipt.
    """
    text, created = plan.text_of(name), plan.receipt.containers.setdefault(name, [])
    if text is None:
        plan.receipt.files[name] = ""
    if not (text and text.strip(_BLANK)):
        text = "{}\n" if text is None else f"{text}{{}}"
        created.append([])
    for path, empty in containers:
        if _value_at(text, path) is None:
            text = json_text.add(text, path[:-1], path[-1], empty)
            created.append(path)
    return text


def without_containers(plan: Plan, name: str, text: str | None, guessed: list[list[str]]) -> str | None:
    """Returns the text without the objects and arrays that we added and that are now empty.

    It is None if the whole file is ours and now empty. `guessed` stands in for a lost receipt.
    """
    created, is_our_file = plan.receipt.containers.pop(name, guessed), plan.receipt.files.pop(name, None) is not None
    if not (text and text.strip(_BLANK)):
        return text
    for path in sorted(created, key=len, reverse=True):
        if _value_at(text, path) in ({}, []):
            text = json_text.remove(text, path) if path else text.replace("{}", "", 1)
    return None if is_our_file and not text.strip() else text


def _value_at(text: str, path: Sequence[str]) -> Any:
    value = json_text.parse(text)
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
