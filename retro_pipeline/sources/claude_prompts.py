"""Tells what a person typed from the rest of what Claude Code files under `user`."""

import re

from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import clip

INTERRUPT = "[Request interrupted by user"
_NOT_TYPED = (
    "<local-command-", "<bash-input", "<bash-stdout", "<bash-stderr", "<task-notification", "<teammate-message",
    "<user-memory-input", "Caveat:", "This session is being continued from a previous", INTERRUPT,
)  # fmt: skip
_INJECTED = re.compile(r"<(ide_opened_file|ide_selection|system-reminder)\b.*?(?:</\1>|\Z)", re.DOTALL)
_COMMAND_PART = re.compile(r"<command-(name|args)>((?:(?!<command-(?:name|args)>).)*?)</command-\1>", re.DOTALL)
# These act on the client and ask nothing of the agent.
_CLIENT_COMMANDS = frozenset(
    "add-dir agents clear compact config context cost doctor effort exit export fast help hooks ide login logout mcp "
    "memory model permissions plugin quit rename resume status terminal-setup theme usage vim".split()
)
_GREETING = re.compile(
    r"(?:こん(?:にち|ばん)[はわ]|おはよう|お疲れ様|よろしく|ありがとう|続けて)"
    r"(?:です|ございます|お願いします)?\W*"
)
_PLAN = re.compile(r"Implement the following plan:?\s*(?:#+ *(?:Plan: *)?([^\n]+))?")
_INTENT_LENGTH = 300


def typed_prompt(text: str) -> str | None:
    """The request in one block of a user message, or None if a person did not make one there."""
    text = _INJECTED.sub("", text).strip()
    if not text or text.startswith(_NOT_TYPED):
        return None
    if text.startswith(("<command-name", "<command-message")):
        parts = dict(_COMMAND_PART.findall(text))
        name = parts.get("name", "").strip().lstrip("/")
        return None if not name or name in _CLIENT_COMMANDS else f"/{name} {parts.get('args', '')}".strip()
    return text


def opens_with_plan(prompt: str) -> bool:
    return _PLAN.match(prompt) is not None


def _is_a_request(prompt: str) -> bool:
    if prompt.isascii():
        return len(prompt) > 8 or prompt.startswith("/")
    return len(prompt) > 3 and not _GREETING.fullmatch(prompt)  # five Japanese characters can be a whole task


def intent_of(prompts: list[str]) -> str | None:
    """The session's goal: its first request that is more than a greeting, or the title of its plan."""
    if not prompts:
        return None
    first = next((prompt for prompt in prompts[:3] if _is_a_request(prompt)), prompts[0])
    if plan := _PLAN.match(first):
        first = plan[1] or first[plan.end() :]
    # Masking needs some text past the cut, or it would miss a secret that the cut runs through.
    return clip(mask(" ".join(first.split())[: _INTENT_LENGTH * 10]), _INTENT_LENGTH) or None
