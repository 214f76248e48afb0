"""Moves a laptop's SQLite store into a team's database."""

import logging
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import replacing
from retro_pipeline.core.team import PEOPLE, PROJECTS, Team
from retro_pipeline.core.workspace import KNOWLEDGE, TUNED_SETTINGS, Workspace
from retro_pipeline.integrations.team.sharing import checked_name, own_name, share_sessions
from retro_pipeline.integrations.team.workspaces import label_of
from retro_pipeline.records.bookkeeping import Source
from retro_pipeline.rules.loading import is_given_at_start, loaded_files
from retro_pipeline.store.copying import copy_tables, is_empty
from retro_pipeline.store.locking import sole_writer
from retro_pipeline.store.opening import open_store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Moved:
    workspace: Workspace
    rows: dict[str, int]  # by table
    files: list[Path]


def move_store(source: Workspace, team: Team, person: str, name: str | None) -> Moved:
    """Copies a store into the team's database.

    A project's store becomes that project's, and the one of all projects the person's. The old one stays.
    """
    person, project = checked_name(person, "--person"), own_name(source, name)
    target = Workspace.in_team(team, PROJECTS, project) if project else Workspace.in_team(team, PEOPLE, person)
    with sole_writer(source), sole_writer(target), open_store(source) as old, open_store(target) as new:
        if not is_empty(new):
            raise RetroError(
                f"The team's store of {label_of(target)} is not empty, so nothing was moved. "
                "`retro team share` adds your sessions to it."
            )
        with new.transaction():
            rows = copy_tables(old, new)
            new.update(Source, {"present": False})  # the files stay on the laptop
            target.prepare()
            files = _copy_files(source, target)
        # For the other workspaces. Only now: a run on these sessions would have filled the store, and barred the move.
        share_sessions(old, team.inbox / person, project)
    return Moved(target, rows, files)


def _copy_files(source: Workspace, target: Workspace) -> list[Path]:
    """Copies the policy and the rules, without which the next run would judge the same sessions differently."""
    paths = [source.policy]
    if not source.all_projects:
        rules = [Path(one.path) for one in loaded_files(source) if is_given_at_start(one)]
        paths += [source.root / name for name in (TUNED_SETTINGS, KNOWLEDGE, *rules)]
    copies = {target.root / path.relative_to(source.root): path for path in paths if path.is_file()}
    copied = []
    for copy, path in copies.items():
        if not copy.exists():
            with replacing(copy) as draft:
                draft.write_bytes(path.read_bytes())
        if copy.read_bytes() == path.read_bytes():
            copied.append(copy)
        else:
            log.warning("%s was there already and stays, though it differs from %s.", copy, path)
    return copied
