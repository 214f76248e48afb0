"""What the store says of a period, beside the period before, gathered for its report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal

from retro_pipeline.analysis.rates import FALSE_DISCOVERY_RATE, false_discovery_rates, fisher_p_value, rate, rate_of
from retro_pipeline.analysis.time_buckets import TimeBucket, joined
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.history.loading import TEXTS
from retro_pipeline.metrics.muting import MUTES, muted_subjects
from retro_pipeline.proposals.journal import DECISIONS
from retro_pipeline.records.bookkeeping import PolicyVersion
from retro_pipeline.records.comparisons import ModelChange
from retro_pipeline.records.figures import Alert, Pattern, RecurringIssue, Trend
from retro_pipeline.records.history import Batch, BatchMember, Failure, Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.records.lessons import Delivery, Funnel, Lesson, LessonEffect, LessonOccasion, TrialVerdict
from retro_pipeline.records.measures import Tally
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.preferences import Preference
from retro_pipeline.records.proposals import Instruction, Proposal, RuleFinding
from retro_pipeline.records.results import Rate
from retro_pipeline.records.rules import RuleOccasion, WrittenRule
from retro_pipeline.reports.periods import Period
from retro_pipeline.reports.queries.annotations import Annotation, model_annotation, policy_and_rule_annotations
from retro_pipeline.reports.queries.lessons import harmful_lessons, open_conflicts
from retro_pipeline.reports.queries.proposals import gather_proposals
from retro_pipeline.reports.queries.spot_check import draw_sample
from retro_pipeline.reports.queries.time_buckets import load_buckets, within
from retro_pipeline.store.store import Between, Store

News = Literal["new", "back", "more", "less", "same", "absent"]
# What `gather_period` reads.
PERIOD_FINDINGS = (
    *(*TEXTS, *MUTES, *DECISIONS, PolicyVersion, Batch, BatchMember, Trend, Pattern, Alert, Instruction),
    *(Lesson, LessonEffect, LessonOccasion, Funnel, TrialVerdict, Delivery, Preference, Proposal, RuleFinding),
    *(KeptCode, ModelChange, RuleOccasion, WrittenRule),
)
_FEWEST_TO_MISS = 3  # expected sessions, without which an absence says nothing


@dataclass(frozen=True)
class PeriodIssue:
    pattern: Pattern
    sessions: int
    sessions_before: int
    news: News
    minutes: float  # what its failures cost in this period
    cost_usd: float


@dataclass(frozen=True)
class Effort:
    """What a period's sessions took together. A sum is 0 where no session tells it."""

    sessions: int
    minutes: float
    cost_usd: float
    unpriced: int  # sessions that are missing from `cost_usd`
    follow_ups: int
    pushbacks: int

    @classmethod
    def of(cls, sessions: Sequence[Session]) -> "Effort":
        return cls(
            sessions=len(sessions),
            minutes=sum(one.active_minutes or 0 for one in sessions),
            cost_usd=sum(one.cost_usd or 0 for one in sessions),
            unpriced=sum(one.cost_usd is None for one in sessions),
            follow_ups=sum(one.follow_ups or 0 for one in sessions),
            pushbacks=round(sum(one.expected_pushbacks or 0 for one in sessions)),
        )


@dataclass(frozen=True)
class PeriodRule:
    rule: WrittenRule
    now: Rate  # the occasions on which it was broken
    before: Rate


@dataclass(frozen=True)
class PeriodFindings:
    period: Period
    tally: Tally
    before: Tally
    has_stated_outcomes: bool
    effort: Effort
    effort_before: Effort
    worst: Session | None
    trend: Trend | None  # as it stood at the period's end
    trend_before: Trend | None
    annotations: list[Annotation]
    issues: list[PeriodIssue]  # the commonest first, without the muted
    broken_rules: list[PeriodRule]  # those that most sessions broke first
    alerts: list[Alert]  # other than those about a pattern
    # Of what waits for a person now, that which was there by the period's end.
    proposals: list[Proposal]
    harmful: list[Lesson]
    conflicts: list[tuple[Lesson, Lesson]]
    unverified: list[Session]
    spot_check: list[Session]


def gather_period(store: Store, policy: Policy, period: Period) -> PeriodFindings:
    zone, times = policy.zone, period.times(policy.zone)
    sessions = store.select(Session, timestamp=times, order_by="timestamp")
    buckets = load_buckets(store, zone, [period.before, period])[None]
    now, before = within(buckets, period), within(buckets, period.before)
    ended = store.values(Batch, "batch_number", timestamp=times)
    touched = {session.batch_number for session in sessions if session.batch_number}
    last_batch, batch_before = (
        store.first(Batch, timestamp=Between(None, one.times(zone).high), order_by="-timestamp -batch_number")
        for one in (period, period.before)
    )
    reached = max([last_batch.batch_number if last_batch else 0, *touched])
    raised = store.select(Alert, batch_number=ended, order_by="batch_number")
    earlier = store.select(Session, timestamp=period.before.times(zone))
    ids, earlier_ids = ([one.session_id for one in own] for own in (sessions, earlier))
    return PeriodFindings(
        period=period,
        tally=Tally.summed(bucket.tally for bucket in now),
        before=Tally.summed(bucket.tally for bucket in before),
        has_stated_outcomes=any(one.outcome_source in ("reported", "model") for one in sessions),
        effort=Effort.of(sessions),
        effort_before=Effort.of(earlier),
        worst=_worst_of(sessions),
        trend=store.first(Trend, batch_number=last_batch.batch_number) if last_batch else None,
        trend_before=store.first(Trend, batch_number=batch_before.batch_number) if batch_before else None,
        annotations=_annotations(store, zone, period),
        issues=_issues(store, policy, joined(now), before, touched, ids) if now else [],
        broken_rules=_broken_rules(store, ids, earlier_ids),
        alerts=list({one.finding: one for one in raised if not one.subject.startswith("pat-")}.values()),
        proposals=[one for one in gather_proposals(store).open if (one.opened_in or 0) <= reached],
        harmful=[lesson for lesson in harmful_lessons(store) if lesson.first_learned_at <= times.high],
        conflicts=[pair for pair in open_conflicts(store) if all(one.first_learned_at <= times.high for one in pair)],
        unverified=[session for session in sessions if session.is_unverified_success],
        spot_check=draw_sample(sessions, policy.review.sample_rate),
    )


