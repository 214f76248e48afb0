"""Tells who wrote each message of the user's side."""

import re
from typing import Any

import msgspec

from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.sources.agents.codex.threads import is_subagent
from retro_pipeline.sources.agents.event_log import EventLog
from retro_pipeline.sources.json_lines import content_text

# The editor extension and the desktop application put open files and attachments before the request.
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_HOST_PREAMBLE = re.compile(r"\s*<system[_-]instruction>.*?</system[_-]instruction>", re.DOTALL)
_APPROVED_PLAN = "PLEASE IMPLEMENT THIS PLAN:"
# Only for rollouts whose messages do not say what they are.
_INJECTED = re.compile(
    r"# AGENTS\.md instructions|<(?:environment_context|user_instructions|subagent_notification|hook_prompt|skill|"
    r"user_shell_command|user_action|goal_context|codex_internal_context)\b"
)
_SCHEDULED = "<heartbeat>"
_HOOK_PROMPT, _INTERRUPT = "<hook_prompt", "<turn_aborted>"
_PROGRAMS = ("codex_exec", "Claude Code")  # as `originator`


class Authors(msgspec.Struct, omit_defaults=True):
    is_delegated: bool = False  # the prompts are another agent's
    is_headless: bool = False
    has_host: bool = False  # an application relays what a person types, by the interface that scripts use

    @classmethod
    def of_thread(cls, meta: dict[str, Any]) -> "Authors":
        is_headless = meta.get("source") in ("exec", "mcp") or meta.get("originator") in _PROGRAMS
        return cls(is_delegated=is_subagent(meta) or meta.get("originator") == "Claude Code", is_headless=is_headless)

    def start_turn(self, started: dict[str, Any]) -> None:
        """Notes whether a script started this turn.

        A thread that a person began can be resumed by a script, and the other way round.
        """
        if attribution := as_object(started.get("turn_attribution")):
            self.is_headless = attribution.get("turn_trigger") == "exec"

    def note_prompt(self, text: str, log: EventLog) -> None:
        if preamble := _HOST_PREAMBLE.match(text):
            self.has_host, text = True, text[preamble.end() :]
        text = _REQUEST.split(text)[-1].strip()
        if not text or _INJECTED.match(text):
            return  # injected text is noted from its copy among the model's input
        if self.is_delegated or (self.is_headless and not self.has_host) or text.startswith(_SCHEDULED):
            log.turn("program", "prompt", text)
        elif text.startswith(_APPROVED_PLAN):
            log.turn("person", "plan", text.removeprefix(_APPROVED_PLAN).strip())
        else:
            log.turn("person", "prompt", text)


def note_injected_text(message: dict[str, Any], log: EventLog, has_hook_items: bool) -> None:
    """Notes a message among the model's input, unless it is a prompt's copy or the client's standing instructions."""
    marks = as_object(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    kinds = [as_string(kind) for kind in marks if kind != "unknown"] if isinstance(marks, list) else []
    text = content_text(message.get("content")).strip()
    if message.get("role") != "user":
        # Without marks, a hook's text cannot be told from those instructions.
        is_injected = not kinds or any(kind.startswith("hooks.") for kind in kinds)
    elif text.startswith(_INTERRUPT) or (has_hook_items and text.startswith(_HOOK_PROMPT)):
        is_injected = False  # it has a record of its own
    else:
        is_injected = not any(kind.startswith("user.") for kind in kinds) if kinds else bool(_INJECTED.match(text))
    if is_injected and text:
        log.turn("program", "notice", text)


def note_agents_message(message: dict[str, Any], log: EventLog) -> None:
    """Notes what a parent tells its sub-agent, or the other way round."""
    text = content_text(message.get("content")).strip()
    log.turn("program", "prompt" if text.startswith("Message Type: NEW_TASK") else "notice", text)
