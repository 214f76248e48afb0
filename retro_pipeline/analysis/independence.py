"""Which sessions count as separate witnesses."""

from collections.abc import Iterable
from datetime import timedelta
from itertools import takewhile

from retro_pipeline.records.history import Session

_APART = timedelta(hours=2)


def independent_sessions(sessions: Iterable[Session]) -> list[Session]:
    """Sessions are independent if two hours apart or of different task types; those that are not count as one."""
    counted: list[Session] = []
    for session in sorted({one.session_id: one for one in sessions}.values(), key=lambda one: one.timestamp):
        near = takewhile(lambda other: session.timestamp - other.timestamp < _APART, reversed(counted))  # noqa: B023
        if all(session.task_type and other.task_type and session.task_type != other.task_type for other in near):
            counted.append(session)
    return counted
