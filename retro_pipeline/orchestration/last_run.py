"""Remembers the state in which the last complete run left the store. It imports neither Dagster nor the steps."""

from pathlib import Path

from retro_pipeline.core.file_stamps import files_stamp
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store.stamp import store_stamp

# Two installations from git may have one version number, so the code is known by its files, as they were when loaded.
_CODE = files_stamp([Path(__file__).parents[1]], skipped_names=["__pycache__"])


def note_complete_run(workspace: Workspace) -> None:
    if state := _state(workspace):
        write_if_changed(_marker(workspace), state)


def last_complete_run(workspace: Workspace) -> str | None:
    """Returns a hash of the store and the code, if both are as the last complete run left them.

    Every step has then finished under this very code, and Dagster knows of it. Input files may have changed.
    """
    try:
        return state if (state := _state(workspace)) and _marker(workspace).read_bytes() == state.encode() else None
    except OSError:
        return None


def _marker(workspace: Workspace) -> Path:
    return workspace.dagster_home / "last-complete-run"  # it goes with Dagster's records, if those are deleted


def _state(workspace: Workspace) -> str | None:
    stamp = None if workspace.team else store_stamp(workspace.database)
    return stamp and f"{stamp} {_CODE}"
