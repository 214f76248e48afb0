"""Tells which code files a tool call changes."""

import re

from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.history.evidence.checks import check_runs
from retro_pipeline.sources.tool_calls import ToolCall

_NOT_CODE = re.compile(
    r"\.(?:md|mdx|rst|adoc|log|out|diff|patch|(?<!CMakeLists\.)(?<!requirements\.)txt)$"
    r"|[/\\](?:(?:LICENSE|CODEOWNERS|\.gitignore)$|\.claude[/\\](?!worktrees))"
)
_MAY_EDIT = re.compile(r"(?:sed|perl|cat|tee)\b")
_FILE = re.compile(r"[\w./@~-]+\.\w{1,6}")


def edited_code(call: ToolCall, working_directory: str) -> list[str]:
    """Returns the names of the edited code files, without folders. Documents and scratch files are left out."""
    if call.action == "edit" and call.status == "ok":
        paths = [call.target, *call.other_targets]
    elif call.action == "shell" and _MAY_EDIT.search(call.target) and (call.status == "ok" or check_runs(call)):
        paths = _written_by(call.target)
    else:
        return []
    inside = (path.removeprefix(f"{working_directory}/") if working_directory else path for path in paths)
    return [file_name(path) for path in inside if not (path.startswith("/tmp/") or _NOT_CODE.search(f"/{path}"))]


def file_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition("\\")[2]


def _written_by(command: str) -> list[str]:
    if re.match(r"\s*cd /tmp/? ", command):
        return []
    paths: list[str] = []
    for step in invocations(command):
        in_place = step.program in ("sed", "perl") and any(
            re.match(r"-[a-zA-Z]*i|--in-place", word) for word in step.words
        )
        if in_place or step.program == "tee":
            paths += [word for word in step.words[1:] if not word.startswith("-")]
        elif step.program == "cat":
            paths += re.findall(r">\s*(\S+)", " ".join(step.words))
    return [path for word in paths if _FILE.fullmatch(path := word.strip("\"'"))]
