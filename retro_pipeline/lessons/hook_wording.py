"""The lines that hooks show to the agent. A stored text is always a quotation, on one line."""

import re
from collections.abc import Sequence

from retro_pipeline.core.text import clip, counted, quoted
from retro_pipeline.records.history import Failure
from retro_pipeline.records.lessons import Lesson

_LONGEST_QUOTATION = 800
# The client wraps a hook's text in tags, and a quotation must not be able to close or open one.
_CLIENT_TAG = re.compile(
    r"<(?=\s*/?\s*(?:system|human|assistant|user[_-]|command-|local-command|function|tool[_-]|invoke|antml|\|))",
    re.IGNORECASE,
)


def inert(text: str) -> str:
    return _CLIENT_TAG.sub("‹", clip(text, _LONGEST_QUOTATION)).replace("“", '"').replace("”", '"')


def lesson_line(lesson: Lesson, command: str | None = None) -> str:
    """Formats a lesson with its date, by which the agent can tell the newer of two facts."""
    day = f"{lesson.last_learned_at:%Y-%m-%d}"
    caveat = " (cut short; it may go on to make an exception)" if len(lesson.text) > _LONGEST_QUOTATION else ""
    usual = f" Here that is {quoted(inert(command))}." if command else ""
    labels = [clip(lesson.category or "general", 30), day, *(["from another project"] if lesson.is_adopted else [])]
    labels += [counted(lesson.session_count, "session")] if lesson.file_kinds else []
    return f"- {lesson.lesson_id} ({inert(', '.join(labels))}): “{inert(lesson.text)}”{caveat}{usual}"


def fix_line(members: Sequence[Failure], what_helped: str) -> str:
    return f"- It came up in {counted(len({one.session_id for one in members}), 'earlier session')}. {what_helped}"


def recovery_sentence(how: str, count: int) -> str:
    return f"{count} times it went away after the agent {inert(how)}."


def prevention_sentence(prevention: str) -> str:
    return f"A retrospection says what prevents it: “{inert(prevention)}”"
