"""`retro team`: many projects and people, on PostgreSQL and Celery."""

import os
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from retro_pipeline.cli import running
from retro_pipeline.cli.options import AllProjects, Json, Offline, Project
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.team import EVERYONE, TEAM_VARIABLE, Team, TeamSettings, require_extra
from retro_pipeline.core.text import counted, listed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store.opening import require_store

Folder = Annotated[Path | None, typer.Option("--team", metavar="DIR", help="The team's folder. Default: RETRO_TEAM.")]
Name = Annotated[
    str | None,
    typer.Option(help="The project's name in the team. Default: the end of its git remote, else of its folder."),
]
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="The UI's. Default: 3000, or another free one.")]

_HELP = "Many projects and people, on shared servers.\n\nExample: retro team up --team ~/team"
app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help=_HELP)


def _team(folder: Path | None) -> Team:
    team = Team.locate(folder)
    require_extra()
    os.environ[TEAM_VARIABLE] = str(team.root)  # for the job, and the processes that we start
    return team


def init(
    database: Annotated[str, typer.Option(metavar="URL", help="Such as postgresql://retro@db.example.com/retro.")],
    broker: Annotated[str, typer.Option(metavar="URL", help="Such as redis://queue.example.com:6379/0.")],
    folder: Folder = None,
) -> None:
    """Set a team's folder up for your own PostgreSQL and Redis.

    Passwords come from ~/.pgpass or PGPASSWORD, and from RETRO_BROKER_PASSWORD. Nothing is written unless both answer.

    Example: retro team init --team ~/team --database postgresql://retro@localhost/retro --broker redis://localhost/0
    """
    from retro_pipeline.integrations.team.setting_up import set_up

    set_up(team := _team(folder), TeamSettings(database, broker))
    say(f"Both servers answer. Wrote {team.settings_file}.", wrap=False)
    say("Now start `retro team worker` on each host, and `retro team ui` on one.")


def up(
    workers: Annotated[int, typer.Option(min=0, max=32, help="How many to start.")] = 2,
    with_ui: Annotated[bool, typer.Option("--ui/--no-ui", help="Also start Dagster's UI and the sensor.")] = True,
    port: Port = None,
    folder: Folder = None,
    offline: Offline = False,
) -> None:
    """Start PostgreSQL, Redis, workers and the UI on this machine, until Ctrl-C.

    `make team` runs this. A process that dies is restarted.

    Example: retro team up --team ~/team
    """
    if os.name == "nt":
        raise RetroError("Celery and Redis do not run on Windows. Use WSL; `retro team share` works anywhere.")
    from retro_pipeline.integrations.team.local_servers import free_port, local_servers
    from retro_pipeline.integrations.team.processes import Service, supervise

    team, port = _team(folder), port or free_port(preferred=3000)
    commands = {f"worker-{number}": ["worker", *["--offline"] * offline] for number in range(1, workers + 1)}
    commands |= {"ui": ["ui", "--port", str(port)]} if with_ui else {}
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _stop_once)
    with suppress(KeyboardInterrupt), local_servers(team) as services, ExitStack() as stack:
        logs = services[0].log.parent
        for name, arguments in commands.items():
            command = [sys.executable, "-m", "retro_pipeline", "team", *arguments]
            services.append(stack.enter_context(Service(name, command, logs)))
        say(f"PostgreSQL, Redis and {counted(workers, 'worker')} are running on 127.0.0.1. Ctrl-C stops them.")
        if with_ui:
            say(f"http://127.0.0.1:{port}", lead="UI:")
        say(str(logs), lead="Logs:", wrap=False)
        say(f"export {TEAM_VARIABLE}={team.root}", lead="In another shell:", wrap=False)
        say(f"retro team share {team.inbox / 'YOUR_NAME'}", lead="Then, in a project:", wrap=False)
        sys.stdout.flush()
        supervise(services)


