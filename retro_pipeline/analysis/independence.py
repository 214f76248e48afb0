"""Groups sessions so that each group counts as one independent observation."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from retro_pipeline.records.history import Session

_APART = timedelta(hours=2)


def independent_groups(sessions: Iterable[Session]) -> list[list[Session]]:
    """Groups the sessions into independent observations.

    Sessions are independent if two hours apart or of different task types; those that are not count as one.
    """
    groups: list[list[Session]] = []
    for session in sorted({one.session_id: one for one in sessions}.values(), key=lambda one: one.timestamp):
        if group := _group_of(session, groups):
            group.append(session)
        else:
            groups.append([session])
    return groups


def occasions(times: Iterable[datetime]) -> int:
    """Counts the times that are independent, which they are if two hours apart."""
    firsts: list[datetime] = []
    for moment in sorted(times):
        if not firsts or moment - firsts[-1] >= _APART:
            firsts.append(moment)
    return len(firsts)


def _group_of(session: Session, groups: list[list[Session]]) -> list[Session] | None:
    for group in reversed(groups):
        first = group[0]
        if session.timestamp - first.timestamp >= _APART:
            break
        if not (session.task_type and first.task_type and session.task_type != first.task_type):
            return group
    return None
