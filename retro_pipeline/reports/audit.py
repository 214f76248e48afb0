"""Follows an id to what it names, and to the rows behind that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from retro_pipeline.analysis.rates import rate_in, tally_of
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.rule_checks.definition import in_words
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import counted
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.loading import latest_sessions
from retro_pipeline.lessons.trials import describe_effect
from retro_pipeline.metrics.comparison_wording import caveats, overall_verdict, summarise
from retro_pipeline.metrics.trend_wording import describe_change, describe_rate, describe_reach, dollars
from retro_pipeline.proposals.journal import find_proposal, follow_merges
from retro_pipeline.records.bookkeeping import PolicyVersion
from retro_pipeline.records.comparisons import ModelChange
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.figures import Alert, Citation, Pattern, StoredMeta, Trend
from retro_pipeline.records.history import Batch, Failure, Learning, Session, batch_id
from retro_pipeline.records.lessons import Delivery, Funnel, Lesson, LessonEffect, LessonOccasion, LessonSource
from retro_pipeline.records.loose import shown
from retro_pipeline.records.measures import COST, KEPT_CODE, MEASURES, PUSHBACK, UNBACKED_CLAIMS, Measure
from retro_pipeline.records.preferences import Preference, Signal
from retro_pipeline.records.proposals import Proposal, RuleFinding
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.records.rules import AuditedRule, DeadReference
from retro_pipeline.reports.audit_evidence import Evidence, EvidenceFinder, Line, proposals_about, story_of, summary_of
from retro_pipeline.reports.audit_measures import headline, lines_behind, worst_sessions
from retro_pipeline.reports.queries.rules import gather_rules
from retro_pipeline.rules.wording import cited, describe_conduct, describe_reference, describe_unloaded
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.lookup import LessonIds, by_id_or_prefix, find_batch, find_pattern
from retro_pipeline.store.store import Store

_DRAWS_SHOWN = 10
_TABLES = {PUSHBACK: "pushback", KEPT_CODE: "kept_code", COST: "costs", UNBACKED_CLAIMS: "unbacked_claims"}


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
        "alert",
        "batch",
        "pattern",
        "session",
        "learning",
        "lesson",
        "entry",
        "proposal",
        "preference",
        "finding",
        "measure",
        "change",
        "rule",
    ]
    summary: str
    derivation: Derivation | None
    evidence: list[Evidence]
    facts: list[str] = field(default_factory=list)
    related_ids: list[str] = field(default_factory=list)


class Auditor:
    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._workspace, self._store = workspace, store
        self._evidence = EvidenceFinder(workspace, store)

    def follow(self, identifier: str) -> Trail:
        store = self._store
        if session := store.first(Session, session_id=identifier):
            return self._session(session)
        if measure := MEASURES.get(identifier.lower().replace("-", "_").replace(" ", "_")):
            return self._measure(measure)
        if change := store.first(ModelChange, change_id=identifier):
            return self._model_change(change)
        if batch := find_batch(store, identifier):
            return self._batch(batch)
        if proposal := find_proposal(store, identifier):
            return self._proposal(proposal)
        if identifier.startswith("lp:") and (preference := by_id_or_prefix(store, Preference, "name", identifier)):
            return self._preference(preference)
        if identifier.startswith("rule-") and (rule := by_id_or_prefix(store, AuditedRule, "rule_id", identifier)):
            return self._rule(rule)
        if finding := by_id_or_prefix(store, RuleFinding, "finding_id", identifier):
            return self._finding(finding)
        if alert := by_id_or_prefix(store, Alert, "alert_id", identifier):
            return self._alert(alert)
        if pattern := find_pattern(store, identifier):
            return self._pattern(pattern)
        if lesson := by_id_or_prefix(store, Lesson, "lesson_id", LessonIds(store, [identifier]).current(identifier)):
            return self._lesson(lesson)
        if entry := store.first(Entry, entry_id=identifier):
            return self._entry(entry)
        if reflection := store.first(Reflection, reflection_id=identifier):
            return self.follow(reflection.session_id)
        if failure := store.first(Failure, failure_id=identifier):
            return self.follow(failure.session_id)
        if written := store.select(Learning, learning_key=identifier) or store.select(Learning, id=identifier):
            return self._learning(identifier, written)
        if session := by_id_or_prefix(store, Session, "session_id", identifier):
            return self._session(session)
        raise RetroError(
            f"No alert, batch, pattern, lesson, rule, proposal, session or measure has the id {shown(identifier)}. "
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
        measured = lines_behind(store, sessions, MEASURES[alert.subject]) if alert.kind == "trend" else ()
        breaches = [one for one in self._evidence.breaches_of([alert.subject]) if one.session_id in alert.session_ids]
        evidence = self._evidence.of_rows(
            [*sessions, *failures, *measured, *breaches, *store.select(Learning, learning_key=alert.learning_keys)]
        )
        if alert.kind == "unverified_success":
            evidence += self._evidence.of_verifications(sessions)
        pattern_ids = sorted({failure.pattern_id for failure in failures if failure.pattern_id})
        derivation = self._derivation(alert.batch_number)
        return Trail(alert.alert_id, "alert", alert.message, derivation, evidence, [alert.action], pattern_ids)

    def _measure(self, measure: Measure) -> Trail:
        store, sessions = self._store, latest_sessions(self._store)
        latest, facts = store.first(Trend, order_by="-batch_number"), [measure.definition]
        if not (latest and (trend := latest.trends.get(measure.name))):
            return Trail(measure.name, "measure", "No analysed session has it.", None, [], facts)
        zone = read_policy(self._workspace).policy.zone
        facts.append(describe_change(measure, trend, zone) if trend.has_changed else describe_reach(measure, trend))
        worst = worst_sessions(sessions, measure)
        facts += [f"These are the worst sessions. `retro export {_TABLES.get(measure, 'sessions')}` has all."] * bool(
            worst
        )
        behind = grouped_by(lines_behind(store, worst, measure), "session_id")
        lines = [line for one in worst for line in (headline(one, measure), *behind[one.session_id])]
        verdict = trend.verdict.replace("_", " ")
        summary = f"{describe_rate(measure, trend.overall)} in {counted(trend.sessions, 'session')}, {verdict}."
        alert_ids = sorted(store.values(Alert, "alert_id", subject=measure.name, batch_number=latest.batch_number))
        derivation = self._derivation(latest.batch_number)
        return Trail(
            measure.name,
            "measure",
            summary,
            derivation,
            self._evidence.located(lines),
            [*filter(None, facts)],
            alert_ids,
        )

    def _model_change(self, change: ModelChange) -> Trail:
        first = self._store.select(Session, timestamp=change.changed_at, model=change.new_model)
        summary = f"From {change.old_model} to {change.new_model}: {overall_verdict(change.comparison)}."
        facts = [*filter(None, [summarise(change.comparison)]), caveats(change.comparison)]
        return Trail(change.change_id, "change", summary, None, self._evidence.of_rows(first), facts)

    def _batch(self, batch: Batch) -> Trail:
        store = self._store
        members = store.select(Session, batch_number=batch.batch_number)
        raised = store.select(Alert, batch_number=batch.batch_number)
        summary = f"{'A full' if batch.is_full else 'The open'} batch of {counted(len(members), 'session')}."
        evidence = self._evidence.of_rows(
            [*members, *store.select(Failure, session_id=[one.session_id for one in members])]
        )
        tally = tally_of(members)
        facts = [
            f"{one.title}: {describe_rate(one, rate_in(tally, one))}." for one in map(MEASURES.__getitem__, tally.sums)
        ]
        facts, ids = [*facts, *(alert.message for alert in raised)], [alert.alert_id for alert in raised]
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
            self._evidence.of_rows(store.select(Failure, pattern_id=pattern.pattern_id)),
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
        evidence = self._evidence.behind(proposal.followed_ids, proposal.session_ids)
        followed = [one for one in proposal.followed_ids if one.startswith(("pat-", "les-", "lp:", "rule-"))]
        return Trail(proposal.id, "proposal", summary, derivation, evidence, facts, followed)

    def _preference(self, preference: Preference) -> Trail:
        ids, story = proposals_about(self._store, preference.name)
        summary = f"{preference.statement} ({preference.state}, at {preference.counter:g})"
        evidence = self._evidence.behind([preference.name], [])
        return Trail(preference.name, "preference", summary, None, evidence, [preference.reason, *story], ids)

    def _rule(self, rule: AuditedRule) -> Trail:
        store, zone = self._store, read_policy(self._workspace).policy.zone
        dead, (ids, story) = store.select(DeadReference, rule_id=rule.rule_id), proposals_about(store, rule.rule_id)
        facts = [f"Its check is {rule.check_source}: {in_words(rule.check)}"] if rule.check else []
        facts += [describe_conduct(rule, zone), *map(describe_reference, dead), *story]
        facts += [
            describe_unloaded(*one)
            for one in gather_rules(store).unloaded
            if one[:2] == (rule.path, rule.not_loaded_by)
        ]
        failures = store.select(Failure, failure_id=[id_ for one in dead for id_ in one.failure_ids])
        evidence = self._evidence.of_rows([*self._evidence.breaches_of([rule.rule_id]), *failures])
        return Trail(rule.rule_id, "rule", cited(rule, 600), None, evidence, facts, ids)

    def _finding(self, finding: RuleFinding) -> Trail:
        ids, story = proposals_about(self._store, finding.instruction_id)
        failures = self._store.select(Failure, pattern_id=finding.subject_id, session_id=finding.session_ids)
        evidence = self._evidence.of_rows(failures) or self._evidence.behind([finding.subject_id], finding.session_ids)
        return Trail(finding.finding_id, "finding", finding.message, None, evidence, story, ids)

    def _session(self, session: Session) -> Trail:
        failures = self._store.select(Failure, session_id=session.session_id)
        mistakes = [one for one in failures if one.origin != "pushback"]
        measured = [line for measure in MEASURES.values() for line in lines_behind(self._store, [session], measure)]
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
        if session.cost_usd:
            facts.append(f"Its tokens are worth {dollars(session.cost_usd)} at list price.")
        if one := self._store.first(Reflection, session_id=session.session_id):
            made = f"It has a {one.depth} reflection by the {one.analyst} analyst ({one.reflection_id})."
            facts.append(" ".join(filter(None, (made, one.reason, one.note))))
        return Trail(
            session.session_id,
            "session",
            summary_of(session),
            self._derivation(session.batch_number),
            [
                *self._evidence.of_rows([session, *mistakes, *measured, *learnings, *signals]),
                *self._evidence.of_verifications([session]),
                *self._evidence.of_draws(draws),
            ],
            facts,
            sorted({failure.pattern_id for failure in failures if failure.pattern_id}),
        )

    def _learning(self, identifier: str, written: Sequence[Learning]) -> Trail:
        citing = self._store.values(Citation, "session_id", learning_key=[one.learning_key for one in written])
        evidence = self._evidence.of_rows([*written, *self._store.select(Session, session_id=citing)])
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
        occasions = store.select(LessonOccasion, lesson_id=lesson_id)
        missed = [Line("breach", o.detail, o.session_id, o.path, o.line) for o in occasions if not o.followed]
        if occasions:
            facts.append(
                f"Missed in {len(missed):,} of the {counted(len(occasions), 'recent session')} in which it was due."
            )
        ids = [lesson_id, *(source.own_lesson_id for source in sources)]
        draws = store.select(Delivery, item_id=ids, order_by="-drawn_at", limit=_DRAWS_SHOWN)[::-1]
        written = store.select(Learning, learning_key=[source.learning_key for source in sources])
        derivation = self._derivation(sources[-1].batch_number if sources else None)
        evidence = [*self._evidence.of_rows([*written, *missed]), *self._evidence.of_draws(draws)]
        proposal_ids, story = proposals_about(store, lesson_id)
        related = [*lesson.pattern_ids, *lesson.conflicts_with, *proposal_ids]
        return Trail(lesson_id, "lesson", lesson.text, derivation, evidence, [*facts, *story], related)

    def _entry(self, entry: Entry) -> Trail:
        facts = [*filter(None, [entry.advice]), self._whereabouts(entry)]
        lesson_ids = self._store.values(Lesson, "lesson_id", entry_id=entry.entry_id)
        return Trail(entry.entry_id, "entry", entry.summary, None, [], facts, lesson_ids)

    def _whereabouts(self, entry: Entry) -> str:
        return f"Logged as {entry.entry_id} in {self._workspace.root / entry.path}:{entry.line}"

    def _derivation(self, batch_number: int | None) -> Derivation | None:
        if not (meta := self._store.first(StoredMeta, batch_number=batch_number)):
            return None
        return Derivation(meta.document.batch_id, meta.document.policy_version, meta.document.policy_id, meta.run_id)
