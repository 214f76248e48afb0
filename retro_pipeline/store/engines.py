"""Connections to SQLite and PostgreSQL."""

from functools import lru_cache
from typing import Any

import sqlalchemy as sa


@lru_cache(maxsize=8)
def engine_for(url: sa.URL) -> sa.Engine:
    """It holds no connection, only the compiled statements, which a server that opens the store often can use again."""
    if url.get_backend_name() == "postgresql":
        # As on SQLite, a reader sees one moment of the store while a run goes on writing.
        patience = {} if "connect_timeout" in url.query else {"connect_timeout": 10}
        return sa.create_engine(url, poolclass=sa.NullPool, isolation_level="REPEATABLE READ", connect_args=patience)
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    sa.event.listen(engine, "connect", _set_up_sqlite)
    sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def _set_up_sqlite(connection: Any, _record: object) -> None:
    # The driver's own transactions leave out reads and DDL; SQLAlchemy's, begun explicitly, cover both.
    connection.isolation_level = None
    connection.execute("PRAGMA busy_timeout = 60000")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA cache_size = -65536")  # 64 MB
    connection.execute("PRAGMA secure_delete = ON")  # what `retro forget` removes must not stay in free pages
