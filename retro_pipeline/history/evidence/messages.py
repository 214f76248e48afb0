"""What the person typed in a transcript, each message with where it stands."""

from collections.abc import Iterator

from retro_pipeline.language.preference_signals import Message, Position
from retro_pipeline.records.events import Events, ToolCall, Turn


def in_order(events: Events) -> list[Turn | ToolCall]:
    """The turns and the calls, each call where its result came."""
    both: list[Turn | ToolCall] = [*(call for call in events.calls if call.tool), *events.turns]
    return sorted(both, key=lambda one: one.last_line if isinstance(one, ToolCall) else one.line)


def users_messages(events: Events) -> Iterator[Message]:
    position: Position = "first"
    said, said_before_the_call, has_edited = "", "", False
    for event in in_order(events):
        if isinstance(event, ToolCall):
            is_stopped = event.status in ("rejected", "interrupted")
            # The calls beside a stopped one are cancelled, and say nothing.
            position = "after_interrupt" if is_stopped else position if event.status == "cancelled" else "after_reply"
            said, said_before_the_call = "", said
            has_edited |= event.action == "edit" and event.status == "ok"
        elif event.kind == "refusal":
            yield Message(event.text, "refusal", event.line, said_before_the_call, has_edited)
            position = "after_reply"
        elif event.kind == "reply":
            position, said = "after_reply", event.text
        elif event.kind == "interrupt":
            position = "first" if position == "first" else "after_interrupt"
        elif event.is_a_persons_request:
            if event.kind == "prompt":
                yield Message(event.text, position, event.line, said, has_edited)
            # Until the agent has done something, there is nothing to correct.
            position, said, has_edited = "first", "", False
