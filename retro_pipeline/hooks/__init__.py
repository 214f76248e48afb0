"""The hooks for Claude Code and Codex. They read an index and append to the spool, on the standard library alone.

Start-up is most of their time, so nothing here imports `typing`, `dataclasses` or `pathlib`.
"""

OFF_SWITCH = "RETRO_NO_HOOKS"
LESSON_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUseFailure", "SessionEnd")
RULE_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
_PATCHED = ("*** Update File: ", "*** Add File: ")


def files_of_call(event: dict[str, object]) -> list[str]:
    """Returns the files that a call is about to read, edit or patch."""
    if event.get("hook_event_name") != "PreToolUse" or not isinstance(given := event.get("tool_input"), dict):
        return []
    if isinstance(path := given.get("file_path"), str):
        return [path]
    lines = str(given.get("command")).splitlines() if event.get("tool_name") == "apply_patch" else ()
    return [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCHED)]
