"""Tells whether a session is writing code, and not only looking into it or touching it up."""

import re

from retro_pipeline.hooks.spool import SessionLog

_REQUEST = "request"
_OPENING = 160  # characters, as for a session's task type
_FEWEST_NEW_LINES = 5


def _latest(log: SessionLog) -> object:
    return next((one.get("changes_code") for one in reversed(log.entries) if one.get("event") == _REQUEST), None)


def note_request(log: SessionLog, prompt: str, patterns: list[tuple[str, bool]]) -> None:
    """Logs whether the prompt asks for a change of code.

    A prompt of no known kind, such as "go on", keeps the earlier answer.
    """
    opening, before = prompt[:_OPENING].lower().replace("’", "'").strip(), _latest(log)
    now = next((changes_code for pattern, changes_code in patterns if re.search(pattern, opening)), bool(before))
    if now != before:
        log.note(_REQUEST, changes_code=now)


def was_asked_to_change_code(log: SessionLog) -> bool:
    """Tells whether the latest request was for a change of code. Without a logged prompt, it assumes so."""
    return _latest(log) is not False


def adds_several_lines(event: dict[str, object]) -> bool:
    from retro_pipeline.core.edits import claude_code, codex
    from retro_pipeline.core.json_values import as_object, as_string

    given = as_object(event.get("tool_input"))
    if event.get("tool_name") == "apply_patch":
        changes = codex.planned_changes(as_string(given.get("command")))
    else:
        changes = claude_code.planned_changes(as_string(given.get("file_path")), given)
    return sum(one.lines_added or 0 for one in changes) >= _FEWEST_NEW_LINES
