"""The alert that a written rule has begun to be broken."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from retro_pipeline.analysis.compliance import spell_starts
from retro_pipeline.core.text import clip, counted
from retro_pipeline.metrics.alert_rules import new_alert
from retro_pipeline.metrics.batch_figures import BatchFigures
from retro_pipeline.records.figures import Alert
from retro_pipeline.records.history import Session
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.rules import RuleOccasion, WrittenRule
from retro_pipeline.store.store import Store


class RuleConduct(NamedTuple):
    rule: WrittenRule
    broke_it: dict[str, bool]  # by the id of each session that had the rule and an occasion for it


def load_conduct(store: Store, sessions: Sequence[Session]) -> list[RuleConduct]:
    ids, found = [one.session_id for one in sessions if one.agent], dict[str, dict[str, bool]]()
    for rule_id, session_id, followed in store.values(
        RuleOccasion, "rule_id session_id followed", session_id=ids, in_force=True
    ):
        own = found.setdefault(rule_id, {})
        own[session_id] = own.get(session_id, False) or not followed
    return [RuleConduct(rule, found[rule.rule_id]) for rule in store.select(WrittenRule, rule_id=list(found))]


def rule_alerts(history: Sequence[BatchFigures], conduct: Sequence[RuleConduct], policy: Policy) -> Iterator[Alert]:
    """Yields the alerts of the last batch in `history`; the others are its look-back."""
    threshold, own_ids = policy.thresholds.alert_on_recurring_issues, {one.session_id for one in history[-1].sessions}
    for rule, broke_it in (one for one in conduct if any(map(one.broke_it.get, own_ids))):
        ids = [one.session_id for figures in history for one in figures.sessions if one.session_id in broke_it]
        for at in [at for at in spell_starts([broke_it[id_] for id_ in ids], threshold) if ids[at] in own_ids][:1]:
            breaking = [id_ for id_ in ids[: at + 1] if broke_it[id_]][-threshold:]
            lately = counted(at + 1 - ids.index(breaking[0]), "session")
            # The wording of that time, and no line, so that a later edit of the file changes no old alert.
            wordings = [one for one in rule.wordings if not one.since or one.since <= history[-1].batch.timestamp]
            yield new_alert(
                history[-1],
                "rule",
                rule.rule_id,
                f"The rule “{clip((wordings or rule.wordings)[-1].text, 120)}” has begun to be broken: "
                f"by {len(breaking)} of the last {lately} that had an occasion for it.",
                f"Read the breaches with `retro audit {rule.rule_id}`. If the rule is right, `retro enforce` it.",
                session_ids=breaking,
            )
