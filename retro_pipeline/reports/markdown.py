"""Renders Markdown in which every value is text: an agent's words can add no link, image, markup or table cell."""

import re
from datetime import tzinfo
from functools import cache
from typing import Any

import jinja2

from retro_pipeline.core.text import printable
from retro_pipeline.reports.filters import CODE_SPAN, FILTERS, GLOBALS

# A dollar sign before a digit ends no formula, so prices need no backslash, which a chat would show.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~]|\$(?!\d)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|(?<!\S)#(?=#|\s|$)|:(?=//)|(?<=www)\."
)
_BLOCK_START = re.compile(r"^(?:(\d+)(?=[.)](?:\s|$))|(?=[-+=](?:\s|[-=])))")


class Markup(str):
    """Markdown that is inserted as it is."""


def escape(value: object) -> Markup:
    """One line of text. Code between backticks stays code, where nothing is markup anyway."""
    if isinstance(value, Markup):
        return value
    parts = CODE_SPAN.split(" ".join(printable(str(value)).split()))
    text = "".join(part if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts))
    return Markup(_BLOCK_START.sub(r"\1\\", text))


def cell(value: object) -> Markup:
    """In a table, a bar ends the cell even inside code."""
    return Markup(re.sub(r"\\.|\|", lambda found: r"\|" if found[0] == "|" else found[0], escape(value)))


def verbatim(value: object) -> Markup:
    """One line for a program to read, so without backslashes. It can still hold no HTML, link or image."""
    return Markup(" ".join(printable(str(value)).split()).replace("<", "‹").replace("](", "] (").replace("][", "] ["))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("retro_pipeline.reports"),
        undefined=jinja2.StrictUndefined,
        finalize=escape,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS, cell=cell, verbatim=verbatim)
    environment.filters["markup"] = Markup  # for a macro's result, whose values are escaped already
    environment.globals.update(GLOBALS)
    return environment


def render(template: str, zone: tzinfo, **values: Any) -> str:
    text = _environment().get_template(f"{template}.md.j2").render(zone=zone, **values)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
