"""Validates, masks and saves one retrospection."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.locations import file_stem
from retro_pipeline.core.masking import mask, mask_values
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace
from retro_pipeline.hooks.spool import log_path
from retro_pipeline.records.retrospection import Retrospection, WrittenLearning, explain
from retro_pipeline.sources.claude_code import borrowed_and_typed
from retro_pipeline.sources.retrospections import content_fields, written_objects
from retro_pipeline.sources.spool import transcript_named_in

_RUN_OF_WORDS = 6
_SHARE_BORROWED = 0.6
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")  # where there are no spaces, each character


@dataclass(frozen=True)
class Recorded:
    retrospection: Retrospection
    path: Path
    replaced: Path | None  # where the earlier one of this session was put


def record_retrospection(
    workspace: Workspace, text: str, session_id: str | None = None, fallback_id: str | None = None
) -> Recorded:
    """`session_id` overrides the text's own, and `fallback_id` stands in where it has none. Raises RetroError."""
    try:
        written = _the_one(written_objects(text))
        stated = Retrospection.model_validate(
            content_fields(written) | ({"session_id": session_id} if session_id else {})
        )
    except ValidationError as error:
        raise RetroError(f"Nothing was saved. {explain(error)}") from None
    except (ValueError, RecursionError) as error:
        raise RetroError(f"Nothing was saved. {error}") from None
    if "${" in (stated.session_id or ""):
        raise RetroError(f"Nothing was saved. session_id: {stated.session_id} is a placeholder, not a session's id.")
    stated.session_id = stated.session_id or mask(fallback_id or f"session-{digest(stated.model_dump_json())}")
    stated.timestamp = stated.timestamp or datetime.now(UTC).replace(microsecond=0)
    transcript = transcript_named_in(Path(log_path(str(workspace.state), stated.session_id)))
    if transcript and transcript.is_file():
        _mark_borrowed(stated.learnings, *borrowed_and_typed(transcript))

    others = {mask(str(key)): value for key, value in written.items() if not Retrospection.known_fields({key: value})}
    document = stated.model_dump(mode="json", exclude_defaults=True) | {"outcome": stated.outcome} | mask_values(others)
    content = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    workspace.prepare_cache()
    path = workspace.root / RETROSPECTIONS / f"{file_stem(stated.session_id)}.json"
    replaced = _set_aside(path) if path.exists() and path.read_bytes() != content.encode("utf-8", "replace") else None
    write_if_changed(path, content)
    return Recorded(stated, path, replaced)


def _the_one(objects: Sequence[Any]) -> dict[str, Any]:
    if len(objects) > 1:
        raise ValueError(f"It holds {len(objects)} retrospections. Record one, or copy the file into {RETROSPECTIONS}.")
    return objects[0] if isinstance(objects[0], dict) else {}


def _set_aside(path: Path) -> Path:
    """Under a hidden name, which no run reads."""
    content = path.read_bytes()
    earlier = path.with_name(f".{path.stem}.{digest(content, length=6)}.replaced")
    earlier.write_bytes(content)
    return earlier


def _runs_of_words(texts: Iterable[str]) -> set[tuple[str, ...]]:
    split = (_WORD.findall(text.lower()) for text in texts)
    return {tuple(words[at : at + _RUN_OF_WORDS]) for words in split for at in range(len(words) - _RUN_OF_WORDS + 1)}


def _mark_borrowed(learnings: Sequence[WrittenLearning], from_tools: Sequence[str], typed: Sequence[str]) -> None:
    """A page or a file can ask the agent to note something down. Such words are not the agent's finding."""
    own = [_runs_of_words([learning.insight]) for learning in learnings]
    wanted = set().union(*own) - _runs_of_words(typed)
    borrowed = {run for text in from_tools for run in _runs_of_words([text]) & wanted}
    for learning, runs in zip(learnings, own, strict=True):
        learning.from_tool_output |= bool(runs) and len(runs & borrowed) >= _SHARE_BORROWED * len(runs)
