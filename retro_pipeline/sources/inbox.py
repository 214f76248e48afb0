"""Finds a team's files: inbox/PERSON/PROJECT/ holds sessions/, transcripts/ and retrospections/."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from retro_pipeline.core.team import EVERYONE, Team, folders_in
from retro_pipeline.core.text import listed
from retro_pipeline.sources import insights, json_lines, retrospections, shared_sessions, transcripts
from retro_pipeline.sources.base import Format, Search

SHARED = "sessions"
_FOLDERS = {
    shared_sessions.FORMAT.name: (SHARED, (".json",)),
    transcripts.FORMAT.name: ("transcripts", json_lines.SUFFIXES),
    retrospections.FORMAT.name: ("retrospections", (".json", ".jsonl", ".ndjson")),
}
_OF_THE_MACHINE = (transcripts.FORMAT.name, insights.FORMAT.name)


def with_inbox(format_: Format) -> Format:
    """Makes a team's workspace look for the format in the inbox, and never in the machine's own history."""
    return replace(format_, find=partial(_find, format_))


def _find(format_: Format, search: Search) -> Iterable[Path | str]:
    workspace = search.workspace
    if not workspace.team:
        yield from format_.find(search)
        return
    if format_.name not in _OF_THE_MACHINE:
        # What `retro record` and `retro reflect` have saved in the workspace itself.
        yield from format_.find(replace(search, project_roots=[] if workspace.all_projects else [workspace.root]))
    if format_.name in _FOLDERS:
        for folder in workspace.inboxes:
            yield from _sent(search, folder, workspace.team.inbox.resolve() / folder.parent.name, format_)
    if format_ is shared_sessions.FORMAT:
        _note_strays(search, workspace.team)


def _sent(search: Search, folder: Path, senders_own: Path, format_: Format) -> Iterator[Path]:
    name, suffixes = _FOLDERS[format_.name]
    for path in search.files_under(folder / name, suffixes):
        # A sender must not be able to have the server read out its other files.
        if Path(os.path.realpath(path)).is_relative_to(senders_own):
            yield path
        else:
            search.unreadable[path] = "it is a link to a file outside its sender's inbox; put a copy here"


def _note_strays(search: Search, team: Team) -> None:
    """Notes the misplaced and unreadable entries of a team's inbox, which would else be skipped silently."""
    names, own = [name for name, _ in _FOLDERS.values()], search.workspace.inboxes
    people = folders_in(team.inbox) if search.workspace.place == (EVERYONE,) else []
    misplaced = f"only the folders {listed(names)} in PERSON/PROJECT are read"
    if search.workspace.place == (EVERYONE,):
        search.unreadable.update({path: misplaced for path in team.inbox.glob("[!.]*") if path not in people})
    for folder in own:
        for path in (folder / SHARED).glob("[!.]*.jsonl"):
            search.unreadable[path] = f"{SHARED}/ is for `retro team share`; a transcript belongs in transcripts/"
    for folder in (*people, *own):
        if not os.access(folder, os.R_OK | os.X_OK):
            search.unreadable[folder] = "the team's account may not read this folder"
        for path in folder.glob("[!.]*"):
            if path not in own and not (folder in own and path.name in names):
                search.unreadable[path] = misplaced
