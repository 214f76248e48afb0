"""Writing to the terminal: results on standard output, progress on standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from retro_pipeline.core.text import printable

_SECONDS_BETWEEN_LINES = 5


def print_json(value: Any) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=False))


def say(text: str = "", *, lead: str = "", indent: int = 0, wrap: bool = True, style: str = "") -> None:
    """A paragraph with a bold lead. The text is never read as markup, and is wrapped only for a terminal."""
    console = Console(highlight=False)
    line = Text.assemble((lead, "bold"), " " if lead and text else "", (printable(text), style))
    if wrap and console.is_terminal:
        console.print(Padding(line, (0, 0, 0, indent), expand=False), width=min(console.width, 110))
    else:
        console.print(Text(" " * indent) + line, soft_wrap=True)


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """A bar in a terminal; elsewhere a line now and then, so that short runs stay silent."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines()
        return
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
