"""Every measure's trend in a history of sessions, with when it changed and what else changed then."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.analysis.look_back import TREND_LOOK_BACK
from retro_pipeline.analysis.model_switches import switches
from retro_pipeline.analysis.trend import MIN_SESSIONS, assess_measure
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import listed
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import MEASURES, SUCCESS, Measure
from retro_pipeline.records.results import TrendResult

_NEAR = 20  # sessions on either side of a change
_IN_SIGHT = 60  # a team takes up a new model one by one, so it takes more sessions to see that it has


def stratum_of(session: Session, measure: Measure, without: str = "") -> tuple[object, ...]:
    """Returns the key of the stratum within which the session is compared, leaving out the field `without`.

    Strata are needed since people differ more than models do.
    """
    # /insights judges harder than a test run does, and covers only the weeks before it was run.
    judge = measure is SUCCESS and session.outcome_source == "model"
    return judge, *(getattr(session, name) for name in ("project", "person", "task_type") if name != without)


class _Series:
    """Holds one measure's values in the sessions that have it."""

    def __init__(self, sessions: Sequence[Session], measure: Measure) -> None:
        numbers: dict[object, int] = {}
        rows = [
            (row, session.position, numbers.setdefault(stratum_of(session, measure), len(numbers)), *parts)
            for row, session in enumerate(sessions)
            if (parts := measure.parts(session))
        ]
        table = np.array(rows, np.float64).reshape(-1, 5).T
        self.rows, self.positions, self.strata = table[:3].astype(np.intp)
        self.counts, self.totals = table[3:]


class Timeline:
    """Holds sessions in time order as arrays, so that testing for trends after every batch stays cheap."""

    def __init__(
        self,
        sessions: Sequence[Session],
        policy_of: Callable[[Session], str | None] = lambda _: None,
        approvals: Sequence[tuple[datetime, str]] = (),
    ) -> None:
        """`approvals` pairs the time of the last session before each approval with the proposal's id."""
        # By time, not by batch: a session that arrived late still happened when it did.
        self._sessions = sorted(sessions, key=lambda session: (session.timestamp, session.position))
        self._policy_of, self._approvals = policy_of, approvals
        every = {name: _Series(self._sessions, measure) for name, measure in MEASURES.items()}
        self._series = {name: series for name, series in every.items() if len(series.rows)}

    def trends_at(self, position: int) -> dict[str, TrendResult]:
        """Returns the trend of each measure over the look-back that ends at this position."""
        in_view = {
            name: np.flatnonzero((one.positions <= position) & (one.positions > position - TREND_LOOK_BACK))
            for name, one in self._series.items()
        }
        budget = sum(MEASURES[name].alert_budget for name, own in in_view.items() if len(own) >= MIN_SESSIONS)
        trends = {}
        for name, own in in_view.items():
            if len(own):
                series, measure = self._series[name], MEASURES[name]
                observed = (series.counts[own], series.totals[own], series.strata[own])
                result = assess_measure(measure, *observed, measures=max(1, budget / measure.alert_budget))
                trends[name] = self._dated(result, series.rows[own])
        return trends

    def _dated(self, result: TrendResult, rows: NDArray[np.intp]) -> TrendResult:
        if (index := result.change_index) is None:
            return result
        near = [self._sessions[row] for row in rows[max(0, index - _NEAR) : index + _NEAR]]
        around = [self._sessions[row] for row in rows[max(0, index - _IN_SIGHT) : index + _IN_SIGHT]]
        changes = list(dict.fromkeys(self._switches(around, near[0].timestamp, near[-1].timestamp)))
        ids = [id_ for moment, id_ in self._approvals if near[0].timestamp <= moment < near[-1].timestamp]
        if approved := list(dict.fromkeys(ids)):
            changes.append(f"{listed(approved)} {'were' if approved[1:] else 'was'} approved")
        return replace(result, changed_at=self._sessions[rows[index]].timestamp, also_changed=changes)

    def _switches(self, around: Sequence[Session], start: datetime, end: datetime) -> Iterator[str]:
        """Describes each switch of model, client or policy near a change in a measure.

        One that switched several times, as a client's version does, is left out, since no single switch stands out.
        """
        circumstances: dict[str, Callable[[Session], str | None]] = {
            "the model": attrgetter("model"),
            "the client": attrgetter("client_version"),
            "the policy": self._policy_of,
        }
        for name, value_of in circumstances.items():
            for own in grouped_by([one for one in around if value_of(one)], "agent").values():
                found = switches([str(value_of(one)) for one in own])
                if len(near := [one for one in found if start <= own[one.at].timestamp <= end]) == 1:
                    yield f"{name} went from {near[0].old} to {near[0].new}"
