"""Splits the sessions into the groups that `retro compare` sets side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from retro_pipeline.analysis.comparison import FEWEST_TO_COMPARE, compare
from retro_pipeline.analysis.rates import rate_in, tally_of
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip
from retro_pipeline.proposals.journal import approvals_in_force, find_proposal
from retro_pipeline.records.comparisons import Comparison, ModelChange
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import MEASURES
from retro_pipeline.records.results import Rate
from retro_pipeline.records.rules import WrittenRule
from retro_pipeline.store.lookup import by_id_or_prefix
from retro_pipeline.store.store import Store

FIELDS = ("model", "agent", "person", "project")


@dataclass(frozen=True)
class GroupFigures:
    name: str
    sessions: int
    measures: dict[str, Rate]


@dataclass(frozen=True)
class SideBySide:
    groups: list[GroupFigures]  # the baseline first
    comparisons: list[Comparison]  # of each other group that is large enough, with the baseline
    left_out: int = 0  # sessions that name no group


def by_field(sessions: Sequence[Session], field: str) -> SideBySide:
    """The largest group is the baseline. The others come by name, so that their order is no ranking."""
    groups = grouped_by([one for one in sessions if getattr(one, field)], field)
    largest = max(sorted(groups), key=lambda name: len(groups[name]), default=None)
    ordered = {name: groups[name] for name in sorted(groups, key=lambda name: (name != largest, name))}
    return _side_by_side(ordered, field, left_out=len(sessions) - sum(map(len, groups.values())))


def around(sessions: Sequence[Session], moment: datetime) -> SideBySide:
    groups = {
        "before": [one for one in sessions if one.timestamp < moment],
        "after": [one for one in sessions if one.timestamp >= moment],
    }
    return _side_by_side(groups, "")


def _side_by_side(groups: dict[str, list[Session]], field: str, left_out: int = 0) -> SideBySide:
    figures = [
        GroupFigures(name, len(own), {key: rate_in(tally, MEASURES[key]) for key in tally.sums})
        for name, own in groups.items()
        for tally in [tally_of(own)]
    ]
    comparisons = [
        compare(baseline, groups[baseline], name, groups[name], split_by=field)
        for baseline in list(groups)[:1]
        for name in list(groups)[1:]
        if min(len(groups[baseline]), len(groups[name])) >= FEWEST_TO_COMPARE
    ]
    return SideBySide(figures, comparisons, left_out)


def moment_of(store: Store, identifier: str) -> tuple[datetime, str] | None:
    """Returns the time from which a written rule, an approved proposal or a new model held, and what it is."""
    if rule := by_id_or_prefix(store, WrittenRule, "rule_id", identifier):
        if not rule.since:
            raise RetroError(f"It is not known when the rule at {rule.path}:{rule.line} was written; git would tell.")
        return rule.since, f"the rule “{clip(rule.text, 100)}”"
    if proposal := find_proposal(store, identifier):
        if not (entry := next((one for one in approvals_in_force(store) if one.proposal_id == proposal.id), None)):
            raise RetroError(f"{proposal.id} is not approved, so no session has had it.")
        return entry.in_force_after + timedelta.resolution, f"the approval of {proposal.id}"
    if change := by_id_or_prefix(store, ModelChange, "change_id", identifier):
        return change.changed_at, f"the change from {change.old_model} to {change.new_model}"
    return None
