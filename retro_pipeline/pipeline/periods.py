"""A period of days in the person's time zone, and its figures beside those of the period before."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from retro_pipeline.pipeline.findings import sample_of
from retro_pipeline.records.bookkeeping import SessionChange
from retro_pipeline.records.figures import Alert, Pattern, Trend
from retro_pipeline.records.history import Batch, Failure, Learning, Session
from retro_pipeline.records.policy import Frequency, Policy
from retro_pipeline.store.store import Between, Store

_DAY = timedelta(days=1)


@dataclass(frozen=True, order=True)
class Period:
    first: date
    last: date  # included

    @classmethod
    def around(cls, day: date, frequency: Frequency) -> "Period":
        """The calendar day, week from Monday, or month that holds this day."""
        if frequency == "daily":
            return cls(day, day)
        if frequency == "weekly":
            monday = day - day.weekday() * _DAY
            return cls(monday, monday + 6 * _DAY)
        first = day.replace(day=1)
        return cls(first, (first + 31 * _DAY).replace(day=1) - _DAY)

    @classmethod
    def ending(cls, day: date, frequency: Frequency) -> "Period":
        return cls(day - {"daily": 0, "weekly": 6, "monthly": 29}[frequency] * _DAY, day)

    @property
    def before(self) -> "Period":
        last = self.first - _DAY
        if self == Period.around(self.first, "monthly"):
            return Period.around(last, "monthly")
        return Period(last - (self.last - self.first), last)

    @property
    def after(self) -> "Period":
        first = self.last + _DAY
        if self == Period.around(self.first, "monthly"):
            return Period.around(first, "monthly")
        return Period(first, first + (self.last - self.first))

    def times(self, zone: tzinfo) -> Between:
        return Between(datetime.combine(self.first, time.min, zone), datetime.combine(self.last, time.max, zone))

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


@dataclass(frozen=True)
class PeriodIssue:
    pattern: Pattern
    sessions: int
    sessions_before: int


@dataclass(frozen=True)
class PeriodFindings:
    period: Period
    sessions: list[Session]
    sessions_before: list[Session]
    learnings: int
    learnings_before: int
    trend: Trend | None  # as it stood at the period's end
    issues: list[PeriodIssue]
    alerts: list[Alert]
    spot_check: list[Session]


def gather_period(store: Store, policy: Policy, period: Period) -> PeriodFindings:
    times = period.times(policy.zone)
    sessions = store.select(Session, timestamp=times, order_by="timestamp")
    earlier = store.select(Session, timestamp=period.before.times(policy.zone))
    ids, earlier_ids = ([session.session_id for session in group] for group in (sessions, earlier))
    now, before = _sessions_by_pattern(store, ids), _sessions_by_pattern(store, earlier_ids)
    patterns = store.select(Pattern, pattern_id=set(now), is_convincing=True, order_by="-cost")
    issues = [PeriodIssue(one, now[one.pattern_id], before[one.pattern_id]) for one in patterns]
    raised = store.select(
        Alert, batch_number=store.values(Batch, "batch_number", timestamp=times), order_by="batch_number"
    )
    last_batch = store.first(Batch, timestamp=Between(None, times.high), order_by="-timestamp -batch_number")
    return PeriodFindings(
        period=period,
        sessions=sessions,
        sessions_before=earlier,
        learnings=store.count(Learning, session_id=ids),
        learnings_before=store.count(Learning, session_id=earlier_ids),
        trend=store.first(Trend, batch_number=last_batch.batch_number) if last_batch else None,
        issues=sorted(issues, key=lambda issue: -issue.sessions),
        alerts=list({alert.finding: alert for alert in raised}.values()),
        spot_check=sample_of(sessions, policy),
    )


def _sessions_by_pattern(store: Store, session_ids: list[str]) -> Counter[str]:
    met = store.values(Failure, "pattern_id session_id", session_id=session_ids, pattern_id=Between())
    return Counter(pattern_id for pattern_id, _ in met)


def newest_day(store: Store, zone: tzinfo, until: datetime | None = None) -> date | None:
    newest = store.first(Session, timestamp=Between(None, until), order_by="-timestamp")
    return newest.timestamp.astimezone(zone).date() if newest else None


def changed_days(store: Store, zone: tzinfo, since_revision: int) -> set[date]:
    changed = store.values(SessionChange, "session_id", revision=Between(since_revision + 1))
    return {moment.astimezone(zone).date() for moment in store.values(Session, "timestamp", session_id=changed)}


def periods_due(store: Store, policy: Policy, now: datetime, last_written: date | None) -> list[Period]:
    """The periods with sessions from the last report's on. Without one: the newest, and the last that is over."""
    zone, frequency = policy.zone, policy.review.frequency
    today = now.astimezone(zone).date()
    due: list[Period] = []
    until = now
    while day := newest_day(store, zone, until):
        period = Period.around(day, frequency)
        if last_written and period.last < last_written and due:
            break
        due.append(period)
        if not last_written and period.last < today:
            break
        until = period.times(zone).low - timedelta(microseconds=1)
    return due[::-1]
