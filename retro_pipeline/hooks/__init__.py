"""The hooks for Claude Code and Codex. They read an index and append to the spool, on the standard library alone.

Start-up is most of their time, so nothing here imports `typing`, `dataclasses` or `pathlib`.
"""

OFF_SWITCH = "RETRO_NO_HOOKS"
LESSON_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUseFailure", "SessionEnd")
RULE_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
