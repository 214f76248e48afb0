"""The random hold-out. A draw depends only on the session and the lesson, so every route gets the same answer."""

from retro_pipeline.core.text import digest

OFFERED_HOLDOUT_RATE = 0.3
_DIGITS = 13  # as many hexadecimal digits as a float holds


def _uniform(*parts: str) -> float:
    return int(digest("holdout", *parts, length=_DIGITS), 16) / (1 << 4 * _DIGITS)


def control_chance(holdout_rate: float) -> float:
    """Returns the chance that a session gets no lesson at all, which gives lessons as a whole a control group."""
    return holdout_rate / 3


def chance_outside_control(holdout_rate: float) -> float:
    """Returns the chance that a session outside the control group goes without a given lesson.

    Together with `control_chance`, it gives the hold-out rate.
    """
    control = control_chance(holdout_rate)
    return (holdout_rate - control) / (1 - control)


def is_control(session_id: str, holdout_rate: float) -> bool:
    return holdout_rate > 0 and _uniform(session_id) < control_chance(holdout_rate)


def is_withheld(session_id: str, lesson_id: str, holdout_rate: float) -> bool:
    if holdout_rate <= 0:
        return False
    return is_control(session_id, holdout_rate) or _uniform(session_id, lesson_id) < chance_outside_control(
        holdout_rate
    )
