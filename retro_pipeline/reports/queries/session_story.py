"""Sessions as stories: what was asked, what the agent did about it, where that went wrong, and what it took."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import integer_key, quoted
from retro_pipeline.history.loading import load_records
from retro_pipeline.history.merging import SourcedRecord
from retro_pipeline.records.claims import CLAIM_FAULTS, UnbackedClaim
from retro_pipeline.records.costs import ModelCost
from retro_pipeline.records.events import Author, FileEdit, JudgedCheck, ToolCall, Transcript, Turn, TurnKind
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.records.pushback import Pushback
from retro_pipeline.records.schema import Row
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.store.store import Not, Store

_REQUESTS_AND_STOPS = ["prompt", "plan", "refusal", "interrupt"]
_DENIERS = {"hook": "a hook", "permission": "a permission rule", "sandbox": "the sandbox", None: "the client"}


@dataclass(frozen=True)
class Mishap:
    line: int
    kind: Literal["failure", "rejected", "denied", "interrupt", "claim"]
    text: str
    pattern_id: str | None = None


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
    minutes: float | None = None  # of the agent's answer
    cost_usd: float | None = None  # the same at list price, without sub-agents


class _Edit(NamedTuple):
    """The columns of `FileEdit` without the changed lines, which are slow to load."""

    source_id: int
    number: int
    ordinal: int
    session_id: str
    file: str
    lines_added: int | None
    lines_removed: int | None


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


@dataclass(frozen=True)
class _Transcripts:
    """The few events of some transcripts that a story needs, each kind by the transcript's id."""

    turns: Mapping[int, list[Turn]]  # without a program's notices and the agent's replies
    replies: Mapping[int, list[tuple[int, str]]]  # these three are lines, each with a text, a tool or a file
    calls: Mapping[int, list[tuple[int, str]]]
    edits: Mapping[int, list[tuple[int, str]]]
    stopped_calls: Mapping[int, list[ToolCall]]
    checks: Mapping[int, list[JudgedCheck]]

    @classmethod
    def load(cls, store: Store, ids: list[int]) -> "_Transcripts":
        def lines(table: type[Row], order: str, column: str, **filters: str) -> dict[int, list[tuple[int, str]]]:
            found = defaultdict(list)
            for source_id, *_, line, value in sorted(
                store.values(table, f"source_id {order} line {column}", source_id=ids, **filters)
            ):
                found[source_id].append((line, value))
            return found

        return cls(
            turns=grouped_by(store.select(Turn, source_id=ids, kind=_REQUESTS_AND_STOPS), "source_id"),
            replies=lines(Turn, "number", "text", kind="reply"),
            calls=lines(ToolCall, "number", "tool"),
            edits=lines(FileEdit, "number ordinal", "file"),
            stopped_calls=grouped_by(store.select(ToolCall, source_id=ids, status=["rejected", "denied"]), "source_id"),
            checks=grouped_by(store.select(JudgedCheck, source_id=ids), "source_id"),
        )


def tell_stories(store: Store, sessions: Sequence[Session]) -> Iterator[Story]:
    """Yields each session's story, in order. It takes the same few queries for one session as for many."""
    ids = [one.session_id for one in sessions]
    records = defaultdict(list)
    for one in sorted(load_records(store, ids, "transcript", "subagent"), key=lambda one: one.record.timestamp):
        records[one.record.session_id].append(one)
    main = [integer_key(one.path) for own in records.values() for one in own if one.record.kind == "transcript"]
    stored = set(store.values(Transcript, "source_id", source_id=main))
    events = _Transcripts.load(store, list(stored))
    failures = grouped_by(
        store.select(Failure, session_id=ids, origin=Not("pushback"), order_by="ordinal"), "session_id"
    )
    learnings = grouped_by(store.select(Learning, session_id=ids, order_by="ordinal"), "session_id")
    models = grouped_by(store.select(ModelCost, session_id=ids, order_by="-output_tokens"), "session_id")
    follow_ups = grouped_by(store.select(Pushback, session_id=ids), "session_id")
    claims = grouped_by(store.select(UnbackedClaim, session_id=ids), "session_id")
    kept = {one.session_id: one for one in store.select(KeptCode, session_id=ids)}
    edits = grouped_by(map(_Edit._make, store.values(FileEdit, " ".join(_Edit._fields), session_id=ids)), "session_id")
    for session_id, session in zip(ids, sessions, strict=True):
        own = [one for one in records[session_id] if one.record.kind == "transcript"]
        exchanges = []
        for one in own:
            if integer_key(one.path) in stored and not one.record.has_lost_texts:
                found = _exchanges(one.path, events, [row for row in failures[session_id] if row.path == one.path])
                _add_costs(found, one.record, [row for row in follow_ups[session_id] if row.path == one.path])
                exchanges += found
        _add_claims(exchanges, claims[session_id])
        told = {one.path for one in exchanges}
        yield Story(
            session,
            exchanges,
            other_failures=[failure for failure in failures[session_id] if failure.path not in told],
            learnings=learnings[session_id],
            files=_file_totals(edits[session_id]),
            models=models[session_id],
            kept=kept.get(session_id),
            subagents=len(records[session_id]) - len(own),
            gap=_gap(own, stored),
        )


