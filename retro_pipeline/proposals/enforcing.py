"""Makes the proposal to enforce a rule when a person asks for it, whatever its score."""

from dataclasses import replace

from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import Run
from retro_pipeline.proposals.drafting.from_rules import enforcement
from retro_pipeline.proposals.selection import next_id
from retro_pipeline.records.loose import shown
from retro_pipeline.records.proposals import Instruction, Proposal
from retro_pipeline.records.rules import AuditedRule, Enforcement
from retro_pipeline.rules.enforced import enforced_rules
from retro_pipeline.rules.wording import cited
from retro_pipeline.store.lookup import by_id_or_prefix
from retro_pipeline.store.store import Between


def rule_to_enforce(run: Run, identifier: str) -> AuditedRule:
    if not (rule := by_id_or_prefix(run.store, AuditedRule, "rule_id", identifier.strip().lower())):
        raise RetroError(f"No rule has the id {shown(identifier)}. `retro rules` lists them.")
    if rule.until:
        raise RetroError(f"{cited(rule)} has been taken out of its file, so there is nothing to enforce.")
    if not rule.check:
        raise RetroError(
            f"{cited(rule)} has no check. The skill /rule-checks drafts one; `retro rules --draft` tries it."
        )
    return rule


def proposal_to_enforce(run: Run, rule: AuditedRule, mode: Enforcement) -> Proposal:
    """Returns the proposal under the id that it has or would get. It is not stored."""
    store, draft = run.store, enforcement(run, rule, mode)
    if current := next((one for one in enforced_rules(store) if one.rule_id == rule.rule_id), None):
        is_the_same = (current.check, current.mode) == (rule.check, mode)
        advice = "takes that back" if is_the_same else "takes that back; then it can be enforced in this other way"
        raise RetroError(f"{rule.rule_id} is enforced already. `retro undo {current.proposal_id}` {advice}.")
    old = store.first(Proposal, key=draft.proposal.key)
    taken = [*store.values(Proposal, "id"), *store.values(Instruction, "proposal_id", proposal_id=Between())]
    return replace(
        draft.proposal,
        id=old.id if old else next_id(draft.prefix, taken),
        opened_in=old.opened_in if old else None,
        reason="You asked for it.",
        policy_id=run.policy.policy_id,
        run_id=run.options.run_id,
    )
