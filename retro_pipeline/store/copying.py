"""Copies one store's tables into another."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from retro_pipeline.core.errors import RetroError
from retro_pipeline.store.metadata import METADATA, TypedJson
from retro_pipeline.store.store import Store

_ROWS_AT_ONCE = 2000


def is_empty(store: Store) -> bool:
    return not any(store.connection.execute(sa.select(table).limit(1)).first() for table in _tables())


def copy_tables(source: Store, target: Store) -> dict[str, int]:
    """Copies every table, verifies the copy, and returns the number of rows per table.

    Call it in a transaction of the target.
    """
    counts = {}
    for table in _tables():
        try:
            for rows in _rows(source, table):
                target.connection.execute(table.insert(), [row._asdict() for row in rows])
        except sa.exc.DBAPIError as error:
            raise RetroError(f"The table {table.name} cannot be copied: {str(error.orig).splitlines()[0]}") from None
        counts[table.name], checksum = _summary(source, table)
        if _summary(target, table) != (counts[table.name], checksum):
            raise RetroError(f"The copy of the table {table.name} differs from the original, so none was kept.")
    return counts


def _tables() -> Iterator[sa.TableClause]:
    """Yields the tables with their JSON columns as plain text: parsing it would be slow, and could change it."""
    for table in METADATA.sorted_tables:
        columns = (
            sa.column(one.name, one.type.impl if isinstance(one.type, TypedJson) else one.type) for one in table.c
        )
        yield sa.table(table.name, *columns)


def _rows(store: Store, table: sa.TableClause) -> Iterator[Sequence[sa.Row[Any]]]:
    key = (table.c[column.name] for column in METADATA.tables[table.name].primary_key)
    statement = sa.select(table).order_by(*key).execution_options(yield_per=_ROWS_AT_ONCE)
    return store.connection.execute(statement).partitions(_ROWS_AT_ONCE)


def _summary(store: Store, table: sa.TableClause) -> tuple[int, bytes]:
    count, checksum = 0, hashlib.sha256()
    for rows in _rows(store, table):
        count += len(rows)
        checksum.update("".join(repr(tuple(row)) for row in rows).encode())
    return count, checksum.digest()
