"""The state folder's copies of the recorded retrospections, which outlast `git clean` and prove whose a file is."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import PRIVATE_FILE, read_text, replacing, write_if_changed
from retro_pipeline.core.locations import CLEANED, file_stem
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace


def save(workspace: Workspace, session_id: str, content: str) -> tuple[Path, Path | None]:
    """Saves a retrospection. Returns its path, and that of the earlier one which it has replaced."""
    folder, name = workspace.root / RETROSPECTIONS, f"{file_stem(session_id)}.json"
    may_write = workspace.may_write_in(folder)
    path, replaced = (folder if may_write else workspace.recorded) / name, None
    if may_write:
        with suppress(OSError, RetroError):  # the state may be out of a sandbox's reach
            reconcile(workspace)
        workspace.prepare_cache(folder)
    if (earlier := latest(workspace, session_id)) and (old := earlier.read_bytes()) != content.encode(
        "utf-8", "replace"
    ):
        replaced = _own_folder(workspace, or_else=folder) / f".{path.stem}.{digest(old, length=6)}.replaced"
        with replacing(replaced, is_only_copy=True) as draft:
            draft.write_bytes(old)
    write_if_changed(path, content, is_only_copy=True)
    write_if_changed(_own_folder(workspace, or_else=path.parent) / name, content, is_only_copy=True)
    return path, replaced


def _own_folder(workspace: Workspace, or_else: Path) -> Path:
    """Returns the state's folder for copies, or `or_else` if it cannot be written.

    An agent's sandbox may let it write in the project, but not in git's folder.
    """
    try:
        workspace.prepare()
        workspace.recorded.mkdir(0o700, exist_ok=True)
    except (OSError, RetroError):
        return or_else
    return workspace.recorded if os.access(workspace.recorded, os.W_OK) else or_else


def latest(workspace: Workspace, session_id: str) -> Path | None:
    """Returns the file that holds what was last recorded for the session."""
    folders = [workspace.root / RETROSPECTIONS] * workspace.may_write_in(workspace.root / RETROSPECTIONS)
    paths = (folder / f"{file_stem(session_id)}.json" for folder in (*folders, workspace.recorded))
    return next((path for path in paths if path.is_file() and not path.is_symlink()), None)


def _without_originals(workspace: Workspace) -> list[Path]:
    folder = workspace.root / RETROSPECTIONS
    return [copy for copy in sorted(workspace.recorded.glob("[!.]*.json")) if not (folder / copy.name).exists()]


def _were_cleaned(workspace: Workspace) -> bool:
    """Tells `git clean`, which takes the folder or our link too, from a person who deletes a retrospection."""
    return (workspace.state / CLEANED).exists() or not (workspace.root / RETROSPECTIONS).exists()


def standing_in(workspace: Workspace) -> list[Path]:
    """Returns the copies to read: those that a run has yet to put back, or all where they are the only files."""
    if not (workspace.is_a_project and workspace.recorded.is_dir()):
        return []
    if not workspace.may_write_in(workspace.root / RETROSPECTIONS):
        return sorted(workspace.recorded.glob("[!.]*.json"))
    return _without_originals(workspace) if _were_cleaned(workspace) else []


def reconcile(workspace: Workspace) -> None:
    """Puts back the files that `git clean` removed, and lets go of those that a person deleted."""
    folder = workspace.root / RETROSPECTIONS
    workspace.settle()
    if not (workspace.is_a_project and workspace.recorded.is_dir() and workspace.may_write_in(folder)):
        return
    were_cleaned = _were_cleaned(workspace)
    if (copies := _without_originals(workspace)) and were_cleaned:
        (workspace.state / CLEANED).touch(PRIVATE_FILE)  # in case this is cut off
        workspace.prepare_cache(folder)
    for copy in copies:
        if were_cleaned:
            write_if_changed(folder / copy.name, read_text(copy))
        else:
            copy.replace(copy.with_name(f".{copy.stem}.deleted.replaced"))
    (workspace.state / CLEANED).unlink(missing_ok=True)


def is_unchanged(workspace: Workspace, path: Path) -> bool:
    copy = workspace.recorded / path.name
    try:
        return copy.stat().st_size == path.stat().st_size and copy.read_bytes() == path.read_bytes()
    except OSError:
        return False


def follow_edit(workspace: Workspace, path: Path) -> None:
    """Brings the copy of a file that the user has edited up to date."""
    copy = workspace.recorded / path.name
    if path.parent == workspace.root / RETROSPECTIONS and copy.exists() and not is_unchanged(workspace, path):
        write_if_changed(copy, mask(read_text(path)), is_only_copy=True)


def copies_of(workspace: Workspace, session_id: str) -> Iterator[Path]:
    """Yields every copy that we have made of a session's retrospections."""
    stem, folder = file_stem(session_id), workspace.root / RETROSPECTIONS
    yield workspace.recorded / f"{stem}.json"
    for holder in (workspace.recorded, *[folder] * workspace.may_write_in(folder)):
        yield from holder.glob(f".{stem}.*.replaced")