def _worst_of(sessions: Sequence[Session]) -> Session | None:
    """Returns the one with most pushback, or else one that failed. A single correction makes no bad session."""

    def badness(one: Session) -> tuple[int, bool, float, float]:
        pushbacks = one.pushbacks if one.pushbacks and one.pushbacks > 1 else 0
        return pushbacks, one.outcome == "failure", one.cost_usd or 0, one.timestamp.timestamp()

    return max((one for one in sessions if any(badness(one)[:2])), key=badness, default=None)


def _annotations(store: Store, zone: tzinfo, period: Period) -> list[Annotation]:
    """Returns the period's annotations.

    A change of model is told in the period in which it becomes clear, which may be a later one than its own.
    """
    switches = [
        model_annotation(one, zone)
        for one in store.select(ModelChange, project=None)
        if one.clear_at.astimezone(zone).date() in period
    ]
    return sorted([*switches, *(one for one in policy_and_rule_annotations(store, zone) if one.day in period)])


def _broken_rules(store: Store, session_ids: list[str], earlier_ids: list[str]) -> list[PeriodRule]:
    now, before = (
        grouped_by(store.select(RuleOccasion, session_id=ids, in_force=True), "rule_id")
        for ids in (session_ids, earlier_ids)
    )
    breaking = {id_: len({one.session_id for one in own if not one.followed}) for id_, own in now.items()}
    rules = store.select(WrittenRule, rule_id=[id_ for id_, count in breaking.items() if count])
    return [
        PeriodRule(rule, *(rate_of(not one.followed for one in side[rule.rule_id]) for side in (now, before)))
        for rule in sorted(rules, key=lambda one: -breaking[one.rule_id])
    ]


def _issues(
    store: Store,
    policy: Policy,
    now: TimeBucket,
    earlier: Sequence[TimeBucket],
    batches: set[int],
    session_ids: list[str],
) -> list[PeriodIssue]:
    met_before = joined(earlier).met if earlier else {}
    sessions_before = sum(bucket.tally.sessions for bucket in earlier)
    heard = {*now.met, *met_before} - muted_subjects(store)(max(batches, default=0))
    threshold = policy.thresholds.alert_on_recurring_issues
    patterns = store.select(Pattern, pattern_id=heard, session_count=Between(threshold), order_by="-cost")
    crossed_at = {one.pattern_id: _positions(store, one.pattern_id)[:threshold][-1] for one in patterns}
    reached = {id_: max((*now.met.get(id_, ()), *met_before.get(id_, ()))) for id_ in crossed_at}
    patterns = [one for one in patterns if crossed_at[one.pattern_id] <= reached[one.pattern_id]]
    back_at = dict(_returns(store, batches))
    counts = [(len(now.met.get(one.pattern_id, ())), len(met_before.get(one.pattern_id, ()))) for one in patterns]
    rates = [(rate(own, now.tally.sessions), rate(before, sessions_before)) for own, before in counts]
    failures = grouped_by(store.select(Failure, session_id=session_ids), "pattern_id")
    issues = []
    for pattern, (own, before), q_value in zip(
        patterns, rates, false_discovery_rates([fisher_p_value(*pair) for pair in rates]), strict=True
    ):
        news: News = "same"
        if not own.count:
            if (before.value or 0) * own.total < _FEWEST_TO_MISS:
                continue
            news = "absent"
        elif crossed_at[pattern.pattern_id] in now.met[pattern.pattern_id]:
            news = "new"
        elif back_at.get(pattern.pattern_id) in now.met[pattern.pattern_id]:
            news = "back"
        elif q_value <= FALSE_DISCOVERY_RATE:
            news = "more" if (own.value or 0) > (before.value or 0) else "less"
        met = failures[pattern.pattern_id]
        minutes, cost_usd = sum(one.minutes or 0 for one in met), sum(one.cost_usd or 0 for one in met)
        issues.append(PeriodIssue(pattern, own.count, before.count, news, minutes, cost_usd))
    return sorted(issues, key=lambda issue: (-issue.sessions, -issue.sessions_before))


def _positions(store: Store, pattern_id: str, first: int = 1) -> list[int]:
    return sorted(set(store.values(Failure, "position", pattern_id=pattern_id, position=Between(first))))


def _returns(store: Store, batches: set[int]) -> Iterator[tuple[str, int]]:
    """Yields the session with which a resolved pattern came back. Its batch may reach into two periods."""
    for issue in store.select(RecurringIssue, batch_number=batches, change="regressed"):
        (batch,) = store.select(Batch, batch_number=issue.batch_number)
        yield from ((issue.subject, at) for at in _positions(store, issue.subject, batch.first_position)[:1])
