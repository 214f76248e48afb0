"""What the store says of proposals, rules and preferences, gathered for the dashboard and `retro review`."""

from dataclasses import dataclass

from retro_pipeline.core.changes import Change
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.proposals.approval.edits import planned
from retro_pipeline.proposals.journal import approvals_in_force
from retro_pipeline.proposals.rejections import CATEGORY_REJECTED, LIKE_REJECTED
from retro_pipeline.proposals.selection import SAME_AS_ANOTHER
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.preferences import Preference
from retro_pipeline.records.proposals import Proposal, RuleFinding
from retro_pipeline.store.store import Between, Store

_NEARLY_A_CANDIDATE, _PREFERENCES_SHOWN = 1.4, 10
_ORDER = ("improvement", "preference", "skill", "knowledge")


@dataclass(frozen=True)
class ProposalFindings:
    open: list[Proposal]
    held: list[Proposal]
    dropped: list[Proposal]
    approved: list[tuple[Proposal, JournalEntry]]  # the latest first
    rules: list[RuleFinding]
    preferences: list[Preference]  # those that are blocked, or well on their way

    @property
    def held_and_distinct(self) -> list[Proposal]:
        return [one for one in self.held if not one.reason.startswith(SAME_AS_ANOTHER)]

    @property
    def like_rejected_ones(self) -> int:
        return sum(one.reason.startswith((LIKE_REJECTED, CATEGORY_REJECTED)) for one in self.dropped)


def gather_proposals(store: Store) -> ProposalFindings:
    proposals = sorted(store.select(Proposal), key=lambda one: (_ORDER.index(one.type), -(one.total or 0)))
    by_id = {one.id: one for one in proposals}
    return ProposalFindings(
        open=[one for one in proposals if one.state == "open"],
        held=[one for one in proposals if one.state == "held"],
        dropped=[one for one in proposals if one.state == "dropped"],
        approved=[(by_id[one.proposal_id], one) for one in reversed(approvals_in_force(store))],
        rules=store.select(RuleFinding),
        preferences=store.select(
            Preference,
            state=["pending", "blocked"],
            counter=Between(_NEARLY_A_CANDIDATE),
            order_by="-counter",
            limit=_PREFERENCES_SHOWN,
        ),
    )


def would_change(workspace: Workspace, proposal: Proposal) -> tuple[list[Change], str | None]:
    """Returns the changes that approval would make to the files as they are now, or else what is in their way."""
    try:
        is_undecided = proposal.state in ("open", "held")
        return list(planned(workspace.root, proposal).changes.changes.values()) if is_undecided else [], None
    except (RetroError, OSError) as error:
        return [], str(error)
