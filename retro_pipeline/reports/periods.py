"""Periods of days in the person's time zone, and which of them are due for a report."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from retro_pipeline.records.bookkeeping import SessionChange
from retro_pipeline.records.history import Session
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

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def times(self, zone: tzinfo) -> Between:
        return Between(datetime.combine(self.first, time.min, zone), datetime.combine(self.last, time.max, zone))

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def newest_day(store: Store, zone: tzinfo, until: datetime | None = None) -> date | None:
    newest = store.first(Session, timestamp=Between(None, until), order_by="-timestamp")
    return newest.timestamp.astimezone(zone).date() if newest else None


def last_day(store: Store, zone: tzinfo, now: datetime) -> date:
    """Where reports end: at the newest session, unless its clock was far ahead."""
    return newest_day(store, zone, until=now + _DAY) or now.astimezone(zone).date()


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
