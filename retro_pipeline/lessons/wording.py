"""The lines that hooks show to the agent. A stored text is always a quotation, on one line."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from retro_pipeline.core.text import clip, counted
from retro_pipeline.records.history import Failure
from retro_pipeline.records.lessons import Lesson

_LONGEST_QUOTATION = 500
# The client wraps a hook's text in tags, and a quotation must not be able to close or open one.
_CLIENT_TAG = re.compile(
    r"<(?=\s*/?\s*(?:system|human|assistant|user[_-]|command-|local-command|function|tool[_-]|invoke|antml|\|))",
    re.IGNORECASE,
)
# These end most errors, and so say nothing of this one.
_NO_NEWS = ("changed the code", "tried another path", "made the edit again with other text")


def _inert(text: str) -> str:
    return _CLIENT_TAG.sub("‹", clip(text, _LONGEST_QUOTATION)).replace("“", '"').replace("”", '"')


def lesson_line(lesson: Lesson) -> str:
    labels = [clip(lesson.category or "general", 30), *(["from another project"] if lesson.is_adopted else [])]
    return f"- {lesson.lesson_id} ({_inert(', '.join(labels))}): “{_inert(lesson.text)}”"


def fix_line(members: Sequence[Failure], is_allowed: Callable[[str], bool]) -> str | None:
    """What ended a pattern's error before. Only what the agent did or wrote is told, never what a tool printed."""
    opening = f"- It came up in {counted(len({one.session_id for one in members}), 'earlier session')}."
    ways = Counter(one.recovery for one in reversed(members) if one.recovery and not one.recovery.startswith(_NO_NEWS))
    for how, count in ways.most_common():
        if (count > 1 or "`" in how) and is_allowed(how):
            return f"{opening} {'Once' if count == 1 else f'{count} times'} it went away after the agent {_inert(how)}."
    prevention = next(
        (one.prevention for one in reversed(members) if one.prevention and is_allowed(one.prevention)), None
    )
    return prevention and f"{opening} A retrospection says what prevents it: “{_inert(prevention)}”"
