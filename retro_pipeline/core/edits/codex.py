"""Reads the changes to files from a patch in Codex's own format, and from the client's record of applying one."""

import re

from retro_pipeline.core.edits.file_changes import FileChange
from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.core.lazy_re import lazy

_FILE = lazy(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+))?", re.MULTILINE)
_END = "\n*** End Patch"
# The client applies such a patch itself, and starts no shell.
_PATCH_BY_SHELL = lazy(r"\s*(?:cd (\S+) && )?apply_?patch\s")


def folder_of_patch(command: str) -> str | None:
    """Returns None unless the command is a patch; else the folder that it first changes to, which may be empty."""
    found = _PATCH_BY_SHELL.match(command)
    return (found[1] or "").strip("\"'") if found else None


def planned_changes(patch: str) -> list[FileChange]:
    changes = []
    _, *parts = _FILE.split(patch.partition(_END)[0])
    for verb, file, destination, body in zip(*(parts[start::4] for start in range(4)), strict=True):
        if verb == "Delete":
            changes.append(FileChange(file.strip(), "patch", lines_added=0))
        else:
            changes += _update(file.strip(), (destination or "").strip(), body)
    return changes


def files_added(patch: str) -> set[str]:
    return {file.strip() for verb, file, _ in _FILE.findall(patch.partition(_END)[0]) if verb == "Add"}


def recorded_changes(by_file: dict[str, object]) -> list[FileChange]:
    changes = []
    for file in sorted(by_file):  # the client writes them in no fixed order
        change = as_object(by_file[file])
        kind, content, diff = change.get("type"), change.get("content"), change.get("unified_diff")
        if kind in ("add", "delete") and isinstance(content, str):
            old, new = ("", content) if kind == "add" else (content, "")
            changes.append(FileChange.between(file, "patch", old, new))
        elif isinstance(diff, str):
            changes += _update(file, as_string(change.get("move_path")), diff[max(0, diff.find("@@")) :])
        else:
            changes.append(FileChange(file, "patch"))
    return changes


def _update(file: str, destination: str, hunks: str) -> list[FileChange]:
    """Returns the changes of one updated file.

    A file that moves changes two paths, and its lines count for the new one.
    """
    change = FileChange.of_diff(destination or file, "patch", hunks.split("\n"))
    return [FileChange(file, "patch", lines_added=0, lines_removed=0), change] if destination else [change]
