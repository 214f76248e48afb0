"""The facets of Claude Code's /insights: a model's reading of each session, with its goal, outcome and friction."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from retro_pipeline.core.checkouts import project_root
from retro_pipeline.core.files import read_text
from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.core.masking import mask
from retro_pipeline.core.projects import lies_in
from retro_pipeline.core.text import clip, printable
from retro_pipeline.core.workspace import claude_projects
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.loose import shown
from retro_pipeline.records.retrospection import Outcome, list_items
from retro_pipeline.records.session_record import FailureRecord, SessionRecord
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search, file_time
from retro_pipeline.sources.json_lines import as_time
from retro_pipeline.sources.loose_json import Document, find_documents

_FACETS = Path("usage-data/facets")
_OUTCOMES: dict[str, Outcome] = {
    "fully_achieved": "success",
    "mostly_achieved": "partial",
    "partially_achieved": "partial",
    "not_achieved": "failure",
    "unclear_from_transcript": "unknown",
    "": "unknown",
}
# The kinds of friction are open-ended. These two mean what one of our modes means.
_MODES = {"misunderstood_request": "misread_requirements", "excessive_changes": "wrong_scope"}
_META_FIELD = re.compile(r'"(start_time|project_path)"\s*:\s*("(?:[^"\\]|\\.)*")')


def _meta_path(facet: Path) -> Path:
    return facet.parent.with_name("session-meta") / facet.name


def _meta_of(facet: Path) -> dict[str, str]:
    """Reads two fields from the metadata file that goes with a facet.

    Some of these files do not parse, so the two fields are picked out of the text.
    """
    try:
        pairs = _META_FIELD.findall(read_text(_meta_path(facet)))
    except (OSError, ValueError):
        return {}
    values = ((name, next(find_documents(f'{{"value": {text}}}')).value) for name, text in reversed(pairs))
    return {name: as_string(as_object(value).get("value")) for name, value in values}


def find(search: Search) -> Iterator[Path]:
    workspace = search.workspace
    settings = workspace.read_settings()
    named = [workspace.root / name for name in settings.transcript_folders]
    for folder in named:
        yield from search.files_under(folder / _FACETS, (".json",))
    beside = [folder.parent for folder in named if folder.name == "projects"]
    for home in beside if settings.synthetic else [*beside, claude_projects().parent]:
        for path in search.files_under(home / _FACETS, (".json",)):
            is_ours = workspace.all_projects or search.is_known(path) or search.is_session(path.stem)
            if is_ours or lies_in(_meta_of(path).get("project_path", ""), workspace.root):
                yield path


def read(path: Path, context: ReadContext) -> Reading:
    try:
        document = next(find_documents(read_text(path)), Document(1, problem="it holds no JSON object"))
    except ValueError as error:
        return Reading(problems=[str(error)])
    facet = {snake_case(key): value for key, value in as_object(document.value).items()}
    if document.problem or not {"underlying_goal", "outcome"} & facet.keys():
        return Reading(problems=[document.problem or "not a facet: it has no underlying_goal and no outcome"])
    goal = as_string(facet.get("underlying_goal")).strip()
    if _counted_kinds(facet.get("goal_categories")) == ["warmup_minimal"] or snake_case(goal) == "warmup_minimal":
        return Reading(unused_reason="a facet of a warm-up, which is no session")
    stated, reading, meta = snake_case(as_string(facet.get("outcome"))), Reading(), _meta_of(path)
    if stated not in _OUTCOMES:
        reading.problems.append(
            f"outcome: {shown(facet['outcome'])} is none that /insights gives, and counts as unknown"
        )
    began_at, directory = as_time(meta.get("start_time")), printable(meta.get("project_path", ""))
    record = SessionRecord(
        session_id=clip(mask(as_string(facet.get("session_id"))), 300) or printable(path.stem),
        kind="insight",
        source="insights",
        line=document.line,
        timestamp=began_at or file_time(path),
        timestamp_is_file_time=began_at is None,
        project_root=project_root(directory) if directory else None,
        intent=clip(mask(goal), 300) or None,
        outcome=_OUTCOMES.get(stated, "unknown"),
        failures=_friction(facet, document),
    )
    reading.records.append(record)
    return reading


def _counted_kinds(counts: Any) -> list[str]:
    if isinstance(counts, list):
        return [snake_case(str(kind)) for kind in counts]
    return [snake_case(kind) for kind, count in as_object(counts).items() if count not in (0, "0", None)]


def _friction(facet: dict[str, Any], document: Document) -> list[FailureRecord]:
    """Returns the facet's friction as a failure.

    Where no friction was counted, the detail only says so in varying words, and is left out.
    """
    kinds, detail = (
        _counted_kinds(facet.get("friction_counts")),
        "; ".join(map(str, list_items(facet.get("friction_detail")))),
    )
    if not (kinds and detail):
        return []
    mode = _MODES.get(kinds[0]) if len(kinds) == 1 else None
    return [FailureRecord(description=mask(detail).strip(), mode=mode, line=document.line_of(detail, document.line))]


FORMAT = Format("insights", version=2, find=find, read=read, companions=lambda path: [_meta_path(path)])
