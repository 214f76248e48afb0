"""Finds the transcripts that belong to a workspace."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import orjson

from retro_pipeline.core.checkouts import project_root
from retro_pipeline.core.file_stamps import note_consulted
from retro_pipeline.core.locations import SPOOL, STATE
from retro_pipeline.core.projects import lies_in
from retro_pipeline.core.workspace import RETROSPECTIONS
from retro_pipeline.sources.agents.registry import ADAPTERS
from retro_pipeline.sources.base import Search
from retro_pipeline.sources.json_lines import SUFFIXES, opening_lines

_WORKING_DIRECTORY = re.compile(rb'"(?<!\\")cwd"\s*:\s*("(?:[^"\\]|\\.)*+")')
_OF_OTHER_FORMATS = (f"/{RETROSPECTIONS.as_posix()}/", f"/{STATE}/{SPOOL}/")


def find_transcripts(search: Search) -> Iterator[Path]:
    workspace = search.workspace
    settings = workspace.read_settings()
    for name in settings.transcript_folders:
        if not (workspace.root / name).exists():
            search.unreadable[workspace.root / name] = "this folder of transcripts is gone; its sessions are kept"
        # The folder may hold a project, and with it files that other formats read.
        found = search.files_under(workspace.root / name, SUFFIXES)
        yield from (path for path in found if not any(folder in path.as_posix() for folder in _OF_OTHER_FORMATS))
    if settings.synthetic:
        return
    is_ours = cache(
        lambda directory: lies_in(directory, workspace.root) or project_root(directory) in search.former_roots
    )
    folders = [(adapter, folder) for adapter in ADAPTERS.values() for folder in adapter.folders()]
    for adapter, path in ((one, path) for one, folder in folders for path in search.files_under(folder, SUFFIXES)):
        if workspace.all_projects or search.is_known(path):
            note_consulted(path)
            yield path
        elif not (directory := working_directory(path)) or is_ours(directory):
            note_consulted(path)  # one that names no directory yet may come to name ours
            # Folder names are lossy, so they decide only for files that name no directory, which hold no session.
            if directory or adapter.lies_with(path, workspace.root):
                yield path


def working_directory(path: Path) -> str | None:
    try:
        for line in opening_lines(path):
            if match := _WORKING_DIRECTORY.search(line):
                return str(orjson.loads(match[1]))
    except (OSError, ValueError):
        pass
    return None
