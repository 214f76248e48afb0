"""Detects text that was copied from a tool's output, since a page or a file can plant advice for the agent."""

import re
from collections.abc import Iterable, Sequence

_RUN_OF_WORDS = 6
_SHARE_BORROWED = 0.6
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")  # where there are no spaces, each character


def borrowed_from_tools(texts: Sequence[str], said: Iterable[tuple[str, str]]) -> list[bool]:
    """Tells for each text whether most of it came from a tool.

    `said` is the session in order, as pairs of speaker (person, agent or tool) and text.
    """
    own = [_runs_of_words(text) for text in texts]
    wanted, origin = {run for runs in own for run in runs}, {}
    for speaker, text in said if wanted else ():
        for run in wanted & _runs_of_words(text):
            if run not in origin or speaker == "person":
                origin[run] = speaker
    return [sum(origin.get(run) == "tool" for run in runs) >= _SHARE_BORROWED * max(1, len(runs)) for runs in own]


def _runs_of_words(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.lower())
    return {tuple(words[at : at + _RUN_OF_WORDS]) for at in range(len(words) - _RUN_OF_WORDS + 1)}
