"""Marks the advice in a retrospection whose words came from a tool's output, where anyone may have put them."""

from collections.abc import Sequence
from pathlib import Path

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


def mark_borrowed(told: Retrospection | SessionRecord, transcripts: Sequence[Path]) -> None:
    advice = [*(one.insight for one in told.learnings), *(one.prevention or "" for one in told.failures)]
    if transcript := next(filter(Path.is_file, transcripts), None):
        verdicts = iter(borrowed_from_tools(advice, who_said_what(transcript)))
        for learning in told.learnings:
            learning.from_tool_output |= next(verdicts)
        for failure in told.failures:
            failure.from_tool_output |= next(verdicts)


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
