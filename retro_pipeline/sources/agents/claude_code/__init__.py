"""The adapter for Claude Code, whose transcripts have one JSON record a line."""

import re
from pathlib import Path
from typing import Any

from retro_pipeline.core.diagnosis.client_messages.claude_code import ERROR_MESSAGES
from retro_pipeline.core.workspace import claude_projects
from retro_pipeline.sources.agents.adapter import Adapter
from retro_pipeline.sources.agents.claude_code.reader import TranscriptReader
from retro_pipeline.sources.agents.claude_code.records import parse_record


def _recognises(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    is_a_message = kind in ("user", "assistant") and "message" in record
    return is_a_message or "sessionId" in record or kind in ("summary", "file-history-snapshot")


def _lies_with(path: Path, project: Path) -> bool:
    return path.parent.name == re.sub(r"[^A-Za-z0-9]", "-", str(project))


ADAPTER = Adapter(
    agent="claude-code",
    title="Claude Code",
    version=1,
    folders=lambda: [claude_projects()],
    recognises=_recognises,
    parse=parse_record,
    reader=TranscriptReader,
    error_messages=ERROR_MESSAGES,
    lies_with=_lies_with,
)
