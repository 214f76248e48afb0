"""The adapter for Codex, whose rollouts have one record a line, each with a time, a type and a payload."""

from retro_pipeline.core.diagnosis.client_messages.codex import ERROR_MESSAGES
from retro_pipeline.core.json_values import as_string
from retro_pipeline.core.workspace import codex_folders
from retro_pipeline.sources.agents.adapter import Adapter
from retro_pipeline.sources.agents.codex.reader import RECORD_TYPES, RolloutReader
from retro_pipeline.sources.json_lines import parse_object

ADAPTER = Adapter(
    agent="codex",
    title="Codex",
    version=2,
    folders=codex_folders,
    recognises=lambda record: "payload" in record and as_string(record.get("type")) in RECORD_TYPES,
    parse=parse_object,
    reader=RolloutReader,
    error_messages=ERROR_MESSAGES,
    reads_by_tool=False,
)
