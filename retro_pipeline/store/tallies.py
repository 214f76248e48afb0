"""Sums over the sessions of a range of time. The database adds them up, so a long history is never loaded."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import ClusteredFailure, Failure, Session
from retro_pipeline.records.results import Tally
from retro_pipeline.store.metadata import table_of
from retro_pipeline.store.store import Between, Store

_SESSIONS = table_of(Session)
_IS_IN_THE_RANGE = _SESSIONS.c.timestamp.between(sa.bindparam("low"), sa.bindparam("high"))


class GroupTally(NamedTuple):
    project: str
    model: str | None
    first_at: datetime
    tally: Tally


def tallies_in(store: Store, times: Between) -> list[GroupTally]:
    """One for each project and model."""
    rows: Iterable[Sequence[Any]] = store.connection.execute(_tallies(), vars(times))
    return [GroupTally(project, model, first_at, Tally(*map(int, sums))) for project, model, first_at, *sums in rows]


def occurrences_in(store: Store, times: Between) -> list[tuple[str, str, int]]:
    """The project, pattern and position of each session that met a convincing pattern, oldest first."""
    return [tuple(row) for row in store.connection.execute(_occurrences(), vars(times)).all()]


@cache
def _tallies() -> sa.Select[Any]:
    """As `Session.mishaps` and `Session.steps` count. A test holds the two together."""
    columns = _SESSIONS.c

    def total(*names: str) -> sa.ColumnElement[Any]:
        first, *others = (sa.func.coalesce(columns[name], 0) for name in names)
        return sum(others, start=first)

    def count(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
        return sa.func.count(sa.case((condition, 1)))

    mishaps, size = total("tool_errors", "rejections", "interrupts"), total("tool_calls", "prompts")
    steps = sa.case((size > mishaps, size), else_=mishaps)
    return (
        sa.select(
            columns.project,
            columns.model,
            sa.func.min(columns.timestamp),
            sa.func.count(),
            count(columns.outcome != "unknown"),
            count(columns.outcome == "success"),
            count(steps > 0),
            *map(sa.func.sum, (mishaps, steps, mishaps * mishaps, mishaps * steps, steps * steps)),
        )
        .where(_IS_IN_THE_RANGE)
        .group_by(columns.project, columns.model)
    )


@cache
def _occurrences() -> sa.Select[Any]:
    failures, clusters, patterns = table_of(Failure), table_of(ClusteredFailure), table_of(Pattern)
    return (
        sa.select(_SESSIONS.c.project, clusters.c.pattern_id, clusters.c.position)
        .select_from(_SESSIONS)
        .join(failures, failures.c.session_id == _SESSIONS.c.session_id)
        .join(clusters, clusters.c.failure_id == failures.c.failure_id)
        .join(patterns, patterns.c.pattern_id == clusters.c.pattern_id)
        .where(_IS_IN_THE_RANGE, patterns.c.is_convincing)
        .group_by(_SESSIONS.c.timestamp, clusters.c.position, _SESSIONS.c.project, clusters.c.pattern_id)
        .order_by(_SESSIONS.c.timestamp, clusters.c.position)
    )
