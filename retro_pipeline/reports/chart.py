"""A chart in text, which reads the same in a terminal, an editor and a browser."""

from collections.abc import Sequence
from datetime import tzinfo
from itertools import pairwise

from retro_pipeline.analysis.rates import friction_rate, success_rate
from retro_pipeline.records.history import Session
from retro_pipeline.records.results import Rate
from retro_pipeline.reports.markdown import Markup

_MOST_ROWS = 10
_FEWEST_SESSIONS_A_ROW = 10
_BAR_WIDTH = 16


def trend_chart(sessions: Sequence[Session], zone: tzinfo) -> Markup:
    """Success and friction for equal runs of sessions, oldest first. Empty if there is nothing to compare."""
    rows = min(_MOST_ROWS, len(sessions) // _FEWEST_SESSIONS_A_ROW)
    if rows < 2:
        return Markup()
    groups = [sessions[start:end] for start, end in pairwise(len(sessions) * n // rows for n in range(rows + 1))]
    columns = [["From", *(f"{group[0].timestamp.astimezone(zone):%Y-%m-%d}" for group in groups)]]
    columns.append(["Sessions", *(f"{len(group):>8}" for group in groups)])
    successes, frictions = [success_rate(group) for group in groups], [friction_rate(group) for group in groups]
    if any(rate.total for rate in successes):
        columns.append(["Success", *(_bar(rate, 1) for rate in successes)])
    if any(rate.total for rate in frictions):
        full = max(0.1, *(rate.value or 0 for rate in frictions))
        columns.append([f"Friction (full bar: {full:.0%})", *(_bar(rate, full) for rate in frictions)])
    widths = [max(map(len, column)) for column in columns]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True))
    return Markup("\n".join(["```text", *lines, "```"])) if len(columns) > 2 else Markup()


def _bar(rate: Rate, full: float) -> str:
    if rate.value is None:
        return "unknown"
    filled = round(rate.value / full * _BAR_WIDTH)
    return f"{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {rate.value:>4.0%} {rate.count}/{rate.total}"
