"""The detector of preference signals, on real prompts and on synthetic Japanese ones."""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.quality.common import out_of, read_lines
from benchmarks.results import Table
from retro_pipeline.history.evidence.clock import ActiveClock
from retro_pipeline.history.evidence.messages import users_messages
from retro_pipeline.history.evidence.prices import Bill
from retro_pipeline.history.evidence.pushback import estimate_pushback
from retro_pipeline.language.preference_signals import Message, detect
from retro_pipeline.records.events import Events, Turn
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import ReadContext

_OWN = Path(__file__).with_name("data")
_KEYWORDS = re.compile(
    r"\b(?:no|not|don't|stop|wrong|instead|actually|always|never|revert|undo)\b|いや|違|やめ|ないで|いつも|必ず|戻して",
    re.I,
)
Labelled = list[tuple[Message, bool]]


def is_detected(message: Message) -> bool:
    """A plain instruction is no signal until another session repeats it."""
    return any(one.explicit or one.kind != "repeated_specification" for one in detect(message))


def _messages(events: Events) -> list[Message]:
    return list(users_messages(events, estimate_pushback(events, False, ActiveClock(events.times), Bill([], {}))))


def message_at(text: str, position: str, agent_said: str = "Done.") -> Message:
    """Judges a message that the agent has not answered yet: `first`, `after_reply`, `after_interrupt` or `refusal`."""
    before = [] if position == "first" else [("person", "prompt", "Add a cache"), ("agent", "reply", agent_said)]
    before += [("program", "interrupt", "")] * (position == "after_interrupt")
    said = [*before, ("person", "refusal" if position == "refusal" else "prompt", text)]
    turns = [
        Turn(number=at, line=at, role="user", author=author, kind=kind, text=words, at=None)
        for at, (author, kind, words) in enumerate(said, 1)
    ]
    return _messages(Events(turns=turns))[-1]


def real_messages(data: Path, split: str) -> Labelled:
    signals = {(row["session_id"], row["line"]) for row in read_lines(_OWN / "signal_labels.jsonl")}
    messages = []
    for path in sorted((data / "transcripts" / "claude-one-project").rglob("*.jsonl")):
        half = ("dev", "test")[int(hashlib.md5(path.name.encode()).hexdigest(), 16) % 2]
        if half == split and (talk := transcripts.read(path, ReadContext()).conversation):
            own = {one.line: one for one in _messages(talk.events)}
            # A signal in a message that the reader passes over is a miss too.
            own |= {line: Message("") for id_, line in signals if id_ == path.stem and line not in own}
            messages += [(message, (path.stem, line) in signals) for line, message in own.items()]
    return messages


def japanese_messages(split: str) -> Labelled:
    rows = (row for row in read_lines(_OWN / "japanese_signals.jsonl") if row["split"] == split)
    return [(message_at(row["text"], row["position"], row["agent"]), row["kind"] != "none") for row in rows]


def measure(data: Path | None, split: str) -> Iterator[Table]:
    sets = {"Real prompts": real_messages(data, split)} if data else {}
    sets["Synthetic Japanese"] = japanese_messages(split)
    methods: dict[str, Callable[[Message], bool]] = {
        "Ours": is_detected,
        "Keywords": lambda message: bool(_KEYWORDS.search(message.text)),
    }
    rows = [
        [
            f"{name}, {len(messages)}",
            method,
            out_of([is_signal for message, is_signal in messages if finds(message)]),
            out_of([finds(message) for message, is_signal in messages if is_signal]),
        ]
        for name, messages in sets.items()
        for method, finds in methods.items()
    ]
    yield Table("Preference signals", ["Messages", "Method", "Precision", "Recall"], rows)
