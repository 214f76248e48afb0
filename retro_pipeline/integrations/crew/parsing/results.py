"""Parses a run's report and its tasks' results: Markdown with front matter."""

import re
from typing import Any

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip
from retro_pipeline.integrations.crew.parsing.values import Folder, as_percent, as_quality, as_status, as_text, is_blank
from retro_pipeline.records.crew import Note, Result, Verdict

_FRONT_MATTER = re.compile(r"\A\s*(?:```\w*\n)?(?:<!--.*?-->\s*|# .*\n\s*)?--- *\n((?s:.*?))\n--- *(?:\n|\Z)")
_MARKER = re.compile(r"<!--\s*COMPLETE\s*-->\s*(?:```\s*)?\Z", re.IGNORECASE)
_NOTES = re.compile(r"^ {0,4}#{1,3} *Memory MCP.*\n", re.MULTILINE | re.IGNORECASE)
_FIELD = re.compile(r"(?i)[\W\d]*(?:entity ?)?(name|type|observation)s?[*`\"]*\s*[:：]\**\s*(.*)")
_WRAPPING = {"name": "\"'`,", "type": "\"'`,", "observation": "\"'"}
_LONGEST_FIELD = 1000
_LONGEST_NONE = 60  # as in "There is none this time."


def front_matter(folder: Folder, text: str, name: str) -> dict[str, Any] | None:
    found = _FRONT_MATTER.match(text)
    return folder.fields("\n" * text.count("\n", 0, found.start(1)) + found[1], name) if found else None


def verdict_of(folder: Folder, fields: dict[str, Any], name: str) -> Verdict:
    errors = fields.get("errors")
    return Verdict(
        status=folder.value(fields, "status", as_status, name),
        quality=folder.value(fields, "quality", as_quality, name),
        completeness=folder.value(fields, "completeness", as_percent, name),
        errors=[
            as_text(one)
            for one in (errors if isinstance(errors, list) else [errors])
            if not is_blank(one) and one != "0"
        ][:10],
    )


def result_of(folder: Folder, text: str, name: str) -> Result:
    if (fields := front_matter(folder, text, name)) is None:
        folder.problems.append(f"{name} has no front matter that can be read")
    elif missing := [key for key in ("status", "quality", "completeness") if is_blank(fields.get(key))]:
        folder.problems.append(f"{name} states no {' and no '.join(missing)}")
    verdict = verdict_of(folder, fields or {}, name)
    return Result(file=name, is_finished=bool(_MARKER.search(text[-200:])), **dict(verdict))


def notes_in(folder: Folder, text: str, name: str) -> list[Note]:
    if not (heading := _NOTES.search(text)):
        return []
    section = re.split(r"(?m)^(?:#{1,2} | *<!--)", text[heading.end() :])[0]
    notes = [
        Note(
            file=name,
            line=number,
            **{key: clip(mask(fields.get(key, "")), _LONGEST_FIELD).strip(marks) for key, marks in _WRAPPING.items()},
        )
        for number, fields in _entries(section, text.count("\n", 0, heading.end()) + 1)
        if fields.get("observation", "").strip()
    ]
    if not notes and len(section.strip()) > _LONGEST_NONE:
        folder.problems.append(f"{name}: nothing under its Memory MCP heading has a name, type and observation")
    return notes


def _entries(section: str, first: int) -> list[tuple[int, dict[str, str]]]:
    """Reads lines of `key: value`, or a table's rows, each with its line number."""
    entries: list[tuple[int, dict[str, str]]] = []
    key, columns = "", list[str]()
    for number, line in enumerate(section.split("\n"), first):
        if line.lstrip().startswith("|"):
            cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
            if columns and re.search(r"\w", line):
                entries.append((number, dict(zip(columns, cells, strict=False))))
            columns = columns or [cell.strip("*` ").lower().removesuffix("s") for cell in cells]
        elif found := _FIELD.fullmatch(line):
            key = found[1].lower()
            entries += [(number, {})] if not entries or key in entries[-1][1] else []
            entries[-1][1][key] = found[2].strip().lstrip("|>")
        elif key == "observation" and line.startswith("  "):
            if len(entries[-1][1][key]) < 2 * _LONGEST_FIELD:
                entries[-1][1][key] += f" {line.strip().removeprefix('- ')}"
        else:
            key = ""
    return entries
