"""Declares a table once. The DDL, the contract check, Dagster's schema and the docs all derive from the class."""

import dataclasses
import types
import typing
from collections.abc import Callable
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform


@dataclasses.dataclass(frozen=True)
class Column:
    name: str
    annotation: Any  # without `| None`
    nullable: bool
    description: str = ""
    key: bool = False
    index: bool = False
    between: tuple[float, float | None] | None = None
    references: str | None = None  # `table.column`
    default: Any = None
    compressed: bool = False  # stored in less room; such a text cannot be searched by SQL
    # Of a joined column: the table that holds it, and the column of its own table that stands in where that has no row.
    source: "type[Row] | None" = None
    fallback: str | None = None

    @property
    def is_stored(self) -> bool:
        """Tells whether the row's own table has a column of this name."""
        return self.source is None or self.fallback == self.name

    @property
    def allowed(self) -> tuple[str, ...]:
        return typing.get_args(self.annotation) if typing.get_origin(self.annotation) is Literal else ()

    @property
    def kind(self) -> str:
        names = {"str": "text", "int": "integer", "float": "number", "bool": "boolean", "datetime": "time"}
        name = getattr(self.annotation, "__name__", "")
        return "text" if self.allowed else "bytes" if name == "bytes" else names.get(name, "json")


class Row:
    """The base of every table's row class."""

    table_name: ClassVar[str]
    columns: ClassVar[tuple[Column, ...]]


RowT = TypeVar("RowT", bound=Row)
SHARE = (0, 1)
COUNT = (0, None)


def column(
    description: str,
    *,
    default: Any = dataclasses.MISSING,
    key: bool = False,
    index: bool = False,
    between: tuple[float, float | None] | None = None,
    references: str | None = None,
    compressed: bool = False,
) -> Any:
    facts = {"description": description, "key": key, "index": index, "between": between, "references": references}
    return dataclasses.field(default=default, metadata=facts | {"compressed": compressed})


def joined(source: type[Row], *, default: Any = dataclasses.MISSING, fallback: str | None = None) -> Any:
    """Declares a column that a later step works out, and keeps under the same key and name in its table, `source`.

    So each table has one writer, and readers still get one wide row. Where `source` has no row yet, the value is that
    of the column `fallback`, else the default.
    """
    return dataclasses.field(default=default, metadata={"source": source, "fallback": fallback})


@dataclass_transform(field_specifiers=(column, joined), kw_only_default=True)
def table(name: str) -> Callable[[type[RowT]], type[RowT]]:
    """Makes a dataclass of the class, and a table of the dataclass. Its docstring states the grain."""

    def declare(cls: type[RowT]) -> type[RowT]:
        declared: Any = dataclasses.dataclass(kw_only=True)(cls)
        cls.table_name = name
        cls.columns = tuple(_column(field) for field in dataclasses.fields(declared))
        return cls

    return declare


def plain_column(name: str, annotation: Any) -> Column:
    """Builds a column that has only a name and a type."""
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    options = typing.get_args(annotation) if is_union else (annotation,)
    (kind,) = (option for option in options if option is not types.NoneType)
    return Column(name, kind, nullable=types.NoneType in options)


def _column(field: dataclasses.Field[Any]) -> Column:
    plain = plain_column(field.name, field.type)
    source: type[Row] | None = field.metadata.get("source")
    if source:
        (original,) = (one for one in source.columns if one.name == field.name)
        return dataclasses.replace(
            original, nullable=plain.nullable, index=False, default=field.default, **field.metadata
        )
    return dataclasses.replace(plain, default=field.default, **field.metadata)


def part_of(row: Row, source: type[RowT], **others: Any) -> RowT:
    """Returns the row of `source` that holds this row's joined columns.

    `others` are the columns that only `source` has.
    """
    return source(**{one.name: getattr(row, one.name) for one in source.columns if one.name not in others}, **others)
