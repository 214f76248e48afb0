"""Reads the decisions on proposals."""

from retro_pipeline.core.text import listed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.records.decisions import DecisionTime, JournalEntry
from retro_pipeline.records.history import ClusteredFailure, Failure
from retro_pipeline.records.proposals import Proposal
from retro_pipeline.store.lookup import current_pattern_id
from retro_pipeline.store.store import Store

# What `decisions_in_force` reads.
DECISIONS = (JournalEntry, DecisionTime, Failure, ClusteredFailure)


def decisions_in_force(store: Store) -> list[JournalEntry]:
    """Returns each proposal's last decision, unless it was undone; oldest first."""
    last = {entry.proposal_id: entry for entry in store.select(JournalEntry)}
    entries = sorted((one for one in last.values() if one.action != "undo"), key=lambda one: one.number)
    for entry in entries:
        follow_merges(store, entry.proposal)
    return entries


def approvals_in_force(store: Store) -> list[JournalEntry]:
    return [entry for entry in decisions_in_force(store) if entry.action == "approve"]


def follow_merges(store: Store, proposal: Proposal) -> None:
    """Keeps a proposal the same when its pattern is merged into another, or gets another id under a new model."""
    for place, old in enumerate(proposal.subject_ids):
        if old.startswith("pat-"):
            proposal.subject_ids[place] = new = current_pattern_id(store, old)
            proposal.key = proposal.key.replace(old, new)


def find_proposal(store: Store, identifier: str) -> Proposal | None:
    """Finds a proposal by its id, accepting `imp-1` for `IMP-001`."""
    prefix, _, number = identifier.strip().upper().rpartition("-")
    is_an_id = number.isascii() and number.isdigit() and len(number) < 10
    return store.first(Proposal, id=f"{prefix}-{int(number):03d}") if is_an_id else None


def missing_changes(workspace: Workspace, store: Store) -> list[str]:
    """Returns a warning for each file that approvals wrote and that is gone, as after `git clean`."""
    gone: dict[str, list[str]] = {}
    for entry in decisions_in_force(store):
        for name in {patch.path for patch in entry.patches if patch.added}:
            if not (workspace.root / name).exists():
                gone.setdefault(name, []).append(entry.proposal_id)
    return [
        f"{name} is gone, and with it what you approved as {listed(ids)}. Run `retro undo {ids[0]}`, and approve it "
        "again if you still want it."
        for name, ids in sorted(gone.items())
    ]
