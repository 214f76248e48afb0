"""Options that several commands share."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.orchestration.last_run import last_complete_run
from retro_pipeline.store.opening import open_store, require_store

if TYPE_CHECKING:
    from retro_pipeline.store.store import Store

Project = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="The project's folder. Default: RETRO_PROJECT, else the enclosing git project, else this folder.",
    ),
]
AllProjects = Annotated[
    bool, typer.Option("--all-projects", help="Work on all your projects, in a store of their own (RETRO_HOME).")
]
Offline = Annotated[
    bool, typer.Option("--offline", help="Download nothing. Without the embedding model, compare texts by their words.")
]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for whoever wonders later.")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="The first day.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="The last day, included.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]


def one_project(command: str, project: Path | None, all_projects: bool) -> Workspace:
    if (workspace := Workspace.locate(project, all_projects)).all_projects:
        if workspace.team:
            raise RetroError(
                f"Lessons and rules are each project's own, so `retro {command}` takes a project's folder."
            )
        raise RetroError(
            f"Lessons and rules are each project's own, so `retro {command}` takes --project, not --all-projects."
        )
    return workspace


def _has_unfinished_run(store: "Store") -> bool:
    from retro_pipeline.orchestration.backlog import has_unfinished_run  # it imports every step

    return has_unfinished_run(store)


@contextmanager
def reading(workspace: Workspace) -> Iterator["Store"]:
    """The store for a command that only reads, and so need not wait for a run."""
    require_store(workspace)
    with open_store(workspace) as store:
        if not last_complete_run(workspace) and _has_unfinished_run(store):
            logging.getLogger(__name__).warning(
                "Some figures are missing or out of date. %s brings them up to date.",
                Commands.from_this_shell(workspace)("run"),
            )
        yield store


def days_between(since: str | None, until: str | None, zone: tzinfo) -> tuple[date | None, date | None]:
    """Reads the options --since and --until."""
    first, last = (
        None if written is None else read_day(option, written, zone)
        for option, written in (("--since", since), ("--until", until))
    )
    if first and last and first > last:
        raise RetroError(f"--since {first} is after --until {last}.")
    return first, last


def times_between(since: str | None, until: str | None, zone: tzinfo) -> tuple[datetime | None, datetime | None]:
    first, last = days_between(since, until, zone)
    start = datetime.combine(first, time.min, zone) if first else None
    return start, datetime.combine(last, time.max, zone) if last else None


def read_day(option: str, written: str, zone: tzinfo) -> date:
    from retro_pipeline.records.loose import PLAUSIBLE_YEARS, read_time, shown

    try:
        moment = read_time(written)
    except ValueError:
        years = f"{PLAUSIBLE_YEARS[0]} to {PLAUSIBLE_YEARS[-1]}"
        raise RetroError(
            f"{option}: {shown(written)} is not a clear date from {years}; write it like 2026-01-15."
        ) from None
    return (moment.astimezone(zone) if moment.tzinfo else moment).date()
