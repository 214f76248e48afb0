"""Replays checks on the history, so that a person sees what they would find before accepting or enforcing them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.judging import Judge
from retro_pipeline.history.stored_events import time_of_line
from retro_pipeline.records.history import Session
from retro_pipeline.records.loose import shown
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.rules import AuditedRule, RuleOccasion, WrittenRule
from retro_pipeline.rules.audit import audit_rules
from retro_pipeline.rules.occasions import checked_rules, occasions_in
from retro_pipeline.rules.written_checks import WrittenChecks
from retro_pipeline.store.store import Between, Store

_BREACHES_SHOWN = 5


@dataclass(frozen=True)
class Breach:
    session_id: str
    at: datetime  # the session's time
    detail: str
    path: str
    line: int


@dataclass(frozen=True)
class Trial:
    rule: AuditedRule
    breaches: list[Breach]


def replay_drafts(workspace: Workspace, store: Store, policy: Policy, checks: WrittenChecks) -> list[Trial]:
    """Replays the checks on the stored sessions, and writes nothing."""
    rules = [replace(one, is_rule=True) for one in store.select(WrittenRule, rule_id=list(checks), until=None)]
    if unknown := sorted(checks.keys() - {one.rule_id for one in rules}):
        raise RetroError(f"No standing rule has the id {shown(unknown[0])}. `retro rules --all` lists them.")
    checked, sessions = checked_rules(rules, checks), store.select(Session, agent=Between())
    occasions = list(occasions_in(store, sessions, checked, Judge(workspace, policy).tasks))
    return [
        Trial(rule, _latest(store, [one for one in occasions if one.rule_id == rule.rule_id and not one.followed]))
        for rule in audit_rules(store, rules, checked, occasions, policy.thresholds.alert_on_recurring_issues)
    ]


def latest_breaches(store: Store, rule_id: str) -> list[Breach]:
    return _latest(store, store.select(RuleOccasion, rule_id=rule_id, followed=False))


def _latest(store: Store, broken: Sequence[RuleOccasion]) -> list[Breach]:
    """Returns the latest breaches. Those from before the rule was written are shown only if there is none since."""
    broken = [one for one in broken if one.in_force] or broken
    times = dict(store.values(Session, "session_id timestamp", session_id={one.session_id for one in broken}))
    found = [Breach(one.session_id, times[one.session_id], one.detail, one.path, one.line) for one in broken]
    latest = sorted(found, key=lambda one: (one.at, one.line), reverse=True)[:_BREACHES_SHOWN]
    dated = [replace(one, at=time_of_line(store, one.path, one.line) or one.at) for one in latest]
    return sorted(dated, key=lambda one: (one.at, one.line), reverse=True)