def _stop_once(*_: object) -> None:
    """A second signal must not break off the stopping, or servers would be left behind."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def worker(folder: Folder = None, offline: Offline = False) -> None:
    """Be a Celery worker, which brings one workspace at a time up to date.

    Example: retro team worker --team ~/team
    """
    team = _team(folder)
    from retro_pipeline.orchestration.instance import OFFLINE_VARIABLE
    from retro_pipeline.orchestration.team_celery import work
    from retro_pipeline.orchestration.team_launch import team_instance

    os.umask(0o077)
    os.environ.update({OFFLINE_VARIABLE: "1"} if offline else {})
    with team_instance(team):
        pass
    work(team)


def ui(port: Port = None, folder: Folder = None) -> None:
    """Serve Dagster's UI on loopback, with the sensor that watches the inbox. A team needs one.

    Example: retro team ui --team ~/team --port 3001
    """
    team = _team(folder)
    from retro_pipeline.orchestration.team_launch import team_instance

    everyone = Workspace.in_team(team, EVERYONE)
    with team_instance(team):
        everyone.prepare()
    running.dev(port, everyone.root)


def run(
    only: Annotated[
        list[str] | None, typer.Argument(metavar="[WORKSPACE]...", help="Such as projects/shop. Default: all.")
    ] = None,
    folder: Folder = None,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Have the workers bring every dashboard up to date, and wait for them.

    Example: retro team run projects/shop --team ~/team
    """
    team = _team(folder)
    from retro_pipeline.integrations.team.workspaces import chosen_workspaces
    from retro_pipeline.orchestration.team_launch import run_team

    outcomes = run_team(team, chosen_workspaces(team, only or []), offline)
    if as_json:
        print_json(outcomes)
    else:
        for one in outcomes:
            result = f"{counted(one.sessions or 0, 'session')}, {one.new_sessions} new. {one.dashboard}"
            say(one.error or result, lead=f"{one.workspace}:", wrap=False)
    if failed := [one.workspace for one in outcomes if one.error]:
        raise RetroError(f"{listed(failed)} failed.")


def status(folder: Folder = None, as_json: Json = False) -> None:
    """Check the servers, and list the workers and workspaces.

    Example: retro team status --team ~/team
    """
    team = _team(folder)
    from retro_pipeline.integrations.team.setting_up import check_servers
    from retro_pipeline.integrations.team.workspaces import workspaces_of
    from retro_pipeline.orchestration.backlog import status_of
    from retro_pipeline.orchestration.team_celery import live_workers

    servers, workers = check_servers(team), live_workers(team)
    standings = [status_of(one) for one in workspaces_of(team)]
    if as_json:
        print_json({"servers": servers, "workers": workers, "workspaces": standings})
        return
    say(f"PostgreSQL {servers['postgresql']} and Redis {servers['redis']} answer.")
    say(", ".join(workers) or "None answers. Start one with `retro team worker`.", lead="Workers:")
    for one in standings:
        dashboard = f" {one.dashboard}" if one.dashboard else ""
        say(f"{counted(one.sessions, 'session')}, {one.state}.{dashboard}", lead=f"{one.workspace}:", wrap=False)


def share(
    inbox: Annotated[Path, typer.Argument(metavar="DIR", help="Your folder in the inbox, or one that you copy there.")],
    name: Name = None,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Read what is new here, and write each session, masked and without its transcript, for the team.

    It needs neither the extra nor the servers.

    Example: retro team share ~/team/inbox/$USER
    """
    from retro_pipeline.integrations.team.sharing import checked_inbox, own_name, share_sessions
    from retro_pipeline.store.opening import open_store

    workspace, inbox = Workspace.locate(project, all_projects), checked_inbox(inbox)
    name = own_name(workspace, name)
    running.execute(workspace, offline, lambda _: None)
    with open_store(workspace) as store:
        shared = share_sessions(store, inbox, name)
    if as_json:
        print_json(shared)
        return
    for project_name, count in sorted(shared.sessions.items()):
        say(f"{counted(count, 'session')} in {inbox / project_name}", wrap=False)
    if shared.sessions:
        say(f"{counted(shared.written, 'file is', 'files are')} new or changed.")
    else:
        say("There is no session to share. `retro run` says where it looks for them.")
    if shared.removed:
        say(f"Removed what you had forgotten: {listed(shared.removed)}. The team's stores need `retro forget` too.")


def move(
    person: Annotated[str, typer.Option(metavar="NAME", help="Whose sessions these are.")],
    name: Name = None,
    project: Project = None,
    all_projects: AllProjects = False,
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Copy a SQLite store, with its decisions, into the team's database. The old file stays.

    Example: retro team move --person $USER --project ~/code/shop --team ~/team
    """
    from retro_pipeline.integrations.team.moving import move_store

    team, source = _team(folder), Workspace.locate(project, all_projects)
    require_store(source)
    moved = move_store(source, team, person, name)
    if as_json:
        print_json({"workspace": moved.workspace.root, "rows": moved.rows, "files": moved.files})
        return
    rows = f"{counted(sum(moved.rows.values()), 'row')} of {counted(len(moved.rows), 'table')}"
    say(f"Copied and verified {rows}. They are now those of {moved.workspace.root}.", wrap=False)
    say(f"{source.database} stays as it was. `retro team share` sends the sessions that come after this.", wrap=False)


for _command in (up, init, worker, ui, run, status, share, move):
    app.command(short_help=(_command.__doc__ or "").splitlines()[0])(_command)
