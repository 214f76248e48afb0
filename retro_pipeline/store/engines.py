"""Connections to SQLite and PostgreSQL."""

import sqlite3
import time
from contextlib import closing
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from typing import cast

import sqlalchemy as sa

from retro_pipeline.core.errors import RetroError

_SECONDS_FOR_A_LOCK = 60
_WILL_WRITE = "will_write"
_SQLITE_FILE: ContextVar[str] = ContextVar("sqlite_file")


def connect(url: sa.URL) -> sa.Connection:
    """Opens a connection through a cached engine.

    An engine holds no connection, only the compiled statements, which every later opening can reuse.
    """
    if url.get_backend_name() == "postgresql":
        return _postgres_engine(url).connect()
    _SQLITE_FILE.set(url.database or ":memory:")
    return _sqlite_engine().connect()


@lru_cache(maxsize=8)
def _postgres_engine(url: sa.URL) -> sa.Engine:
    # As on SQLite, a reader sees one moment of the store while a run goes on writing.
    patience = {} if "connect_timeout" in url.query else {"connect_timeout": 10}
    return sa.create_engine(url, poolclass=sa.NullPool, isolation_level="REPEATABLE READ", connect_args=patience)


@cache
def _sqlite_engine() -> sa.Engine:
    """Returns the one engine that serves all SQLite files, since they have the same tables."""
    engine = sa.create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(_SQLITE_FILE.get(), check_same_thread=False),
        poolclass=sa.NullPool,
        query_cache_size=2000,
    )
    sa.event.listen(engine, "connect", _set_up_sqlite)
    sa.event.listen(engine, "begin", _begin_on_sqlite)
    return engine


def begin_writing(connection: sa.Connection) -> sa.RootTransaction:
    """Begins a transaction that will write.

    SQLite waits for another writer only if asked at the start: a transaction that has read first fails at once.
    """
    connection.info[_WILL_WRITE] = True
    return connection.begin()


def load_copy(connection: sa.Connection, path: Path) -> None:
    """Fills a SQLite database from a file in a read-only folder, where SQLite cannot make the files of its log."""
    has_log = path.with_name(f"{path.name}-wal").exists()
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={int(not has_log)}", uri=True)) as source:
            source.backup(cast(sqlite3.Connection, connection.connection.driver_connection))
    except sqlite3.Error as error:
        raise RetroError(f"The store {path} cannot be opened: {error}.") from None


def _begin_on_sqlite(connection: sa.Connection) -> None:
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.info.pop(_WILL_WRITE, False) else "BEGIN")


def _set_up_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # The driver's own transactions leave out reads and DDL; SQLAlchemy's, begun explicitly, cover both.
    connection.isolation_level = None
    connection.execute(f"PRAGMA busy_timeout = {_SECONDS_FOR_A_LOCK * 1000}")
    _switch_to_wal(connection)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA cache_size = -65536")  # 64 MB
    connection.execute("PRAGMA secure_delete = ON")  # what `retro forget` removes must not stay in free pages


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """Turns on SQLite's write-ahead log, with retries.

    Of two processes that switch a new file at once, one is refused whatever its `busy_timeout`.
    """
    deadline = time.monotonic() + _SECONDS_FOR_A_LOCK
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
