"""Finds the project that an event belongs to."""

import os

from retro_pipeline.core.checkouts import checkout_around, main_checkout, work_tree_around
from retro_pipeline.core.state_folder import trusted_state


def project_with_state(folder: str) -> tuple[str, str] | None:
    """Returns the root and the state folder of the project in this folder, if the user has run retro-pipeline there."""
    if not os.path.isabs(folder):
        return None
    for root in filter(None, dict.fromkeys((folder, checkout_around(folder)))):
        if state := trusted_state(root):
            return root, state
    return None


def is_from_codex(event: dict[str, object]) -> bool:
    return "turn_id" in event


def session_folder(event: dict[str, object]) -> str:
    """Returns the folder in which the session began.

    An event's `cwd` follows the agent's commands. Claude Code names the folder, and Codex starts its hooks in it.
    """
    cwd = str(event.get("cwd") or "")
    if not is_from_codex(event):
        return os.environ.get("CLAUDE_PROJECT_DIR") or cwd
    here = os.getcwd()
    is_below = os.path.join(cwd, "").startswith(os.path.join(here, ""))
    return here if (is_below or not project_with_state(cwd)) and project_with_state(here) else cwd


def path_in_project(path: str, root: str) -> str | None:
    """Returns a file's path within the project or one of its worktrees; None if it lies elsewhere."""
    path, root = os.path.realpath(path), os.path.realpath(root)
    tree = work_tree_around(os.path.dirname(path))
    top = tree.top if tree and main_checkout(tree.top) == root else root
    return os.path.relpath(path, top) if path.startswith(os.path.join(top, "")) else None
