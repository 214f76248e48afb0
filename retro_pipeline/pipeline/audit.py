"""Follows an id back to the files and lines behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from retro_pipeline.analysis.effect_wording import describe_effect
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import counted
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.pipeline.journal import find_proposal, follow_merges
from retro_pipeline.pipeline.lesson_placing import LessonIds
from retro_pipeline.pipeline.loading import load_accounts
from retro_pipeline.pipeline.lookup import by_id_or_prefix, find_batch, find_pattern
from retro_pipeline.pipeline.proposal_trails import proposals_about, story_of
from retro_pipeline.records.bookkeeping import PolicyVersion, Source, StoredRecord
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.figures import Alert, Citation, Pattern, StoredMeta
from retro_pipeline.records.history import Batch, Failure, Learning, Session, batch_id
from retro_pipeline.records.lessons import Delivery, Funnel, Lesson, LessonEffect, LessonSource
from retro_pipeline.records.loose import shown
from retro_pipeline.records.preferences import Preference, Signal
from retro_pipeline.records.proposals import Proposal, RuleFinding
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.sources import shared_sessions
from retro_pipeline.store.store import Store

EvidenceKind = Literal["session", "failure", "learning", "verification", "delivery", "signal"]
_DRAWS_SHOWN = 10
_VERIFICATIONS = {
    "passed": "The last test or build passed.",
    "failed": "The last test or build failed.",
    "changed_since": "Code was edited after the last test or build.",
}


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


@dataclass(frozen=True)
class Derivation:
    """The batch that a finding belongs to, and what it was computed under."""

    batch_id: str
    policy_version: str
    policy_id: str | None
    dagster_run_id: str


@dataclass(frozen=True)
class Trail:
    id: str
    kind: Literal[
        "alert", "batch", "pattern", "session", "learning", "lesson", "entry", "proposal", "preference", "finding"
    ]
    summary: str
    derivation: Derivation | None
    evidence: list[Evidence]
    facts: list[str] = field(default_factory=list)
    related_ids: list[str] = field(default_factory=list)


class Auditor:
    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._workspace, self._store = workspace, store

    def follow(self, identifier: str) -> Trail:
        store = self._store
        if session := store.first(Session, session_id=identifier):
            return self._session(session)
        if batch := find_batch(store, identifier):
            return self._batch(batch)
        if proposal := find_proposal(store, identifier):
            return self._proposal(proposal)
        if identifier.startswith("lp:") and (preference := by_id_or_prefix(store, Preference, "name", identifier)):
            return self._preference(preference)
        if finding := by_id_or_prefix(store, RuleFinding, "finding_id", identifier):
            return self._finding(finding)
        if alert := by_id_or_prefix(store, Alert, "alert_id", identifier):
            return self._alert(alert)
        if pattern := find_pattern(store, identifier):
            return self._pattern(pattern)
        if lesson := by_id_or_prefix(store, Lesson, "lesson_id", LessonIds(store, [identifier]).current(identifier)):
            return self._lesson(lesson)
        if entry := store.first(Entry, entry_id=identifier):
            facts = [*filter(None, [entry.advice]), self._whereabouts(entry)]
            return Trail(
                identifier,
                "entry",
                entry.summary,
                None,
                [],
                facts,
                store.values(Lesson, "lesson_id", entry_id=identifier),
            )
        if reflection := store.first(Reflection, reflection_id=identifier):
            return self.follow(reflection.session_id)
        if failure := store.first(Failure, failure_id=identifier):
            return self.follow(failure.session_id)
        if written := store.select(Learning, learning_key=identifier) or store.select(Learning, id=identifier):
            return self._learning(identifier, written)
        if session := by_id_or_prefix(store, Session, "session_id", identifier):
            return self._session(session)
        raise RetroError(
            f"No alert, batch, pattern, lesson, proposal, learning or session has the id {shown(identifier)}. "
            "The dashboard and `retro export` show the ids; "
            "what was recorded since the last run needs `retro run` first."
        )

    def _alert(self, alert: Alert) -> Trail:
        store = self._store
        failures = store.select(Failure, failure_id=alert.failure_ids)
        if alert.kind == "recurring_issue":
            if pattern := find_pattern(store, alert.subject):
                failures = store.select(Failure, pattern_id=pattern.pattern_id, session_id=alert.session_ids)
        elif alert.subject == "friction":
            failures = store.select(Failure, origin="evidence", session_id=alert.session_ids)
        without_failures = set(alert.session_ids) - {failure.session_id for failure in failures}
        sessions = store.select(Session, session_id=without_failures)
        evidence = self._evidence([*sessions, *failures, *store.select(Learning, learning_key=alert.learning_keys)])
        if alert.kind == "unverified_success":
            evidence += self._verifications(sessions)
        pattern_ids = sorted({failure.pattern_id for failure in failures if failure.pattern_id})
        derivation = self._derivation(alert.batch_number)
        return Trail(alert.alert_id, "alert", alert.message, derivation, evidence, [alert.action], pattern_ids)

    def _batch(self, batch: Batch) -> Trail:
        store = self._store
        members = store.select(Session, batch_number=batch.batch_number)
        raised = store.select(Alert, batch_number=batch.batch_number)
        summary = f"{'A full' if batch.is_full else 'The open'} batch of {counted(len(members), 'session')}."
        evidence = self._evidence([*members, *store.select(Failure, session_id=[one.session_id for one in members])])
        facts, ids = [alert.message for alert in raised], [alert.alert_id for alert in raised]
        return Trail(batch.batch_id, "batch", summary, self._derivation(batch.batch_number), evidence, facts, ids)

    def _pattern(self, pattern: Pattern) -> Trail:
        store = self._store
        latest = store.first(Session, position=pattern.last_position)
        proposal_ids, story = proposals_about(store, pattern.pattern_id)
        alerts = store.select(Alert, subject=pattern.pattern_id, order_by="batch_number")
        return Trail(
            pattern.pattern_id,
            "pattern",
            f"{pattern.title}: {counted(pattern.session_count, 'session')}, {pattern.state}.",
            self._derivation(latest.batch_number if latest else None),
            self._evidence(store.select(Failure, pattern_id=pattern.pattern_id)),
            [pattern.suggested_fix, *story],
            [*(alert.alert_id for alert in alerts), *proposal_ids],
        )

    def _proposal(self, proposal: Proposal) -> Trail:
        store = self._store
        follow_merges(store, proposal)
        facts = [proposal.problem, proposal.proposed_change]
        facts += [f"{one.name.capitalize()} {one.value}: {one.reason}" for one in proposal.scores]
        story = story_of(store, proposal)
        facts += story if proposal.state in ("approved", "rejected") else [*story, proposal.reason]
        version = store.first(PolicyVersion, policy_id=proposal.policy_id)
        batch = batch_id(proposal.opened_in or store.highest(Batch, "batch_number"))
        derivation = Derivation(batch, version.version, version.policy_id, proposal.run_id) if version else None
        summary = f"{proposal.title} ({proposal.state})"
        evidence = self._behind(proposal.followed_ids, proposal.session_ids)
        followed = [one for one in proposal.followed_ids if one.startswith(("pat-", "les-", "lp:"))]
        return Trail(proposal.id, "proposal", summary, derivation, evidence, facts, followed)

    def _preference(self, preference: Preference) -> Trail:
        ids, story = proposals_about(self._store, preference.name)
        summary = f"{preference.statement} ({preference.state}, at {preference.counter:g})"
        evidence = self._behind([preference.name], [])
        return Trail(preference.name, "preference", summary, None, evidence, [preference.reason, *story], ids)

    def _finding(self, finding: RuleFinding) -> Trail:
        ids, story = proposals_about(self._store, finding.instruction_id)
        failures = self._store.select(Failure, pattern_id=finding.subject_id, session_id=finding.session_ids)
        evidence = self._evidence(failures) or self._behind([], finding.session_ids)
        return Trail(finding.finding_id, "finding", finding.message, None, evidence, story, ids)

    def _behind(self, subject_ids: list[str], session_ids: list[str]) -> list[Evidence]:
        """The subjects' own lines, those since a decision too; else the sessions."""
        store = self._store
        keys = store.values(LessonSource, "learning_key", lesson_id=subject_ids)
        failures, signals = store.select(Failure, pattern_id=subject_ids), store.select(Signal, preference=subject_ids)
        found = self._evidence([*failures, *signals]) or self._evidence(store.select(Learning, learning_key=keys))
        return found or self._evidence(store.select(Session, session_id=session_ids))

    def _session(self, session: Session) -> Trail:
        failures = self._store.select(Failure, session_id=session.session_id)
        learnings = self._store.select(Learning, session_id=session.session_id)
        draws = self._store.select(Delivery, session_id=session.session_id, order_by="line")
        signals = [
            one for one in self._store.select(Signal, session_id=session.session_id) if not one.needs_an_earlier_one
        ]
        facts = [f"Read from {session.source}; {session.timestamp:%Y-%m-%d %H:%M} UTC."]
        if session.timestamp_is_file_time:
            facts.append("It states no time, so its file's time was taken.")
        if session.tool_calls is not None:
            counts = {"prompt": session.prompts, "tool call": session.tool_calls, "tool error": session.tool_errors}
            counts |= {"rejection": session.rejections, "interrupt": session.interrupts}
            facts.append(", ".join(counted(count or 0, noun) for noun, count in counts.items()) + ".")
        if one := self._store.first(Reflection, session_id=session.session_id):
            made = f"It has a {one.depth} reflection by the {one.analyst} analyst ({one.reflection_id})."
            facts.append(" ".join(filter(None, (made, one.reason, one.note))))
        return Trail(
            session.session_id,
            "session",
            _summary(session),
            self._derivation(session.batch_number),
            [
                *self._evidence([session, *failures, *learnings, *signals]),
                *self._verifications([session]),
                *self._draws(draws),
            ],
            facts,
            sorted({failure.pattern_id for failure in failures if failure.pattern_id}),
        )

    def _learning(self, identifier: str, written: Sequence[Learning]) -> Trail:
        citing = self._store.values(Citation, "session_id", learning_key=[one.learning_key for one in written])
        evidence = self._evidence([*written, *self._store.select(Session, session_id=citing)])
        author = self._store.first(Session, session_id=written[0].session_id)
        summary = written[0].insight if len(written) == 1 else f"{len(written)} learnings have this id."
        facts = [f"Cited by {counted(len(citing), 'later session')}."]
        derivation = self._derivation(author.batch_number if author and len(written) == 1 else None)
        return Trail(identifier, "learning", summary, derivation, evidence, facts)

    def _lesson(self, lesson: Lesson) -> Trail:
        store, lesson_id = self._store, lesson.lesson_id
        sources = store.select(LessonSource, lesson_id=lesson_id, order_by="number")
        facts = [" ".join(filter(None, (f"{lesson.state.capitalize()}.", lesson.reason, lesson.stale)))]
        if lesson.origin == "reflection":
            facts.append("A reflection drew it from the transcript; no session has reported it.")
        if lesson.is_adopted:
            facts.append(f"It is a global lesson of the project {lesson.project}, whose audit has its sources.")
        elif entry := store.first(Entry, entry_id=lesson.entry_id):
            facts.append(self._whereabouts(entry))
        if funnel := store.first(Funnel, lesson_id=lesson_id):
            facts.append(
                f"Eligible in {counted(funnel.eligible, 'session')}: delivered in {funnel.delivered}, withheld in "
                f"{funnel.withheld}, applied in {funnel.applied}. Verdict: {lesson.verdict.replace('_', ' ')}."
            )
        facts += [
            f"{one.design.capitalize()}: {describe_effect(one)}"
            for one in store.select(LessonEffect, lesson_id=lesson_id)
        ]
        ids = [lesson_id, *(source.own_lesson_id for source in sources)]
        draws = store.select(Delivery, item_id=ids, order_by="-drawn_at", limit=_DRAWS_SHOWN)[::-1]
        written = store.select(Learning, learning_key=[source.learning_key for source in sources])
        derivation = self._derivation(sources[-1].batch_number if sources else None)
        evidence = [*self._evidence(written), *self._draws(draws)]
        proposal_ids, story = proposals_about(store, lesson_id)
        related = [*lesson.pattern_ids, *lesson.conflicts_with, *proposal_ids]
        return Trail(lesson_id, "lesson", lesson.text, derivation, evidence, [*facts, *story], related)

    def _whereabouts(self, entry: Entry) -> str:
        return f"Logged as {entry.entry_id} in {self._workspace.root / entry.path}:{entry.line}"

    def _draws(self, draws: Sequence[Delivery]) -> list[Evidence]:
        ids = {draw.session_id for draw in draws}
        sessions, sources = (
            {one.session_id: one for one in self._store.select(Session, session_id=ids)},
            self._sources(ids),
        )
        return [
            self._line("delivery", _told(draw), sessions[draw.session_id], sources.get(draw.path), draw.path, draw.line)
            for draw in draws
            if draw.session_id in sessions
        ]

    def _derivation(self, batch_number: int | None) -> Derivation | None:
        if not (meta := self._store.first(StoredMeta, batch_number=batch_number)):
            return None
        return Derivation(meta.document.batch_id, meta.document.policy_version, meta.document.policy_id, meta.run_id)

    def _evidence(self, rows: Sequence[Session | Failure | Learning | Signal]) -> list[Evidence]:
        ids = {row.session_id for row in rows}
        sessions = {session.session_id: session for session in self._store.select(Session, session_id=ids)}
        sources = self._sources(ids)
        evidence = []
        for row in sorted(
            (row for row in rows if row.session_id in sessions),
            key=lambda row: (sessions[row.session_id].timestamp, row.session_id, row.path, row.line),
        ):
            session, source = sessions[row.session_id], sources.get(row.path)
            if isinstance(row, Failure):
                evidence.append(self._line("failure", row.description, session, source, row.path, row.line))
            elif isinstance(row, Learning):
                evidence.append(self._line("learning", row.insight, session, source, row.path, row.line))
            elif isinstance(row, Signal):
                marks = [
                    row.kind.replace("_", " "),
                    *(name for name in ("explicit", "temporary", "opposes") if getattr(row, name)),
                ]
                evidence.append(
                    self._line("signal", f"{row.statement} ({', '.join(marks)})", session, source, row.path, row.line)
                )
            else:
                evidence.append(self._line("session", _summary(row), session, source, row.path, row.line))
        return evidence

    def _verifications(self, sessions: Sequence[Session]) -> list[Evidence]:
        by_id = {session.session_id: session for session in sessions}
        sources = self._sources(set(by_id))
        return [
            self._line("verification", text, by_id[one.record.session_id], sources.get(one.path), one.path, line)
            for accounts in load_accounts(self._store, list(by_id))
            for one in accounts
            if one.record.kind == "transcript"
            and (text := _VERIFICATIONS.get(str(one.record.verification)))
            and (line := one.record.verification_line)
        ]

    def _sources(self, session_ids: set[str]) -> dict[str, Source]:
        source_ids = self._store.values(StoredRecord, "source_id", session_id=session_ids)
        return {source.path: source for source in self._store.select(Source, source_id=source_ids)}

    def _line(
        self,
        kind: EvidenceKind,
        text: str,
        session: Session,
        source: Source | None,
        path: str,
        line: int,
    ) -> Evidence:
        file = self._workspace.root / path
        batch = batch_id(session.batch_number) if session.batch_number else None
        run_id = source.run_id if source else None
        if source and source.format == shared_sessions.FORMAT.name:
            origin = shared_sessions.origin_of(file, line, text) or "a file"
            return Evidence(kind, text, session.session_id, batch, origin, line, False, run_id, file.parts[-4])
        return Evidence(kind, text, session.session_id, batch, str(file), line, file.exists(), run_id)


def _told(draw: Delivery) -> str:
    what = draw.item_id if draw.kind == "lesson" else f"the fix for {draw.item_id}"
    route = "over MCP" if draw.route == "mcp" else f"by the {draw.route} hook"
    chance = f"; its chance of being withheld was {draw.probability:.0%}" if draw.probability else ""
    return f"{what} was {'withheld' if draw.withheld else 'delivered'} {route}{chance}"


def _summary(session: Session) -> str:
    basis = f" ({session.outcome_source})" if session.outcome_source else ""
    return f"{session.intent or 'No stated goal'} — {session.outcome}{basis}"
