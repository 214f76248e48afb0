"""Dagster's own event log, with its files or connections kept open for the length of a command.

Dagster opens a database, compiles its SQL and checkpoints for every event, which is half the time of a small run.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from dagster import DagsterInstance
from dagster._core.storage.event_log import SqliteEventLogStorage


def keep_connections(instance: DagsterInstance) -> DagsterInstance:
    """Makes an instance on a database server pool its connections.

    `optimize_for_webserver` is Dagster's only switch for that.
    """
    instance.optimize_for_webserver(statement_timeout=0, pool_recycle=300, max_overflow=5)
    return instance


class KeptOpenEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._kept: dict[str | None, Any] = {}
        self._assets: dict[Any, Any] = {}
        self._turn = threading.Lock()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "KeptOpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[Any]:
        return self._transaction(run_id, partial(super().run_connection, run_id))

    def index_connection(self) -> AbstractContextManager[Any]:
        return self._transaction(None, super().index_connection)

    def get_asset_records(self, asset_keys: Sequence[Any] | None = None) -> Sequence[Any]:
        """Caches the records, which Dagster asks for again for each asset.

        Only this run changes them, as it holds the lock.
        """
        if asset_keys is None:
            return super().get_asset_records()
        if missing := [key for key in asset_keys if key not in self._assets]:
            self._assets |= {record.asset_entry.asset_key: record for record in super().get_asset_records(missing)}
        return [self._assets[key] for key in asset_keys if key in self._assets]

    def store_event(self, event: Any) -> None:
        super().store_event(event)
        if event.dagster_event:
            self._assets.pop(event.dagster_event.asset_key, None)

    @contextmanager
    def _transaction(self, shard: str | None, connect: Callable[[], AbstractContextManager[Any]]) -> Iterator[Any]:
        with self._turn:
            if shard not in self._kept:
                with connect() as first:  # it creates the tables
                    engine = first.engine
                self._kept[shard] = engine.connect()
                # With a write-ahead log this risks the last events in a power cut, and never the file.
                self._kept[shard].exec_driver_sql("PRAGMA synchronous = NORMAL")
                self._kept[shard].commit()
            with self._kept[shard].begin():
                yield self._kept[shard]

    def dispose(self) -> None:
        while self._kept:
            self._kept.popitem()[1].close()
        super().dispose()
