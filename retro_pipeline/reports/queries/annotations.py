"""The days on which the model, the policy or a rule changed, as charts and notes mark them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from typing import Any, Literal

from retro_pipeline.core.text import clip, listed
from retro_pipeline.records.bookkeeping import PolicyVersion
from retro_pipeline.records.comparisons import ModelChange
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import Instruction
from retro_pipeline.records.rules import WrittenRule
from retro_pipeline.store.queries import policy_switches
from retro_pipeline.store.store import Between, Store

_KEYS_NAMED = 3
_JUST_AFTER = timedelta(microseconds=1)


@dataclass(frozen=True, order=True)
class Annotation:
    day: date
    kind: Literal["model", "policy", "rule"]
    text: str
    subject_id: str = ""  # the rule or the change of model
    is_routine: bool = False  # rule files change all the time


def model_annotation(change: ModelChange, zone: tzinfo) -> Annotation:
    text = f"The model went from {change.old_model} to {change.new_model}."
    return Annotation(change.changed_at.astimezone(zone).date(), "model", text, change.change_id)


def policy_and_rule_annotations(store: Store, zone: tzinfo) -> list[Annotation]:
    return sorted(
        [
            *_policy_annotations(store, zone),
            *_decision_annotations(store, zone),
            *_written_rule_annotations(store, zone),
        ]
    )


def _policy_annotations(store: Store, zone: tzinfo) -> Iterator[Annotation]:
    """Annotates each change of policy at the first session that was analysed under it."""
    versions = {one.policy_id: one for one in store.select(PolicyVersion)}
    policies = {id_: _flat(one.content.model_dump(mode="json")) for id_, one in versions.items()}
    for position, old, new in policy_switches(store) if len(policies) > 1 else ():
        keys = [f"`{key}`" for key in policies[old] | policies[new] if policies[old].get(key) != policies[new].get(key)]
        if keys and (session := store.first(Session, position=position)):
            named = keys[:_KEYS_NAMED] + ([f"{len(keys) - _KEYS_NAMED} more"] if keys[_KEYS_NAMED:] else [])
            # It may be an old session that came late.
            earlier = {"position": Between(None, position), "timestamp": Between(None, versions[new].first_used_at)}
            newest = store.first(Session, order_by="-timestamp", **earlier) or session
            yield Annotation(
                newest.timestamp.astimezone(zone).date(), "policy", f"The policy changed: {listed(named)}."
            )


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= {f"{name}.{key}": one for key, one in value.items()} if isinstance(value, dict) else {name: value}
    return flat


def _decision_annotations(store: Store, zone: tzinfo) -> Iterator[Annotation]:
    approved: set[str] = set()
    for entry in store.select(JournalEntry):
        is_in_force = entry.action == "approve"
        if is_in_force == (entry.proposal_id in approved):
            continue  # a rejection, or its undoing
        approved ^= {entry.proposal_id}
        # Where a history is read in parts long after it happened, the sessions that follow are older than the decision.
        since = entry.in_force_after + _JUST_AFTER
        following = store.first(Session, timestamp=Between(since, entry.decided_at), order_by="timestamp")
        text = f"{entry.proposal_id} was {'approved' if is_in_force else 'undone'}: {clip(entry.proposal.title, 120)}"
        yield Annotation((following.timestamp if following else entry.decided_at).astimezone(zone).date(), "rule", text)


def _written_rule_annotations(store: Store, zone: tzinfo) -> Iterator[Annotation]:
    """Annotates each written rule at the first session that had it."""
    rules = store.select(Instruction, is_rule=True, proposal_id=None, order_by="path line")
    days = {
        moment: session.timestamp.astimezone(zone).date()
        for moment in {rule.in_force_after for rule in rules}
        if moment and (session := store.first(Session, timestamp=Between(moment + _JUST_AFTER), order_by="timestamp"))
    }
    dated = [(days[rule.in_force_after], rule) for rule in rules if rule.in_force_after in days]
    ids = dict(store.values(WrittenRule, "instruction_id rule_id", until=None))
    counts = Counter((day, rule.path) for day, rule in dated)
    for day, rule in dated:
        if count := counts.pop((day, rule.path), 0):
            what = f"a new rule in {rule.path}:" if count == 1 else f"{count:,} new rules in {rule.path}, such as"
            text = f"Sessions began to get {what} “{clip(rule.text, 100)}”"
            yield Annotation(day, "rule", text, ids.get(rule.instruction_id, ""), is_routine=True)
