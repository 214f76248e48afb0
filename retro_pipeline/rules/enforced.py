"""The rules that a person has chosen to enforce."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from retro_pipeline.records.decisions import DecisionTime, JournalEntry
from retro_pipeline.records.proposals import Edit
from retro_pipeline.records.rules import Enforcement, WrittenRule
from retro_pipeline.store.store import Store

# What `enforced_rules` reads.
ENFORCED = (JournalEntry, DecisionTime, WrittenRule)


@dataclass(frozen=True)
class EnforcedRule:
    """Describes an enforced rule. Its check is the one that the person approved, whatever a file has said since."""

    rule_id: str
    proposal_id: str
    check: dict[str, Any]
    mode: Enforcement
    text: str
    place: str
    since: datetime  # sessions after this time had the hooks


def enforcing_edit(rule_id: str, check: dict[str, Any], mode: Enforcement, text: str, place: str) -> Edit:
    content = {"check": check, "mode": mode, "text": text, "place": place}
    return Edit("enforce_rule", None, rule_id, json.dumps(content, ensure_ascii=False))


def enforced_rules(store: Store) -> list[EnforcedRule]:
    """Returns each rule's latest approval that was not undone. A rule that was taken out of its file is left out."""
    last_decisions = {entry.proposal_id: entry for entry in store.select(JournalEntry)}
    found = {
        edit.subject: EnforcedRule(
            edit.subject, entry.proposal_id, since=entry.in_force_after, **json.loads(edit.content)
        )
        for entry in sorted(last_decisions.values(), key=lambda one: one.number)
        for edit in entry.proposal.edits
        if entry.action == "approve" and edit.operation == "enforce_rule"
    }
    standing = set(store.values(WrittenRule, "rule_id", rule_id=list(found), until=None))
    return [rule for rule in found.values() if rule.rule_id in standing]
