"""Tells whether a SQLite store has changed, without the half second that importing its tables takes."""

import sqlite3
from contextlib import closing
from pathlib import Path

from retro_pipeline.core.text import digest

_BOOKKEEPING = ("table_versions", "progress")


def store_stamp(path: Path) -> str | None:
    """Returns a hash that changes with any table and with any step's progress; None if the store cannot be read."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            rows = [connection.execute(f"SELECT * FROM {table} ORDER BY 1").fetchall() for table in _BOOKKEEPING]
    except sqlite3.Error:
        return None
    return digest(rows, length=24)
