"""Finds the git checkout around a folder. Reads git's files and never runs git."""

import os
from collections import namedtuple

from retro_pipeline.core.lazy_re import lazy

_WORKTREE_PART = lazy(r"[/\\](?:\.worktrees|\.claude[/\\]worktrees)[/\\].*")
# `git_folder` is this work tree's own, and `common_folder` the one that it shares with other work trees.
WorkTree = namedtuple("WorkTree", "top git_folder common_folder")


def work_tree_around(folder: str) -> WorkTree | None:
    """Returns the nearest checkout, linked worktree or submodule around an absolute folder."""
    folder = os.path.normpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return _work_tree(folder)


def checkout_around(folder: str) -> str | None:
    """Returns the main checkout of the git project around an absolute folder, if there is one."""
    tree = work_tree_around(folder)
    return main_checkout(tree.top) if tree else None


def project_root(working_directory: str) -> str:
    """Returns the project folder of a session, whose working directory may be gone or on another machine."""
    folder = _WORKTREE_PART.sub("", working_directory) if "worktrees" in working_directory else working_directory
    try:
        checkout = checkout_around(folder) if os.path.isabs(folder) and os.path.isdir(folder) else None
    except (OSError, ValueError):
        checkout = None
    return checkout or folder


def main_checkout(folder: str) -> str:
    """Returns the checkout that a linked worktree belongs to; any other folder is its own."""
    tree = _work_tree(folder)
    parent, name = os.path.split(tree.common_folder)
    return parent if name == ".git" and tree.common_folder != tree.git_folder else folder


def _work_tree(top: str) -> WorkTree:
    git_folder = _named_in(top, ".git") or os.path.join(top, ".git")
    return WorkTree(top, git_folder, _named_in(git_folder, "commondir") or git_folder)


def _named_in(folder: str, name: str) -> str | None:
    """Returns the folder that one of git's pointer files names."""
    try:
        with open(os.path.join(folder, name), encoding="utf-8") as file:
            return os.path.realpath(os.path.join(folder, file.read().removeprefix("gitdir:").strip()))
    except (OSError, ValueError):
        return None
