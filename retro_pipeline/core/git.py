"""Runs git to read a checkout, in such a way that it fetches nothing and runs no program that the checkout names.

Use it for plumbing commands only: `git log`, `git diff` and `git status` run filters and diff programs.
"""

import os

from retro_pipeline.core.checkouts import WorkTree


def git_command(tree: WorkTree, *arguments: str) -> list[str]:
    # A pager and a file-system monitor are programs that the checkout's settings name.
    place = ["--git-dir", tree.git_folder, "--work-tree", tree.top, "-C", tree.top]
    return ["git", "--no-pager", "-c", "core.fsmonitor=false", *place, *arguments]


def git_environment() -> dict[str, str]:
    # A git hook that calls us sets variables for another index.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    # A partial clone would fetch what it lacks. A git that is too old for the first setting obeys the second.
    return inherited | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def read_git(tree: WorkTree, *arguments: str, given: bytes = b"") -> bytes | None:
    """Returns what the command prints, or None if git is missing or fails."""
    import subprocess  # most hook calls do not need it

    try:
        command = git_command(tree, *arguments)
        return subprocess.run(command, env=git_environment(), input=given, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
