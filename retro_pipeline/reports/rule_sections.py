"""The audit of the written rules under its headings, for the terminal and the dashboard."""

from datetime import tzinfo

from retro_pipeline.core.text import counted, listed
from retro_pipeline.records.rules import AuditedRule
from retro_pipeline.reports.queries.rules import RuleFindings
from retro_pipeline.rules.wording import cited, describe_conduct, describe_reference, describe_unloaded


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
