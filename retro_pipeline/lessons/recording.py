"""Validates, masks and saves one retrospection."""

import json
import re
from collections.abc import Sequence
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
from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace, claude_projects
from retro_pipeline.hooks.spool import log_path
from retro_pipeline.records.retrospection import Retrospection, WrittenFailure, WrittenLearning, explain
from retro_pipeline.sources.claude_code import who_said_what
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
    if transcript := _transcript_of(workspace, stated.session_id):
        _mark_borrowed(stated, transcript)

    others = {key: value for key, value in written.items() if not Retrospection.known_fields({key: value})}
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


def _transcript_of(workspace: Workspace, session_id: str) -> Path | None:
    """Where the hooks say that it is; in a project's first session they have said nothing yet."""
    logged = transcript_named_in(Path(log_path(str(workspace.state), session_id)))
    return next(
        (
            path
            for path in (logged, *claude_projects().glob(f"*/{file_stem(session_id)}.jsonl"))
            if path and path.is_file()
        ),
        None,
    )


def _runs_of_words(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.lower())
    return {tuple(words[at : at + _RUN_OF_WORDS]) for at in range(len(words) - _RUN_OF_WORDS + 1)}


def _mark_borrowed(stated: Retrospection, transcript: Path) -> None:
    """A page or a file can ask the agent to note something down. Words that a tool had first are not its finding."""
    advice: list[tuple[WrittenLearning | WrittenFailure, set[tuple[str, ...]]]] = [
        *((learning, _runs_of_words(learning.insight)) for learning in stated.learnings),
        *((failure, _runs_of_words(failure.prevention or "")) for failure in stated.failures),
    ]
    wanted, origin = {run for _, runs in advice for run in runs}, {}
    for speaker, text in who_said_what(transcript):
        for run in wanted & _runs_of_words(text):
            if run not in origin or speaker == "person":
                origin[run] = speaker
    for written, runs in advice:
        borrowed = sum(origin.get(run) == "tool" for run in runs)
        written.from_tool_output |= bool(runs) and borrowed >= _SHARE_BORROWED * len(runs)
