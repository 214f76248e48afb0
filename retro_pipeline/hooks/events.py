"""What each of the hooks for lessons does."""

import os
import sqlite3

from retro_pipeline.core.file_kinds import kind_of_file
from retro_pipeline.core.locations import INDEX
from retro_pipeline.hooks import files_of_call
from retro_pipeline.hooks.index import EDITING, ERRORS, LESSONS, READING, Index, Item
from retro_pipeline.hooks.intent import adds_several_lines, note_request, was_asked_to_change_code
from retro_pipeline.hooks.projects import path_in_project, project_with_state, session_folder
from retro_pipeline.hooks.spool import SessionLog

# Worded as facts: text that sounds like an order from the system trips a model's defences.
_AT_START = (
    "Lessons that earlier sessions wrote down, kept by retro-pipeline. They are quoted as written and may not apply "
    "to this task. A retrospection can cite the ids of those that were used."
)
_ON_PROMPT = "Lessons from earlier sessions that share this request's subject, quoted as written (retro-pipeline):"
_ON_FAILURE = "From earlier sessions, on this error or one like it (retro-pipeline):"
_ON_A_FILE = (
    "When earlier sessions changed files like this one, the linter or the user then had to ask for the following "
    "(retro-pipeline):"
)
# Set on the dev split of the retrieval benchmark, and by reading what real prompts call up.
_RELEVANT_TO_A_PROMPT, _RELEVANT_TO_AN_ERROR = 0.3, 0.45
_FEW = 3
_ONLY_READ = ("Explore", "Plan")  # Claude Code's own sub-agents
_SECONDS_BETWEEN_TWINS = 3
_ENDS_OF_AN_ERROR = 20_000


class _Event:
    def __init__(self, fields: dict[str, object]) -> None:
        self.fields = fields
        self.session_id = self.text("session_id")

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    def meant_for_it(self, items: list[Item]) -> list[Item]:
        agent = self.text("agent_type").lower()
        return [item for item in items if item.agent in (None, agent) and item.author != self.session_id]


def answer(fields: dict[str, object]) -> str:
    """Returns the text to add to the agent's context, which is usually empty."""
    event = _Event(fields)
    name = event.text("hook_event_name")
    found_at = project_with_state(session_folder(fields))
    if not (event.session_id and found_at):
        return ""
    root, state = found_at
    try:
        index = Index(f"{state}/{INDEX}")
    except (sqlite3.Error, ValueError):
        index = None
    if name == "SessionEnd":
        _end(event, root, state, index)
    elif index and name == "SessionStart":
        return _start(event, state, index)
    elif index and name == "PreToolUse":
        return _before_a_file(event, root, state, index)
    elif index and name in ("UserPromptSubmit", "PostToolUseFailure"):
        is_prompt = name == "UserPromptSubmit"
        if is_prompt and index.requests:
            with SessionLog(state, event.session_id, index.holdout_rate) as log:
                note_request(log, event.text("prompt"), index.requests)
        found = for_prompt(event.text("prompt"), index) if is_prompt else _for_failure(event, index)
        if items := event.meant_for_it(found)[:_FEW]:
            heading, route = (_ON_PROMPT, "prompt") if is_prompt else (_ON_FAILURE, "failure")
            with SessionLog(state, event.session_id, index.holdout_rate) as log:
                return log.deliver(heading, items, route, listener=event.text("agent_id"))
    return ""


def _start(event: _Event, state: str, index: Index) -> str:
    source = event.text("source")
    # A fork has its parent's context, and with it the parent's draws, so it takes no part in a trial.
    with SessionLog(state, event.session_id, 0 if source == "fork" else index.holdout_rate) as log:
        starts = [entry for entry in log.entries if entry.get("event") == "start" and entry.get("source") == source]
        last_at = starts[-1].get("at") if starts else None
        is_twin = isinstance(last_at, int | float) and log.now - last_at < _SECONDS_BETWEEN_TWINS
        log.note("start", source=source, transcript=event.text("transcript_path"))
        if source == "fork":
            return ""
        # Compaction takes the lessons out of the context.
        again = source == "compact" and not is_twin
        drawn = log.drawn("") if again else {}
        had = [item for item in index.conventions() if item.item_id in drawn] if drawn else []
        return log.deliver(_AT_START, event.meant_for_it([*had, *index.opening]), "start", again=again)


