"""Remembers the state in which the last complete run left the store. It imports neither Dagster nor the steps."""

from pathlib import Path

from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.records.bookkeeping import Progress
from retro_pipeline.store.store import Store

# Two installations from git may have one version number, so the code is known by its files, as they were when loaded.
_CODE = sorted((one.st_mtime_ns, one.st_size) for one in map(Path.stat, Path(__file__).parents[1].rglob("*.py")))


def note_complete_run(workspace: Workspace, store: Store) -> None:
    if not workspace.team:
        write_if_changed(_marker(workspace), _state(store))


def is_as_last_run_left_it(workspace: Workspace, store: Store) -> bool:
    """If so, every step has finished under this very code, and Dagster knows of it. Input files may have changed."""
    try:
        return not workspace.team and _marker(workspace).read_bytes() == _state(store).encode()
    except OSError:
        return False


def _marker(workspace: Workspace) -> Path:
    return workspace.dagster_home / "last-complete-run"  # it goes with Dagster's records, if those are deleted


def _state(store: Store) -> str:
    return digest(sorted(store.versions().items()), store.select(Progress), _CODE, length=24)
