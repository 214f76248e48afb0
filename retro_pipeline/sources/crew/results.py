"""A run's report and its tasks' results: Markdown with front matter."""

import re
from collections.abc import Iterator
from typing import Any

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip
from retro_pipeline.records.crew import Note, Result, Verdict
from retro_pipeline.sources.crew.values import Folder, as_percent, as_quality, as_status, as_text, is_blank

_FRONT_MATTER = re.compile(r"\A\s*(?:```\w*\n)?(?:<!--.*?-->\s*|# .*\n\s*)?--- *\n((?s:.*?))\n--- *(?:\n|\Z)")
_MARKER = re.compile(r"<!--\s*COMPLETE\s*-->\s*(?:```\s*)?\Z", re.IGNORECASE)
_NOTES = re.compile(r"^#{1,3} *Memory MCP.*\n", re.MULTILINE | re.IGNORECASE)
_FIELD = re.compile(r"\W*(name|type|observation)\**\s*[:：]\**\s*(.*)", re.IGNORECASE)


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


def notes_in(text: str, name: str) -> Iterator[Note]:
    if not (heading := _NOTES.search(text)):
        return
    first = text.count("\n", 0, heading.end()) + 1
    notes: list[tuple[int, dict[str, str]]] = []
    key = ""
    for number, line in enumerate(text[heading.end() :].split("\n"), first):
        if re.match(r"#{1,2} |<!--", line):
            break
        if found := _FIELD.fullmatch(line):
            key = found[1].lower()
            notes += [(number, {})] if not notes or key in notes[-1][1] else []
            notes[-1][1][key] = found[2].strip().lstrip("|>")
        elif key == "observation" and line.startswith("  "):
            notes[-1][1][key] += f" {line.strip()}"
        else:
            key = ""
    for number, fields in notes:
        own = {key: clip(mask(fields.get(key, "")), 1000).strip("\"'") for key in ("name", "type", "observation")}
        if own["observation"]:
            yield Note(
                name=own["name"].strip("`"),
                type=own["type"].strip("`"),
                observation=own["observation"],
                file=name,
                line=number,
            )