def _gap(own: Sequence[SourcedRecord], stored: set[int]) -> str | None:
    if any(one.record.has_lost_texts for one in own):
        return "Its words are not kept, as the policy's `history` section asks."
    if any(one.record.may_be_misread for one in own):
        return "Its transcript has a format that this version may not understand."
    if own and not any(integer_key(one.path) in stored for one in own):
        return "Its events are not stored here: it was shared, or read by an earlier version."
    return None


def _add_costs(exchanges: Sequence[Exchange], record: SessionRecord, follow_ups: Sequence[Pushback]) -> None:
    """Each follow-up has its own cost. The rest of the transcript's is that of the request which began the work."""
    by_line = {one.line: one for one in follow_ups}
    for exchange in exchanges:
        if found := by_line.get(exchange.line):
            exchange.pushback = found if found.is_pushback else None
            exchange.minutes, exchange.cost_usd = found.minutes, found.cost_usd
    others = [one for one in exchanges if one.line not in by_line and (one.tool_calls or one.reply)]
    prices = [one.cost_usd for one in record.costs if one.cost_usd is not None]
    if len(others) == 1 and prices and len(prices) == len(record.costs):
        others[0].cost_usd = round(max(0, sum(prices) - sum(one.cost_usd or 0 for one in follow_ups)), 4)


def _add_claims(exchanges: Sequence[Exchange], claims: Sequence[UnbackedClaim]) -> None:
    for claim in claims:
        for exchange in [one for one in exchanges if one.path == claim.path and one.line <= claim.line][-1:]:
            text = f"The agent said “{claim.text}”, though {CLAIM_FAULTS[claim.reason]}"
            exchange.mishaps.append(Mishap(claim.line, "claim", text))


def _exchanges(path: str, events: _Transcripts, failures: Sequence[Failure]) -> list[Exchange]:
    turns = events.turns[source_id := integer_key(path)]
    requests = [turn for turn in turns if turn.author == "person"]
    first_typed = requests[0].line if requests else None
    # A program's request starts an exchange only where no person's came before.
    opening = next((turn for turn in turns if turn.kind in ("prompt", "plan")), None)
    if opening and opening.line != first_typed:
        requests.insert(0, opening)
    exchanges = [Exchange(path, turn.line, turn.at, turn.author, turn.kind, turn.text) for turn in requests]
    exchanges = exchanges or [Exchange(path, 1, None, "program", "notice", "")]
    lines = [one.line for one in exchanges]

    def holding(line: int) -> Exchange:
        return exchanges[max(0, bisect_right(lines, line) - 1)]

    for line, tool in events.calls[source_id]:
        holding(line).tool_calls += bool(tool)
    for check in events.checks[source_id]:
        holding(check.line).checks.append(check)
    for line, file in events.edits[source_id]:
        if file not in (files := holding(line).files):
            files.append(file)
    for line, mishap in sorted(_mishaps(turns, events.stopped_calls[source_id], failures), key=lambda one: one[0]):
        holding(line).mishaps.append(mishap)
    for line, text in events.replies[source_id]:
        holding(line).reply = text
    return exchanges


def _mishaps(
    turns: Sequence[Turn], calls: Sequence[ToolCall], failures: Sequence[Failure]
) -> Iterator[tuple[int, Mishap]]:
    """Each comes with the line of its call, since a refusal's own line starts the next exchange."""
    failed = {failure.line for failure in failures}
    yield from ((one.line, Mishap(one.line, "failure", one.description, one.pattern_id)) for one in failures)
    for turn in (turn for turn in turns if turn.kind == "interrupt"):
        yield turn.line, Mishap(turn.line, "interrupt", "The person stopped the agent")
    for call in calls:
        if call.status == "rejected":
            yield call.line, Mishap(call.last_line, "rejected", f"The person refused {_named(call)}")
        elif call.last_line not in failed:
            text = f"{_named(call)} was denied by {_DENIERS[call.denied_by]}"
            yield call.line, Mishap(call.last_line, "denied", text)


def _named(call: ToolCall) -> str:
    target = quoted(call.target, 80) if call.target else ""
    return target if call.action == "shell" and target else f"{call.tool or 'a call'} {target}".strip()


def _file_totals(edits: Sequence[_Edit]) -> list[FileTotal]:
    def total(own: Sequence[_Edit], name: str) -> int | None:
        known = [count for edit in own if (count := getattr(edit, name)) is not None]
        return sum(known) if known else None

    totals = [
        FileTotal(file, len(own), total(own, "lines_added"), total(own, "lines_removed"))
        for file, own in grouped_by(edits, "file").items()
    ]
    return sorted(totals, key=lambda one: (-(one.lines_added or 0) - (one.lines_removed or 0), one.file))
