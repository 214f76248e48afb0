"""Checks a table's rows against the constraints that its declaration sets beyond the DDL."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from retro_pipeline.core.text import counted
from retro_pipeline.records.schema import Column, Row
from retro_pipeline.store.metadata import METADATA, table_of
from retro_pipeline.store.store import MOST_NOTED, Store, first_key


def constraint_violations(store: Store, row: type[Row], only_written: bool = False) -> list[str]:
    """Returns one sentence for each range, set of values or reference that some rows break.

    With `only_written`, a large table is checked in the rows that this connection wrote, unless those are many too.
    """
    table, stored = table_of(row), [column for column in row.columns if column.is_stored]
    constraints = [one for column in stored for one in _constraints(table.c[column.name], column)]
    if not constraints:
        return []
    counts = sa.select(*(sa.func.count(sa.case((is_broken, 1))) for _, is_broken in constraints)).select_from(table)
    if only_written and len(written := store.written[row]) <= MOST_NOTED < store.count(row):
        counts = counts.where(table.c[first_key(row)].in_(sorted(written)))
    return [
        f"{counted(count, 'row')} of {table.name}: {wording}"
        for (wording, _), count in zip(constraints, store.connection.execute(counts).one(), strict=True)
        if count
    ]


def _constraints(stored: sa.Column[Any], column: Column) -> Iterator[tuple[str, Any]]:
    if column.allowed:
        yield f"{column.name} is not one of {', '.join(column.allowed)}", stored.not_in(column.allowed)
    if column.between:
        low, high = column.between
        yield f"{column.name} is below {low}", stored < low
        if high is not None:
            yield f"{column.name} is above {high}", stored > high
    if column.references:
        table_name, _, key = column.references.partition(".")
        is_there = sa.exists().where(METADATA.tables[table_name].c[key] == stored)
        yield f"{column.name} is not in {table_name}", sa.and_(stored.is_not(None), ~is_there)
