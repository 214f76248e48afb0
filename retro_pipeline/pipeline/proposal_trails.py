"""The part of an audit that lies past the pattern: proposal, decisions, rule, and what has happened since."""

from retro_pipeline.pipeline.journal import follow_merges
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.proposals import Instruction, Proposal
from retro_pipeline.store.store import Store

_DONE = {"approve": "Approved", "reject": "Rejected", "undo": "Undone"}


def story_of(store: Store, proposal: Proposal) -> list[str]:
    """The decisions, where its rule is now, and the effect."""
    story = []
    for entry in store.select(JournalEntry, proposal_id=proposal.id):
        files = ", ".join(dict.fromkeys(patch.path for patch in entry.patches))
        story.append(
            f"{_DONE[entry.action]} by {entry.who} on {entry.decided_at:%Y-%m-%d %H:%M} UTC"
            + (f": “{entry.reason}”" if entry.reason else ".")
            + (f" That changed {files}." if files else "")
        )
    story += [
        f"Its rule is at {place}."
        for place in sorted({one.place for one in store.select(Instruction, proposal_id=proposal.id)})
    ]
    return story + ([f"Since then: {proposal.since}"] if proposal.since else [])


def proposals_about(store: Store, subject_id: str) -> tuple[list[str], list[str]]:
    """Their ids, and a line or more on each that was not dropped."""
    proposals = [one for one in store.select(Proposal) if one.state != "dropped"]
    for proposal in proposals:
        follow_merges(store, proposal)
    own = [one for one in proposals if subject_id in one.followed_ids]
    facts = [" ".join([f"{one.id} ({one.state}): {one.title.rstrip('.')}.", *story_of(store, one)]) for one in own]
    return [one.id for one in own], facts
