"""The command that writes a crew run's post-mortem."""

import logging
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from retro_pipeline.cli.options import AllProjects, Json, Offline, Project, one_project
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import refuse_links_from_clone, write_if_changed, write_output

log = logging.getLogger(__name__)


def crew(
    work_dir: Annotated[Path, typer.Argument(metavar="WORK_DIR", help="A run's folder, such as work/cmd_007.")],
    mode: Annotated[
        str | None, typer.Option(metavar="full|light", help="light looks at successes only. Default: by the run.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Its report, if that is kept elsewhere.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: WORK_DIR/retrospective.md.")] = None,
    trigger: Annotated[
        Literal["auto", "manual"] | None, typer.Option(help="For the front matter. Default: manual with --mode.")
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Write the post-mortem of a claude-crew run. No model is needed.

    Example: retro crew work/cmd_007
    """
    from retro_pipeline.integrations.crew.parsing.folders import input_files
    from retro_pipeline.integrations.crew.parsing.settings import CONFIG, LOCAL_CONFIG
    from retro_pipeline.integrations.crew.post_mortem import post_mortem
    from retro_pipeline.integrations.crew.report import front_matter, render_post_mortem

    folder, report = work_dir.expanduser().resolve(), report and report.expanduser().resolve()
    if not (project or os.environ.get("RETRO_PROJECT")) and folder.parent.name == "work" and folder.parent.is_dir():
        project = folder.parent.parent
    target = (output or folder / "retrospective.md").expanduser()
    if folder.is_file() and not output:
        raise RetroError(f"{folder} is a file; name the run's folder.")
    if target.is_dir():
        raise RetroError(f"--output: {target} is a folder; name a file.")
    settings = (folder / CONFIG, folder.parent.parent / CONFIG, folder.parent.parent / LOCAL_CONFIG)
    if target.resolve() in {one.resolve() for one in (*input_files(folder), *settings, report or folder)}:
        raise RetroError(f"--output: {target} is one of the run's own files, and is not overwritten.")
    refuse_links_from_clone((output or work_dir).expanduser())
    workspace = one_project("crew", project, all_projects)
    found = post_mortem(workspace, folder, mode, trigger or ("manual" if mode else "auto"), report, offline)
    (write_output if output else write_if_changed)(target, render_post_mortem(found))
    for warning in found.warnings:
        log.warning("%s", warning)
    issues = list(dict.fromkeys(one.pattern for one in found.failures))
    successes = [one.pattern for one in found.successes]
    adopted = [one for one in found.outcome.proposals if one.state == "open"]
    if as_json:
        patterns = {"failure_patterns": issues, "success_patterns": successes, "trends": found.trends}
        notes = {"errors": found.missing, "warnings": found.warnings, "path": target}
        print_json(front_matter(found) | patterns | {"proposals": found.outcome.proposals} | notes)
    if found.missing:
        raise RetroError(f"{' '.join(found.missing)} {target} says so.")
    if not as_json:
        say(
            f"{sum(one.is_done for one in found.run.tasks)} of {len(found.run.tasks)} done, {found.mode} mode.",
            lead=f"{found.run.run_id}:",
        )
        for lead, names in (("Issues:", issues), ("Successes:", successes)):
            say(f"{'; '.join(names)}.", lead=lead) if names else None
        for proposal in adopted:
            say(proposal.title, lead=proposal.id, indent=2)
        say(str(target), lead="Post-mortem:", wrap=False)
