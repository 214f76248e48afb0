"""Sessions as `retro team share` writes them: what a laptop's store holds of each, masked, and no transcript."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from retro_pipeline.core import limits
from retro_pipeline.core.files import read_text
from retro_pipeline.core.masking import mask, mask_values
from retro_pipeline.records.loose import STORABLE_YEARS
from retro_pipeline.records.retrospection import explain
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.sources.base import Format, ReadContext, Reading
from retro_pipeline.sources.json_lines import read_object

_LARGEST_COUNT = 2**53
_LONGEST_ID = 600


class SharedRecord(BaseModel):
    origin: str | None = Field(description="The file on the sender's machine, whose lines the record counts.")
    record: SessionRecord


class SharedSession(BaseModel):
    """One sender's damaged file must not stop the run that everyone's files are in, so it is checked closely."""

    format: Literal[1]
    records: list[SharedRecord] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_one_sound_session(self) -> Self:
        records = [one.record for one in self.records]
        ids = {one.session_id for one in records} | {one.reflection.subject for one in records if one.reflection}
        if len(ids) > 1 or not 0 < len(ids.pop()) <= _LONGEST_ID:
            raise ValueError(f"its records must name one session, in up to {_LONGEST_ID} characters")
        _check_ranges(self.model_dump())
        return self


def _check_ranges(value: Any, name: str = "") -> None:
    if isinstance(value, dict):
        for key, item in value.items():
            _check_ranges(item, key)
    elif isinstance(value, list):
        for item in value:
            _check_ranges(item, name)
    elif isinstance(value, int | float):
        lowest = -_LARGEST_COUNT if name in ("performance_delta", "phase") else 0
        if not lowest <= value <= (1 if name == "confidence" else _LARGEST_COUNT):
            raise ValueError(f"{name} is out of range")
    elif isinstance(value, datetime) and value.year not in STORABLE_YEARS:
        raise ValueError(f"{name} is out of range")


def read(path: Path, context: ReadContext) -> Reading:
    try:
        document = read_object(path, limits.COLLECTION)
    except ValueError as error:
        return Reading(problems=[str(error)])
    if document is None or "format" not in document:
        return Reading(problems=["not a shared session; `retro team share` writes it afresh"])
    if document["format"] != 1:
        return Reading(problems=["a newer retro-pipeline wrote it; upgrade the team's"])
    try:
        session = SharedSession.model_validate(mask_values(document))
    except ValidationError as error:
        return Reading(problems=[explain(error)])
    return Reading(records=[one.record for one in session.records])


def origin_of(path: Path, line: int, text: str) -> str | None:
    """Returns the sender's file that a line number refers to: one with a record there, at best with this text."""
    try:
        shared = SharedSession.model_validate_json(read_text(path, limits.COLLECTION))
    except (OSError, ValueError):
        return None

    def fit(one: SharedRecord) -> tuple[bool, bool, bool]:
        record = one.record
        told = [(item.line, item.insight) for item in record.learnings]
        told += [(item.line, item.description) for item in record.failures]
        is_the_session = record.line == line and text.startswith(record.intent or "\0")
        # What no record tells, a reflection found in the transcript.
        return (line, text) in told, is_the_session, record.kind == "transcript"

    best = max((one for one in shared.records if one.origin), key=fit, default=None)
    return mask(best.origin) if best and best.origin else None


# These lie only in a team's inbox, which `sources.inbox` searches.
FORMAT = Format("shared-session", version=1, find=lambda search: (), read=read)
