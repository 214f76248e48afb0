"""What the person typed in a transcript, each message with whether it corrects the agent."""

from collections.abc import Iterator, Sequence

from retro_pipeline.language.preference_signals import Message, correction_kind
from retro_pipeline.records.events import Events
from retro_pipeline.records.pushback import FollowUpRecord


def users_messages(events: Events, estimates: Sequence[FollowUpRecord]) -> Iterator[Message]:
    by_line, agent_said = {one.line: one for one in estimates}, ""
    for turn in events.turns:
        if turn.author == "person" and turn.kind != "plan":
            estimate = by_line.get(turn.line)
            correction = correction_kind(estimate, is_refusal=turn.kind == "refusal") if estimate else None
            is_an_answer = turn.kind == "prompt" and agent_said.rstrip(" \n*").endswith(("?", "？"))
            yield Message(turn.text, turn.line, correction, is_an_answer)
        if turn.kind != "notice":
            agent_said = turn.text if turn.kind == "reply" else ""
