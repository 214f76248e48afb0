"""traces.db, written by `LocalTracer` or by any program that keeps its two tables."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from retro_pipeline.core import limits
from retro_pipeline.core.masking import mask
from retro_pipeline.core.workspace import TRACES
from retro_pipeline.records import loose
from retro_pipeline.records.retrospection import Retrospection, explain
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.sources import retrospections
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search, file_time, in_utc
from retro_pipeline.sources.loose_json import find_documents

_METADATA_FIELDS = ("intent", "task_type", "domain", "agent_id", "model")


def find(search: Search) -> Iterator[Path]:
    return (root / TRACES for root in search.project_roots if (root / TRACES).is_file())


def read(path: Path, context: ReadContext) -> Reading:
    try:
        tables = _load(path)
    except limits.Refused as refusal:
        return Reading(problems=[str(refusal)])
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise TimeoutError(None, "another program holds it locked") from None
        return Reading(problems=[f"not a readable SQLite database: {error}"])
    except UnicodeDecodeError:  # `text_factory` covers values only
        return Reading(problems=["not a readable SQLite database: the definition of a table is not UTF-8"])
    if not tables:
        return Reading(problems=["it has neither a sessions nor a retrospections table"])
    reading = Reading()
    starts: dict[str, datetime] = {}
    for table, rows in tables.items():
        for number, row in enumerate(rows, 1):
            try:
                if table == "sessions":
                    record = _trace(row, path, context)
                    starts[record.session_id] = record.timestamp
                else:
                    record, notes = _retrospection(row, path, context, starts)
                    reading.problems += [f"row {number} of {table}: {note}" for note in notes]
            except ValueError as error:
                cause = explain(error) if isinstance(error, ValidationError) else error
                reading.problems.append(f"row {number} of {table}: {cause}")
                continue
            record.line = number
            for item in (*record.learnings, *record.failures):
                item.line = number  # type: ignore[attr-defined]
            reading.records.append(record)
    if not reading.records and not reading.problems:
        reading.unused_reason = "no session was traced yet"
    return reading


def _load(path: Path) -> dict[str, list[dict[str, Any]]]:
    with limits.open_input(path, limits.TRACES) as file:
        uses_log = file.read(20)[18:19] == b"\x02"
    # Even a read-only connection would create the log's files; with no log there, nobody is writing.
    at_rest = uses_log and not path.with_name(f"{path.name}-wal").exists()
    address = f"{path.as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
    with closing(sqlite3.connect(address, uri=True, timeout=10)) as database:
        database.row_factory = sqlite3.Row
        database.text_factory = lambda data: data.decode("utf-8", "replace")
        present = {row["name"] for row in database.execute("SELECT name FROM sqlite_master")}
        return {
            table: [dict(row) for row in database.execute(f"SELECT * FROM {table}")]
            for table in ("sessions", "retrospections")
            if table in present
        }


def _session_id(row: dict[str, Any]) -> str:
    if not (session_id := Retrospection(session_id=row.get("session_id")).session_id):
        raise ValueError("session_id is missing")
    return session_id


def _time(row: dict[str, Any], name: str, context: ReadContext) -> datetime | None:
    return None if loose.is_nothing(row.get(name)) else in_utc(loose.read_time(row[name]), context.zone)


def _trace(row: dict[str, Any], path: Path, context: ReadContext) -> SessionRecord:
    started, completed = _time(row, "started_at", context), _time(row, "completed_at", context)
    success = None if loose.is_nothing(row.get("success")) else loose.read_truth(row["success"])
    metadata = next((document.value for document in find_documents(str(row.get("metadata")))), None)
    metadata = metadata if isinstance(metadata, dict) else {}
    texts = {name: metadata[name] for name in _METADATA_FIELDS if isinstance(metadata.get(name), str)}
    stated = Retrospection(task_id=row.get("task_id"), **texts)
    phase = None if loose.is_nothing(row.get("phase")) else int(loose.read_number(row["phase"]))
    if phase is not None and abs(phase) >= 2**31:
        raise ValueError(f"phase {phase} is too large")
    return SessionRecord(
        session_id=_session_id(row),
        kind="trace",
        source="tracer",
        line=0,
        timestamp=started or completed or file_time(path),
        timestamp_is_file_time=not (started or completed),
        last_active_at=None if completed or success is not None else started,
        outcome="unknown" if success is None else "success" if success else "failure",
        time_spent_minutes=max(0, (completed - started).total_seconds() / 60) if started and completed else None,
        experiment_id=None if row.get("experiment_id") is None else mask(str(row["experiment_id"]))[:300],
        phase=phase,
        **stated.model_dump(include={"task_id", *_METADATA_FIELDS}),
    )


def _retrospection(
    row: dict[str, Any], path: Path, context: ReadContext, starts: dict[str, datetime]
) -> tuple[SessionRecord, list[str]]:
    """Returns the row's record, and what could not be read of it."""
    session_id = _session_id(row)
    saved_at = _time(row, "timestamp", context) or starts.get(session_id)
    text = row.get("retrospection_json") or ""
    defaults = retrospections.Defaults(session_id, saved_at or file_time(path), context.zone)
    parsed = retrospections.parse(text.decode("utf-8", "replace") if isinstance(text, bytes) else str(text), defaults)
    if not parsed.records:
        raise ValueError(parsed.problem)
    # The row's key decides whose retrospection it is, whatever the JSON says.
    record = parsed.records[0].model_copy(update={"session_id": session_id, "source": "tracer"})
    record.timestamp_is_file_time &= saved_at is None
    return record, parsed.problems


FORMAT = Format(
    "tracer", version=3, find=find, read=read, uses_timezone=True, companions=lambda path: [Path(f"{path}-wal")]
)
