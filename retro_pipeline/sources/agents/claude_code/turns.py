"""Tells what a person typed from the rest of what Claude Code files under `user`."""

import re
from typing import NamedTuple

from retro_pipeline.records.events import Author, TurnKind
from retro_pipeline.sources.agents.claude_code.records import Record

INTERRUPT = "[Request interrupted by user"
HOST_PREAMBLE = "<system_instruction"
# Older records carry no mark on these.
_NOTICES = (
    "Caveat: The messages below",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "Unknown command:",
    "Unknown skill:",
    "Unknown slash command:",
)
_SUMMARY = "This session is being continued from a previous"
_PLAN = re.compile(r"Implement the following plan:?\s*")
# A person may name such a tag, so one that is not closed counts only at the start of a text.
_TAGS = "system[_-]instruction|system-reminder|ide_opened_file|ide_selection|ide_diagnostics"
_ADDED_TO_A_PROMPT = re.compile(rf"<({_TAGS})\b(?:(?!</?\1\b).)*+</\1>|\A<({_TAGS})>(?!.*</\2>).*", re.DOTALL)
# Programs wrap their texts in tags of several words, which HTML's are not.
_WRAPPED = re.compile(r"<([a-z]++(?:[-_][a-z]++)++)(?:\s[^<>]*+)?>.*?(?:</\1>\s*+|\Z)", re.DOTALL)
_COMMAND_PART = re.compile(r"<command-(name|args)>((?:(?!<command-(?:name|args)>).)*?)</command-\1>", re.DOTALL)
# After these the client goes on in its own words.
_NOTICE_TAGS = ("<task-notification", "<local-command-", "<bash-", "<teammate-message", "<cross-session-message")


class UserText(NamedTuple):
    author: Author
    kind: TurnKind
    text: str
    is_client_command: bool = False


def user_text(record: Record, texts: list[str], is_headless: bool) -> UserText | None:
    """Returns the author, kind and text of a user record's text blocks.

    The record's own marks decide where it has any.
    """
    text = "\n".join(filter(None, (_ADDED_TO_A_PROMPT.sub("", one).strip() for one in texts)))
    if not text:
        whole = "\n".join(texts).strip()
        return UserText("program", "notice", whole) if whole else None
    origin = record.origin_kind
    is_typed = origin == "human" or record.prompt_source in ("typed", "queued")
    if record.is_compact_summary or text.startswith(_SUMMARY):
        return UserText("program", "prompt", text)  # the agent goes on from it
    if record.is_meta or (text.startswith(_NOTICES) and not is_typed):
        return UserText("program", "notice", text)
    is_a_programs = not is_typed and (origin or record.is_sidechain or is_headless or record.prompt_source == "system")
    author: Author = "program" if is_a_programs else "person"
    if text.startswith(("<command-name", "<command-message")):
        parts = dict(_COMMAND_PART.findall(text))
        command = f"/{parts.get('name', '').strip().lstrip('/')} {parts.get('args', '')}".strip()
        # A command that the client runs itself opens with its name, and one for the agent with its message.
        is_for_the_agent = text.startswith("<command-message")
        return UserText(author, "prompt", command) if is_for_the_agent else UserText("program", "notice", command, True)
    if text.startswith(_NOTICE_TAGS):
        return UserText("program", "notice" if text.startswith(("<local-command-", "<bash-")) else "prompt", text)
    if not is_typed and not _after_wrapped(text):
        return UserText("program", "prompt", text)
    if plan := _PLAN.match(text):
        return UserText(author, "plan", text[plan.end() :])
    return UserText(author, "prompt", text)


def _after_wrapped(text: str) -> str:
    position = 0
    while (wrapped := _WRAPPED.match(text, position)) and wrapped[0].rstrip().endswith(f"</{wrapped[1]}>"):
        position = wrapped.end()
    return text[position:]
