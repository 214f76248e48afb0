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
    description: str
    key: bool
    index: bool
    between: tuple[float, float | None] | None
    references: str | None  # `table.column`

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
) -> Any:
    facts = {"description": description, "key": key, "index": index, "between": between, "references": references}
    return dataclasses.field(default=default, metadata=facts)


@dataclass_transform(field_specifiers=(column,), kw_only_default=True)
def table(name: str) -> Callable[[type[RowT]], type[RowT]]:
    """Make a dataclass of the class, and a table of the dataclass. Its docstring states the grain."""

    def declare(cls: type[RowT]) -> type[RowT]:
        declared: Any = dataclasses.dataclass(kw_only=True)(cls)
        cls.table_name = name
        cls.columns = tuple(_column(field) for field in dataclasses.fields(declared))
        return cls

    return declare


def _column(field: dataclasses.Field[Any]) -> Column:
    is_union = typing.get_origin(field.type) in (typing.Union, types.UnionType)
    options = typing.get_args(field.type) if is_union else (field.type,)
    (annotation,) = (option for option in options if option is not types.NoneType)
    return Column(field.name, annotation, nullable=types.NoneType in options, **field.metadata)
