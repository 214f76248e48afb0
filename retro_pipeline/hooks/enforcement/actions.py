"""Turns a hook's event into the evaluator's action, as `history.rule_actions` does with a stored call."""

import os
from collections import namedtuple
from collections.abc import Callable

from retro_pipeline.core import limits
from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.diagnosis.sandbox_signs import shows_a_denial
from retro_pipeline.core.edits import claude_code, codex
from retro_pipeline.core.edits.file_changes import FileChange, changed_lines
from retro_pipeline.core.edits.paths import path_in_repository
from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.core.rule_checks.evaluator import Action, Change
from retro_pipeline.hooks.projects import is_from_codex

SHELLS = ("Bash", "PowerShell")
EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
READER, PATCHER = "Read", "apply_patch"
_ENDS_OF_AN_OUTPUT = 50_000

# The arguments of `Evaluator.note`.
Result = namedtuple("Result", "has_worked exit_code output")
UNKNOWN = Result(False, None, None)
# Returns a file's text, or None if there is no such file. Raises OSError or ValueError if it cannot tell.
FileReader = Callable[[str], str | None]


def text_on_disk(path: str) -> str | None:
    try:
        with limits.open_input(path, limits.DOCUMENT) as file:
            return file.read().decode("utf-8", "replace").replace("\r\n", "\n")
    except FileNotFoundError:
        return None


def action_of(event: dict[str, object], cwd: str, first_cwd: str, read_file: FileReader) -> Action | None:
    """Returns the action that a tool event stands for, if any.

    `cwd` is the folder in which the call began, and `first_cwd` the one in which the session did.
    """
    tool, arguments = event.get("tool_name"), as_object(event.get("tool_input"))
    command = as_string(arguments.get("command"))
    file = as_string(arguments.get("file_path") or arguments.get("notebook_path"))
    recorded = claude_code.recorded_changes(as_object(event.get("tool_response")), file)
    folder = codex.folder_of_patch(command) if is_from_codex(event) else None
    if tool == PATCHER or folder is not None:
        cwd, changes = os.path.join(cwd, folder or ""), codex.planned_changes(command)
        new_files = codex.files_added(command)
        return Action("edit", "", [_change(one, cwd, first_cwd, one.file in new_files) for one in changes])
    if tool in SHELLS and not command:  # it runs an earlier command again, and names it only by an alias
        return Action("unseen")
    if tool in SHELLS:
        from retro_pipeline.core.diagnosis.shell_edits import files_written

        changes = [FileChange(name, "shell") for name in files_written(command)] if recorded is None else recorded
        return Action("shell", command, [_change(one, cwd, first_cwd) for one in changes])
    if tool in EDITORS and file:
        is_coming = event.get("hook_event_name") == "PreToolUse"
        changes = _coming_changes(file, arguments, cwd, read_file) if is_coming else recorded or []
        return Action("edit", "", [_change(one, cwd, first_cwd) for one in changes or [FileChange(file, "tool")]])
    return Action("read", path_in_repository(file, cwd, first_cwd)) if tool == READER and file else None


def readings_in(prompt: str) -> list[Action]:
    """Returns a read action for each file that the prompt mentions.

    Claude Code shows the agent each file that a prompt mentions with `@`, and makes no call for it.
    """
    mentions = (word[1:].partition("#")[0].strip("\"'").rstrip(".,;:!?)") for word in prompt.split() if word[0] == "@")
    return [Action("read", file) for file in mentions if file]


def _change(change: FileChange, cwd: str, first_cwd: str, is_added: bool = False) -> Change:
    removed, added = map("\n".join, changed_lines(change.old, change.new))
    is_new = is_added or change.lines_removed is None
    return Change(path_in_repository(change.file, cwd, first_cwd), added or None, is_new, removed)


def _coming_changes(file: str, arguments: dict[str, object], cwd: str, read_file: FileReader) -> list[FileChange]:
    """Makes the edit on a copy, to get the whole lines that the client will record, and none that are there now."""
    try:
        before = None if "new_source" in arguments else read_file(os.path.join(cwd, file))
    except (OSError, ValueError):
        return []
    if before is not None and (after := claude_code.text_after(before, arguments)) is not None:
        return [FileChange.between(file, "tool", before, after)]
    return claude_code.planned_changes(file, arguments)


def result_of(event: dict[str, object], action: Action, tasks: ProjectTasks) -> Result:
    """Tells how a call ended, from the event that follows it."""
    if event.get("hook_event_name") == "PostToolUseFailure":
        error = as_string(event.get("error"))
        head, _, output = error.removeprefix("Error: ").partition("\n")
        if event.get("is_interrupt") or not (code := head.removeprefix("Exit code ")).isdecimal() or code == head:
            return UNKNOWN
        return UNKNOWN if "<sandbox_violations>" in output else Result(False, int(code[:10]), _ends(output))
    response = event.get("tool_response")
    if isinstance(response, str):  # Codex's, which has no exit code and comes after a failed command too
        output = _ends(response)
        # Tests that the sandbox stopped say nothing of the code.
        return Result(not _has_broken_off(action, output, tasks), None, None if shows_a_denial(output) else output)
    details = as_object(response)
    if details.get("backgroundTaskId") or details.get("interrupted"):
        return UNKNOWN
    # The client passes some other codes as a success, such as grep's for no match, and then says so.
    exit_code = None if details.get("returnCodeInterpretation") or not details else 0
    output = "\n".join(filter(None, (as_string(details.get(name)) for name in ("stdout", "stderr"))))
    # Of a large output the event has only the start, which may show passing tests and lack the failing ones.
    is_whole = details and not details.get("persistedOutputPath")
    return Result(True, exit_code, _ends(output) if is_whole else None)


def _has_broken_off(action: Action, output: str, tasks: ProjectTasks) -> bool:
    """Tells whether a check failed in a chain such as `pytest && git commit`, whose commit is then still to come."""
    if not any(step.program in ("git", "gh") and not step.only_looks for step in action.steps[1:]):
        return False
    from retro_pipeline.core.diagnosis.verdicts import check_runs

    return any(run.passed is False for run in check_runs(action.target, None, output, tasks))


def _ends(output: str) -> str:
    size = _ENDS_OF_AN_OUTPUT
    return output if len(output) <= 2 * size else f"{output[:size]}\n{output[-size:]}"
