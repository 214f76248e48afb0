"""Puts a run's drafts through the project's selection, and counts the preference signals in its request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from retro_pipeline.engine.run import Run
from retro_pipeline.history.merging import SourcedRecord, merge_session, merge_signals
from retro_pipeline.proposals.drafting.drafts import Draft
from retro_pipeline.proposals.drafting.from_preferences import preference_drafts
from retro_pipeline.proposals.preferences.steps import count_preferences, stored_signals
from retro_pipeline.proposals.selection import select_proposals
from retro_pipeline.proposals.steps import selection_context
from retro_pipeline.records.policy import Proposing
from retro_pipeline.records.preferences import Preference
from retro_pipeline.records.proposals import Proposal
from retro_pipeline.records.session_record import SessionRecord


@dataclass
class Outcome:
    proposals: list[Proposal] = field(default_factory=list)
    # This run calls for these too, and a person has decided on them already.
    decided: list[Proposal] = field(default_factory=list)
    moved: list[tuple[Preference, float]] = field(default_factory=list)  # each with its counter before


def propose(
    run: Run, drafts: Sequence[Draft], limits: Proposing, records: Mapping[Path, SessionRecord], is_the_latest: bool
) -> Outcome:
    """Makes proposals from a run.

    `records` are the earlier runs' and, last, this one's. Proposals are stored, so that they can be approved.
    """
    with run.store.transaction():
        context = selection_context(run)
        stored = {one.key: one for one in context.earlier}
        moved = _moved(run, records)
        approved = [one for one in context.earlier if one.state == "approved"]
        drafts = [*drafts, *preference_drafts(run.store, [one for one, _ in moved], approved)]
        for draft in drafts:
            draft.doubt = (
                None if draft.proposal.type == "knowledge" else draft.doubt
            )  # the post-mortem has room for LOW
        # Its limits are for one run, whatever else is open.
        earlier = [replace(one, opened_in=None) for one in context.earlier]
        found = select_proposals(
            drafts, replace(context, settings=limits, earlier=earlier, most_knowledge=limits.max_open)
        )
        # What a later run has shown of the same change stands.
        fresh = [one for one in found if is_the_latest or one.key not in stored]
        run.store.save(
            [replace(one, opened_in=old.opened_in if (old := stored.get(one.key)) else None) for one in fresh]
        )
    own = (stored.get(one.proposal.key) for one in drafts)
    return Outcome(
        found, list({one.id: one for one in own if one and one.state in ("approved", "rejected")}.values()), moved
    )


def _moved(run: Run, records: Mapping[Path, SessionRecord]) -> list[tuple[Preference, float]]:
    *_, last = records.values()
    if not last.signals:
        return []
    sourced_records = [[SourcedRecord(record, str(path))] for path, record in records.items()]
    signals, sessions = stored_signals(run.store)
    runs = {own[0].record.session_id: merge_session(own, run.workspace.name) for own in sourced_records}
    signals = [
        one for one in signals if one.session_id not in runs and sessions[one.session_id].timestamp <= last.timestamp
    ]
    signals += [one for own in sourced_records for one in merge_signals(own, None)]
    others = [replace(one) for one in signals if one.session_id != last.session_id]
    before = {one.name: one for one in count_preferences(run, others, sessions | runs)}
    return [
        (one, old.counter if old else 0)
        for one in count_preferences(run, signals, sessions | runs)
        for old in [before.get(one.name)]
        if (one.counter, one.opposition) != ((old.counter, old.opposition) if old else (0, 0))
    ]
