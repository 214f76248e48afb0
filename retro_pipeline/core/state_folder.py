"""Finds a project's state: the store, the hooks' index and Dagster's instance. It writes nothing.

In a git project that is in git's own folder, where no clone can put it and `git clean` does not reach, and
`.claude/retro` is a link to it. In any other folder it is `.claude/retro` itself.
"""

import os
import sys

from retro_pipeline.core.checkouts import WorkTree, work_tree_around
from retro_pipeline.core.locations import STATE

IN_GIT, OF_SUBFOLDERS = "retro-pipeline", "retro-pipeline-subfolders"


def tree_holding_state(root: str) -> WorkTree | None:
    """Returns the work tree whose git folder holds the project's state.

    It is None outside git, and for the demo, which lies inside another project's state.
    """
    tree = work_tree_around(root)
    is_usable = tree and os.path.isdir(tree.git_folder) and not root.startswith(os.path.join(tree.git_folder, ""))
    return tree if is_usable else None


def documented_folder(root: str) -> str:
    """Returns `.claude/retro`. Some projects make `.claude` a link to another folder of theirs, which is followed."""
    parent, name = os.path.split(os.path.join(root, *STATE.split("/")))
    if os.path.islink(parent):
        inside = os.path.relpath(os.path.realpath(parent), os.path.realpath(root))
        if not {os.pardir, ".git"} & {*inside.lower().split(os.sep)}:
            parent = os.path.normpath(os.path.join(root, inside))
    return os.path.join(parent, name)


def proper_folder(root: str) -> str:
    """Returns where the state belongs, whether or not it is there yet."""
    if not (tree := tree_holding_state(root)):
        return documented_folder(root)
    if (subfolder := os.path.relpath(root, tree.top)) == os.curdir:
        return os.path.join(tree.git_folder, IN_GIT)
    return os.path.join(tree.git_folder, OF_SUBFOLDERS, subfolder.replace(os.sep, "%2F"))


def state_folder(root: str) -> str:
    """Returns where the state is: still in `.claude/retro`, if the user's own runs left it there."""
    proper, documented = proper_folder(root), documented_folder(root)
    if proper == documented or os.path.isdir(proper) or not is_left_by_the_user(documented):
        return proper
    return documented


def is_left_by_the_user(folder: str) -> bool:
    """Tells whether `.claude/retro` in a git project is there, and no part of it came with the clone."""
    if not os.path.isdir(folder):
        return False
    from retro_pipeline.core.clone import Clone

    clone = Clone()
    return not clone.has_any_in(folder) if clone.is_known(folder) else not (os.path.islink(folder) or is_open(folder))


def is_open(folder: str) -> bool:
    """Tells whether a folder has the permissions that unpacking or checking out gives, which ours never do.

    A file system without permissions shows everything as writable by all.
    """
    return os.stat(folder).st_mode & 0o007 in (0o004, 0o005)


def is_owned_by_another_user(folder: str) -> bool:
    """Tells whether another user of this machine owns it. As git does, this makes an exception for root."""
    return sys.platform != "win32" and os.geteuid() != 0 and os.stat(folder).st_uid not in (0, os.geteuid())


def trusted_state(root: str) -> str | None:
    """Returns the state folder, if there is one that this user's own runs made."""
    folder = state_folder(root)
    if not os.path.isdir(folder) or is_owned_by_another_user(folder):
        return None
    return None if folder == documented_folder(root) and is_open(folder) else folder
