"""The four scores of an improvement or a skill, each from 1 to 5 and with its reason."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from retro_pipeline.core.text import counted, listed
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import Score

Effort = Literal["the agent itself", "architectural", "several files", "one file", "a few lines"]
_EFFORTS: dict[Effort, str] = {
    "the agent itself": "It needs a change to the agent itself.",
    "architectural": "It needs a change of architecture.",
    "several files": "It takes several files.",
    "one file": "It takes one file.",
    "a few lines": "It takes a few lines.",
}
_STRUCTURAL = 10  # sessions
# Shares are taken of at least this many sessions, since two of the first three say little.
_SMALLEST_HISTORY = 20
_SESSIONS_OF_A_TYPE = 3


def recurrence(affected: Sequence[Session], structural: str | None = None, unit: str = "session") -> Score:
    """Scores how often the problem recurs. `structural` says why it will go on by itself, if it will."""
    count = len(affected)
    if structural or count >= _STRUCTURAL:
        return Score("recurrence", 5, f"Structural: {structural or f'it came up in {counted(count, unit)}'}.")
    if count != 2:
        return Score("recurrence", 4 if count > 2 else 1, f"It came up in {counted(count, unit)}.")
    is_alike = len({(one.inferred_task_type, one.inferred_domain) for one in affected}) == 1
    return Score("recurrence", 2 + is_alike, f"It came up twice, in {'like' if is_alike else 'unlike'} tasks.")


def impact(share: float, reason: str) -> Score:
    return Score("impact", 1 if share < 0.01 else 2 + bisect_left([0.05, 0.15, 0.3], share), reason)


def impact_on_sessions(count: int, total: int) -> Score:
    share = count / max(total, _SMALLEST_HISTORY)
    short = f", counted as of {_SMALLEST_HISTORY} while the history is short" if total < _SMALLEST_HISTORY else ""
    return impact(share, f"It touches {count:,} of {counted(total, 'session')}{short} ({share:.0%}).")


def generality(affected: Sequence[Session], everyone: Sequence[Session]) -> Score:
    if len(affected) < 2:
        return Score("generality", 1, "It has come up only once.")
    own = {one.inferred_task_type for one in affected if one.inferred_task_type}
    if not own:
        return Score("generality", 3, "It is tied to no known task type.")
    if len(own) == 1:
        return Score("generality", 2, f"It was seen only in {min(own)} tasks.")
    counts = Counter(one.inferred_task_type for one in everyone if one.inferred_task_type)
    usual = own | {name for name, count in counts.items() if count >= _SESSIONS_OF_A_TYPE}
    others = f"not in {listed(sorted(usual - own))}" if usual - own else "there are no other usual ones"
    value = 3 if len(own) < 3 or 2 * len(own) <= len(usual) else 4 if own != usual else 5
    return Score("generality", value, f"It was seen in {listed(sorted(own))} tasks; {others}.")


def feasibility(effort: Effort) -> Score:
    return Score("feasibility", list(_EFFORTS).index(effort) + 1, _EFFORTS[effort])


def scores_of(
    affected: Sequence[Session],
    everyone: Sequence[Session],
    effort: Effort,
    structural: str | None = None,
    measured: Score | None = None,
) -> list[Score]:
    """Returns the four scores. The impact is the share of `everyone` that is affected, unless one was `measured`."""
    return [
        recurrence(affected, structural),
        measured or impact_on_sessions(len(affected), len(everyone)),
        generality(affected, everyone),
        feasibility(effort),
    ]
