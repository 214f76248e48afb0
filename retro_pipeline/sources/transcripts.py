"""Transcripts of any agent. A file's content tells whose it is, since a folder may hold several agents'."""

from pathlib import Path

from retro_pipeline.core.limits import Refused
from retro_pipeline.sources import claude_code, codex
from retro_pipeline.sources.base import Format, ReadContext, Reading
from retro_pipeline.sources.transcript_files import find_transcripts


def read(path: Path, context: ReadContext) -> Reading:
    try:
        return codex.read(path, context) if codex.is_rollout(path) else claude_code.read(path, context)
    except Refused as refusal:
        return Reading(problems=[str(refusal)])


FORMAT = Format("transcript", version=7, find=find_transcripts, read=read)
