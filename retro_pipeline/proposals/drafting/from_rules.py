"""Drafts from the audit of the written rules: a hook for a rule that is broken, and a line for those never given."""

from collections.abc import Iterator, Sequence

from retro_pipeline.core.rule_checks.definition import in_words
from retro_pipeline.core.text import counted, digest
from retro_pipeline.engine.run import Run
from retro_pipeline.proposals.drafting.drafts import Draft, draft_proposal
from retro_pipeline.proposals.scoring import scores_of
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import BEING_BROKEN, Edit, RuleFinding
from retro_pipeline.records.rules import AuditedRule, Enforcement, RuleOccasion, WrittenRule
from retro_pipeline.rules.enforced import enforcing_edit
from retro_pipeline.rules.loading import CLAUDE_CODE, CODEX
from retro_pipeline.rules.wording import cited, describe_conduct, occasions
from retro_pipeline.store.store import Store

# What these drafts read.
RULE_EVIDENCE = (AuditedRule, RuleOccasion, WrittenRule)
FEWEST_BREAKING = 2  # sessions; one lapse is no finding


def from_broken_rules(run: Run) -> Iterator[Draft | RuleFinding]:
    store = run.store
    for rule in store.select(AuditedRule, verdict="broken", until=None):
        if rule.sessions_broken >= FEWEST_BREAKING and rule.check:
            written = store.first(WrittenRule, rule_id=rule.rule_id)
            yield RuleFinding(
                finding_id=f"broken-{digest(rule.rule_id)}",
                kind="broken",
                message=f"{BEING_BROKEN}{cited(rule)}. {describe_conduct(rule, run.policy.zone)}",
                instruction_id=(written and written.instruction_id) or rule.rule_id,
                subject_id=rule.rule_id,
                session_ids=[one.session_id for one in _sessions(run, rule, followed=False)],
            )
            if not rule.enforced:
                yield enforcement(run, rule, "refuse")


def enforcement(run: Run, rule: AuditedRule, mode: Enforcement) -> Draft:
    """Drafts the proposal to enforce a rule, which must have a check.

    Another check or mode is another proposal, since a person approves just this one.
    """
    check, breaking, witnesses = rule.check or {}, _sessions(run, rule, followed=False), _sessions(run, rule)
    moment = "the agent's attempt to finish" if check.get("before") == ["finish"] else "the call"
    what = f"refuses {moment}, and says what to do instead" if mode == "refuse" else "reminds the agent of the rule"
    verb = "stopped" if mode == "refuse" else "spoken up at"
    replay = f"{rule.broken:,} of {occasions(rule, rule.occasions)}, in {counted(len(breaking), 'session')}"
    if rule.broken_before and not rule.broken:  # the breaches that are shown with it are then the earlier ones
        earlier = f"{rule.broken_before:,} of {occasions(rule, rule.occasions_before)}"
        replay = f"{earlier} before the rule was written, and none since"
    proposal = draft_proposal(
        "improvement",
        f"enforce {rule.rule_id} {digest(check, mode)}",
        title=f"{'Enforce' if mode == 'refuse' else 'Have a hook remind the agent of'} a rule: {rule.text}",
        category="config_change",
        problem=f"{cited(rule)}: {describe_conduct(rule, run.policy.zone)}",
        root_cause="The agent is given the rule, and does not apply it at the moment that counts."
        if breaking
        else None,
        proposed_change=f"A hook checks this: {in_words(check)} On a clear breach it {what}. "
        "The approval is kept in your store, and writes no file of the project.",
        expected_impact=f"It would have {verb} {replay}.",
        text="",
        edits=[enforcing_edit(rule.rule_id, check, mode, rule.text, rule.place)],
        subject_ids=[rule.rule_id],
        sessions=breaking,
        scores=scores_of(breaking, witnesses, "a few lines"),
    )
    return Draft(proposal, "IMP")


def loading_agents_md(store: Store, sessions: Sequence[Session]) -> Iterator[Draft]:
    """Drafts an import of AGENTS.md into CLAUDE.md, without which Claude Code does not read it."""
    rules = store.select(AuditedRule, until=None)
    unseen = [one for one in rules if one.path == "AGENTS.md" and CLAUDE_CODE in one.not_loaded_by]
    shared = sum({CLAUDE_CODE, CODEX} <= {*one.wordings[-1].agents} for one in store.select(WrittenRule, until=None))
    affected = [one for one in sessions if one.agent == CLAUDE_CODE]
    if len(unseen) <= shared or not affected:  # a near copy of CLAUDE.md would be loaded twice
        return
    proposal = draft_proposal(
        "improvement",
        "import AGENTS.md",
        title="Give Claude Code the rules in AGENTS.md",
        category="claude_md_update",
        problem=f"Claude Code ran {len(affected):,} of {counted(len(sessions), 'session')}, and does not load "
        f"AGENTS.md, which has {counted(len(unseen), 'rule')}.",
        root_cause="Claude Code loads CLAUDE.md, and only those other files that it imports with `@`.",
        proposed_change="Add the line `@AGENTS.md` to CLAUDE.md.",
        expected_impact="Every session of Claude Code begins with the whole of AGENTS.md.",
        text="",
        edits=[Edit("add_line", "CLAUDE.md", content="@AGENTS.md")],
        subject_ids=["AGENTS.md"],
        sessions=affected,
        scores=scores_of(affected, sessions, "a few lines", "no session of Claude Code is given it"),
    )
    yield Draft(proposal, "IMP")


def _sessions(run: Run, rule: AuditedRule, **filters: bool) -> Sequence[Session]:
    ids = run.store.values(RuleOccasion, "session_id", rule_id=rule.rule_id, in_force=True, **filters)
    return run.store.select(Session, session_id=ids, order_by="timestamp")
