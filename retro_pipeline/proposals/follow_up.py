"""What has happened since a proposal was approved."""

from collections.abc import Iterator, Sequence

from retro_pipeline.core.text import counted
from retro_pipeline.proposals.drafting.drafts import RULES_FILE
from retro_pipeline.proposals.drafting.issues import could_show, had_the_habit
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.preferences import Preference
from retro_pipeline.records.proposals import Instruction
from retro_pipeline.records.rules import AuditedRule
from retro_pipeline.rules.wording import describe_enforcement
from retro_pipeline.store.store import Between, Store

_STATES = {
    "resolved": "The pattern is resolved.",
    "regressed": "The pattern has regressed: it stayed away, and came back.",
}


def since_approval(store: Store, entry: JournalEntry, sessions: Sequence[Session]) -> str:
    return " ".join(_news(store, entry, sessions)) or "Nothing measures its effect."


def _news(store: Store, entry: JournalEntry, sessions: Sequence[Session]) -> Iterator[str]:
    proposal, end = entry.proposal, entry.in_force_after
    if not (entry.patches or any(edit.operation in ("retire_lesson", "enforce_rule") for edit in proposal.edits)):
        yield "Its approval changed no file."
    if any((edit.operation, edit.path) == ("add_rule", RULES_FILE) for edit in proposal.edits) and not store.first(
        Instruction, proposal_id=proposal.id
    ):
        yield "Its rule is no longer in the file."
    later = {one.session_id for one in sessions if one.timestamp > end}
    for subject in proposal.followed_ids:
        if pattern := store.first(Pattern, pattern_id=subject):
            met = dict(store.values(Failure, "session_id origin", pattern_id=subject))
            witnesses = could_show(min(met.values(), default="evidence"), sessions)
            yield _before_and_after({one.session_id: one.session_id in met for one in witnesses}, later)
            yield from [_STATES[pattern.state]] if pattern.state in _STATES else []
        elif rule := store.first(AuditedRule, rule_id=subject, enforced=Between()):
            yield describe_enforcement(rule)
        elif subject.startswith("habit-"):
            had = {one.session_id: had_the_habit(subject, one) for one in sessions}
            yield _before_and_after({id_: not has for id_, has in had.items() if has is not None}, later)
        elif preference := store.first(Preference, name=subject):
            yield _of_preference(preference, len(later))


def _of_preference(preference: Preference, later: int) -> str:
    if preference.state == "deprecated" or not later:
        return "It is deprecated." if preference.state == "deprecated" else "There has been no session since."
    again = f"You have said it again in {preference.reinforcements:,} of {counted(later, 'session')} since."
    return again + (f" The counter against it is at {preference.opposition:g}." if preference.opposition else "")


def _before_and_after(is_affected: dict[str, bool], later: set[str]) -> str:
    after, before = ([flag for id_, flag in is_affected.items() if (id_ in later) is side] for side in (True, False))
    if not after:
        return "No session since could show it."
    earlier = f"{sum(before):,} of {len(before):,}"
    return f"It came up in {sum(after):,} of {counted(len(after), 'session')} since, against {earlier} before."
