"""Renders HTML and SVG in which every value is text."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup
from rich.cells import cell_len

from retro_pipeline.core.printed_commands import from_home
from retro_pipeline.core.text import clip, printable
from retro_pipeline.reports.charts import PLOT_HEIGHT, STRIP_HEIGHT
from retro_pipeline.reports.filters import CODE_SPAN, FILTERS, GLOBALS

_NOT_IN_XML = str.maketrans("\ufffe\uffff", "\ufffd\ufffd")


def _as_text(value: object) -> object:
    if isinstance(value, float):
        return f"{round(value, 2):g}"  # a coordinate
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value) if value.isascii() else printable(value).translate(_NOT_IN_XML)


def words(text: object) -> Markup:
    """Renders somebody's text as it is, but for what stands between backticks, which is shown as code."""
    parts = CODE_SPAN.split(printable(str(text)))
    return Markup().join(
        Markup("<code>{}</code>").format(part[1:-1]) if index % 2 else part for index, part in enumerate(parts)
    )


def fitted(text: str, columns: int) -> str:
    """For a line in an image, which cannot wrap. A Japanese character takes two columns."""
    line = clip(text, columns)
    return line if cell_len(line) <= columns else clip(line, len(line) * columns // cell_len(line))


def shortest_among(name: str, names: Sequence[str]) -> str:
    """The end of a path that tells it from the others, since a phone cuts a long one off."""
    parts = name.split("/")
    ends = ("/".join(parts[-count:]) for count in range(1, len(parts)))
    return next((end for end in ends if end and sum(f"/{one}".endswith(f"/{end}") for one in names) == 1), name)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("retro_pipeline.reports", "templates/page"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        extensions=["jinja2.ext.do"],
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS, words=words, from_home=from_home, fitted=fitted, shortest_among=shortest_among)
    environment.globals.update(GLOBALS, PLOT_HEIGHT=PLOT_HEIGHT, STRIP_HEIGHT=STRIP_HEIGHT)
    return environment


def static(name: str) -> Markup:
    """One of our own style sheets or scripts, to be put inline."""
    return Markup((files("retro_pipeline.reports") / "templates" / "page" / name).read_text("utf-8"))


def render(template: str, zone: tzinfo, **values: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(zone=zone, **values).strip() + "\n"
