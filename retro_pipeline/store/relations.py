"""A row class as SQL reads it: its table, joined with the tables that hold its other columns."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from retro_pipeline.records.schema import Column, Row
from retro_pipeline.store.metadata import table_of


@dataclass(frozen=True, eq=False)
class Relation:
    tables: sa.FromClause
    columns: Mapping[str, sa.ColumnElement[Any]]
    key: tuple[str, ...]

    @lru_cache(maxsize=2000)  # noqa: B019  (relations are cached for good)
    def select(
        self, names: tuple[str, ...], order: tuple[tuple[str, bool], ...] = (), limit: int | None = None
    ) -> sa.Select[Any]:
        """Returns the SELECT statement, which is cached, since building one takes longer than running most.

        `order` has each column's name, or `-name` for descending, and whether it may be null.
        """
        sorting = (_ordering(self.columns[name.lstrip("-")], name[0] == "-", nullable) for name, nullable in order)
        columns = (self.columns[name] for name in names)
        return sa.select(*columns).select_from(self.tables).order_by(*sorting).limit(limit)


def _ordering(column: sa.ColumnElement[Any], is_descending: bool, is_nullable: bool) -> sa.ColumnElement[Any]:
    """Orders by the column with null as the smallest value, as in SQLite. PostgreSQL has it the other way round."""
    if not is_nullable:
        return column.desc() if is_descending else column
    return column.desc().nulls_last() if is_descending else column.asc().nulls_first()


def relation_for(
    row: type[Row], names: Collection[str], filters: Mapping[str, Any], joinable: Collection[type[Row]] | None
) -> Relation:
    """Returns the relation that has the named and the filtered columns. Tables outside `joinable` are left out."""
    wanted = [one for one in row.columns if one.source and (one.name in names or one.name in filters)]
    visible = [one for one in wanted if joinable is None or one.source in joinable]
    if hidden := [one.name for one in wanted if one not in visible and one.name in filters]:
        raise LookupError(f"A step filters {row.table_name} by {hidden[0]}, and does not declare that column's table.")
    # An inner join lets the database begin with the joined table's index.
    inner = {one.source for one in visible if one.name in filters and _needs_a_row(one, filters[one.name])}
    return _relation(row, frozenset(one.source for one in visible), frozenset(inner))  # type: ignore[arg-type]


def _needs_a_row(column: Column, wanted: Any) -> bool:
    if column.fallback or column.default is None:
        return not column.fallback and wanted is not None
    return isinstance(wanted, str | bool | list | set) and column.default not in (
        wanted if isinstance(wanted, list | set) else [wanted]
    )


@cache
def _relation(row: type[Row], sources: frozenset[type[Row]], inner: frozenset[type[Row]]) -> Relation:
    own = table_of(row)
    key = tuple(own.primary_key.columns.keys())
    tables: sa.FromClause = own
    for source in sorted(sources, key=lambda one: one.table_name):
        other = table_of(source)
        tables = tables.join(other, other.c[key[0]] == own.c[key[0]], isouter=source not in inner)

    def expression(column: Column) -> sa.ColumnElement[Any]:
        if not column.source:
            return own.c[column.name]
        value = table_of(column.source).c[column.name]
        otherwise = own.c[column.fallback] if column.fallback else sa.cast(column.default, value.type)
        if column.source not in sources:
            return otherwise.label(column.name)
        has_no_stand_in = column.source in inner or (column.default is None and not column.fallback)
        return value if has_no_stand_in else sa.func.coalesce(value, otherwise)

    return Relation(tables, {column.name: expression(column) for column in row.columns}, key)
