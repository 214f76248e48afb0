"""Proposals as the terminal shows them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from retro_pipeline.cli.terminal import say
from retro_pipeline.core.changes import Change
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.text import counted
from retro_pipeline.core.workspace import Workspace

if TYPE_CHECKING:
    from retro_pipeline.proposals.approval.decisions import Decided
    from retro_pipeline.records.proposals import Proposal
    from retro_pipeline.reports.queries.proposals import ProposalFindings

_HELD_SHOWN = 10


def as_document(workspace: Workspace, proposal: "Proposal", made: Sequence[Change] | None = None) -> dict[str, object]:
    from retro_pipeline.reports.queries.proposals import would_change

    changes, obstacle = would_change(workspace, proposal) if made is None else (made, None)
    rows = [{"path": one.path, "action": one.action, "diff": one.diff} for one in changes]
    return asdict(proposal) | {"changes": rows, "obstacle": obstacle}


def print_changes(changes: Sequence[Change]) -> None:
    for change in changes:
        say(
            f"{change.path}{' (new)' * (change.action == 'create')}{' (removed)' * (change.after is None)}",
            indent=2,
            style="bold",
        )
        for line in change.diff:
            say(line, indent=4, style="green" if line[0] == "+" else "red")


def print_decision(done: "Decided", is_dry_run: bool = False) -> None:
    proposal = done.proposal
    outcome = "would do this" if is_dry_run else f"is {proposal.state}"
    if proposal.state == "open" and not is_dry_run and any(edit.operation == "enforce_rule" for edit in proposal.edits):
        outcome = "is undone, and no hook enforces it"
    if done.not_made and not done.changes:
        outcome = "would change nothing" if is_dry_run else "is noted in the journal, and nothing was changed"
    say(proposal.title, lead=f"{proposal.id} {outcome}:")
    print_changes(done.changes)
    for sentence in done.not_made:
        say(sentence, indent=2)
    # No diff shows the retiring of a lesson, or a change that is the person's to make.
    if (is_dry_run or proposal.state == "approved") and not any(edit.path for edit in proposal.edits):
        say(proposal.proposed_change, indent=2)


def print_obstacles(workspace: Workspace, proposal: "Proposal") -> None:
    """Says so if a rule that has just been enforced cannot reach the agent."""
    from retro_pipeline.installation.agents import enforcement_obstacles

    if proposal.state == "approved" and any(edit.operation == "enforce_rule" for edit in proposal.edits):
        for obstacle in enforcement_obstacles(workspace):
            say(obstacle, lead="Not yet in force:", indent=2)


def print_proposal(workspace: Workspace, proposal: "Proposal", place: str = "") -> None:
    from retro_pipeline.proposals.approval.edits import YOURS_TO_MAKE
    from retro_pipeline.reports.queries.proposals import would_change

    say(f"{proposal.title} {place}".strip(), lead=f"\n{proposal.id}")
    changes, obstacle = would_change(workspace, proposal)
    facts = {
        "Problem" if proposal.type == "improvement" else "Evidence": proposal.problem,
        "Cause": proposal.root_cause,
        "Scope": proposal.details.get("scope"),
        "Priority": proposal.details.get("priority"),
        # A diff says it better, unless there is more to say.
        "Change": proposal.proposed_change if not changes or proposal.key.startswith("reword") else None,
        "Note": None if proposal.edits else YOURS_TO_MAKE,
        "Expect": proposal.expected_impact,
        "In the way": obstacle,
    }
    for label, text in facts.items():
        if text:
            say(text, lead=f"{label}:", indent=2)
    if proposal.scores:
        say(f"{proposal.total:g}", lead="Score:", indent=2)
    for score in proposal.scores:
        say(f"{score.name} {score.value}: {score.reason}", indent=4, style="dim")
    print_changes(changes)


def print_the_rest(found: "ProposalFindings", everything: Sequence["Proposal"], command: Commands) -> None:
    others = [one for one in everything if one.state not in ("open", "held")]
    lines = {
        "Held": [_line(one) for one in found.held[: None if everything else _HELD_SHOWN]],
        **{
            state.capitalize(): [_line(one) for one in others if one.state == state]
            for state in ("approved", "rejected", "dropped")
        },
        "Rules that contradict each other": [one.message for one in found.rules if one.kind == "contradiction"],
    }
    for heading, items in lines.items():
        if items:
            say(lead=f"\n{heading}")
        for item in items:
            say(f"- {item}", indent=2)
    if found.dropped and not everything:
        alike = f", {found.like_rejected_ones} for resembling what you rejected" if found.like_rejected_ones else ""
        say(f"\nDropped: {counted(len(found.dropped), 'draft')}{alike}. {command('review --all')} says why.")
    if found.open or found.held:
        decide = f"Decide with {command('approve ID')} or {command('reject ID --reason TEXT')}."
        say(f"\n{decide} {command('audit ID')} shows the evidence.")


def _line(proposal: "Proposal") -> str:
    total = f" ({proposal.total:g})" if proposal.total else ""
    return " ".join(
        filter(None, (f"{proposal.id}{total} {proposal.title.rstrip('.')}.", proposal.reason, proposal.since))
    )
