"""The store: typed rows in and out, with SQL that SQLite and PostgreSQL both run."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from retro_pipeline.core.errors import RetroError
from retro_pipeline.records.bookkeeping import Progress, StoredVector, TableVersion
from retro_pipeline.records.schema import Row, RowT
from retro_pipeline.store.engines import begin_writing, connect, load_copy
from retro_pipeline.store.metadata import table_of
from retro_pipeline.store.migrate import migrate
from retro_pipeline.store.relations import relation_for

# Below the limit on bound parameters of either database.
_VALUES_PER_STATEMENT = 10_000
MOST_NOTED = _VALUES_PER_STATEMENT
# Bookkeeping and a cache: what they hold changes no result.
UNVERSIONED = (Progress, TableVersion, StoredVector)
_IF_DAMAGED = " Restore a backup, or move it aside: the next run then reads the files that still exist."


@dataclass(frozen=True)
class Between:
    """A filter for values from `low` to `high`, both included. With neither, any value but null."""

    low: Any = None
    high: Any = None


@dataclass(frozen=True)
class StartsWith:
    prefix: str


@dataclass(frozen=True)
class Contains:
    part: str


@dataclass(frozen=True)
class Not:
    """A filter for any value but null and this one."""

    value: Any


class Store:
    """One connection to the store.

    Keyword arguments are filters by column: a value, None, a list or set of values, or one of the classes above.
    Writes belong inside `transaction()`.
    """

    def __init__(self, location: Path | str, copy_of: Path | None = None) -> None:
        """Opens a SQLite file or a database URL, creating or migrating its tables as needed.

        With `copy_of`, it is first filled from that SQLite file, and then refuses writes, which would be lost.
        """
        # For each table, the values of the first key column in the rows that this connection has written.
        self.written: defaultdict[type[Row], set[Any]] = defaultdict(set)
        self._changed: set[type[Row]] = set()
        self._refuses_changes = False
        self._joinable: Collection[type[Row]] | None = None
        url = sa.URL.create("sqlite", database=str(location)) if isinstance(location, Path) else sa.make_url(location)
        try:
            self.connection = connect(url)
            if copy_of:
                load_copy(self.connection, copy_of)
            migrate(self.connection)
            if copy_of:
                self.connection.exec_driver_sql("PRAGMA query_only = ON")
        except sa.exc.DBAPIError as error:
            is_damaged = not isinstance(error, sa.exc.OperationalError)
            name = location if isinstance(location, Path) else url.render_as_string()
            raise RetroError(f"The store {name} cannot be opened: {error.orig}.{_IF_DAMAGED * is_damaged}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits all of the block's writes, or none. Each table that they change gets a new version."""
        self.connection.rollback()  # ends the snapshot that earlier reads began
        self._changed.clear()
        try:
            with begin_writing(self.connection):
                yield
                changed, version = self._changed - {*UNVERSIONED}, secrets.token_hex(8)
                self.save([TableVersion(name=row.table_name, version=version) for row in changed])
        except sa.exc.OperationalError as error:
            raise RetroError(f"The store cannot be written: {error.orig}. What it held before is intact.") from None

    def versions(self) -> dict[str, str]:
        """Returns each table's version by its name. A table that was never written has none."""
        return dict(self.values(TableVersion, "name version"))

    def touch(self, row: type[Row]) -> None:
        """Gives the table a new version with this transaction, whether or not a row of it changes."""
        if self._refuses_changes:
            raise PermissionError(f"{row.table_name} may not be changed now.")
        self._changed.add(row)

    @contextmanager
    def refusing_changes(self) -> Iterator[None]:
        """Within the block, a write that changes a row raises PermissionError, and is rolled back."""
        self._refuses_changes = True
        try:
            yield
        finally:
            self._refuses_changes = False
            self.connection.rollback()

    @contextmanager
    def joining_only(self, tables: Collection[type[Row]]) -> Iterator[None]:
        """Within the block, a joined column from any other table has its default, as it has before its step has run."""
        before, self._joinable = self._joinable, tables
        try:
            yield
        finally:
            self._joinable = before

    def empty_log(self) -> None:
        """Truncates SQLite's write-ahead log, whose old pages hold what has since been deleted."""
        self.connection.rollback()
        if self.connection.dialect.name == "sqlite":
            self.connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def select(self, row: type[RowT], *, order_by: str = "", limit: int | None = None, **filters: Any) -> list[RowT]:
        """Returns the matching rows. `order_by` names columns, `-name` for descending; the key breaks ties."""
        names, sorted_by = [column.name for column in row.columns], order_by.split()
        relation = relation_for(row, names, filters, self._joinable)
        order, rows = [], []
        if not (sorts_here := _has_range(filters) and not (sorted_by or limit)):
            # A column that a filter has bounded holds no null, and can then be read in the order of its index.
            nullable = {one.name for one in row.columns if one.nullable and filters.get(one.name) is None}
            order = [(name, name.lstrip("-") in nullable) for name in (*sorted_by, *relation.key)]
        statement = relation.select(tuple(names), tuple(order), limit)
        for where in conditions(relation.columns, filters):
            for values in self.connection.execute(statement.where(*where) if where else statement).all():
                rows.append(one := row.__new__(row))  # a third of the time that keyword arguments take
                one.__dict__.update(zip(names, values, strict=True))
        return sorted(rows, key=attrgetter(*relation.key)) if sorts_here else rows

    def first(self, row: type[RowT], *, order_by: str = "", **filters: Any) -> RowT | None:
        return next(iter(self.select(row, order_by=order_by, limit=1, **filters)), None)

    def values(self, row: type[Row], columns: str, **filters: Any) -> list[Any]:
        """Returns the distinct values of one column, or distinct tuples of several, in no order."""
        names = columns.split()
        relation = relation_for(row, names, filters, self._joinable)
        statement = relation.select(tuple(names))
        fixed = {name for name, wanted in filters.items() if isinstance(wanted, str | int)}
        may_repeat = not {*relation.key} <= {*names, *fixed}
        thins_here = may_repeat and _has_range({name: filters[name] for name in filters.keys() - {names[0]}})
        if may_repeat and not thins_here:
            statement = statement.distinct()
        found: list[Any] = []
        for where in conditions(relation.columns, filters):
            result = self.connection.execute(statement.where(*where) if where else statement)
            found += map(tuple, result.all()) if len(names) > 1 else result.scalars().all()
        return list(dict.fromkeys(found)) if thins_here else found

    def values_of_any(self, row: type[Row], column: str, **filters: Any) -> list[Any]:
        """Returns the values of one column in the rows that pass at least one of the filters."""
        table = table_of(row)
        options = [where for name in filters for (where,) in conditions(table.c, {name: filters[name]})]
        return list(self.connection.scalars(sa.select(table.c[column]).where(sa.or_(*options))))

    def count(self, row: type[Row], **filters: Any) -> int:
        relation = relation_for(row, (), filters, self._joinable)
        statement, wanted = (
            sa.select(sa.func.count()).select_from(relation.tables),
            conditions(relation.columns, filters),
        )
        return sum(self.connection.scalar(statement.where(*where)) or 0 for where in wanted)

    def highest(self, row: type[Row], column: str) -> int:
        """Returns the largest value of an integer column, and 0 for an empty table."""
        return self.connection.scalar(sa.select(sa.func.max(table_of(row).c[column]))) or 0

    def insert(self, rows: Sequence[Row]) -> None:
        """Inserts the rows. Joined columns are left out: they are written through their own table."""
        if rows:
            self.connection.execute(table_of(type(rows[0])).insert(), [vars(row) for row in rows])
            self._note_written(rows)

    def _note_written(self, rows: Sequence[Row]) -> None:
        self.touch(type(rows[0]))
        if len(keys := self.written[type(rows[0])]) <= MOST_NOTED:
            keys.update(map(attrgetter(first_key(type(rows[0]))), rows))

    def save(self, rows: Sequence[Row]) -> None:
        """Inserts rows of a table with a one-column key, replacing those with the same key."""
        if rows:
            (key,) = table_of(type(rows[0])).primary_key.columns.keys()
            self.delete(type(rows[0]), **{key: [getattr(row, key) for row in rows]})
            self.insert(rows)

    def update(self, row: type[Row], changes: Mapping[str, Any], **filters: Any) -> None:
        table = table_of(row)
        for where in conditions(table.c, filters):
            if self.connection.execute(table.update().where(*where).values(dict(changes))).rowcount:
                self.touch(row)

    def update_columns(self, rows: Sequence[Row], columns: str) -> None:
        """Writes the named columns of rows that are stored already."""
        if rows:
            table = table_of(type(rows[0]))
            (key,) = table.primary_key
            self.connection.execute(
                table.update().where(key == sa.bindparam("row_key")),
                [
                    {"row_key": getattr(row, key.name)} | {name: getattr(row, name) for name in columns.split()}
                    for row in rows
                ],
            )
            self._note_written(rows)

    def delete(self, row: type[Row], **filters: Any) -> None:
        table = table_of(row)
        for where in conditions(table.c, filters):
            if self.connection.execute(table.delete().where(*where)).rowcount:
                self.touch(row)