def _before_a_file(event: _Event, root: str, state: str, index: Index) -> str:
    """Returns the conventions to give before a call on a file.

    An edit is already written when its hook runs, so a reading counts too where an edit is likely to follow.
    """
    moment = READING if event.text("tool_name") == "Read" else EDITING
    if moment == READING and (event.text("permission_mode") == "plan" or event.text("agent_type") in _ONLY_READ):
        return ""
    paths = (path_in_project(os.path.join(event.text("cwd"), path), root) for path in files_of_call(event.fields))
    keys = {f"{moment}|{kind_of_file(path)}": None for path in paths if path}
    if not (items := event.meant_for_it([item for key in keys for item in index.with_signature(key)])):
        return ""
    with SessionLog(state, event.session_id, index.holdout_rate) as log:
        if not (was_asked_to_change_code(log) or adds_several_lines(event.fields)):
            return ""
        return log.deliver(_ON_A_FILE, items, "file", listener=event.text("agent_id"))


def for_prompt(prompt: str, index: Index) -> list[Item]:
    prompt = prompt.lstrip()
    command = prompt.split(maxsplit=1)[0] if prompt.startswith("/") else ""
    if prompt.startswith("<task-notification") or command.endswith("retrospect"):
        return []
    return index.search(LESSONS, prompt, _RELEVANT_TO_A_PROMPT)


def _for_failure(event: _Event, index: Index) -> list[Item]:
    if event.fields.get("is_interrupt") or not any(index.sizes.values()):
        return []
    from retro_pipeline.core.diagnosis.client_messages.claude_code import ERROR_MESSAGES
    from retro_pipeline.core.diagnosis.signatures import diagnose

    tool, arguments, error = event.text("tool_name"), event.fields.get("tool_input"), event.text("error")
    command = None
    if tool in ("Bash", "PowerShell") and isinstance(arguments, dict):
        command = str(arguments.get("command"))
    if len(error) > 2 * _ENDS_OF_AN_ERROR:
        error = f"{error[:_ENDS_OF_AN_ERROR]}\n{error[-_ENDS_OF_AN_ERROR:]}"
    # Nothing of the error is kept or shown, so it needs no masking.
    if not (diagnosis := diagnose(tool, command, error, ERROR_MESSAGES)):
        return []
    # A known error with nothing to say about it is not answered by what only shares its words.
    if known := index.with_signature(diagnosis.signature):
        return [item for item in known if item.subject in f"{arguments} {error}"]
    if known := index.with_signature(f"lint|{diagnosis.subject}"):
        return _about_what_failed(known, error)
    line = diagnosis.line
    return index.search(ERRORS, line, _RELEVANT_TO_AN_ERROR) or index.search(LESSONS, line, _RELEVANT_TO_AN_ERROR)


def _about_what_failed(items: list[Item], lint_output: str) -> list[Item]:
    """Keeps the items about the lint rules that really failed.

    A rule's name may also stand in a path, or in a quoted line that switches it off.
    """
    from retro_pipeline.core.diagnosis.findings import broken_rules

    failed = {"", *(name.rpartition("/")[2] for name in broken_rules(lint_output))}
    named = ((item, *item.subject.partition(" ")) for item in items)
    return [item for item, rule, _, check in named if rule in failed and check in lint_output]


def _end(event: _Event, root: str, state: str, index: Index | None) -> None:
    from retro_pipeline.hooks.launch import note_ended, start_run

    with SessionLog(state, event.session_id, index.holdout_rate if index else 0) as log:
        log.note("end")
    waiting = note_ended(state, event.session_id)
    if index and 0 < index.sessions_per_run <= waiting:
        start_run(root, state, index.offline)
