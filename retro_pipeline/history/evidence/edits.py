"""Tells which code files a tool call changes."""

import re
from collections.abc import Sequence

from retro_pipeline.core.diagnosis.shell_edits import files_written
from retro_pipeline.history.evidence.checks import check_runs
from retro_pipeline.records.events import ToolCall

_NOT_CODE = re.compile(
    r"\.(?:md|mdx|rst|adoc|log|out|diff|patch|(?<!CMakeLists\.)(?<!requirements\.)txt)$"
    r"|[/\\](?:(?:LICENSE|CODEOWNERS|\.gitignore)$|\.claude[/\\](?!worktrees))"
)


def edited_code(call: ToolCall, files: Sequence[str]) -> list[str]:
    """Returns the names of the code files among those that a call changed. Documents and scratch files are left out."""
    if call.status != "ok" and not check_runs(call):
        return []
    # The command is read again so that a better reading of it reaches stored sessions.
    paths = files or (files_written(call.target) if call.action == "shell" else [])
    return [file_name(path) for path in paths if not (path.startswith("/tmp/") or _NOT_CODE.search(f"/{path}"))]


def file_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition("\\")[2]
