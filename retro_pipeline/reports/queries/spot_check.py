"""Draws the sessions that a person is asked to look at."""

from collections.abc import Sequence

from retro_pipeline.core.text import digest
from retro_pipeline.records.history import Session


def draw_sample(sessions: Sequence[Session], share: float) -> list[Session]:
    """Draws that share of the sessions, and at least one.

    The draw is by hash, so it repeats and mostly holds as sessions are added.
    """
    ids = sorted((session.session_id for session in sessions), key=lambda id_: digest("spot check", id_))
    drawn = set(ids[: max(1, round(share * len(ids)))])
    return [session for session in sessions if session.session_id in drawn]
