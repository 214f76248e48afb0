"""Makes of an event log what is stored: masked texts of bounded length, and no message that another file had first."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec

from retro_pipeline.core.diagnosis.checks import checks_in
from retro_pipeline.core.diagnosis.excerpts import telling_part
from retro_pipeline.core.diagnosis.output_lines import LOG_FILE
from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.edits.file_changes import FileChange, changed_lines
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import ends_of
from retro_pipeline.records.events import Events, FileEdit, ModelUsage, ToolCall, Turn
from retro_pipeline.sources.agents.event_log import EventLog, LogState, OpenCall
from retro_pipeline.sources.agents.file_changes import repository_path

# Raise it when the same log would give other rows, as with a better masker. Every transcript is then read again.
VERSION = 2
# In characters. A longer turn or command keeps its start and its end.
LONGEST_TURN = {"person": 8000, "agent": 2000, "program": 300}
LONGEST_TARGET = 2000
LONGEST_OUTPUT, LONGEST_OUTPUT_OF_A_CHECK, LONGEST_FAILED_OUTPUT = 400, 1500, 2500
LONGEST_CHANGE = 100_000
_LONGEST_NAME = 300
_MASKED_AT_MOST = 1_000_000  # of each end of a text
_OPEN_CALLS, _RECENT_REPLIES, _RECENT_MESSAGES = 50, 3, 10


@dataclass
class Conversation:
    """The events that one reading of a transcript has added or changed."""

    events: Events
    messages: dict[int, str]  # by an event's number: the id of the message that it belongs to
    results: dict[int, str]  # by the number of a call that did not work: the id of the message that says so
    # Set if the reading went on from a cursor: the messages that it went on with.
    carried: Set[str] | None = None
    cursor: str | None = None

    @property
    def message_ids(self) -> list[str]:
        return [one for one in dict.fromkeys([*self.messages.values(), *self.results.values()]) if one]

    def drop(self, repeated: Set[str]) -> None:
        """Leaves out the events of these messages. Where only a call is repeated, its bad result still counts."""
        numbers, events = {number for number, message in self.messages.items() if message in repeated}, self.events
        strays = {number for number in numbers & self.results.keys() if self.results[number] not in repeated}
        events.turns = [one for one in events.turns if one.number not in numbers]
        events.edits = [one for one in events.edits if one.number not in numbers]
        events.usage = [one for one in events.usage if one.number not in numbers]
        events.calls = [
            replace(one, tool="", action="other", target="", at=one.ended_at) if one.number in strays else one
            for one in events.calls
            if one.number in strays or one.number not in numbers
        ]


def conversation_of(log: EventLog) -> Conversation:
    directory, calls = log.heading.directory, [log.calls[number] for number in sorted(log.calls)]
    calls = [call for call in calls if call.row.tool or call.row.status not in ("ok", "pending")]
    events = Events(
        directory=_name(directory),
        turns=[_turn(log.turns[number]) for number in sorted(log.turns)],
        calls=[_call(call, directory) for call in calls],
        edits=[edit for call in calls for edit in _edits(call, directory)],
        usage=[_usage(log.usage[number]) for number in sorted(log.usage)],
    )
    results = {call.row.number: call.result_message for call in calls if call.result_message}
    return Conversation(events, log.messages, results)


def unfinished(state: LogState) -> LogState:
    """Returns the part of a log's state that a later reading needs, masked."""
    names = {name: _name(value) for name, value in msgspec.structs.asdict(state.heading).items() if type(value) is str}
    calls = {
        call_id: msgspec.structs.replace(
            call,
            row=replace(_call(call, ""), target=_text(call.row.target, LONGEST_TARGET)),
            cwd=_name(call.cwd),
            changes=[_masked_change(change) for change in call.changes],
        )
        for call_id, call in list(state.calls.items())[-_OPEN_CALLS:]
    }
    replies = dict(list(state.replies.items())[-_RECENT_REPLIES:])
    for usage in (reply.usage for reply in replies.values() if reply.usage):
        usage.model = usage.model and _name(usage.model)
    is_revisable = state.last_turn and state.last_turn.kind == "notice"
    return msgspec.structs.replace(
        state,
        heading=msgspec.structs.replace(state.heading, **names),
        cwd=_name(state.cwd),
        calls=calls,
        replies=replies,
        seen=dict.fromkeys(list(state.seen)[-_RECENT_MESSAGES:]),
        last_turn=_turn(state.last_turn) if state.last_turn and is_revisable else None,
    )


