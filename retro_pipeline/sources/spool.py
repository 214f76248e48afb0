"""The hooks' logs: what each session was eligible for, what it got, where they stepped in, and whether it has ended."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from retro_pipeline.core import limits
from retro_pipeline.core.text import counted, printable
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.hooks.spool import INTERVENTION, parse_entry
from retro_pipeline.records.loose import StorableTime
from retro_pipeline.records.session_record import DrawRecord, InterventionRecord, SessionRecord
from retro_pipeline.sources.base import Format, ReadContext, Reading, Search


class _Entry(BaseModel):
    event: str
    session_id: str
    at: StorableTime


def find(search: Search) -> Iterator[Path]:
    for root in search.project_roots:
        yield from sorted(Workspace(root).spool.glob("*.jsonl"))


def _lines(path: Path) -> list[bytes]:
    with limits.open_input(path, limits.DOCUMENT) as file:
        return file.read().splitlines()


def read(path: Path, context: ReadContext) -> Reading:
    entries: list[_Entry] = []
    draws: dict[str, DrawRecord] = {}
    interventions: list[InterventionRecord] = []
    damaged = 0
    try:
        lines = _lines(path)
    except limits.Refused as refusal:
        return Reading(problems=[str(refusal)])
    for number, line in enumerate(lines, 1):
        fields = parse_entry(line) or {}
        try:
            entry = _Entry.model_validate(fields)
            if entry.event == "draw":
                draw = DrawRecord.model_validate(fields | {"line": number})
                draws.setdefault(draw.id, draw)  # a sub-agent's draw repeats its session's
            elif entry.event == INTERVENTION:
                interventions.append(InterventionRecord.model_validate(fields))
            entries.append(entry)
        except ValidationError:
            damaged += bool(line.strip())
    reading = Reading(problems=[f"{counted(damaged, 'line is', 'lines are')} damaged"] if damaged else [])
    if entries:
        ended_at: datetime | None = entries[-1].at if entries[-1].event == "end" else None
        record = SessionRecord(
            session_id=printable(entries[0].session_id)[:300],
            kind="hooks",
            source="hooks",
            line=1,
            timestamp=entries[0].at.astimezone(UTC),
            ended_at=ended_at,
            draws=list(draws.values()),
            interventions=interventions,
        )
        reading.records.append(record)
    return reading


def transcript_named_in(path: Path) -> Path | None:
    """Returns the path of the transcript that this session log names."""
    try:
        entries = [parse_entry(line) or {} for line in _lines(path)]
    except (OSError, limits.Refused):
        return None
    return next((Path(str(entry["transcript"])) for entry in reversed(entries) if entry.get("transcript")), None)


FORMAT = Format("spool", version=1, find=find, read=read)
