"""How values are worded in every template, whether Markdown or HTML."""

import re
from datetime import datetime
from pathlib import PurePath

import jinja2

from retro_pipeline.core.text import clip, counted, listed, sentence
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.sources.inbox import SHARED

CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
_IN_AN_INBOX = re.compile(r"(?:\.\./)+inbox/([^/]+/[^/]+)/([^/]+)/")


def code(value: object) -> str:
    return f"`{str(value).replace('`', chr(39))}`"


def place(row: Session | Failure | Learning | Entry) -> str:
    """File name and line; `retro audit` gives the whole path."""
    path = PurePath(row.path)
    if sent := _IN_AN_INBOX.match(row.path):
        # A shared session's line numbers are those of files on its sender's machine.
        return code(f"{sent[1]}: {path.stem}" if sent[2] == SHARED else f"{sent[1]}: {path.name}:{row.line}")
    # Every crew run has files of the same names.
    name = row.path.removeprefix("work/") if row.path.startswith("work/cmd_") else path.name
    return code(f"{name}:{row.line}")


def percent(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.0%}"


def number(count: int) -> str:
    return f"{count:,}"


@jinja2.pass_context
def day(context: jinja2.runtime.Context, moment: datetime) -> str:
    return f"{moment.astimezone(context['zone']):%Y-%m-%d}"


FILTERS = {one.__name__: one for one in (code, place, percent, number, day, counted, listed, clip, sentence)}
