"""The commands with which a person decides on proposals."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from retro_pipeline.cli.completion import proposal_ids
from retro_pipeline.cli.options import AllProjects, Json, Offline, Project, Reason, one_project, reading
from retro_pipeline.cli.proposal_text import (
    as_document,
    print_decision,
    print_obstacles,
    print_proposal,
    print_the_rest,
)
from retro_pipeline.cli.running import execute
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store.opening import require_store

if TYPE_CHECKING:
    from retro_pipeline.engine.run import Run
    from retro_pipeline.proposals.approval.decisions import Decided
    from retro_pipeline.records.proposals import Proposal

_ID = "A proposal's id, such as IMP-001."
UndecidedId = Annotated[str, typer.Argument(metavar="ID", help=_ID, autocompletion=proposal_ids("open"))]
DecidedId = Annotated[str, typer.Argument(metavar="ID", help=_ID, autocompletion=proposal_ids("approved", "rejected"))]
_CHOICES = "[a]pprove, [e]dit the words, [r]eject, [s]kip, [q]uit"


def review(
    everything: Annotated[
        bool, typer.Option("--all", help="List every proposal, dropped and decided ones too.")
    ] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Go through the open proposals: one by one in a terminal, else as a list.

    Example: retro review
    """
    from retro_pipeline.records.proposals import Proposal
    from retro_pipeline.reports.queries.proposals import gather_proposals

    workspace = one_project("review", project, all_projects)
    with reading(workspace) as store:
        found, stored = gather_proposals(store), store.select(Proposal)
    if as_json:
        return print_json([as_document(workspace, one) for one in (stored if everything else found.open)])
    if not found.open:
        say("No proposal needs a decision.")
    elif sys.stdin.isatty() and sys.stdout.isatty() and not everything:
        return _go_through(workspace, found.open, offline)
    for proposal in found.open:
        print_proposal(workspace, proposal)
    print_the_rest(found, stored if everything else (), Commands.from_this_shell(workspace))


def _go_through(workspace: Workspace, proposals: Sequence["Proposal"], offline: bool) -> None:
    """The store is locked only while a decision is written, never while the person thinks."""
    decided = 0
    try:
        for number, proposal in enumerate(proposals, 1):
            print_proposal(workspace, proposal, f"({number} of {len(proposals)})")
            if (answer := _ask(workspace, proposal, offline)) == "q":
                break
            decided += answer != "s"
    except typer.Abort:
        say()
    if decided:
        execute(workspace, offline, lambda _: None, asks_model=False)
        undo_command = Commands.from_this_shell(workspace)("undo ID")
        say(f"\n{undo_command} takes a decision back. The dashboard follows what each change does.")


def _ask(workspace: Workspace, proposal: "Proposal", offline: bool) -> str:
    from retro_pipeline.engine.run import RunOptions, open_run
    from retro_pipeline.proposals.approval import decisions

    while (answer := typer.prompt(f"\n{_CHOICES}", default="s").strip().lower()[:1]) not in ("s", "q"):
        try:
            if answer == "e":
                proposal = decisions.reworded(
                    proposal, typer.prompt("Its words", default=proposal.text, show_default=False)
                )
                print_proposal(workspace, proposal)
            elif answer in ("a", "r"):
                reason = typer.prompt("Why (optional)", default="", show_default=False)
                with open_run(workspace, RunOptions(offline=offline)) as run:
                    done = (decisions.approve if answer == "a" else decisions.reject)(run, proposal, reason)
                print_decision(done)
                print_obstacles(workspace, done.proposal)
                break
        except (RetroError, OSError) as error:
            say(str(error), lead="Not done:")
    return str(answer)


def approve(
    identifier: UndecidedId,
    text: Annotated[str | None, typer.Option(metavar="WORDS", help="Write these words in place of its own.")] = None,
    reason: Reason = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diff, and change nothing.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Make a proposed change, show its diff and note it in the journal.

    Example: retro approve IMP-001 --reason "Cost us an hour last week"
    """
    from retro_pipeline.proposals.approval import decisions

    def act(run: "Run", proposal: "Proposal") -> "Decided":
        return decisions.approve(run, proposal if text is None else decisions.reworded(proposal, text), reason, dry_run)

    _decide(one_project("approve", project, all_projects), identifier, act, offline, as_json, dry_run)


def reject(
    identifier: UndecidedId,
    reason: Reason = None,
    category: Annotated[bool, typer.Option("--category", help="Propose nothing more of its category either.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Turn a proposal down. It does not come back, in other words either.

    Example: retro reject IMP-002 --reason "We are replacing that linter"
    """
    from retro_pipeline.proposals.approval import decisions

    workspace = one_project("reject", project, all_projects)
    _decide(workspace, identifier, lambda run, one: decisions.reject(run, one, reason, category), offline, as_json)


def undo(
    identifier: DecidedId,
    reason: Reason = None,
    keep_edits: Annotated[
        bool, typer.Option("--keep-edits", help="If a file was edited since, take out only what the approval added.")
    ] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Take an approval or a rejection back. Files are restored byte for byte.

    Example: retro undo IMP-001
    """
    from retro_pipeline.proposals.approval import decisions

    workspace = one_project("undo", project, all_projects)
    _decide(workspace, identifier, lambda run, one: decisions.undo(run, one, reason, keep_edits), offline, as_json)


def _decide(
    workspace: Workspace,
    identifier: str,
    act: "Callable[[Run, Proposal], Decided]",
    offline: bool,
    as_json: bool,
    is_dry_run: bool = False,
) -> None:
    from retro_pipeline.engine.run import RunOptions, open_run
    from retro_pipeline.proposals.approval.decisions import proposal_named

    require_store(workspace)
    with open_run(workspace, RunOptions(offline=offline)) as run:
        run.policy  # noqa: B018  a bad policy is told before anything is written
        done = act(run, proposal_named(run.store, identifier))
    if as_json:
        outcome = {"is_done": not is_dry_run, "not_made": done.not_made}
        print_json(as_document(workspace, done.proposal, done.changes) | outcome)
    else:
        print_decision(done, is_dry_run)
        print_obstacles(workspace, done.proposal)
    sys.stdout.flush()
    if not is_dry_run:
        execute(workspace, offline, lambda _: None, asks_model=False)
