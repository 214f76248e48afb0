"""The parts of an audit that lead from a stored row to its files and lines, and to the decisions on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.loading import load_session_records
from retro_pipeline.proposals.journal import follow_merges
from retro_pipeline.records.bookkeeping import Source, StoredRecord
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.history import Failure, Learning, Session, batch_id
from retro_pipeline.records.lessons import Delivery, LessonSource
from retro_pipeline.records.preferences import Signal
from retro_pipeline.records.proposals import Instruction, Proposal
from retro_pipeline.records.rules import RuleOccasion
from retro_pipeline.sources import shared_sessions
from retro_pipeline.store.store import Store

EvidenceKind = Literal[
    "session",
    "failure",
    "learning",
    "verification",
    "delivery",
    "signal",
    "pushback",
    "claim",
    "kept_code",
    "cost",
    "breach",
]
_VERIFICATIONS = {
    "passed": "The last test or build passed.",
    "failed": "The last test or build failed.",
    "changed_since": "Code was edited after the last test or build.",
    "unknown": "The transcript does not show how the last test or build ended.",
}

_DONE = {"approve": "Approved", "reject": "Rejected", "undo": "Undone"}


@dataclass(frozen=True)
class Evidence:
    """One line of an input file."""

    kind: EvidenceKind
    text: str
    session_id: str
    batch_id: str | None
    path: str
    line: int
    file_is_present: bool
    read_by_run: str | None
    sent_by: str | None = None  # the person on whose machine the file is, if a session was shared without it


class Line(NamedTuple):
    kind: EvidenceKind
    text: str
    session_id: str
    path: str  # as it is stored
    line: int


class EvidenceFinder:
    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._workspace, self._store = workspace, store

    def of_rows(self, rows: Sequence[Session | Failure | Learning | Signal | Line]) -> list[Evidence]:
        """In the order in which they happened."""
        times = dict(self._store.values(Session, "session_id timestamp", session_id={row.session_id for row in rows}))
        lines = (
            row if isinstance(row, Line) else Line(*_kind_and_text(row), row.session_id, row.path, row.line)
            for row in rows
        )
        known = (one for one in lines if one.session_id in times)
        return self.located(sorted(known, key=lambda one: (times[one.session_id], one.session_id, one.path, one.line)))

    def of_draws(self, draws: Sequence[Delivery]) -> list[Evidence]:
        return self.located([Line("delivery", _told(one), one.session_id, one.path, one.line) for one in draws])

    def of_verifications(self, sessions: Iterable[Session]) -> list[Evidence]:
        verifications = {session.session_id: session.verification for session in sessions}
        return self.located(
            [
                Line("verification", text, one.record.session_id, one.path, line)
                for sourced_records in load_session_records(self._store, list(verifications))
                for one in sourced_records
                if one.record.verification == verifications[one.record.session_id]
                and (text := _VERIFICATIONS.get(str(one.record.verification)))
                and (line := one.record.verification_line)
            ]
        )

    def breaches_of(self, rule_ids: list[str]) -> list[Line]:
        """Returns the breaches since each rule was written, or if there is none, those from before."""
        every = self._store.select(RuleOccasion, rule_id=rule_ids, followed=False)
        broken = [one for one in every if one.in_force] or [
            replace(one, detail=f"{one.detail} (before the rule)") for one in every
        ]
        return [Line("breach", one.detail, one.session_id, one.path, one.line) for one in broken]

    def behind(self, subject_ids: list[str], session_ids: list[str]) -> list[Evidence]:
        """The subjects' own lines, those since a decision too; else the sessions."""
        store = self._store
        keys = store.values(LessonSource, "learning_key", lesson_id=subject_ids)
        failures, signals = store.select(Failure, pattern_id=subject_ids), store.select(Signal, preference=subject_ids)
        found = self.of_rows([*failures, *signals, *self.breaches_of(subject_ids)])
        found = found or self.of_rows(store.select(Learning, learning_key=keys))
        return found or self.of_rows(store.select(Session, session_id=session_ids))

    def located(self, lines: Sequence[Line]) -> list[Evidence]:
        """Without those whose session is not stored."""
        store, ids = self._store, {one.session_id for one in lines}
        batch_numbers = dict(store.values(Session, "session_id batch_number", session_id=ids))
        source_ids = store.values(StoredRecord, "source_id", session_id=ids)
        sources = {source.path: source for source in store.select(Source, source_id=source_ids)}
        return [
            self._evidence(one, batch_numbers[one.session_id], sources.get(one.path))
            for one in lines
            if one.session_id in batch_numbers
        ]

    def _evidence(self, stored: Line, batch_number: int | None, source: Source | None) -> Evidence:
        kind, text, session_id, path, line = stored
        file = self._workspace.root / path
        batch = batch_id(batch_number) if batch_number else None
        run_id = source.run_id if source else None
        if source and source.format == shared_sessions.FORMAT.name:
            origin = shared_sessions.origin_of(file, line, text) or "a file"
            return Evidence(kind, text, session_id, batch, origin, line, False, run_id, file.parts[-4])
        return Evidence(kind, text, session_id, batch, str(file), line, file.exists(), run_id)


def _kind_and_text(row: Session | Failure | Learning | Signal) -> tuple[EvidenceKind, str]:
    if isinstance(row, Failure):
        return "pushback" if row.origin == "pushback" else "failure", row.description
    if isinstance(row, Learning):
        return "learning", row.insight
    if isinstance(row, Signal):
        marks = (name for name in ("explicit", "temporary", "opposes") if getattr(row, name))
        return "signal", f"{row.statement} ({', '.join([row.kind.replace('_', ' '), *marks])})"
    return "session", summary_of(row)


def _told(draw: Delivery) -> str:
    what = draw.item_id if draw.kind == "lesson" else f"the fix for {draw.item_id}"
    route = "over MCP" if draw.route == "mcp" else f"by the {draw.route} hook"
    chance = f"; its chance of being withheld was {draw.probability:.0%}" if draw.probability else ""
    return f"{what} was {'withheld' if draw.withheld else 'delivered'} {route}{chance}"


def summary_of(session: Session) -> str:
    basis = f" ({session.outcome_source})" if session.outcome_source else ""
    return f"{session.intent or 'No stated goal'} — {session.outcome}{basis}"


def story_of(store: Store, proposal: Proposal) -> list[str]:
    """The decisions, where its rule is now, and the effect."""
    story = []
    for entry in store.select(JournalEntry, proposal_id=proposal.id):
        files = ", ".join(dict.fromkeys(patch.path for patch in entry.patches))
        story.append(
            f"{_DONE[entry.action]} by {entry.who} on {entry.decided_at:%Y-%m-%d %H:%M} UTC"
            + (f": “{entry.reason}”" if entry.reason else ".")
            + (f" That changed {files}." if files else "")
        )
    story += [
        f"Its rule is at {place}."
        for place in sorted({one.place for one in store.select(Instruction, proposal_id=proposal.id)})
    ]
    return story + ([f"Since then: {proposal.since}"] if proposal.since else [])


def proposals_about(store: Store, subject_id: str) -> tuple[list[str], list[str]]:
    """Their ids, and a line or more on each that was not dropped."""
    proposals = [one for one in store.select(Proposal) if one.state != "dropped"]
    for proposal in proposals:
        follow_merges(store, proposal)
    own = [one for one in proposals if subject_id in one.followed_ids]
    facts = [" ".join([f"{one.id} ({one.state}): {one.title.rstrip('.')}.", *story_of(store, one)]) for one in own]
    return [one.id for one in own], facts
