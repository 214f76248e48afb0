"""The commands that audit the written rules, try checks for them, and enforce them."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retro_pipeline.cli.options import AllProjects, Json, Offline, Project, one_project, reading
from retro_pipeline.cli.proposal_text import as_document, print_changes, print_decision, print_proposal
from retro_pipeline.cli.rule_text import print_audit, print_breaches, print_trial
from retro_pipeline.cli.running import execute
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store.opening import require_store

if TYPE_CHECKING:
    from retro_pipeline.records.rules import Enforcement


def rules(
    everything: Annotated[bool, typer.Option("--all", help="Also list the rules that have no check.")] = False,
    draft: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Replay the checks in this YAML file on the history, and ask.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="With --draft: accept the checks without asking.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """See which written rules are followed, which helped, and what they name that does not exist.

    `retro audit RULE_ID` shows a rule's check and each breach.

    Example: retro rules

    Example: retro rules --all
    """
    from retro_pipeline.reports.export import export_rows
    from retro_pipeline.reports.queries.rules import gather_rules
    from retro_pipeline.sources.policy_file import read_policy

    workspace = one_project("rules", project, all_projects)
    if draft:
        return _try_checks(workspace, draft, yes, offline, as_json)
    if yes:
        raise RetroError("--yes accepts the checks of a file, so it needs --draft FILE.")
    with reading(workspace) as store:
        if as_json:
            return print_json(export_rows(store, "rules"))
        print_audit(
            gather_rules(store), read_policy(workspace).policy.zone, everything, Commands.from_this_shell(workspace)
        )


def _try_checks(workspace: Workspace, file: Path, yes: bool, offline: bool, as_json: bool) -> None:
    from retro_pipeline.rules.drafts import replay_drafts
    from retro_pipeline.rules.written_checks import planned_addition, read_checks
    from retro_pipeline.sources.policy_file import read_policy

    checks, problems = read_checks(file.expanduser())
    if problems or not checks:
        raise RetroError(problems[0] if problems else f"{file} has no check.")
    policy = read_policy(workspace).policy
    with reading(workspace) as store:
        trials = replay_drafts(workspace, store, policy, checks)
    changes = planned_addition(workspace.root, checks)
    for trial in () if as_json else trials:
        print_trial(trial, policy.zone)
    if not as_json:
        say()
        print_changes(list(changes.changes.values()))
    if is_accepted := yes or _agrees("Accept these checks?", "Nothing was changed. --yes accepts them.", as_json):
        changes.write()
        execute(workspace, offline, lambda _: None, asks_model=False)
    if as_json:
        print_json({"is_done": is_accepted, "rules": trials})
    elif is_accepted:
        say("They now count in `retro rules`. The hooks change only with `retro enforce` and `retro undo`.")


def _agrees(question: str, otherwise: str, as_json: bool) -> bool:
    if as_json:
        return False
    if sys.stdin.isatty() and sys.stdout.isatty():
        return bool(typer.confirm(f"\n{question}"))
    say(f"\n{otherwise}")
    return False


def enforce(
    identifier: Annotated[str, typer.Argument(metavar="RULE_ID", help="A rule's id, from `retro rules`.")],
    yes: Annotated[bool, typer.Option("--yes", help="Approve it without asking.")] = False,
    remind: Annotated[bool, typer.Option("--remind", help="Only remind the agent; refuse nothing.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Have a hook refuse what breaks a rule. It shows the check and its replay on the history, and asks.

    It is a proposal like any other, so `retro undo ID` ends it.

    Example: retro enforce rule-0a1b2c3d4e
    """
    from retro_pipeline.engine.run import RunOptions, open_run
    from retro_pipeline.installation.agents import enforcement_obstacles
    from retro_pipeline.proposals.approval.decisions import approve
    from retro_pipeline.proposals.enforcing import proposal_to_enforce, rule_to_enforce
    from retro_pipeline.rules.drafts import latest_breaches

    workspace, options = one_project("enforce", project, all_projects), RunOptions(offline=offline)
    mode: Enforcement = "remind" if remind else "refuse"
    require_store(workspace)
    with open_run(workspace, options) as run:
        rule, zone = rule_to_enforce(run, identifier), run.policy.zone
        proposal, breaches = proposal_to_enforce(run, rule, mode), latest_breaches(run.store, rule.rule_id)
    if not as_json:
        print_proposal(workspace, replace(proposal, scores=[]))  # they rank our own suggestions
        print_breaches(breaches, zone)
    # The store is not locked while the person thinks.
    if is_approved := yes or _agrees("Enforce it?", "Nothing was changed. --yes approves it.", as_json):
        with open_run(workspace, options) as run:
            proposal = proposal_to_enforce(run, rule, mode)
            with run.store.transaction():
                run.store.save([proposal])
            done = approve(run, proposal)
        proposal = done.proposal
    obstacles = enforcement_obstacles(workspace)
    if as_json:
        outcome = {"is_done": is_approved, "replay": breaches, "warnings": obstacles}
        print_json(as_document(workspace, proposal) | outcome)
    elif is_approved:
        say()
        print_decision(done)
        say(f"{Commands.from_this_shell(workspace)('undo', proposal.id)} ends it.", indent=2)
    for obstacle in () if as_json else obstacles:
        say(obstacle, lead="\nWarning:")
    sys.stdout.flush()
    if is_approved:
        execute(workspace, offline, lambda _: None, asks_model=False)
