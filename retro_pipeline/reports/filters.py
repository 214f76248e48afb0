"""How values are worded in every template, whether Markdown or HTML."""

import re
from datetime import datetime
from pathlib import PurePath
from typing import Protocol

import jinja2

from retro_pipeline.analysis.rates import rate_in
from retro_pipeline.core.printed_commands import from_home
from retro_pipeline.core.text import clip, counted, listed, sentence, upper_first
from retro_pipeline.metrics import comparison_wording, trend_wording
from retro_pipeline.records.measures import MEASURES
from retro_pipeline.sources.inbox import SHARED

CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
_IN_AN_INBOX = re.compile(r"(?:\.\./)+inbox/([^/]+/[^/]+)/([^/]+)/")


class Located(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def line(self) -> int: ...


def code(value: object) -> str:
    return f"`{str(value).replace('`', chr(39))}`"


def place(row: Located) -> str:
    """Returns the file and line as code. The path is relative inside the project, and whole outside it."""
    path = PurePath(row.path)
    if sent := _IN_AN_INBOX.match(row.path):
        # A shared session's line numbers are those of files on its sender's machine.
        return code(f"{sent[1]}: {path.stem}" if sent[2] == SHARED else f"{sent[1]}: {path.name}:{row.line}")
    name = row.path.removeprefix("work/") if row.path.startswith("work/cmd_") else from_home(row.path)
    return code(f"{name}:{row.line}")


def quoted_goal(intent: str | None) -> str:
    return f"“{clip(intent, 90)}”" if intent else "no stated goal"


def percent(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.0%}"


def number(count: int) -> str:
    return f"{count:,}"


@jinja2.pass_context
def day(context: jinja2.runtime.Context, moment: datetime) -> str:
    return f"{moment.astimezone(context['zone']):%Y-%m-%d}"


FILTERS = {
    one.__name__: one
    for one in (code, place, quoted_goal, percent, number, day, counted, listed, clip, sentence, upper_first)
}
GLOBALS = {"MEASURES": MEASURES} | {
    one.__name__: one
    for one in (
        *(rate_in, trend_wording.dollars, trend_wording.figure_of, trend_wording.describe_rate),
        *(trend_wording.describe_change, trend_wording.describe_reach, trend_wording.describe_difference),
        trend_wording.gap_between,
        *(comparison_wording.describe_interval, comparison_wording.direction, comparison_wording.caveats),
    )
}
