"""Puts a project's state where `state_folder` says it belongs, and links the documented path to it."""

import logging
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

from retro_pipeline.core import git_exclude
from retro_pipeline.core.clone import Clone
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import PRIVATE_FILE, PRIVATE_FOLDER, make_private_folder, write_if_changed
from retro_pipeline.core.locations import CLEANED, CONSENT, INDEX, RECEIPT, RECORDED, STORE
from retro_pipeline.core.state_folder import (
    IN_GIT,
    OF_SUBFOLDERS,
    documented_folder,
    is_left_by_the_user,
    is_open,
    is_owned_by_another_user,
    proper_folder,
    tree_holding_state,
)

log = logging.getLogger(__name__)


def holds_state(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (STORE, INDEX, RECEIPT))


def settle_state(root: Path) -> None:
    """Takes over the state that the user's runs left in `.claude/retro`, and restores the link. It creates none."""
    proper, documented = Path(proper_folder(str(root))), Path(documented_folder(str(root)))
    if proper != documented and not proper.is_dir():
        with suppress(OSError):  # the project is read-only, or another process came first
            _adopt(root, documented, proper)
    if not proper.is_dir():
        if proper == documented and proper.is_symlink() and IN_GIT in str(target := proper.readlink()):
            log.warning("The state was in %s, which is gone. It starts afresh in %s.", target, proper)
            proper.unlink()
        return
    if is_owned_by_another_user(str(proper)):
        raise RetroError(f"{proper} belongs to another user, and is not used. Work in a clone of your own.")
    with suppress(OSError):  # the project is read-only, or its file system has no links
        if proper != documented:
            _link(documented, proper)
        elif is_open(str(proper)) and proper.resolve().is_relative_to(root.resolve()) and not proper.is_symlink():
            _disable_active_parts(proper)


def remove_state(root: Path) -> None:
    proper, documented = Path(proper_folder(str(root))), Path(documented_folder(str(root)))
    if proper != documented and documented.resolve() == proper.resolve():
        documented.unlink()
        git_exclude.remove(documented)
    shutil.rmtree(proper)


def _adopt(root: Path, documented: Path, proper: Path) -> None:
    if former := _state_before_renaming(root, documented, proper):
        former.rename(proper)
    elif is_left_by_the_user(str(documented)):
        make_private_folder(proper.parent)
        if documented.is_symlink():  # the user keeps it on another disk
            if not documented.resolve().is_relative_to(proper.parent):
                proper.symlink_to(documented.resolve(), target_is_directory=True)
        else:
            if is_open(str(documented)):
                _disable_active_parts(documented)
            _move(documented, proper)
    elif documented.is_dir() and not (clone := Clone()).has(documented):
        _move_untracked(documented, proper, clone)


def _state_before_renaming(root: Path, documented: Path, proper: Path) -> Path | None:
    """Returns the state folder of a project whose subfolder was renamed, if there is one.

    A project below its checkout's top has its state named by its path, and the link still has the old name.
    """
    tree = tree_holding_state(str(root))
    if not (tree and proper.parent.name == OF_SUBFOLDERS and documented.is_symlink()) or Clone().has(documented):
        return None
    former = proper.with_name(documented.readlink().name)
    return former if former.is_dir() and not Path(tree.top, former.name.replace("%2F", os.sep)).exists() else None


def _move(source: Path, target: Path) -> None:
    if source.stat().st_dev == target.parent.stat().st_dev:
        source.rename(target)
        target.chmod(PRIVATE_FOLDER)
    else:
        _move_files(source, target, [path for path in source.rglob("*") if path.is_file()])
        shutil.rmtree(source)


def _move_untracked(source: Path, target: Path, clone: Clone) -> None:
    """Moves only the untracked files of a state folder that has committed ones too, such as the dashboard."""
    own = [path for path in source.rglob("*") if path.is_file() and not clone.has(path)]
    if source / STORE in own:
        _move_files(source, target, own)


def _move_files(source: Path, target: Path, files: list[Path]) -> None:
    """Moves the files so that the target folder appears whole or not at all."""
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        for path in files:
            make_private_folder((copy := draft / path.relative_to(source)).parent)
            shutil.copy2(path, copy)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    for path in files:
        path.unlink()


def _link(documented: Path, proper: Path) -> None:
    if os.path.realpath(documented) != os.path.realpath(proper):
        if Clone().has_any_in(documented):
            return
        if documented.is_symlink():
            documented.unlink()
        elif documented.exists():
            _set_aside(documented, proper)
        elif (proper / RECORDED).is_dir():
            (proper / CLEANED).touch(PRIVATE_FILE)
        documented.parent.mkdir(exist_ok=True)
        if sys.platform == "win32":  # a junction needs no privilege, as a symbolic link does
            subprocess.run(["cmd", "/c", "mklink", "/J", documented, proper], capture_output=True)
        elif proper.parent.name == OF_SUBFOLDERS:  # it then still leads there if the project leaves the checkout
            documented.symlink_to(proper)
        else:
            documented.symlink_to(os.path.relpath(proper.resolve(), documented.parent.resolve()))
    git_exclude.add(documented)


def _set_aside(documented: Path, proper: Path) -> None:
    """Moves a second copy of the state out of the way.

    One arises if a tool that copied the project followed the link, or if an older release has run here since.
    """
    place = next(path for number in count(1) if not (path := proper.with_name(f"{proper.name}.copy-{number}")).exists())
    shutil.move(documented, place)
    log.warning("%s was a second copy of the state. It is now %s; delete it if you do not need it.", documented, place)


def _disable_active_parts(folder: Path) -> None:
    """Disables the links, the hooks' index and Dagster's settings in a state folder that may have been downloaded.

    The data stays, since a download cannot be told from a restored backup.
    """
    for path in [path for path in folder.rglob("*") if path.is_symlink()]:
        path.unlink()
    for path in (folder / INDEX, folder / "dagster" / "dagster.yaml"):
        if path.exists():
            path.replace(path.with_name(f"{path.name}.unused"))
            log.warning("%s is not used, since its folder may have come with a download.", path)
    write_if_changed(folder / CONSENT, "no\n")
    folder.chmod(PRIVATE_FOLDER)
