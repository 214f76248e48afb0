"""The commands that run the pipeline."""

import logging
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retro_pipeline.cli.last_summary import keep_summary, noting_warnings, stamp_before, summary_that_holds
from retro_pipeline.cli.options import AllProjects, Json, Offline, Project
from retro_pipeline.cli.summary import Summary
from retro_pipeline.cli.terminal import print_json, progress_display, say
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.file_stamps import ConsultedFiles
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store.opening import require_store

if TYPE_CHECKING:
    from retro_pipeline.engine.run import Run

log = logging.getLogger(__name__)


def run(
    transcripts: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Take every transcript under DIR as this project's, from now on. Repeatable."),
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if there are alerts.")] = False,
    as_json: Json = False,
) -> None:
    """Read what is new, update every figure, and write the dashboard.

    It also writes the HTML page and any periodic report that is overdue. A second run waits for the first.

    Example: retro run --transcripts ~/exported-sessions
    """
    workspace = Workspace.locate(project, all_projects)
    folders = [folder.expanduser() for folder in transcripts or ()]
    for folder in folders:
        if not folder.is_dir():
            cause = "is a file; name the folder that holds it" if folder.exists() else "does not exist"
            raise RetroError(f"--transcripts: {folder} {cause}.")
    summary, new_sessions = summary_that_holds(workspace, offline) if workspace.knows_transcripts(folders) else None, 0
    if not summary:
        summary, new_sessions = execute(workspace, offline, lambda _: workspace.remember_transcripts(folders))
    summary.print(new_sessions, as_json, Commands.from_this_shell(workspace))
    if check and summary.has_alerts:
        raise typer.Exit(1)


def rebuild(
    project: Project = None, all_projects: AllProjects = False, offline: Offline = False, as_json: Json = False
) -> None:
    """Derive batches and figures afresh from the stored sessions, in time order and under today's policy.

    It needs no transcript: sessions are judged again from their stored events. Your decisions, the proposals' ids and
    the deliveries stay.

    Example: retro rebuild
    """
    from retro_pipeline.metrics.batches import forget_batches

    workspace = Workspace.locate(project, all_projects)
    require_store(workspace)
    summary, new_sessions = execute(workspace, offline, lambda run: forget_batches(run.store))
    summary.print(new_sessions, as_json, Commands.from_this_shell(workspace))


def mute(
    identifier: Annotated[str, typer.Argument(metavar="ID", help="A pattern's id, or that of an alert about it.")],
    undo: Annotated[bool, typer.Option("--undo", help="Let it alert again.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Silence a pattern's alerts until it gets worse.

    It also stays out of the verdict and the rate alert, until it becomes clearly more frequent.

    Example: retro mute pat-0123456789
    """
    from retro_pipeline.metrics.muting import set_muted

    workspace = Workspace.locate(project, all_projects)
    require_store(workspace)
    found: list[str] = []
    execute(workspace, offline, lambda run: found.extend(set_muted(run, identifier, muted=not undo)), asks_model=False)
    subject, title = found
    if as_json:
        print_json({"id": subject, "title": title, "muted": not undo})
    elif undo:
        say(f"“{title}” can alert again.")
    else:
        # Only a pattern has a history in which it could be seen to get worse.
        end = "it becomes clearly more frequent, or " if subject.startswith("pat-") else ""
        say(f"“{title}” is muted until {end}you run {Commands.from_this_shell(workspace)(f'mute {subject} --undo')}.")


def demo(
    project: Project = None, all_projects: AllProjects = False, offline: Offline = False, as_json: Json = False
) -> None:
    """Run the whole pipeline on a synthetic history, kept apart from your own.

    It is written to .claude/retro/demo. Give that folder to any other command as --project.

    Example: retro demo
    """
    from retro_pipeline.simulation.demo import write_demo

    host = Workspace.locate(project, all_projects)
    host.prepare()
    workspace = Workspace(host.state / "demo")
    if workspace.root.exists():
        shutil.rmtree(workspace.root)
    write_demo(workspace)
    summary, new_sessions = execute(workspace, offline, lambda _: None)
    summary.print(new_sessions, as_json, Commands.from_this_shell(workspace))


def dev(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 3000, or the next free one.")] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
) -> None:
    """Open Dagster's UI on this machine, with the sensor and the schedule running.

    Example: retro dev --port 3001
    """
    from retro_pipeline.orchestration.instance import dev_server, open_instance
    from retro_pipeline.sources.policy_file import read_policy

    workspace = Workspace.locate(project, all_projects)
    read_policy(workspace)
    command, variables = dev_server(workspace, port, offline)
    # Dagster puts its working directory on the import path and reads files there; a user's project must not be it.
    os.chdir(workspace.dagster_home)
    os.umask(0o077)
    open_instance(workspace).dispose()  # creates it whole, mends what a crash has left, or says what is wrong
    if os.name == "nt":  # Windows cannot replace a process
        raise typer.Exit(subprocess.call(command, env=variables))
    os.execve(command[0], command, variables)


def execute(
    workspace: Workspace, offline: bool, prepare: "Callable[[Run], object]", asks_model: bool = True
) -> tuple[Summary, int]:
    """Materialise every asset, after `prepare` has had the store to itself, and count the new sessions."""
    with progress_display() as report_progress, noting_warnings() as warnings, ConsultedFiles() as consulted:
        from retro_pipeline.engine.run import RunOptions, open_run
        from retro_pipeline.history.ingest import FileSearch

        with open_run(
            workspace, RunOptions(offline=offline, asks_model=asks_model, report_progress=report_progress)
        ) as current:
            lasting = _warn([*workspace.state_warnings(), *current.policy_file.warnings])
            prepare(current)
            before = stamp_before(workspace, offline) if asks_model else None
            current.resource(FileSearch)  # other processes read while this one imports the rest

            from retro_pipeline.cli.summarising import summarise
            from retro_pipeline.orchestration.idle import has_nothing_to_do, idle_until
            from retro_pipeline.proposals.journal import missing_changes
            from retro_pipeline.reports.dashboard import findings_of

            new_sessions = 0
            if not has_nothing_to_do(current):
                from retro_pipeline.orchestration.launch import materialise_all

                new_sessions = materialise_all(current)
            lasting += _warn(missing_changes(workspace, current.store))
            summary = summarise(findings_of(current), lasting)
            # A step that has warned, as of a model that it could not download, tries again in the next run.
            if before and warnings <= {*lasting}:
                keep_summary(workspace, summary, before, consulted, idle_until(current))
            return summary, new_sessions


def _warn(warnings: list[str]) -> list[str]:
    for warning in warnings:
        log.warning("%s", warning)
    return warnings
