"""Which written rules are followed and which helped, in a few plain lines and in sections."""

from collections.abc import Iterator

from retro_pipeline.proposals.drafting.from_rules import FEWEST_BREAKING
from retro_pipeline.records.proposals import BEING_BROKEN
from retro_pipeline.records.rules import AuditedRule
from retro_pipeline.reports.answer import Answer, Item
from retro_pipeline.reports.queries.findings import Findings
from retro_pipeline.reports.queries.rules import Unloaded
from retro_pipeline.reports.rule_sections import summary_of
from retro_pipeline.rules.loading import CODEX
from retro_pipeline.rules.wording import cited, describe_conduct, describe_reference, describe_unloaded

_MOST_ITEMS = 3


def rules_answer(findings: Findings) -> Iterator[Answer]:
    found, zone = findings.rules, findings.policy.zone
    broken = [one for one in found.with_verdict("broken") if one.sessions_broken >= FEWEST_BREAKING]
    items = [
        Item(f"{cited(one, 70)}: {describe_conduct(one, zone)}", action=_remedy(one), subject_id=one.rule_id)
        for one in broken[:2]
    ]
    if costly := [one for one in found.dead if one.session_count]:
        proposed = next((one.id for one in findings.proposals.open if costly[0].subject_id in one.subject_ids), None)
        more = f" `retro rules` has {len(found.dead) - 1} more." * (len(found.dead) > 1)
        action = f"Mend the line{f': `retro approve {proposed}`' if proposed else ''}.{more}"
        items.append(Item(describe_reference(costly[0]), action=action, subject_id=costly[0].rule_id))
    # A file further down may be a document that only shares the name, so it is left to `retro rules`.
    at_the_top = [one for one in found.unloaded if "/" not in one.path or one.path.startswith(".claude/")]
    items += [Item(describe_unloaded(*one), action=_how_to_load(one)) for one in at_the_top[:1]]
    checked = {one.rule_id for one in found.checked}
    items += [
        Item(one.message.removeprefix(BEING_BROKEN), f"(retro audit {one.finding_id})", subject_id=one.subject_id)
        for one in findings.proposals.rules
        if one.kind == "broken" and one.subject_id not in checked
    ][:1]
    if items or found.checked:
        more = " `retro rules` names them." * (not items)
        yield Answer("Are your rules followed?", summary_of(found) + more, tuple(items[:_MOST_ITEMS]))


def _remedy(rule: AuditedRule) -> str:
    if rule.enforced:
        return f"`retro audit {rule.rule_id}` shows each breach."
    return f"Have a hook see to it: `retro enforce {rule.rule_id}`."


def _how_to_load(file: Unloaded) -> str:
    if file.is_cut_off:
        return "Shorten it, or raise `project_doc_max_bytes` in Codex's config.toml."
    if file.path == "AGENTS.md" and CODEX not in file.agents:
        return "Add the line `@AGENTS.md` to CLAUDE.md."
    return "Put those rules into a file that it loads."
