"""Claude Code's hooks. They read the index and append to the spool, on the standard library alone.

Start-up is most of their time, so nothing here imports `typing`, `dataclasses` or `pathlib`.
"""

OFF_SWITCH = "RETRO_NO_HOOKS"