def carried_messages(state: LogState) -> set[str]:
    """Returns the ids of the messages whose events a later reading may add to."""
    calls = (message for call in state.calls.values() for message in (call.message, call.result_message))
    return {state.message, *calls, *(reply.message for reply in state.replies.values())}


def has_a_secret_id(state: LogState) -> bool:
    """Tells whether an id in the state needs masking.

    Ids must be stored unchanged to be recognised again, so such a state cannot be stored.
    """
    return any(mask(one) != one for one in {*state.calls, *state.replies, *state.seen, *carried_messages(state)})


def _masked(text: str) -> str:
    """Masks a text before it is cut to its stored length, or a secret that the cut runs through would be missed."""
    return mask(ends_of(text, _MASKED_AT_MOST)) if text else ""


def _text(text: str, limit: int) -> str:
    masked = _masked(text)
    return masked if len(masked) <= limit else ends_of(masked, limit // 2 - 2)


@lru_cache(maxsize=1024)  # tools, models and files come again and again
def _name(text: str) -> str:
    return _masked(text)[:_LONGEST_NAME]


@lru_cache(maxsize=1024)
def _path(name: str, cwd: str, directory: str) -> str:
    return _text(repository_path(name, cwd, directory), LONGEST_TARGET)


def _usage(usage: ModelUsage) -> ModelUsage:
    model = usage.model and _name(usage.model)
    return usage if model == usage.model else replace(usage, model=model)


def _turn(turn: Turn) -> Turn:
    return replace(turn, text=_text(turn.text, LONGEST_TURN[turn.author]))


def _call(call: OpenCall, directory: str) -> ToolCall:
    row = call.row
    is_a_path = row.target and row.action != "shell"
    target = _path(row.target, call.cwd, directory) if is_a_path else _text(row.target, LONGEST_TARGET)
    limit = _room_for_output(row)
    output = telling_part(_masked(row.output), limit) if limit and row.output else ""
    return replace(row, tool=_name(row.tool), target=target, output=output)


def _room_for_output(call: ToolCall) -> int:
    """Returns how many characters of the call's output are stored.

    A file that the agent reads through the shell is left out like any other, unless it is a command's log.
    """
    if call.status != "ok" or not (call.output and call.tool):
        return LONGEST_FAILED_OUTPUT
    if checks_in(call.target):
        return LONGEST_OUTPUT_OF_A_CHECK
    has_only_looked = call.exit_code == 0 and all(one.only_looks for one in invocations(call.target))
    return 0 if has_only_looked and not LOG_FILE.search(call.target) else LONGEST_OUTPUT


def _masked_change(change: FileChange) -> FileChange:
    return change._replace(file=_name(change.file), old=_masked(change.old), new=_masked(change.new))


def _edits(call: OpenCall, directory: str) -> Iterator[FileEdit]:
    row = call.row
    # In a chain of commands, the one that failed may have come after the one that wrote.
    may_have_written = row.status == "error" and row.action == "shell" and call.changes
    if row.status != "ok" and not (may_have_written and len(invocations(row.target)) > 1):
        return
    for ordinal, change in enumerate(call.changes):
        removed, added = changed_lines(_masked(change.old), _masked(change.new))
        yield FileEdit(
            number=row.number,
            ordinal=ordinal,
            file=_path(change.file, call.cwd, directory)[:_LONGEST_NAME],
            means=change.means,
            lines_added=change.lines_added,
            lines_removed=change.lines_removed,
            added="\n".join(added)[:LONGEST_CHANGE],
            removed="\n".join(removed)[:LONGEST_CHANGE],
            at=row.at,
            line=row.line,
        )
