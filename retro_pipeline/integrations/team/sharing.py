"""Writes a laptop's sessions into a person's folder of a team's inbox."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import make_private_folder, private_by_default, write_if_changed
from retro_pipeline.core.locations import file_stem
from retro_pipeline.core.projects import remote_of
from retro_pipeline.core.team import SETTINGS, Team
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.loading import load_records
from retro_pipeline.records.decisions import Forgotten
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Session
from retro_pipeline.records.kept_code import KeptCode, KeptCounts
from retro_pipeline.records.loose import shown
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.sources.inbox import SHARED
from retro_pipeline.sources.reflections import record_of
from retro_pipeline.sources.shared_sessions import SharedRecord, SharedSession
from retro_pipeline.store.store import Store

_SESSIONS_AT_ONCE = 500
_LONGEST_NAME = 60
_KEPT_ON_THE_LAPTOP: dict[str, object] = {
    "project_root": None,
    "project": None,
    "person": None,
    "branch": None,
    "checks": [],
}


@dataclass
class Shared:
    sessions: Counter[str] = field(default_factory=Counter)  # by project
    written: int = 0
    removed: list[str] = field(default_factory=list)  # forgotten sessions


def checked_name(name: str, option: str) -> str:
    """Returns the name if it is safe as a folder's name, and raises RetroError otherwise."""
    if not re.fullmatch(rf"\w[\w.@-]{{0,{_LONGEST_NAME - 1}}}", name):
        raise RetroError(f"{option}: {shown(name)} must be up to {_LONGEST_NAME} letters, digits and . _ @ -")
    return name


def checked_inbox(folder: Path) -> Path:
    """Returns the folder, or raises RetroError if it lies in a team's folder and is no person's inbox.

    Files one level off would be read as those of another person, or not at all.
    """
    folder = folder.expanduser().resolve()
    for root in (folder, *folder.parents):
        if os.path.isfile(root / SETTINGS) and folder.parent != Team(root).inbox:  # noqa: PTH113
            raise RetroError(f"{folder} is no person's folder. Yours is {Team(root).inbox / 'YOUR_NAME'}.")
    if folder.exists() and not folder.is_dir():
        raise RetroError(f"{folder} is a file; name a folder.")
    return folder


def name_in_team(project: str) -> str:
    """Returns the last part of a git remote or a folder, on which everyone's clones agree."""
    last = re.split(r"[/\\]", project.rstrip("/\\"))[-1]
    return re.sub(r"[^\w.@-]+", "-", last).lstrip(".@-")[:_LONGEST_NAME] or "unknown"


def own_name(workspace: Workspace, given: str | None) -> str | None:
    """Returns the team's name for a laptop's project, or None for all projects, where each session has its own."""
    if workspace.team:
        raise RetroError(f"{workspace.root} is a team's already. Name a project on this machine with --project.")
    if workspace.all_projects:
        if given:
            raise RetroError("--name is for one project. With --all-projects, use `projects.aliases` in the policy.")
        return None
    root = str(workspace.root)
    return checked_name(given, "--name") if given else name_in_team(remote_of(root) or root)


def share_sessions(store: Store, folder: Path, project: str | None) -> Shared:
    """Writes one file per session or logged entry. Unchanged ones are left alone, and only forgotten ones go."""
    make_private_folder(folder)
    projects = dict([*store.values(Session, "session_id project"), *store.values(Entry, "entry_id project")])
    is_session, shared = set(store.values(Session, "session_id")), Shared()
    # The set-group-ID bit is how an administrator says that the folder's group, the team's account, is to read it.
    is_for_group = bool(folder.stat().st_mode & stat.S_ISGID)
    with private_by_default(group_may_read=is_for_group):
        for session_id, session in _sessions(store, sorted(projects)):
            name = project or name_in_team(projects[session_id])
            text = session.model_dump_json(indent=1, exclude_defaults=True) + "\n"
            path = folder / name / SHARED / f"{file_stem(session_id)}.json"
            shared.written += write_if_changed(path, text, is_private=False)
            shared.sessions[name] += session_id in is_session
    for session_id in sorted(store.values(Forgotten, "session_id")):
        for path in folder.glob(f"{project or '*'}/{SHARED}/{file_stem(session_id)}.json"):
            path.unlink()
            shared.removed.append(session_id)
    return shared


def _sessions(store: Store, ids: list[str]) -> Iterator[tuple[str, SharedSession]]:
    for start in range(0, len(ids), _SESSIONS_AT_ONCE):
        chunk = ids[start : start + _SESSIONS_AT_ONCE]
        reflections = {row.session_id: row.document for row in store.select(Reflection, session_id=chunk)}
        told: dict[str, list[SharedRecord]] = {}
        for sourced in sorted(load_records(store, chunk), key=lambda one: one.path):
            record = sourced.record.without_quotes().model_copy(update=_KEPT_ON_THE_LAPTOP)
            if not (record.reflection and record.session_id in reflections):
                told.setdefault(record.session_id, []).append(SharedRecord(origin=sourced.path, record=record))
        for row in store.select(KeptCode, session_id=chunk):
            records = (one.record for one in told.get(row.session_id, ()))
            if transcript := next((one for one in records if one.is_of_a_transcript), None):
                transcript.kept_code = KeptCounts.model_validate(row, from_attributes=True)
        for session_id, reflection in reflections.items():
            reflection.transcript_mark = None  # so it always holds: the team has no transcript to make it again from
            for learning in reflection.learnings_extracted:
                learning.path = None  # so it gets the shared file's, like the failures that it was drawn from
            record = record_of(reflection)
            told.setdefault(session_id, []).append(SharedRecord(origin=None, record=record))
        yield from ((id_, SharedSession.model_construct(format=1, records=records)) for id_, records in told.items())
