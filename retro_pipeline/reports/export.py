"""Tables as JSON or CSV."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic_core import to_jsonable_python

from retro_pipeline.core.errors import RetroError
from retro_pipeline.records.bookkeeping import (
    MessageOwner,
    PolicyInForce,
    SessionChange,
    StoredRecord,
    TranscriptEvidence,
)
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.figures import StoredMeta
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.records.loose import shown
from retro_pipeline.records.meta_retrospection import MetaRetrospection
from retro_pipeline.records.rules import RuleHistory
from retro_pipeline.records.schema import Column, plain_column
from retro_pipeline.records.tables import JOINED_TABLES, TABLES
from retro_pipeline.store.store import UNVERSIONED, Store

_INTERNAL = {
    MessageOwner,
    PolicyInForce,
    SessionChange,
    StoredRecord,
    TranscriptEvidence,
    StoredMeta,
    RuleHistory,
    *UNVERSIONED,
    *JOINED_TABLES,
}
EXPORTS = {row.table_name: row for row in TABLES if row not in _INTERNAL} | {"batches": StoredMeta}
_ENTRY_KINDS = {"learnings": "learning", "failures": "error"}
_ORDER = {
    **dict.fromkeys(("turns", "tool_calls", "file_edits", "model_usage", "check_runs"), "session_id path number"),
    "model_changes": "changed_at",
    "entries": "logged_at",
    "sessions": "timestamp",
    "reflections": "timestamp",
    "patterns": "-cost -session_count -last_position",
    "sources": "path",
    "alerts": "batch_number",
    "lessons": "first_learned_at",
    "lesson_sources": "number",
    "preferences": "-counter",
    "preference_signals": "session_id ordinal",
    "instructions": "path line",
    "deliveries": "drawn_at line",
}
# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def column_names(table: str) -> list[str]:
    return [column.name for column in exported_columns(table)]


def exported_columns(table: str) -> Sequence[Column]:
    if table not in EXPORTS:
        nearest = get_close_matches(table, EXPORTS, n=1)
        hint = f" Did you mean {nearest[0]}?" if nearest else ""
        raise RetroError(f"There is no table {shown(table)}.{hint} The tables are {', '.join(sorted(EXPORTS))}.")
    if table == "batches":
        return [plain_column(name, field.annotation) for name, field in MetaRetrospection.model_fields.items()]
    return EXPORTS[table].columns


def export_rows(store: Store, table: str) -> list[dict[str, Any]]:
    rows: list[Any] = store.select(EXPORTS[table], order_by=_ORDER.get(table, ""))
    if EXPORTS[table] in (Learning, Failure):
        times = dict(store.values(Session, "session_id timestamp"))
        rows = [row for row in rows if row.session_id in times]
        rows.sort(key=lambda row: (times[row.session_id], row.session_id, row.ordinal))
    exported: list[dict[str, Any]] = to_jsonable_python([row.document for row in rows] if table == "batches" else rows)
    if table in _ENTRY_KINDS:
        blank = dict.fromkeys(column_names(table))
        logged = store.select(Entry, kind=_ENTRY_KINDS[table], order_by="logged_at")
        exported += [
            blank | {name: value for name, value in _as_written(one).items() if name in blank} for one in logged
        ]
    return exported


def _as_written(entry: Entry) -> dict[str, Any]:
    """An entry under the column names of learnings and failures. It has no session."""
    as_learning = {"learning_key": entry.entry_id, "id": entry.entry_id, "insight": entry.summary, "applied": False}
    as_failure = {"failure_id": entry.entry_id, "origin": "reported", "description": entry.summary, "mode": entry.mode}
    return (
        as_learning
        | as_failure
        | {"category": entry.area, "prevention": entry.advice, "path": entry.path, "line": entry.line}
    )


def as_csv(columns: list[str], rows: list[dict[str, Any]]) -> str:
    import pandas as pd

    frame = pd.DataFrame([list(_cells(row)) for row in rows], columns=columns, dtype=object)
    return str(frame.to_csv(index=False, lineterminator="\n"))


def _cells(row: dict[str, Any]) -> Iterator[Any]:
    for value in row.values():
        if isinstance(value, dict | list | bool):
            yield json.dumps(value, ensure_ascii=False)
        else:
            yield f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
