"""A session's goal, as its first requests state it."""

import re
from collections.abc import Sequence

from retro_pipeline.core.text import clip
from retro_pipeline.records.events import Turn

_GREETING = re.compile(
    r"(?:こん(?:にち|ばん)[はわ]|おはよう|お疲れ様|よろしく|ありがとう|続けて)"
    r"(?:です|ございます|お願いします)?\W*"
)
_TITLE = re.compile(r"#+ *(?:Plan: *)?([^\n]+)")
_INTENT_LENGTH = 300


def intent_of(requests: Sequence[Turn]) -> str | None:
    """Returns the person's first request that is more than a greeting, or the title of their plan."""
    if not requests:
        return None
    first = next((one for one in requests[:3] if one.kind == "plan" or _is_a_task(one.text)), requests[0])
    title = _TITLE.match(first.text) if first.kind == "plan" else None
    return clip(title[1] if title else first.text, _INTENT_LENGTH) or None


def _is_a_task(prompt: str) -> bool:
    if prompt.isascii():
        return len(prompt) > 8 or prompt.startswith("/")
    return len(prompt) > 3 and not _GREETING.fullmatch(prompt)  # five Japanese characters can be a whole task
