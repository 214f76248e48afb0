"""Tells which code files a tool call changes."""

import re
from collections.abc import Sequence

from retro_pipeline.core.diagnosis.shell_edits import edits_unnamed_files, files_written
from retro_pipeline.records.events import ToolCall
from retro_pipeline.sources.agents.file_changes import repository_path

UNNAMED_FILE = "*"  # stands for the files of such an edit as `git apply fix.patch`
_NOT_CODE = re.compile(
    r"\.(?:md|mdx|rst|adoc|log|out|err|pid|tmp|bak|orig|diff|patch|png|jpe?g|(?<!CMakeLists\.)(?<!requirements\.)txt)$"
    r"|(?:^|/)(?:(?:LICENSE|CODEOWNERS|\.gitignore)$|\.claude/(?!worktrees)|\.git/|node_modules/)"
    r"|^/(?:private/)?(?:tmp|var/folders)/|^\w:/.*/Temp/"
)


def edited_code(call: ToolCall, files: Sequence[str], directory: str, ran_checks: bool) -> list[str]:
    """Returns the names of the code files among those that a call changed. Documents and scratch files are left out.

    A command that failed counts only if it got as far as a check.
    """
    if call.status != "ok" and not ran_checks:
        return []
    if call.action == "shell" and not files:
        # The command is read again so that a better reading of it reaches stored sessions.
        files = [repository_path(path, directory, directory) for path in files_written(call.target)]
        files += [UNNAMED_FILE] * edits_unnamed_files(call.target)
    return [file_name(path) for path in files if is_code(path)]


def is_code(path: str) -> bool:
    return not _NOT_CODE.search(path)


def file_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition("\\")[2]
