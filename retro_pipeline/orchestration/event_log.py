"""Dagster's own SQLite event log, with its files kept open for the length of a command.

Dagster opens a database, compiles its SQL and checkpoints for every event, which is half the time of a small run.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from dagster._core.storage.event_log import SqliteEventLogStorage


class KeptOpenEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._kept: dict[str | None, Any] = {}
        self._turn = threading.Lock()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "KeptOpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[Any]:
        return self._transaction(run_id, partial(super().run_connection, run_id))

    def index_connection(self) -> AbstractContextManager[Any]:
        return self._transaction(None, super().index_connection)

    @contextmanager
    def _transaction(self, shard: str | None, connect: Callable[[], AbstractContextManager[Any]]) -> Iterator[Any]:
        with self._turn:
            if shard not in self._kept:
                with connect() as first:  # it creates the tables
                    engine = first.engine
                self._kept[shard] = engine.connect()
            with self._kept[shard].begin():
                yield self._kept[shard]

    def dispose(self) -> None:
        while self._kept:
            self._kept.popitem()[1].close()
        super().dispose()
