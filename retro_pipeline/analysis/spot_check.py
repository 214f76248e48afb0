"""Draws the sessions that a person is asked to look at."""

from collections.abc import Sequence

from retro_pipeline.core.text import digest


def draw_sample(session_ids: Sequence[str], share: float) -> list[str]:
    """That share of the sessions, at least one. By hash, so the draw repeats and mostly holds as sessions are added."""
    return sorted(session_ids, key=lambda id_: digest("spot check", id_))[: max(1, round(share * len(session_ids)))]
