"""The user's messages in a transcript, each with where it stands."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from retro_pipeline.language.preference_signals import Message, Position
from retro_pipeline.sources.claude_prompts import opens_with_plan
from retro_pipeline.sources.tool_calls import ToolCall


class Remark(NamedTuple):
    """Something that was said, or the user's stopping the agent."""

    kind: Literal["prompt", "reply", "interrupt"]
    text: str
    line: int
    minute: float


def users_messages(remarks: Sequence[Remark], calls: Iterable[ToolCall]) -> Iterator[Message]:
    position: Position = "first"
    said, has_edited = "", False
    events: list[Remark | ToolCall] = [*calls, *remarks]
    for event in sorted(events, key=lambda one: one.line):
        if isinstance(event, ToolCall):
            if event.refusal:
                yield Message(event.refusal, "refusal", event.line, said, has_edited)
            is_stopped = event.status in ("rejected", "interrupted") and not event.refusal
            # The calls beside a stopped one are cancelled, and say nothing.
            position = "after_interrupt" if is_stopped else position if event.status == "cancelled" else "after_reply"
            said, has_edited = "", has_edited or (event.action == "edit" and event.status == "ok")
        elif event.kind == "reply":
            position, said = "after_reply", event.text
        elif event.kind == "interrupt":
            position = "first" if position == "first" else "after_interrupt"
        else:
            if not opens_with_plan(event.text):
                yield Message(event.text, position, event.line, said, has_edited)
            # Until the agent has done something, there is nothing to correct.
            position, said, has_edited = "first", "", False
