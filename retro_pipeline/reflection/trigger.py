"""Decides which sessions are worth a reflection, and at what depth."""

from typing import NamedTuple

from retro_pipeline.core.text import counted
from retro_pipeline.language.task_kinds import standard_type
from retro_pipeline.records.history import Session
from retro_pipeline.records.policy import Reflecting
from retro_pipeline.records.reflections import Depth

REQUESTED = "It was requested."
_FAILED = ("failure", "failed")


class Decision(NamedTuple):
    should_reflect: bool
    reason: str

    def __bool__(self) -> bool:
        return self.should_reflect


class ReflectionTrigger:
    def __init__(self, settings: Reflecting | None = None) -> None:
        """`settings` is the policy's `reflection` section; without it, the defaults hold."""
        self._settings = settings or Reflecting()

    def should_reflect(
        self,
        task_type: str | None,
        duration_seconds: float | None,
        outcome: str | None,
        error_count: int = 0,
        requested: bool = False,
    ) -> Decision:
        """Decides whether to reflect on a task.

        An error means that something was tried again, as does the outcome `retry`.
        """
        settings, outcome = self._settings, (outcome or "").lower()
        if requested:
            return Decision(True, REQUESTED)
        if settings.reflect_on_failure and outcome in (*_FAILED, "partial"):
            return Decision(True, "It ended in partial failure." if outcome == "partial" else "It ended in failure.")
        if settings.reflect_on_retry and (error_count > 0 or outcome == "retry"):
            cause = f" after {counted(error_count, 'error')}" if error_count > 0 else ""
            return Decision(True, f"It needed a retry{cause}.")
        if _is_among(task_type, settings.always_reflect_types):
            return Decision(True, f"Its task type is {standard_type(task_type)}.")
        limit = settings.min_duration_seconds
        if duration_seconds is not None and duration_seconds > limit:
            return Decision(True, f"Its duration of {duration_seconds:,.0f} seconds is over {limit:,g}.")
        return Decision(False, "Neither its duration, its outcome, its errors nor its task type calls for one.")

    def for_session(self, session: Session, requested: bool = False) -> Decision:
        seconds = (session.active_minutes or 0) * 60
        decision = self.should_reflect(session.inferred_task_type, seconds, session.outcome, session.mishaps, requested)
        if not decision and self._settings.reflect_on_retry and session.pushbacks:
            return Decision(True, "It needed a retry after pushback.")
        return decision

    def get_reflection_depth(self, task_type: str | None, outcome: str | None) -> Depth:
        outcome = (outcome or "").lower()
        if outcome in _FAILED or _is_among(task_type, self._settings.deep_types):
            return "deep"
        return "quick" if outcome == "success" and _is_among(task_type, self._settings.quick_types) else "standard"


def _is_among(task_type: str | None, names: list[str]) -> bool:
    return standard_type(task_type) in [standard_type(name) for name in names]
