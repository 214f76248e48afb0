"""A session's active time: the time between its events, without the long pauses."""

from collections.abc import Iterable
from datetime import datetime

_IDLE_CAP_MINUTES = 5


class ActiveClock:
    def __init__(self, times: Iterable[datetime]) -> None:
        """`times` are in the transcript's order. One that runs backwards adds nothing."""
        self.minutes, latest = 0.0, None
        self._minute_at: dict[datetime | None, float] = {}
        for at in times:
            if latest is None or at > latest:
                self.minutes += min((at - latest).total_seconds() / 60, _IDLE_CAP_MINUTES) if latest else 0
                latest = at
            self._minute_at.setdefault(at, self.minutes)

    def minute(self, at: datetime | None) -> float:
        """Returns the active minutes that had passed at one of the times, and 0 for an event without a time."""
        return self._minute_at.get(at, 0.0)
