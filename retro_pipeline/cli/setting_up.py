"""The commands that connect a project to Claude Code and Codex."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from retro_pipeline.cli.options import AllProjects, Json, Project, one_project
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.holdout import OFFERED_HOLDOUT_RATE
from retro_pipeline.core.text import counted
from retro_pipeline.store.opening import has_store

if TYPE_CHECKING:
    from retro_pipeline.installation.changes import Plan

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show every line that would change, and change nothing.")]

_TRIALS = (
    "Lessons are written after a bad patch, so things get better after them whether they work or not. To tell which "
    f"really help, each can be withheld at random from {OFFERED_HOLDOUT_RATE:.0%} of its sessions, "
    "and a third of those "
    "sessions then get no lesson or known fix at all. Approved rules are never withheld."
)


def init(
    shared: Annotated[
        bool, typer.Option("--shared", help="Write the hooks so that they can be committed, for every clone.")
    ] = False,
    trials: Annotated[
        bool | None, typer.Option("--trials/--no-trials", help="Withhold lessons at random, to see which help.")
    ] = None,
    offline: Annotated[
        bool | None, typer.Option("--offline/--online", help="Whether background runs may download the model.")
    ] = None,
    codex: Annotated[
        bool | None,
        typer.Option("--codex/--no-codex", help="Add the hooks for Codex too. By default, if it is in use."),
    ] = None,
    dry_run: DryRun = False,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Set this project up: hooks for Claude Code and Codex, skills, the MCP server and a policy. What is there stays.

    Example: retro init --trials
    """
    from retro_pipeline.installation.policy_text import HOLDOUT_KEY
    from retro_pipeline.installation.setting_up import apply_init, plan_init
    from retro_pipeline.lessons.hook_index import published
    from retro_pipeline.sources.policy_file import read_policy

    workspace = one_project("init", project, all_projects)
    stated = read_policy(workspace)
    is_undecided = trials is None and HOLDOUT_KEY not in stated.lines and not stated.policy.experiments.holdout_rate
    if can_ask := is_undecided and not (as_json or dry_run) and sys.stdin.isatty() and sys.stdout.isatty():
        say(_TRIALS, lead="Trials.")
        trials = typer.confirm("Turn trials on?", default=False) or None
    plan = plan_init(workspace, shared, None if trials is None else OFFERED_HOLDOUT_RATE * trials, codex)
    if dry_run:
        return _print_plan(plan, as_json, is_done=False)
    apply_init(plan)
    if offline is not None:
        workspace.write_settings(replace(workspace.read_settings(), offline_in_background=offline))
    with published(workspace) as current:
        ready, policy = sum(lesson.is_delivered for lesson in current.lessons), current.policy
    _print_plan(plan, as_json, is_done=True, lessons=ready, holdout_rate=policy.experiments.holdout_rate)
    if as_json:
        return None
    say(f"{counted(ready, 'lesson is', 'lessons are')} ready for the agent's next session.", lead="\nLessons.")
    say("End a session with /retrospect, or `retro record`, to add what it learned.")
    if policy.automation.run_after_sessions:
        every = counted(policy.automation.meta_retrospect_every_n_sessions, "session")
        model = (
            ""
            if workspace.read_settings().offline_in_background
            else " The first that meets a learning downloads the embedding model (90 MB) if it is missing."
        )
        say(f"One starts in the background after every {every}.{model}", lead="\nRuns.")
    if not has_store(workspace):
        say("`retro run` reads the history that you already have, and finds what fixed its errors.")
    if rate := policy.experiments.holdout_rate:
        say(f"On: each lesson is withheld from {rate:.0%} of its sessions, at random.", lead="\nTrials.")
    elif is_undecided and not can_ask:
        say(f"Off. {_TRIALS} `retro init --trials` turns that on.", lead="\nTrials.")
    return None


def uninstall(
    dry_run: DryRun = False, project: Project = None, all_projects: AllProjects = False, as_json: Json = False
) -> None:
    """Take out what `retro init` put in. Your history and whatever you edited stay.

    Example: retro uninstall --dry-run
    """
    from retro_pipeline.installation.setting_up import apply_uninstall, plan_uninstall

    plan = plan_uninstall(one_project("uninstall", project, all_projects))
    if not dry_run:
        apply_uninstall(plan)
    _print_plan(plan, as_json, is_done=not dry_run)


def _print_plan(plan: "Plan", as_json: bool, is_done: bool, **facts: object) -> None:
    changes = list(plan.changes.values())
    if as_json:
        rows = [{"path": one.path, "action": one.action, "purpose": one.purpose, "diff": one.diff} for one in changes]
        print_json({"project": plan.workspace.root, "is_done": is_done, "changes": rows, "notes": plan.notes, **facts})
        return
    say("" if changes else "nothing to change.", lead=f"In {plan.workspace.root}:", wrap=False)
    for change in changes:
        verb = f"{change.action.capitalize()}d" if is_done else f"Would {change.action}"
        say(f"{verb} {change.path}: {change.purpose}", indent=2)
        # The hooks' many lines are told by their purpose; a line of the person's own file is worth seeing.
        for line in change.diff if not is_done or (change.action == "change" and len(change.diff) <= 4) else ():
            say(line, indent=4, wrap=False)
    for note in plan.notes:
        say(note)


def doctor(project: Project = None, all_projects: AllProjects = False, as_json: Json = False) -> None:
    """Check that lessons and enforced rules reach your agents here. Exits with 1 if something is in the way.

    Example: retro doctor
    """
    from retro_pipeline.installation.doctor import examine

    checks = examine(one_project("doctor", project, all_projects))
    is_sound = all(check.status != "problem" for check in checks)
    if as_json:
        print_json({"ok": is_sound, "checks": checks})
    for check in () if as_json else checks:
        say(check.detail, lead=f"{check.status:<8}{check.name + ':':<7}")
    if not is_sound:
        raise typer.Exit(1)
