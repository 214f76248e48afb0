"""Transcripts of any agent. A file's content tells whose it is, since a folder may hold several agents'."""

import getpass
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from retro_pipeline.core.checkouts import project_root
from retro_pipeline.core.edits.file_changes import changed_lines
from retro_pipeline.core.limits import Refused
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import counted, listed
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.sources.agents import conversations
from retro_pipeline.sources.agents.adapter import Adapter, Reader
from retro_pipeline.sources.agents.event_log import EventLog, Heading, LogState
from retro_pipeline.sources.agents.registry import ADAPTERS
from retro_pipeline.sources.base import Format, ReadContext, Reading, file_time
from retro_pipeline.sources.json_lines import JsonLines, Position, opening_lines, parse_object
from retro_pipeline.sources.transcript_files import find_transcripts

_HOME = re.compile(r"(?:[A-Za-z]:|/mnt/[a-z]|/var)?[/\\](?:Users|home)[/\\]([^/\\]+)", re.IGNORECASE)
_MAY_BE_MISREAD = "its format may be one that this version does not understand"


class _Cursor(msgspec.Struct):
    """Where a reading stopped. Each state is decoded only once its version is known to be current."""

    agent: str
    versions: tuple[int, int]
    position: Position
    records: int
    unknown: int
    problems: list[str]
    log: msgspec.Raw
    reader: msgspec.Raw


def read(path: Path, context: ReadContext) -> Reading:
    try:
        reading = _read(path, context.cursor)
    except Refused as refusal:
        return Reading(problems=[str(refusal)])
    reading.drop_repeats(context.claim_messages)
    return reading


def _read(path: Path, stored_cursor: str | None) -> Reading:
    stored = msgspec.json.decode(stored_cursor, type=_Cursor) if stored_cursor else None
    before = stored if stored and _holds(stored, path) else None
    adapter = ADAPTERS[before.agent] if before else _adapter_for(path)
    if not adapter:
        return _without_adapter(path)
    reader: Reader = msgspec.json.decode(before.reader, type=adapter.reader) if before else adapter.reader()
    log = EventLog(path, msgspec.json.decode(before.log, type=LogState) if before else None)
    carried = conversations.carried_messages(log.state) if before else None
    records, unknown = (before.records, before.unknown) if before else (0, 0)
    log.problems += before.problems if before else ()
    for log.line, record in (lines := JsonLines(path, adapter.parse, before.position if before else None)):
        records += 1
        unknown += not reader.read(record, log)
    if stored and lines.position and lines.position.offset < path.stat().st_size < stored.position.offset:
        return Reading(problems=["it is shorter than it was, and ends in the middle of a line"])
    conversation, state = conversations.conversation_of(log), conversations.unfinished(log.state)
    conversation.carried = carried
    if lines.position and not conversations.has_a_secret_id(state):
        states = (msgspec.Raw(msgspec.json.encode(one)) for one in (state, reader))
        cursor = _Cursor(adapter.agent, _versions(adapter), lines.position, records, unknown, log.problems, *states)
        conversation.cursor = msgspec.json.encode(cursor).decode()
    doubt = _doubt(adapter, state, records, unknown)
    reading = Reading(problems=[*log.problems, *filter(None, [doubt]), *lines.problems])
    if state.heading.unused_reason or not (
        state.heading.session_id and (state.has_request or state.has_call or state.replies)
    ):
        is_empty = "no request and no reply in it" if state.events else "no message in it"
        reading.unused_reason = None if reading.problems else state.heading.unused_reason or is_empty
        reading.is_whole = bool(state.heading.unused_reason)
        return reading
    reading.conversation = conversation
    reading.records.append(_record(path, adapter, state.heading, is_doubtful=bool(doubt)))
    reading.ends_at = reading.records[0].last_active_at
    reading.date_record()
    return reading


def _versions(adapter: Adapter) -> tuple[int, int]:
    return conversations.VERSION, adapter.version


def _holds(cursor: _Cursor, path: Path) -> bool:
    """Tells whether the code that made the cursor is current, and the file has only grown since."""
    is_current = cursor.agent in ADAPTERS and cursor.versions == _versions(ADAPTERS[cursor.agent])
    return is_current and cursor.position.holds_in(path)


def _adapter_for(path: Path) -> Adapter | None:
    records = (record for line in opening_lines(path) if (record := parse_object(line)))
    return next((adapter for record in records for adapter in ADAPTERS.values() if adapter.recognises(record)), None)


def _without_adapter(path: Path) -> Reading:
    lines = JsonLines(path, parse_object)
    records = sum(1 for _ in lines)
    if lines.problems:
        return Reading(problems=lines.problems)
    titles = " or ".join(adapter.title for adapter in ADAPTERS.values())
    return Reading(unused_reason=f"not a transcript of {titles}" if records else "the file is empty")


def _doubt(adapter: Adapter, state: LogState, records: int, unknown: int) -> str | None:
    signs = ["it has tool calls but no prompt"] if state.has_call and not state.has_request else []
    if state.heading.is_subagent:
        signs.clear()  # its task may stand in its parent's file alone
    if unknown > records / 2:
        signs.append(f"{unknown:,} of its {counted(records, 'record')} are unknown to the adapter for {adapter.title}")
    return f"{listed(signs)}, so {_MAY_BE_MISREAD}" if signs else None


def _record(path: Path, adapter: Adapter, heading: Heading, is_doubtful: bool) -> SessionRecord:
    """Builds the record of what the file says of its session, apart from the events."""
    return SessionRecord(
        session_id=heading.session_id,
        kind="subagent" if heading.is_subagent else "transcript",
        source=adapter.agent,
        line=heading.line,
        timestamp=(written_at := file_time(path)),
        timestamp_is_file_time=True,
        last_active_at=written_at,
        project_root=project_root(heading.directory) if heading.directory else None,
        client_version=heading.client_version or None,
        branch=heading.branch or None,
        person=_person(heading.directory),
        may_be_misread=is_doubtful,
    )


def _person(directory: str) -> str | None:
    if home := _HOME.match(directory):
        return home[1]
    with suppress(OSError, KeyError):  # an account without a name, as in some containers
        return mask(getpass.getuser())
    return None


def whole_log(path: Path) -> EventLog:
    """Reads a transcript with every output, whole and not masked. The log is empty if the file is refused."""
    log = EventLog(path, keeps_every_output=True)
    with suppress(Refused):
        if adapter := _adapter_for(path):
            reader = adapter.reader()
            for log.line, record in JsonLines(path, adapter.parse):
                reader.read(record, log)
    return log


def who_said_what(path: Path) -> Iterator[tuple[Literal["person", "agent", "tool"], str]]:
    """Returns every text of a transcript with its speaker, in order, whole and not masked; none if the file is refused.

    The stored events cannot stand in for this: they leave out the files and pages that the agent read.
    """
    log = whole_log(path)
    said: list[tuple[int, Literal["person", "agent", "tool"], str]] = [
        (turn.line, turn.author, turn.text) for turn in log.turns.values() if turn.author != "program"
    ]
    for call in log.calls.values():
        written = (line for change in call.changes for line in changed_lines(change.old, change.new)[1])
        said.append((call.row.line, "agent", "\n".join([call.row.target, *written])))
        said.append((call.row.last_line, "tool", call.row.output))
    return ((speaker, text) for _, speaker, text in sorted(said, key=lambda one: one[0]))


_VERSION = 7 + conversations.VERSION + sum(adapter.version for adapter in ADAPTERS.values())
FORMAT = Format("transcript", version=_VERSION, find=find_transcripts, read=read)
