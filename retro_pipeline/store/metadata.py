"""SQLAlchemy tables, derived from the row classes in `records`."""

import zlib
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from retro_pipeline.records.bookkeeping import MessageOwner
from retro_pipeline.records.events import ModelUsage
from retro_pipeline.records.schema import Column, Row
from retro_pipeline.records.tables import TABLES

_WORTH_COMPRESSING = 80  # bytes
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class UtcTime(sa.TypeDecorator[datetime]):
    """Stores a time without a zone, in UTC, so that it sorts the same in every database."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


@cache
def _adapter_for(annotation: Any) -> TypeAdapter[Any]:
    """Builds a type's adapter on first use, since a command reads few of the tables."""
    return TypeAdapter(annotation)


class TypedJson(sa.TypeDecorator[Any]):
    """JSON text that comes back as the declared Python type."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, annotation: Any) -> None:
        super().__init__()
        self.annotation = annotation

    @property
    def _adapter(self) -> TypeAdapter[Any]:
        return _adapter_for(self.annotation)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else self._adapter.dump_json(value).decode()

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else self._adapter.validate_json(value)


class CompressedText(sa.TypeDecorator[str]):
    """Stores text as UTF-8, or where that is shorter as a zero byte and a zlib stream.

    Stored texts hold no zero byte of their own.
    """

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> bytes | None:
        if value is None:
            return None
        plain = value.encode()
        return plain if len(plain) < _WORTH_COMPRESSING else min(plain, b"\0" + zlib.compress(plain), key=len)

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else (zlib.decompress(value[1:]) if value[:1] == b"\0" else value).decode()


class CompressedJson(TypedJson):
    impl = CompressedText  # type: ignore[assignment]
    cache_ok = True


class CompressedTime(sa.TypeDecorator[datetime]):
    """Stores a time as microseconds since 1970, in a third of the room that SQLite's text takes."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


_COMPRESSED_TYPES: dict[str, Any] = {"text": CompressedText, "time": CompressedTime, "json": CompressedJson}
_TYPES: dict[str, Any] = {
    "text": sa.Text,
    "integer": sa.BigInteger,
    "number": sa.Double,
    "boolean": sa.Boolean,
    "time": UtcTime,
    "bytes": sa.LargeBinary,
    "json": TypedJson,
}

METADATA = sa.MetaData()


def _column(column: Column) -> sa.Column[Any]:
    kind = (_COMPRESSED_TYPES if column.compressed else _TYPES)[column.kind]
    sql_type = kind(column.annotation) if column.kind == "json" else kind
    return sa.Column(
        column.name,
        sql_type,
        primary_key=column.key,
        nullable=column.nullable,
        index=column.index,
        autoincrement=False,
        info={"is_enumeration": bool(column.allowed)},
    )


# SQLite would else keep each key twice, which is much of a row as short as these.
_WITHOUT_ROW_ID = (MessageOwner, ModelUsage)

for _row in TABLES:
    _columns = (_column(one) for one in _row.columns if one.is_stored)
    sa.Table(_row.table_name, METADATA, *_columns, sqlite_with_rowid=_row not in _WITHOUT_ROW_ID)


def table_of(row: type[Row]) -> sa.Table:
    return METADATA.tables[row.table_name]
