"""Reflections that were made on request. They are files, so that saving one never waits for a run."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from retro_pipeline.core import limits
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.locations import file_stem
from retro_pipeline.core.masking import mask_values
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.records.reflections import ReflectionResult
from retro_pipeline.records.retrospection import explain
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search
from retro_pipeline.sources.json_lines import read_object


def save(workspace: Workspace, reflection: ReflectionResult) -> Path:
    """Saves the reflection, masked, in place of the session's earlier one."""
    masked = ReflectionResult.model_validate(mask_values(reflection.model_dump(mode="json")))
    workspace.prepare()
    path = workspace.reflections / f"{file_stem(masked.subject)}.json"
    write_if_changed(path, masked.model_dump_json(indent=2) + "\n", is_only_copy=True)
    return path


def find(search: Search) -> Iterator[Path]:
    for workspace in (search.workspace, *map(Workspace, search.project_roots)):
        yield from search.files_under(workspace.reflections, (".json",))


def read(path: Path, context: ReadContext) -> Reading:
    try:
        if (document := read_object(path, limits.DOCUMENT)) is None:
            raise ValueError("not a JSON object; `retro reflect` writes it afresh")
        reflection = ReflectionResult.model_validate(mask_values(document))
    except ValueError as error:
        return Reading(problems=[explain(error) if isinstance(error, ValidationError) else str(error)])
    return Reading(records=[record_of(reflection)])


def record_of(reflection: ReflectionResult) -> SessionRecord:
    return SessionRecord(
        session_id=reflection.subject,
        kind="reflection",
        source="reflection",
        line=1,
        timestamp=reflection.timestamp,
        intent=reflection.description,
        outcome=reflection.outcome,
        task_id=reflection.task_id,
        task_type=reflection.task_type,
        domain=reflection.domain,
        reflection=reflection,
    )


FORMAT = Format("reflection", version=2, find=find, read=read)
