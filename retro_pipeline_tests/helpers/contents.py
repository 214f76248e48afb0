"""All that a file holds, for tests that look for words in it."""

import sqlite3
import zlib
from contextlib import closing

from retro_pipeline.records.tables import TABLES


def contents(path):
    """Its bytes; for a store also its compressed texts, which those would hide."""
    found = [path.read_bytes()]
    if path.name == "store.db":
        with closing(sqlite3.connect(path)) as database:
            for table, column in ((one, column) for one in TABLES for column in one.columns if column.compressed):
                values = (value for (value,) in database.execute(f'SELECT "{column.name}" FROM {table.table_name}'))
                found += [zlib.decompress(one[1:]) for one in values if isinstance(one, bytes) and one[:1] == b"\0"]
    return b"\n".join(found)
