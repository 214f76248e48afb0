"""Cuts sessions into batches."""

from collections.abc import Sequence

from retro_pipeline.records.history import Session

# A batch's patterns, recurring issues and due learnings reach this many sessions back, so cost grows linearly.
LOOK_BACK = 300


def plan_batches(
    open_members: Sequence[Session], waiting: Sequence[Session], size: int, include_open: bool
) -> list[list[Session]]:
    """The batches that follow the last full one. The open batch keeps its members and is filled first.

    Without `include_open`, sessions that would not complete a batch go on waiting.
    """
    queue = [*open_members, *_in_time_order(waiting)]
    if not include_open:
        queue = queue[: max(len(open_members), len(queue) // size * size)]
    return [_in_time_order(queue[start : start + size]) for start in range(0, len(queue), size)]


def _in_time_order(sessions: Sequence[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: (session.timestamp, session.session_id))
