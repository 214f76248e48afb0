"""Finds the git checkout around a folder. Reads git's files and never runs git."""

import os


def checkout_around(folder: str) -> str | None:
    """Returns the main checkout of the git project around an absolute folder, if there is one."""
    folder = os.path.normpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return main_checkout(folder)


def main_checkout(folder: str) -> str:
    """Returns the checkout that a linked worktree belongs to; any other folder is its own."""
    try:
        git_folder = os.path.join(folder, _read(folder, ".git").removeprefix("gitdir:").strip())
        parent, name = os.path.split(os.path.realpath(os.path.join(git_folder, _read(git_folder, "commondir"))))
    except (OSError, ValueError):
        return folder
    return parent if name == ".git" else folder


def _read(folder: str, name: str) -> str:
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return file.read().strip()
