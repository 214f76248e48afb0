"""The pipeline's patterns and success factors, for part of the history. It groups nothing itself."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from retro_pipeline.analysis.rates import chance_of_at_least, rate, success_rate
from retro_pipeline.analysis.recurring import sessions_of
from retro_pipeline.analysis.success_factors import factors_of, find_success_factors
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.loading import latest_sessions
from retro_pipeline.language.asks import ask_with_signature
from retro_pipeline.language.pattern_wording import usual_recovery
from retro_pipeline.language.task_kinds import standard_type
from retro_pipeline.lessons.current import CurrentLessons, open_lessons
from retro_pipeline.lessons.error_fixes import Answers
from retro_pipeline.lessons.hook_wording import recovery_sentence
from retro_pipeline.proposals.drafting.rule_wording import remedy_of
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.records.results import PatternState, Rate
from retro_pipeline.store.store import Between, Store

Result = TypeVar("Result")
_EXAMPLES, _MOST_RELATED = 3, 20
_RARE, _OCCASIONAL, _COMMON = 0.01, 0.03, 0.1  # shares of sessions
_LONGEST_PERIOD = 36_500  # days


@dataclass(frozen=True)
class RecurringPattern:
    pattern_description: str
    kind: Literal["failure", "success"]
    occurrences: int  # sessions
    # That it comes up in over 1% of sessions; for a success factor, 1 less its false-discovery rate.
    confidence: float
    related_reflections: list[str]
    pattern_id: str | None = None


@dataclass(frozen=True)
class FailurePattern:
    pattern_id: str
    pattern: str
    frequency: int  # sessions
    share_of_sessions: Rate
    severity: Literal["low", "medium", "high"]
    state: PatternState
    common_causes: list[str]
    suggested_mitigations: list[str]


@dataclass(frozen=True)
class Factor:
    factor: str
    correlation_strength: float  # the success rate with it, less that without
    interval: tuple[float, float]
    is_associated: bool  # if not, chance explains the difference
    with_factor: Rate
    without_factor: Rate
    examples: list[str]  # ids of sessions that had it and succeeded


@dataclass(frozen=True)
class PatternReport:
    since: datetime
    until: datetime
    sessions: int
    recurring_patterns: list[RecurringPattern]
    failure_patterns: list[FailurePattern]
    success_factors: list[Factor]


class PatternRecognizer:
    """Reports what the last run found, among the sessions that trends look back on.

    An agent may read the answers, so the sessions that came with a clone count only after `retro trust`.
    """

    def __init__(self, project: Workspace | Path | str | None = None) -> None:
        self._workspace = Workspace.of(project)

    async def find_recurring_patterns(
        self, domain: str | None = None, min_occurrences: int = 3
    ) -> list[RecurringPattern]:
        """Failures, the ways out of them that worked, and habits that go with success. The commonest first."""
        return await self._among(None, domain, lambda part: part.recurring(min_occurrences))

    async def detect_failure_patterns(
        self, task_type: str | None = None, domain: str | None = None
    ) -> list[FailurePattern]:
        """The costliest first, and those that are resolved last."""
        return await self._among(task_type, domain, _Part.failure_patterns)

    async def analyze_success_factors(self, task_type: str | None = None) -> list[Factor]:
        """Every factor that enough of these sessions had, and enough lacked."""
        return await self._among(task_type, None, _Part.factors)

    async def generate_pattern_report(self, time_range_days: float = 30) -> PatternReport:
        """The period ends at the newest session."""

        def report() -> PatternReport:
            with open_lessons(self._workspace) as current:
                since, until = period_of(current.store, time_range_days)
                part = _Part(current, [one for one in latest_sessions(current.store) if one.timestamp >= since])
                recurring = part.recurring(current.policy.thresholds.alert_on_recurring_issues)
                return PatternReport(
                    since, until, len(part.sessions), recurring, part.failure_patterns(), part.factors()
                )

        return await asyncio.to_thread(report)

    async def _among(self, task_type: str | None, domain: str | None, ask: "Callable[[_Part], Result]") -> Result:
        wanted_type, wanted_domain = standard_type(task_type), snake_case(domain or "") or None

        def answer() -> Result:
            with open_lessons(self._workspace) as current:
                sessions = [
                    one
                    for one in latest_sessions(current.store)
                    if wanted_type in (None, one.inferred_task_type) and wanted_domain in (None, one.inferred_domain)
                ]
                return ask(_Part(current, sessions))

        return await asyncio.to_thread(answer)


def period_of(store: Store, days: float) -> tuple[datetime, datetime]:
    now = datetime.now(UTC)
    newest = store.first(Session, timestamp=Between(None, now), order_by="-timestamp")
    until = newest.timestamp if newest else now
    return until - timedelta(days=min(days, _LONGEST_PERIOD)), until


class _Part:
    def __init__(self, current: CurrentLessons, sessions: Sequence[Session]) -> None:
        self._current, self._store = current, current.store
        self.sessions = {one.session_id: one for one in sessions if one.session_id not in current.strangers}

    @cached_property
    def _members(self) -> dict[str, list[Failure]]:
        found = self._store.select(Failure, session_id=list(self.sessions), position=Between(), order_by="position")
        return grouped_by(found, "pattern_id")

    def _patterns(self, fewest_sessions: int) -> list[Pattern]:
        """Returns the patterns that enough sessions have met, the costliest first.

        As on the dashboard, one that may be a chance grouping is left out, unless it is below the alert threshold.
        """
        threshold = self._current.policy.thresholds.alert_on_recurring_issues
        ids = [id_ for id_, own in self._members.items() if len(sessions_of(own)) >= fewest_sessions]
        # A pattern's title may be in the words of any session that has met it.
        tainted = self._store.values(
            Failure, "pattern_id", session_id=self._current.strangers, origin=["reported", "crew"]
        )
        found = self._store.select(Pattern, pattern_id={*ids} - {*tainted}, order_by="-cost")
        return [one for one in found if one.is_convincing or one.session_count < threshold]

    def recurring(self, fewest_sessions: int) -> list[RecurringPattern]:
        found = []
        for pattern in self._patterns(fewest_sessions):
            members = self._members[pattern.pattern_id]
            found.append(self._recurring(pattern.title, "failure", sessions_of(members), pattern.pattern_id))
            if how := usual_recovery(members)[0]:
                fixed = sessions_of([one for one in members if one.recovery == how])
                if len(fixed) >= fewest_sessions:
                    description = f"The agent {how}, which ended the failure “{pattern.title}”"
                    found.append(self._recurring(description, "success", fixed, pattern.pattern_id))
        for factor in find_success_factors(list(self.sessions.values())):
            if factor.is_associated and factor.strength > 0 and factor.with_factor.count >= fewest_sessions:
                description = f"Sessions that {factor.factor} succeed more often"
                one = self._recurring(description, "success", self._succeeded_with(factor.factor), None)
                found.append(replace(one, confidence=round(1 - factor.q_value, 3)))
        return sorted(found, key=lambda one: -one.occurrences)

    def _recurring(
        self, description: str, kind: Literal["failure", "success"], session_ids: list[str], pattern_id: str | None
    ) -> RecurringPattern:
        # The beta posterior's upper tail, under a uniform prior.
        confidence = 1 - chance_of_at_least(len(session_ids) + 1, len(self.sessions) + 1, _RARE)
        related = self._store.select(Reflection, session_id=session_ids, order_by="-timestamp", limit=_MOST_RELATED)
        ids = [row.reflection_id for row in related]
        return RecurringPattern(description, kind, len(session_ids), round(confidence, 3), ids, pattern_id)

    def failure_patterns(self) -> list[FailurePattern]:
        threshold = self._current.policy.thresholds.alert_on_recurring_issues
        patterns = [one for one in self._patterns(min(2, threshold)) if one.is_convincing]
        answers = Answers(self._current, {}) if patterns else None
        return [self._failure_pattern(one, answers) for one in sorted(patterns, key=_is_resolved) if answers]

    def _failure_pattern(self, pattern: Pattern, answers: Answers) -> FailurePattern:
        members = self._members[pattern.pattern_id]
        met = [self.sessions[id_] for id_ in sessions_of(members)]
        share, success = rate(len(met), len(self.sessions)), success_rate(met)
        severity: Literal["low", "medium", "high"] = "medium" if (share.value or 0) >= _OCCASIONAL else "low"
        if (share.value or 0) >= _COMMON or (success.total >= _EXAMPLES and 2 * success.count < success.total):
            severity = "high"
        return FailurePattern(
            pattern_id=pattern.pattern_id,
            pattern=pattern.title,
            frequency=len(met),
            share_of_sessions=share,
            severity="low" if _is_resolved(pattern) else severity,
            state=pattern.state,
            common_causes=self._causes(members),
            suggested_mitigations=self._mitigations(pattern, members, answers),
        )

    def _causes(self, members: Sequence[Failure]) -> list[str]:
        """Returns the causes as authors state them or a model words them, else the latest cases themselves."""
        places = {(one.path, one.line) for one in members}
        reflected = self._store.select(Reflection, session_id=sessions_of(members)[-_MOST_RELATED:])
        worded = [one.cause for row in reflected for one in row.document.causes if (one.path, one.line) in places]
        causes = [*(one.root_cause for one in reversed(members) if one.root_cause), *worded]
        common = Counter(causes or [one.description for one in reversed(members) if one.is_quotable]).most_common(
            _EXAMPLES
        )
        return [clip(cause, 300) for cause, _ in common]

    def _mitigations(self, pattern: Pattern, members: Sequence[Failure], answers: Answers) -> list[str]:
        """Returns the mitigations. An agent may read them, so they pass the same checks as a hook's answer."""
        if members[-1].origin == "reported":
            prevention, _ = answers.prevention_of(pattern.pattern_id, members)
            return [clip(prevention, 400)] if prevention else []
        if members[-1].origin == "pushback":
            return [f"{ask.rule}."] if (ask := ask_with_signature(members[-1].signature)) and ask.rule else []
        may_pass_on = self._current.ledger.may_pass_on
        safe = [
            one if not one.recovery or may_pass_on(one.recovery) else replace(one, recovery=None) for one in members
        ]
        remedy, (how, count) = remedy_of(self._store, safe, []), usual_recovery(safe)
        return [*filter(None, (remedy.text if remedy else members[-1].advice, how and recovery_sentence(how, count)))]

    def factors(self) -> list[Factor]:
        return [
            Factor(
                factor=one.factor,
                correlation_strength=one.strength,
                interval=(one.strength_low, one.strength_high),
                is_associated=one.is_associated,
                with_factor=one.with_factor,
                without_factor=one.without_factor,
                examples=self._succeeded_with(one.factor)[-_EXAMPLES:],
            )
            for one in sorted(find_success_factors(list(self.sessions.values())), key=lambda one: one.q_value)
        ]

    def _succeeded_with(self, factor: str) -> list[str]:
        judged = [one for one in self.sessions.values() if one.succeeded is not None]
        has_it = factors_of(judged)[factor]
        return [one.session_id for one in judged if one.succeeded and has_it(one)]


def _is_resolved(pattern: Pattern) -> bool:
    return pattern.state == "resolved"
