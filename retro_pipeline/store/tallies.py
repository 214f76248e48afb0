"""Sums over the sessions of a range of time. The database adds them up, so a long history is never loaded."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import ClusteredFailure, Failure, Session
from retro_pipeline.records.measures import MEASURES, Measure, Sums, Tally
from retro_pipeline.store.metadata import table_of
from retro_pipeline.store.relations import relation_for
from retro_pipeline.store.store import Between, Store

_SESSIONS = table_of(Session)
_IS_IN_THE_RANGE = _SESSIONS.c.timestamp.between(sa.bindparam("low"), sa.bindparam("high"))


class ProjectTally(NamedTuple):
    project: str
    first_at: datetime
    tally: Tally


class ProjectSpan(NamedTuple):
    project: str
    sessions: int
    first_at: datetime
    last_at: datetime


def project_spans(store: Store, times: Between) -> list[ProjectSpan]:
    ends = (sa.func.min(_SESSIONS.c.timestamp), sa.func.max(_SESSIONS.c.timestamp))
    statement = sa.select(_SESSIONS.c.project, sa.func.count(), *ends).where(_IS_IN_THE_RANGE)
    return sorted(
        map(ProjectSpan._make, store.connection.execute(statement.group_by(_SESSIONS.c.project), vars(times)))
    )


def tallies_in(store: Store, times: Between) -> list[ProjectTally]:
    rows: Iterable[Sequence[Any]] = store.connection.execute(_tallies(), vars(times))
    return [ProjectTally(project, at, Tally(sessions, _sums(rest))) for project, at, sessions, *rest in rows]


def _sums(values: Sequence[Any]) -> dict[str, Sums]:
    size = len(Sums._fields)
    own = (values[start : start + size] for start in range(0, len(values), size))
    return {name: Sums(one[0], *map(float, one[1:])) for name, one in zip(MEASURES, own, strict=True) if one[0]}


def occurrences_in(store: Store, times: Between) -> list[tuple[str, str, int]]:
    """The project, pattern and position of each session that met a convincing pattern, oldest first."""
    return [tuple(row) for row in store.connection.execute(_occurrences(), vars(times)).all()]


@cache
def _tallies() -> sa.Select[Any]:
    relation = relation_for(Session, [name for one in MEASURES.values() for name in (*one.count, *one.total)], {}, None)
    succeeded = sa.case((_SESSIONS.c.outcome == "success", 1), (_SESSIONS.c.outcome != "unknown", 0))
    columns = {**relation.columns, "succeeded": succeeded}
    return (
        sa.select(
            _SESSIONS.c.project,
            sa.func.min(_SESSIONS.c.timestamp),
            sa.func.count(),
            *(total for measure in MEASURES.values() for total in _sums_of(measure, columns)),
        )
        .select_from(relation.tables)
        .where(_IS_IN_THE_RANGE)
        .group_by(_SESSIONS.c.project)
    )


def _sums_of(measure: Measure, columns: Mapping[str, sa.ColumnElement[Any]]) -> list[sa.ColumnElement[Any]]:
    """The fields of `Sums`, as `Measure.parts` counts. A test holds the two together."""

    def added(names: Sequence[str]) -> sa.ColumnElement[Any]:
        first, *others = (sa.func.coalesce(columns[name], 0) for name in names)
        return sa.cast(sum(others, start=first), sa.Double)

    count, total = added(measure.count), added(measure.total) if measure.total else sa.literal_column("1", sa.Double)
    total = total if measure.is_in_dollars else sa.case((total > count, total), else_=count)
    has_it = sa.and_(columns[measure.count[0]].is_not(None), total > 0)
    terms = (count, total, count * count, count * total, total * total)
    return [sa.func.count().filter(has_it), *(sa.func.sum(term).filter(has_it) for term in terms)]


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
