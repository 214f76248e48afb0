"""Which written rules are followed and which helped, in a few plain lines and in sections."""

from collections.abc import Iterator
from datetime import tzinfo

from retro_pipeline.core.text import counted, listed
from retro_pipeline.proposals.drafting.from_rules import FEWEST_BREAKING
from retro_pipeline.records.proposals import BEING_BROKEN
from retro_pipeline.records.rules import AuditedRule
from retro_pipeline.reports.answer import Answer, Item
from retro_pipeline.reports.queries.findings import Findings
from retro_pipeline.reports.queries.rules import RuleFindings, Unloaded
from retro_pipeline.rules.loading import CODEX
from retro_pipeline.rules.wording import cited, describe_conduct, describe_reference, describe_unloaded

_MOST_ITEMS = 3


def rules_answer(findings: Findings) -> Iterator[Answer]:
    found, zone = findings.rules, findings.policy.zone
    broken = [one for one in found.with_verdict("broken") if one.sessions_broken >= FEWEST_BREAKING]
    items = [Item(f"{cited(one, 70)}: {describe_conduct(one, zone)}", action=_remedy(one)) for one in broken[:2]]
    if costly := [one for one in found.dead if one.session_count]:
        proposed = next((one.id for one in findings.proposals.open if costly[0].subject_id in one.subject_ids), None)
        more = f" `retro rules` has {len(found.dead) - 1} more." * (len(found.dead) > 1)
        action = f"Mend the line{f': `retro approve {proposed}`' if proposed else ''}.{more}"
        items.append(Item(describe_reference(costly[0]), action=action))
    # A file further down may be a document that only shares the name, so it is left to `retro rules`.
    at_the_top = [one for one in found.unloaded if "/" not in one.path or one.path.startswith(".claude/")]
    items += [Item(describe_unloaded(*one), action=_how_to_load(one)) for one in at_the_top[:1]]
    checked = {one.rule_id for one in found.checked}
    items += [
        Item(one.message.removeprefix(BEING_BROKEN), f"(retro audit {one.finding_id})")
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


def summary_of(found: RuleFindings) -> str:
    if not found.checked:
        return f"{counted(len(found.standing), 'rule')}, and none has a check yet."
    counts = {
        "followed": len(found.with_verdict("followed")),
        "broken": len(found.with_verdict("broken")),
        "never applied": len(found.with_verdict("never_applied")),
        "too early to judge": len(found.with_verdict("too_early")),
    }
    told = listed([f"{count:,} {name}" for name, count in counts.items() if count])
    helped = sum(one.effect == "helped" for one in found.standing)
    effect = f" For {helped:,}, writing it down clearly helped." * (helped > 0)
    return f"{len(found.checked):,} of {len(found.standing):,} can be checked: {told}.{effect}"


def rule_sections(found: RuleFindings, zone: tzinfo) -> dict[str, list[tuple[str, str]]]:
    """Returns, under each heading that has any, its lines. Each comes with the id that `retro audit` takes."""

    def lines(rules: list[AuditedRule]) -> list[tuple[str, str]]:
        return [(f"{cited(one)}: {describe_conduct(one, zone)}", one.rule_id) for one in rules]

    sections = {
        "Broken": lines(found.with_verdict("broken")),
        "Still enforced": lines([one for one in found.with_verdict("not_checkable") if one.enforced]),
        "Names that lead nowhere": [(describe_reference(one), one.rule_id) for one in found.dead],
        "Not loaded": [(describe_unloaded(*one), "") for one in found.unloaded],
        "Followed": lines(found.with_verdict("followed")),
        "Never applied": lines(found.with_verdict("never_applied")),
        "Too early to judge": lines(found.with_verdict("too_early")),
    }
    return {heading: own for heading, own in sections.items() if own}