def _has_range(filters: Mapping[str, Any]) -> bool:
    """Tells whether a filter is a range.

    SQLite assumes that a range is wide, and walks a whole index if it is also asked for order or distinct values.
    """
    return any(isinstance(wanted, Between) for wanted in filters.values())


def _searched_columns(
    columns: Mapping[str, Any] | sa.ColumnCollection[str, Any], filters: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns what each filter is compared with.

    SQLite takes all indexes for equally selective, and may walk every row of a kind to find one session's. So beside
    an id, an enumeration is given as an expression, which no index serves.
    """
    searched = {name: columns[name] for name in filters}
    indexed = {
        name: one for name, one in searched.items() if isinstance(one, sa.Column) and (one.index or one.primary_key)
    }
    enumerations = {name for name, one in indexed.items() if one.info["is_enumeration"]}
    if enumerations and any(
        isinstance(filters[name], str | int | list | set) for name in indexed.keys() - enumerations
    ):
        return searched | {name: searched[name].concat("") for name in enumerations}
    return searched


def first_key(row: type[Row]) -> str:
    return next(column.name for column in row.columns if column.key)


def conditions(
    columns: Mapping[str, Any] | sa.ColumnCollection[str, Any], filters: Mapping[str, Any]
) -> Iterable[list[Any]]:
    """Returns the WHERE clauses that together cover the filters: several where a list of values is too long for one."""
    clauses: list[list[Any]] = [[]]
    searched = _searched_columns(columns, filters)
    for name, wanted in filters.items():
        column = searched[name]
        if isinstance(wanted, list | set):
            values = sorted(set(wanted))
            starts = range(0, len(values), _VALUES_PER_STATEMENT)
            options = [column.in_(values[start : start + _VALUES_PER_STATEMENT]) for start in starts]
        elif isinstance(wanted, Between):
            low = column.is_not(None) if wanted.low is None else column >= wanted.low
            options = [low if wanted.high is None else sa.and_(low, column <= wanted.high)]
        elif isinstance(wanted, StartsWith):
            options = [column.startswith(wanted.prefix, autoescape=True)]
        elif isinstance(wanted, Contains):
            options = [column.contains(wanted.part, autoescape=True)]
        elif isinstance(wanted, Not):
            options = [column != wanted.value]
        else:
            options = [column == wanted]
        clauses = [[*clause, option] for clause in clauses for option in options]
    return clauses
