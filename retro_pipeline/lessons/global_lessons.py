"""Global lessons pass between a user's projects through one file per project in RETRO_HOME."""

import logging
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from retro_pipeline.core.file_stamps import note_consulted
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.records.lessons import Lesson

log = logging.getLogger(__name__)


class _Shared(BaseModel):
    root: Path
    lessons: list[Lesson]


def _file_of(workspace: Workspace) -> Path | None:
    if not workspace.is_a_project or workspace.read_settings().synthetic:
        return None
    return workspace.shared_lessons


def share_global_lessons(workspace: Workspace, lessons: Sequence[Lesson]) -> None:
    if not (path := _file_of(workspace)):
        return
    ours = [one for one in lessons if one.scope == "global" and not one.is_adopted]
    try:
        if shared := [one for one in ours if one.is_delivered or one.state == "rule"]:
            write_if_changed(path, _Shared(root=workspace.root, lessons=shared).model_dump_json(indent=2) + "\n")
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        log.warning("Global lessons cannot be shared: %s: %s.", path.parent, error.strerror)


def global_lessons_of_others(workspace: Workspace) -> list[Lesson]:
    own, lessons = _file_of(workspace), []
    for path in sorted({*own.parent.glob("*.json")} - {own}) if own else ():
        try:
            shared = _Shared.model_validate_json(path.read_bytes())
            # Nobody can retire the lessons of a project that is gone, and one that has moved shares them anew.
            note_consulted(state := Workspace(shared.root).state)
            lessons += shared.lessons if state.is_dir() else []
        except (OSError, ValueError):
            log.warning(
                "%s cannot be read, so its global lessons are left out. A run in its project rewrites it.", path
            )
    return lessons
