"""Validates, masks and saves one retrospection."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.full_disk import naming_a_full_disk
from retro_pipeline.core.masking import mask, mask_values
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace
from retro_pipeline.history.copied_advice import held_advice, mark_borrowed, unread_transcripts
from retro_pipeline.history.discovery import read_safely
from retro_pipeline.lessons.hook_index import published
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.retrospection import Retrospection, explain, list_items
from retro_pipeline.sources import retrospections, saved_copies
from retro_pipeline.sources.base import ReadContext
from retro_pipeline.sources.retrospection_keys import ITEM_MODELS, split_fields, unread_note
from retro_pipeline.sources.retrospections import content_fields, drop_empty_items, written_objects


@dataclass(frozen=True)
class Recorded:
    retrospection: Retrospection
    path: Path
    replaced: Path | None  # where the earlier one of this session was put
    unread: str | None  # names the keys that are saved and have no effect


def record_retrospection(
    workspace: Workspace, text: str, session_id: str | None = None, fallback_id: str | None = None
) -> Recorded:
    """Validates, masks and saves a retrospection.

    `session_id` overrides the text's own, and `fallback_id` stands in where it has none. Raises RetroError.
    """
    try:
        written = _the_one(written_objects(text))
        fields = content_fields(written)
        if problems := drop_empty_items(fields):
            raise ValueError(problems[0])
        stated = Retrospection.model_validate(fields | ({"session_id": session_id} if session_id else {}))
    except ValidationError as error:
        raise RetroError(f"Nothing was saved. {explain(error)}") from None
    except (ValueError, RecursionError) as error:
        raise RetroError(f"Nothing was saved. {error}") from None
    if "${" in (stated.session_id or ""):
        raise RetroError(f"Nothing was saved. session_id: {stated.session_id} is a placeholder, not a session's id.")
    stated.session_id = stated.session_id or mask(fallback_id or f"session-{digest(stated.model_dump_json())}")
    stated.timestamp = stated.timestamp or datetime.now(UTC).replace(microsecond=0)
    earlier = saved_copies.latest(workspace, stated.session_id)
    held = held_advice(read_safely(retrospections.read, earlier, ReadContext()).records if earlier else ())
    mark_borrowed(stated, unread_transcripts(workspace, stated.session_id), held)

    document = _document(stated, written)
    content = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    with naming_a_full_disk(workspace.root / RETROSPECTIONS):
        path, replaced = saved_copies.save(workspace, stated.session_id, content)
    return Recorded(stated, path, replaced, unread_note(written))


def _document(stated: Retrospection, written: dict[str, Any]) -> dict[str, Any]:
    """Returns the retrospection in its standard form, with whatever no field takes as it was written."""
    fields, rest = split_fields(Retrospection, written)
    document: dict[str, Any] = stated.model_dump(mode="json", exclude_defaults=True) | {"outcome": stated.outcome}
    for name, model in ITEM_MODELS.items():
        for saved, item in zip(document.get(name, ()), list_items(fields.get(name)), strict=True):
            saved.update(mask_values(split_fields(model, item)[1]) if isinstance(item, dict) else {})
    return document | dict(mask_values(rest))


def lessons_published(workspace: Workspace, session_id: str) -> list[Lesson]:
    """Publishes what was saved to the hooks, and returns the session's lessons as they now stand. Raises RetroError."""
    try:
        with published(workspace) as current:
            by_id = {lesson.lesson_id: lesson for lesson in current.lessons}
            return [by_id[id_] for id_ in dict.fromkeys(current.written_in(session_id)) if id_ in by_id]
    except OSError as error:
        raise RetroError(
            f"{error.filename or workspace.state}: {error.strerror}. The next run passes them on."
        ) from None


def _the_one(objects: Sequence[Any]) -> dict[str, Any]:
    if len(objects) > 1:
        raise ValueError(f"It holds {len(objects)} retrospections. Record one, or copy the file into {RETROSPECTIONS}.")
    return objects[0] if isinstance(objects[0], dict) else {}
