"""LocalTracer: records experiment runs in the SQLite file that `traces` reads."""

import json
import sqlite3
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from retro_pipeline.core.files import create_private
from retro_pipeline.core.masking import mask_values
from retro_pipeline.core.workspace import TRACES
from retro_pipeline.records.loose import read_time, read_truth
from retro_pipeline.sources.loose_json import find_documents

_TABLES = """
CREATE TABLE IF NOT EXISTS sessions (
    session_id TEXT PRIMARY KEY, experiment_id TEXT, phase INTEGER, task_id TEXT,
    started_at TEXT, completed_at TEXT, success INTEGER, metadata TEXT
);
CREATE TABLE IF NOT EXISTS retrospections (session_id TEXT PRIMARY KEY, retrospection_json TEXT, timestamp TEXT);
"""


class LocalTracer:
    """Records an agent's runs over a set of tasks in phases, such as without and with lessons.

    Each call opens its own connection, so threads and processes can share a file.
    """

    def __init__(self, db_path: str | PathLike[str] = TRACES) -> None:
        self.db_path = Path(db_path).expanduser().absolute()
        create_private(self.db_path)
        with self._connect() as database:
            database.executescript(_TABLES)

    def start_session(self, experiment_id: str, phase: int, task_id: str) -> str:
        """Records the start of one attempt at one task, and returns its session id."""
        if not str(phase).lstrip("-").isdigit():
            raise ValueError(f"phase must be a whole number, not {phase!r}")
        session_id = str(uuid.uuid4())
        with self._connect() as database:
            database.execute(
                "INSERT INTO sessions (session_id, experiment_id, phase, task_id, started_at) VALUES (?, ?, ?, ?, ?)",
                (session_id, mask_values(experiment_id), int(phase), mask_values(task_id), _now()),
            )
        return session_id

    def end_session(self, session_id: str, success: bool | None, metadata: Mapping[str, Any] | None = None) -> None:
        """Records how the session ended. Raises KeyError for a session that was never started."""
        with self._connect() as database:
            updated = database.execute(
                "UPDATE sessions SET completed_at = ?, success = ?, metadata = ? WHERE session_id = ?",
                (_now(), None if success is None else int(read_truth(success)), _as_json(metadata or {}), session_id),
            )
            if not updated.rowcount:
                raise KeyError(f"No session {session_id!r} was started in {self.db_path}")

    def save_retrospection(self, session_id: str, retrospection: BaseModel | Mapping[str, Any]) -> None:
        """Stores the session's retrospection with its secrets masked, replacing an earlier one."""
        with self._connect() as database:
            database.execute(
                "INSERT OR REPLACE INTO retrospections (session_id, retrospection_json, timestamp) VALUES (?, ?, ?)",
                (session_id, _as_json(retrospection), _now()),
            )

    def get_phase_stats(self, experiment_id: str, phase: int) -> dict[str, Any]:
        """Returns `total` (sessions with a known outcome), `successes`, `success_rate` and `unfinished`.

        The rate is None if no outcome is known.
        """
        with self._connect() as database:
            started, total, successes = database.execute(
                "SELECT COUNT(*), COUNT(success), TOTAL(success = 1) FROM sessions "
                "WHERE experiment_id = ? AND phase = ?",
                (mask_values(experiment_id), phase),
            ).fetchone()
        rate = successes / total if total else None
        return {"total": total, "successes": int(successes), "success_rate": rate, "unfinished": started - total}

    def get_retrospections_for_batch(self, limit: int = 10) -> list[dict[str, Any]]:
        """Returns the retrospections, the newest first. Rows that hold no JSON object are skipped."""
        with self._connect() as database:
            rows = database.execute("SELECT timestamp, retrospection_json FROM retrospections ORDER BY rowid DESC")
            newest_first = sorted(rows, key=lambda row: _epoch_seconds(row[0]), reverse=True)
        found: list[dict[str, Any]] = []
        for _, text in newest_first:
            if len(found) >= limit:
                break
            found += [document.value for document in find_documents(str(text)) if isinstance(document.value, dict)][:1]
        return found

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.db_path, timeout=60)) as database, database:
            yield database


def _now() -> str:
    return datetime.now(UTC).isoformat()


def _epoch_seconds(written: Any) -> float:
    try:
        return read_time(written).timestamp()
    except ValueError:
        return 0


def _as_json(value: Any) -> str:
    return json.dumps(mask_values(to_jsonable_python(value, fallback=str)), ensure_ascii=False)
