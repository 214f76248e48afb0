"""The `retro` command."""

import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from retro_pipeline.cli import (
    comparing,
    crew,
    forgetting,
    lessons,
    reading,
    reflecting,
    reviewing,
    rules,
    running,
    sessions,
    setting_up,
    team,
    trusting,
)
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import printable

# Exit code 1 is kept for `--check` and `doctor`, so that a script can tell findings from a run that went wrong.
_USAGE_ERROR = 2

_SECTIONS: dict[str, tuple[Callable[..., None], ...]] = {
    "See how it is going": (
        *(running.run, running.demo, comparing.compare, reading.report),
        *(reading.audit, reading.export, running.dev),
    ),
    "Look at a session": (sessions.sessions, sessions.show),
    "Written rules": (rules.rules, rules.enforce),
    "Decide": (
        *(reviewing.review, reviewing.approve, reviewing.reject, reviewing.undo),
        *(lessons.keep, lessons.retire, running.mute, trusting.trust),
    ),
    "Learn": (lessons.lessons, lessons.record, reflecting.reflect, crew.crew),
    "Connect an agent": (setting_up.init, setting_up.doctor, setting_up.uninstall, reflecting.mcp),
    "Look after the store": (forgetting.forget, running.rebuild),
}
SECTIONS = {title: [one.__name__ for one in own] for title, own in _SECTIONS.items()} | {"Work as a team": ["team"]}


class _InSections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(widest), self.commands[name].get_short_help_str(200)) for name in names]
                )


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"retro-pipeline {version('retro-pipeline')}")
        raise typer.Exit


def _describe(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print it.")] = False,
) -> None:
    """Find out whether your coding agent is getting better, and what it keeps getting wrong.

    Start with `retro run` in a project, or with `retro demo`. `retro init` feeds lessons back to Claude Code.

    Example: retro run --project ~/code/shop
    """


def _app_of(commands: Iterable[Callable[..., None]]) -> typer.Typer:
    built = typer.Typer(cls=_InSections, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    built.callback()(_describe)
    for command in commands:
        built.command()(command)
    return built


_COMMANDS = {one.__name__: one for one in chain(*_SECTIONS.values())}
app = _app_of(_COMMANDS.values())
app.add_typer(team.app, name="team")


class _Warnings(logging.Handler):
    """Each is said once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) in self._said:
            return
        self._said.add(message)
        # Looked up each time: the progress bar swaps standard error while it is shown.
        print(printable(message), file=sys.stderr)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    logger = logging.getLogger("retro_pipeline")
    logger.handlers, logger.propagate = [_Warnings()], False
    # Typer reads the options of every command that it has, which takes a twentieth of a second.
    asked = [_COMMANDS[name] for name in sys.argv[1:2] if name in _COMMANDS]
    try:
        (_app_of(asked) if asked else app)(prog_name="retro")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # as in `retro export sessions | head`
    except (RetroError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"Error: {printable(str(cause))}", file=sys.stderr)
        sys.exit(_USAGE_ERROR)
    finally:
        gc.freeze()  # or Python's exit goes through every object of every library, which takes a second
