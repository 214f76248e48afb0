"""The commands that find a session and tell its story."""

from datetime import tzinfo
from typing import Annotated

import typer

from retro_pipeline.cli.options import AllProjects, Json, Project, Since, Until, reading, times_between
from retro_pipeline.cli.terminal import print_json
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.text import listed
from retro_pipeline.core.workspace import Workspace

_SHOWN = 20


def sessions(
    query: Annotated[
        list[str] | None,
        typer.Argument(metavar="[QUERY]", help="Words that were said, or a file, agent, model, person or branch."),
    ] = None,
    sort: Annotated[
        str,
        typer.Option(
            metavar="KEY",
            help="time, pushback, cost, lost (lines), claims (unbacked), minutes, tokens, prompts, errors, denials or "
            "stops. The highest come first.",
        ),
    ] = "time",
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"The most to list. Default: {_SHOWN}; with --json, all.")
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Find sessions by their words, agent, model or person.

    A session must have every word of the query. Stops are the calls that a person refused, and their interrupts.

    Example: retro sessions migration --since 2026-02-01

    Example: retro sessions codex --sort pushback
    """
    from retro_pipeline.cli.session_text import print_sessions
    from retro_pipeline.reports.queries.session_search import SORTS, find_sessions
    from retro_pipeline.sources.policy_file import read_policy

    if (sort := sort.strip().lower()) not in SORTS:
        raise RetroError(f"--sort {sort}: sessions can be sorted by {listed(list(SORTS))}.")
    workspace = Workspace.locate(project, all_projects)
    zone: tzinfo = read_policy(workspace).policy.zone
    start, end = times_between(since, until, zone)
    with reading(workspace) as store:
        found = find_sessions(store, " ".join(query or ()), sort, start, end)
    if as_json:
        print_json([vars(one.session) | {"match": one.match} for one in found[:limit]])
    else:
        print_sessions(
            found, limit or _SHOWN, sort, zone, bool(query or since or until), Commands.from_this_shell(workspace)
        )


def show(
    identifier: Annotated[
        str, typer.Argument(metavar="SESSION", help="A session's id, or its start if that is unique.")
    ],
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Tell one session's story: what was asked, where it went wrong, what it cost, and what was kept.

    It is told from the store, so the transcript may be gone. With --json the texts come as they are stored.

    Example: retro show 0a1b2c3d
    """
    from retro_pipeline.cli.session_text import print_story
    from retro_pipeline.records.history import Session
    from retro_pipeline.records.loose import shown
    from retro_pipeline.reports.queries.session_story import tell_stories
    from retro_pipeline.sources.policy_file import read_policy
    from retro_pipeline.store.lookup import by_id_or_prefix

    workspace = Workspace.locate(project, all_projects)
    policy = read_policy(workspace).policy
    with reading(workspace) as store:
        if not (session := by_id_or_prefix(store, Session, "session_id", identifier.strip())):
            listing = Commands.from_this_shell(workspace)("sessions")
            raise RetroError(f"No stored session has the id {shown(identifier)}. {listing} lists them.")
        (story,) = tell_stories(store, [session])
    if as_json:
        print_json(story)
    else:
        print_story(story, policy.zone)
