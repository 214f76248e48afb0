"""Reads the changes to files from a call of Claude Code's editing tools, and from the client's record of one."""

from retro_pipeline.core.edits.file_changes import FileChange
from retro_pipeline.core.json_values import as_list, as_object, as_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retro_pipeline.core.edits.file_changes import Means


def planned_changes(file: str, arguments: dict[str, object]) -> list[FileChange]:
    """Returns the changes that an editing tool is asked to make."""
    edits = _edits(arguments)
    old = "\n".join(as_string(one["old_string"]) for one in edits if "old_string" in one)
    new = "\n".join(as_string(one.get("new_string") or one.get("content") or one.get("new_source")) for one in edits)
    replaces_a_part = any("old_string" in one for one in edits)
    return [FileChange.between(file, "tool", old if replaces_a_part else None, new)] if file else []


def text_after(before: str, arguments: dict[str, object]) -> str | None:
    """Returns a file's text as an editing tool would leave it; None if it lacks the text that is to be replaced."""
    if isinstance(content := arguments.get("content"), str):
        return content
    text = before
    for edit in _edits(arguments):
        if (old := as_string(edit.get("old_string"))) not in text:
            return None
        text = text.replace(old, as_string(edit.get("new_string")), -1 if old and edit.get("replace_all") else 1)
    return text


def _edits(arguments: dict[str, object]) -> list[dict[str, object]]:
    return [as_object(one) for one in edits] if isinstance(edits := arguments.get("edits"), list) else [arguments]


def recorded_changes(details: dict[str, object], target: str) -> list[FileChange] | None:
    """Returns the diffs that the client recorded beside a result, if any.

    They have whole lines, and only the changed ones.
    """
    if isinstance(hunks := details.get("structuredPatch"), list) and hunks:
        return [_of_hunks(target, "tool", hunks)]
    if details.get("type") == "create" and isinstance(content := details.get("content"), str):
        return [FileChange.between(target, "tool", "", content)]
    if not (diff := as_object(details.get("bashEditDiff"))):
        return None
    shown = {
        as_string(as_object(one).get("filePath")): as_object(one).get("hunks") for one in as_list(diff.get("files"))
    }
    names = dict.fromkeys(filter(None, [*shown, *map(as_string, as_list(diff.get("changedFiles")))]))
    return [_of_hunks(name, "shell", shown[name]) if name in shown else FileChange(name, "shell") for name in names]


def _of_hunks(file: str, means: "Means", hunks: object) -> FileChange:
    lines = (as_string(line) for hunk in as_list(hunks) for line in as_list(as_object(hunk).get("lines")))
    return FileChange.of_diff(file, means, lines)
