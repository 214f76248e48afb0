"""One session as a story: what was asked, what the agent did about it, where that went wrong, and what it took."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import integer_key, quoted
from retro_pipeline.history.loading import load_records
from retro_pipeline.history.stored_events import load_events
from retro_pipeline.records.claims import CLAIM_FAULTS, UnbackedClaim
from retro_pipeline.records.costs import ModelCost
from retro_pipeline.records.events import Author, Events, FileEdit, JudgedCheck, ToolCall, TurnKind
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.records.pushback import Pushback
from retro_pipeline.store.store import Not, Store

_DENIERS = {"hook": "a hook", "permission": "a permission rule", "sandbox": "the sandbox", None: "the client"}


@dataclass(frozen=True)
class Mishap:
    line: int
    kind: Literal["failure", "rejected", "denied", "interrupt", "claim"]
    text: str


@dataclass
class Exchange:
    """A request with all that followed until the next."""

    path: str
    line: int
    at: datetime | None
    author: Author
    kind: TurnKind
    request: str
    pushback: Pushback | None = None  # if the request counts as that
    tool_calls: int = 0
    files: list[str] = field(default_factory=list)
    checks: list[JudgedCheck] = field(default_factory=list)
    mishaps: list[Mishap] = field(default_factory=list)
    reply: str = ""  # the agent's last


@dataclass(frozen=True)
class FileTotal:
    file: str
    edits: int
    lines_added: int | None  # null if no edit of it shows its lines
    lines_removed: int | None


@dataclass(frozen=True)
class Story:
    session: Session
    exchanges: list[Exchange]
    other_failures: list[Failure]  # those of a retrospection or a sub-agent, and all where there are no events
    learnings: list[Learning]
    files: list[FileTotal]  # these and the models count the sub-agents' too
    models: list[ModelCost]
    kept: KeptCode | None
    subagents: int
    gap: str | None  # why a part of it cannot be told


def tell(store: Store, session: Session) -> Story:
    session_id = session.session_id
    records = sorted(load_records(store, [session_id], "transcript", "subagent"), key=lambda one: one.record.timestamp)
    own = [one for one in records if one.record.kind == "transcript"]
    failures = store.select(Failure, session_id=session_id, origin=Not("pushback"), order_by="ordinal")
    loaded, exchanges = dict(load_events(store, [integer_key(one.path) for one in own])), []
    for one in own:
        if (events := loaded.get(integer_key(one.path))) and not one.record.has_lost_texts:
            found_here = [failure for failure in failures if failure.path == one.path]
            checks = store.select(JudgedCheck, source_id=integer_key(one.path))
            exchanges += _exchanges(one.path, events, checks, found_here)
    _mark_measures(store, session_id, exchanges)
    told = {one.path for one in exchanges}
    gap = None
    if any(one.record.has_lost_texts for one in own):
        gap = "Its words are not kept, as the policy's `history` section asks."
    elif any(one.record.may_be_misread for one in own):
        gap = "Its transcript has a format that this version may not understand."
    elif own and not loaded:
        gap = "Its events are not stored here: it was shared, or read by an earlier version."
    return Story(
        session,
        exchanges,
        other_failures=[failure for failure in failures if failure.path not in told],
        learnings=store.select(Learning, session_id=session_id, order_by="ordinal"),
        files=_file_totals(store.select(FileEdit, session_id=session_id)),
        models=store.select(ModelCost, session_id=session_id, order_by="-output_tokens"),
        kept=store.first(KeptCode, session_id=session_id),
        subagents=len(records) - len(own),
        gap=gap,
    )


def _mark_measures(store: Store, session_id: str, exchanges: Sequence[Exchange]) -> None:
    pushbacks = {(one.path, one.line): one for one in store.select(Pushback, session_id=session_id, is_pushback=True)}
    for exchange in exchanges:
        exchange.pushback = pushbacks.get((exchange.path, exchange.line))
    for claim in store.select(UnbackedClaim, session_id=session_id):
        for exchange in [one for one in exchanges if one.path == claim.path and one.line <= claim.line][-1:]:
            text = f"The agent said “{claim.text}”, though {CLAIM_FAULTS[claim.reason]}"
            exchange.mishaps.append(Mishap(claim.line, "claim", text))


def _exchanges(path: str, events: Events, checks: Sequence[JudgedCheck], failures: Sequence[Failure]) -> list[Exchange]:
    requests = [turn for turn in events.turns if turn.author == "person"]
    first_typed = requests[0].line if requests else None
    # A program's request starts an exchange only where no person's came before.
    opening = next((turn for turn in events.turns if turn.kind in ("prompt", "plan")), None)
    if opening and opening.line != first_typed:
        requests.insert(0, opening)
    exchanges = [Exchange(path, turn.line, turn.at, turn.author, turn.kind, turn.text) for turn in requests]
    exchanges = exchanges or [Exchange(path, 1, None, "program", "notice", "")]
    lines = [one.line for one in exchanges]

    def holding(line: int) -> Exchange:
        return exchanges[max(0, bisect_right(lines, line) - 1)]

    for call in events.calls:
        holding(call.line).tool_calls += bool(call.tool)
    for check in checks:
        holding(check.line).checks.append(check)
    for edit in events.edits:
        if edit.file not in (files := holding(edit.line).files):
            files.append(edit.file)
    for line, mishap in sorted(_mishaps(events, failures), key=lambda one: one[0]):
        holding(line).mishaps.append(mishap)
    for turn in (turn for turn in events.turns if turn.kind == "reply"):
        holding(turn.line).reply = turn.text
    return exchanges


def _mishaps(events: Events, failures: Sequence[Failure]) -> Iterator[tuple[int, Mishap]]:
    """Each comes with the line of its call, since a refusal's own line starts the next exchange."""
    failed = {failure.line for failure in failures}
    yield from ((one.line, Mishap(one.line, "failure", one.description)) for one in failures)
    for turn in (turn for turn in events.turns if turn.kind == "interrupt"):
        yield turn.line, Mishap(turn.line, "interrupt", "The person stopped the agent")
    for call in events.calls:
        if call.status == "rejected":
            yield call.line, Mishap(call.last_line, "rejected", f"The person refused {_named(call)}")
        elif call.status == "denied" and call.last_line not in failed:
            text = f"{_named(call)} was denied by {_DENIERS[call.denied_by]}"
            yield call.line, Mishap(call.last_line, "denied", text)


def _named(call: ToolCall) -> str:
    target = quoted(call.target, 80) if call.target else ""
    return target if call.action == "shell" and target else f"{call.tool or 'a call'} {target}".strip()


def _file_totals(edits: Sequence[FileEdit]) -> list[FileTotal]:
    def total(own: Sequence[FileEdit], name: str) -> int | None:
        known = [count for edit in own if (count := getattr(edit, name)) is not None]
        return sum(known) if known else None

    totals = [
        FileTotal(file, len(own), total(own, "lines_added"), total(own, "lines_removed"))
        for file, own in grouped_by(edits, "file").items()
    ]
    return sorted(totals, key=lambda one: (-(one.lines_added or 0) - (one.lines_removed or 0), one.file))
