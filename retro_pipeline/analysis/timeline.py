"""Both trends of a history of sessions, with when they changed and what else changed then."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.analysis.look_back import TREND_LOOK_BACK
from retro_pipeline.analysis.model_switches import clear_switch
from retro_pipeline.analysis.trend import MIN_SESSIONS, assess_friction, assess_trend
from retro_pipeline.core.text import listed
from retro_pipeline.records.history import Session
from retro_pipeline.records.results import TrendResult

_NEAR = 20  # sessions on either side of a change


class Timeline:
    """Sessions in time order, held as arrays so that a look after every batch stays cheap."""

    def __init__(
        self,
        sessions: Sequence[Session],
        policy_of: Callable[[Session], str | None] = lambda _: None,
        approvals: Sequence[tuple[datetime, str]] = (),
    ) -> None:
        """`approvals` are the ids of approved proposals, each after the time of the last session before it."""
        # By time, not by batch: a session that arrived late still happened when it did.
        self._sessions = sorted(sessions, key=lambda session: (session.timestamp, session.position))
        self._policy_of, self._approvals = policy_of, approvals
        numbers: dict[object, int] = {}
        columns = [
            (
                session.position,
                -1 if session.succeeded is None else session.succeeded,
                session.mishaps,
                session.steps,
                numbers.setdefault((session.project, session.task_type), len(numbers)),
                # /insights judges harder than a test run does, and covers only the weeks before it was run.
                session.outcome_source == "model",
            )
            for session in self._sessions
        ]
        table = np.array(columns, np.int64).reshape(-1, 6).T
        self._positions, self._outcomes, self._mishaps, self._steps, self._strata, by_model = table
        self._outcome_strata = 2 * self._strata + by_model

    def trends_at(self, position: int) -> tuple[TrendResult, TrendResult]:
        """Success and friction over the look-back that ends at this position."""
        in_view = (self._positions <= position) & (self._positions > position - TREND_LOOK_BACK)
        judged = np.flatnonzero(in_view & (self._outcomes >= 0))
        sized = np.flatnonzero(in_view & (self._steps > 0))
        measures = max(1, (len(judged) >= MIN_SESSIONS) + (len(sized) >= MIN_SESSIONS))
        success = assess_trend(self._outcomes[judged], self._outcome_strata[judged], measures=measures)
        friction = assess_friction(self._mishaps[sized], self._steps[sized], self._strata[sized], measures=measures)
        return self._dated(success, judged), self._dated(friction, sized)

    def _dated(self, result: TrendResult, rows: NDArray[np.intp]) -> TrendResult:
        if (index := result.change_index) is None:
            return result
        before = [self._sessions[row] for row in rows[max(0, index - _NEAR) : index]]
        after = [self._sessions[row] for row in rows[index : index + _NEAR]]
        circumstances: dict[str, Callable[[Session], str | None]] = {
            "the model": lambda session: session.model,
            "the client": lambda session: session.client_version,
            "the policy": self._policy_of,
        }
        changes = [
            f"{name} went from {switch[0]} to {switch[1]}"
            for name, value_of in circumstances.items()
            if (switch := _switch([*map(value_of, before)], [*map(value_of, after)]))
        ]
        near = [id_ for moment, id_ in self._approvals if before[0].timestamp <= moment < after[-1].timestamp]
        if approved := list(dict.fromkeys(near)):
            changes.append(f"{listed(approved)} {'were' if approved[1:] else 'was'} approved")
        return replace(result, changed_at=after[0].timestamp, also_changed=changes)


def _switch(before: Sequence[str | None], after: Sequence[str | None]) -> tuple[str, str] | None:
    """Returns the old and the new value, if one clearly replaced the other.

    Only the outer halves are compared, since a change's place is known to a few sessions at best.
    """
    early, late = before[: len(before) // 2], after[len(after) // 2 :]
    return clear_switch(Counter(filter(None, early)), Counter(filter(None, late)))
