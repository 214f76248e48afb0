"""Renders Markdown in which every value is text: an agent's words can add no link, image, markup or table cell."""

import re
from datetime import tzinfo
from functools import cache
from pathlib import PurePath
from typing import Any

import jinja2

from retro_pipeline.core.text import clip, counted, listed, printable
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.sources.inbox import SHARED

_CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
_MARKUP = re.compile(r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<!\S)#(?=#|\s|$)|:(?=//)|(?<=www)\.")
_BLOCK_START = re.compile(r"^(?:(\d+)(?=[.)](?:\s|$))|(?=[-+=](?:\s|[-=])))")
_IN_AN_INBOX = re.compile(r"(?:\.\./)+inbox/([^/]+/[^/]+)/([^/]+)/")


class Markup(str):
    """Markdown that is inserted as it is."""


def escape(value: object) -> Markup:
    """One line of text. Code between backticks stays code, where nothing is markup anyway."""
    if isinstance(value, Markup):
        return value
    parts = _CODE_SPAN.split(" ".join(printable(str(value)).split()))
    text = "".join(part if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts))
    return Markup(_BLOCK_START.sub(r"\1\\", text))


def cell(value: object) -> Markup:
    """In a table, a bar ends the cell even inside code."""
    return Markup(re.sub(r"\\.|\|", lambda found: r"\|" if found[0] == "|" else found[0], escape(value)))


def verbatim(value: object) -> Markup:
    """One line for a program to read, so without backslashes. It can still hold no HTML, link or image."""
    return Markup(" ".join(printable(str(value)).split()).replace("<", "‹").replace("](", "] (").replace("][", "] ["))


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


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("retro_pipeline.reports"),
        undefined=jinja2.StrictUndefined,
        finalize=escape,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        cell=cell, code=code, place=place, percent=percent, counted=counted, listed=listed, clip=clip, day=_day
    )
    environment.filters["verbatim"] = verbatim
    environment.filters["markup"] = Markup  # for a macro's result, whose values are escaped already
    return environment


@jinja2.pass_context
def _day(context: jinja2.runtime.Context, moment: Any) -> str:
    return f"{moment.astimezone(context['zone']):%Y-%m-%d}"


def render(template: str, zone: tzinfo, **values: Any) -> str:
    text = _environment().get_template(f"{template}.md.j2").render(zone=zone, **values)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
