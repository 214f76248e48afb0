"""Marks the advice in a retrospection whose words came from a tool's output, where anyone may have put them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from retro_pipeline.core.locations import file_stem
from retro_pipeline.core.workspace import Workspace, claude_projects
from retro_pipeline.hooks.spool import log_path
from retro_pipeline.language.copied_text import borrowed_from_tools
from retro_pipeline.records.bookkeeping import Source, StoredRecord
from retro_pipeline.records.retrospection import Retrospection
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.sources.spool import transcript_named_in
from retro_pipeline.sources.transcripts import who_said_what
from retro_pipeline.store.store import Store


def mark_borrowed(told: Retrospection | SessionRecord, transcripts: Sequence[Path], held: Sequence[str]) -> None:
    """Marks the retrospection's advice that was copied from a tool's output.

    `held` is the session's advice that was marked before, and stays marked even if the transcript is gone.
    """
    items: list[Any] = [*told.learnings, *told.failures]
    advice = [*(one.insight for one in told.learnings), *(one.prevention or "" for one in told.failures)]
    readings: list[Iterable[tuple[str, str]]] = [[("tool", text) for text in held]] if held else []
    readings += [who_said_what(path) for path in [*filter(Path.is_file, transcripts)][:1]]
    for said in readings:
        for item, text, is_borrowed in zip(items, advice, borrowed_from_tools(advice, said), strict=True):
            item.from_tool_output |= is_borrowed or text in held


def held_advice(records: Iterable[SessionRecord]) -> list[str]:
    told = [one for one in records if one.kind == "retrospection"]
    insights = [one.insight for record in told for one in record.learnings if one.from_tool_output]
    return [*insights, *(one.prevention for r in told for one in r.failures if one.from_tool_output and one.prevention)]


def stored_held_advice(store: Store, session_id: str) -> list[str]:
    return held_advice(row.record for row in store.select(StoredRecord, session_id=session_id, kind="retrospection"))


def gives_advice(record: SessionRecord) -> bool:
    is_written = record.kind == "retrospection"
    return is_written and bool(record.learnings or any(failure.prevention for failure in record.failures))


def stored_transcripts(workspace: Workspace, store: Store, session_id: str) -> list[Path]:
    source_ids = store.values(StoredRecord, "source_id", session_id=session_id, kind="transcript")
    return [workspace.root / path for path in sorted(store.values(Source, "path", source_id=source_ids))]


def unread_transcripts(workspace: Workspace, session_id: str) -> list[Path]:
    """Returns the transcript that the hooks logged and any found by id, since a first session has no log yet."""
    logged = transcript_named_in(Path(log_path(str(workspace.state), session_id)))
    return [*filter(None, [logged]), *claude_projects().glob(f"*/{file_stem(session_id)}.jsonl")]
