"""Writing to the terminal: results on standard output, progress on standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.text import Text

from retro_pipeline.core.text import clip, printable

_SECONDS_BETWEEN_LINES = 5
_NARROWEST, _WIDEST = 12, 110
_PIPED_HEIGHT = 36
_SENTENCE_END = re.compile(r"\.(?= [A-Z(])")
_CUT_COMMAND = re.compile(r" ?`retro [^`]*$")


def print_json(value: Any) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=False))


@dataclass(frozen=True)
class Paragraph:
    """Text with a bold lead. It is never read as markup, and is wrapped only for a terminal."""

    text: str = ""
    lead: str = ""
    bullet: str = ""  # the lines after the first are indented as far
    tail: str = ""  # stays whole where the text is cut
    most_lines: int | None = None
    wrap: bool = True
    style: str = ""

    def lines(self, console: Console) -> list[Text]:
        text = printable(self.text)
        if not (self.wrap and console.is_terminal):
            return [Text(self.bullet) + _joined(self._led(text), Text(self.tail))]
        width = max(_NARROWEST, min(console.width, _WIDEST) - len(self.bullet))
        for version in _ever_shorter(text, width * self.most_lines) if self.most_lines else [text]:
            lines = list(self._led(version).wrap(console, width))
            for line in lines:
                line.rstrip()
            ended = _joined(lines[-1], Text(self.tail))
            lines[-1:] = [lines[-1], Text(self.tail)] if self.tail and ended.cell_len > width else [ended]
            if len(lines) <= (self.most_lines or 0):
                break
        return [Text(" " * len(self.bullet) if index else self.bullet) + line for index, line in enumerate(lines)]

    def _led(self, text: str) -> Text:
        return _joined(Text.assemble((self.lead, "bold")), Text.assemble((text, self.style)))

    @property
    def height(self) -> int:
        console = Console()
        return (
            sum(-(-line.cell_len // console.width) or 1 for line in self.lines(console)) if console.is_terminal else 1
        )

    def print(self) -> None:
        console = Console(highlight=False)
        for line in self.lines(console):
            console.print(line, soft_wrap=True)


def _joined(*parts: Text) -> Text:
    return Text(" ").join(part for part in parts if part)


def _ever_shorter(text: str, room: int) -> Iterator[str]:
    """The text, then without its last sentences while it still fills much of the room, then cut anywhere."""
    yield text
    ends = [found.end() for found in _SENTENCE_END.finditer(text, 0, room)]
    yield from (text[:end] for end in reversed(ends) if end > room / 3)
    for length in range(min(len(text), room), _NARROWEST, -2):
        yield _CUT_COMMAND.sub("…", clip(text, length))  # without its end, it might act on another store


def say(text: str = "", *, lead: str = "", indent: int = 0, wrap: bool = True, style: str = "") -> None:
    Paragraph(text, lead, " " * indent, wrap=wrap, style=style).print()


def screen_height() -> int:
    """What goes into a pipe does not depend on the window."""
    console = Console()
    return console.height if console.is_terminal else _PIPED_HEIGHT


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """A bar in a terminal; elsewhere a line now and then, so that short runs stay silent."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines()
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda activity, done, total: bar.update(
            task, description=activity.capitalize(), completed=done, total=total
        )


def _progress_lines() -> Callable[[str, int, int], None]:
    last_shown = time.monotonic()

    def show(activity: str, done: int, total: int) -> None:
        nonlocal last_shown
        if time.monotonic() - last_shown > _SECONDS_BETWEEN_LINES and 0 < done < total:
            last_shown = time.monotonic()
            print(f"{activity.capitalize()}: {done:,} of {total:,}", file=sys.stderr)

    return show
