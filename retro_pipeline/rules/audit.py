"""The step that sums up what came of each written rule."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from retro_pipeline.analysis.compliance import Conduct, Effect, effect_of, is_comparable, spell_starts, verdict_of
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.terms import is_unspaced
from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.history.loading import latest_sessions
from retro_pipeline.records.history import Session
from retro_pipeline.records.rules import AuditedRule, DeadReference, Intervention, RuleOccasion, WrittenRule
from retro_pipeline.rules.enforced import ENFORCED, enforced_rules
from retro_pipeline.rules.occasions import CheckedRule, rules_of
from retro_pipeline.store.store import Between, Store

_LATEST, _FEWEST_OF_AN_AGENT = 50, 3  # sessions that tell which agents are in use
_CHARACTERS_A_TOKEN = 4


def agents_in_use(store: Store) -> set[str]:
    latest = store.select(Session, agent=Between(), order_by="-timestamp", limit=_LATEST)
    counts = Counter(str(one.agent) for one in latest)
    return {agent for agent, count in counts.items() if count >= min(_FEWEST_OF_AN_AGENT, max(counts.values()))}


def conduct_of(occasions: Sequence[RuleOccasion], sessions: Mapping[str, Session]) -> list[Conduct]:
    """Returns one entry for each session, in time order."""
    found = (
        Conduct(sessions[id_].timestamp, sessions[id_].person, sum(not one.followed for one in own), len(own))
        for id_, own in grouped_by(occasions, "session_id").items()
    )
    return sorted(found, key=lambda one: one.at)


def audit_rules(
    store: Store,
    written: Sequence[WrittenRule],
    checked: Sequence[CheckedRule],
    occasions: Sequence[RuleOccasion],
    threshold: int,
) -> list[AuditedRule]:
    """Returns a row for each of `written` that is a rule, has a check, or names something that is missing."""
    by_id, by_rule = {one.rule.rule_id: one for one in checked}, grouped_by(occasions, "rule_id")
    sessions = {one.session_id: one for one in store.select(Session, session_id={one.session_id for one in occasions})}
    sides = {
        rule_id: [conduct_of([one for one in own if one.in_force is side], sessions) for side in (False, True)]
        for rule_id, own in by_rule.items()
    }
    tested = sum(is_comparable(*pair) for pair in sides.values())
    missing = grouped_by(store.select(DeadReference, order_by="line name"), "rule_id")
    enforced, stepped_in = (
        {one.rule_id: one for one in enforced_rules(store)},
        grouped_by(store.select(Intervention), "rule_id"),
    )
    in_use, recent = agents_in_use(store), [one for one in latest_sessions(store) if one.agent] if written else []
    rows = []
    for rule in written:
        own, (before, since) = by_id.get(rule.rule_id), sides.get(rule.rule_id, ([], []))
        # A rule that is gone is of interest only where the history says something of it.
        if not (since if rule.until else rule.is_rule or own or missing[rule.rule_id]):
            continue
        written_at = own.since if own else rule.since
        effect = effect_of(before, since, written_at, tested) if written_at else Effect()
        given = sum(bool(found and found[1]) for found in map(own.for_session, recent)) if own else 0
        hooks = enforced.get(rule.rule_id)
        hooked = [one for one in since if hooks and one.at > hooks.since]
        check = own.check if own else None
        rows.append(
            AuditedRule(
                **{name: getattr(rule, name) for name in ("rule_id", "text", "path", "line", "until")},
                since=written_at,
                check=check,
                check_source=("written" if own.is_written else "derived") if own and check else None,
                verdict=verdict_of(since, given) if check or since else "not_checkable",
                occasions=sum(one.occasions for one in since),
                broken=sum(one.broken for one in since),
                sessions=len(since),
                sessions_broken=sum(one.broken > 0 for one in since),
                occasions_before=sum(one.occasions for one in before),
                broken_before=sum(one.broken for one in before),
                change=effect.change,
                change_low=effect.low,
                change_high=effect.high,
                effect=effect.verdict,
                started_breaking_at=_latest_spell(since, threshold),
                tokens=_tokens_of(rule.text),
                not_loaded_by=[] if rule.origin == "user" else sorted(in_use - {*rule.wordings[-1].agents}),
                missing=[one.name for one in missing[rule.rule_id]],
                enforced=hooks.mode if hooks else None,
                interventions=len(stepped_in[rule.rule_id]),
                occasions_enforced=sum(one.occasions for one in hooked),
                broken_enforced=sum(one.broken for one in hooked),
            )
        )
    return rows


def _latest_spell(since: Sequence[Conduct], threshold: int) -> datetime | None:
    starts = spell_starts([one.broken > 0 for one in since], threshold)
    return since[starts[-1]].at if starts else None


def _tokens_of(text: str) -> int:
    return max(1, len(text) if is_unspaced(text) else round(len(text) / _CHARACTERS_A_TOKEN))


@all_at_once(
    version=1,
    reads=(Session, RuleOccasion, DeadReference, Intervention, *ENFORCED),
    writes=(AuditedRule,),
    settings=lambda policy: policy.thresholds.alert_on_recurring_issues,
    runs_on_demand=True,
)
def rules(run: Run) -> int:
    """One row per written rule: how often it was broken before and since it was written, whether that helped, what it
    names that does not exist, and what the hooks have done about it."""
    store, threshold = run.store, run.policy.thresholds.alert_on_recurring_issues
    rows = audit_rules(store, store.select(WrittenRule), rules_of(run), store.select(RuleOccasion), threshold)
    store.delete(AuditedRule)
    store.insert(rows)
    return len(rows)
