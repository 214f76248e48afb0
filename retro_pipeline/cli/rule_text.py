"""The audit of the written rules as the terminal shows it."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING

from retro_pipeline.cli.terminal import Paragraph, say
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.text import counted

if TYPE_CHECKING:
    from retro_pipeline.reports.queries.rules import RuleFindings
    from retro_pipeline.rules.drafts import Breach, Trial


def print_audit(found: "RuleFindings", zone: tzinfo, everything: bool, command: Commands) -> None:
    from retro_pipeline.core.rule_checks.definition import in_words
    from retro_pipeline.reports.rule_sections import rule_sections, summary_of
    from retro_pipeline.rules.wording import cited, describe_conduct

    if not (found.standing or found.removed):
        say("No written rule was found in CLAUDE.md, AGENTS.md, .claude/rules or the policy's constraints.")
        say("Write one into CLAUDE.md, such as “Run the tests before every commit.”, and run again.")
        say("`retro run` names any such file that it cannot read.")
        return
    say(summary_of(found), lead="Rules:")
    checks, unchecked = {one.rule_id: one.check for one in found.standing}, found.with_verdict("not_checkable")
    sections = rule_sections(found, zone)
    if everything:
        sections["Removed"] = [(f"{cited(one)}: {describe_conduct(one, zone)}", one.rule_id) for one in found.removed]
        sections["Without a check"] = [(cited(one, 400), one.rule_id) for one in unchecked]
    for heading, lines in ((heading, lines) for heading, lines in sections.items() if lines):
        say(lead=f"\n{heading}")
        for text, rule_id in lines:
            Paragraph(text, bullet="- ", tail=f"[{rule_id}]" * bool(rule_id)).print()
            if text.startswith("“") and (check := checks.get(rule_id)):
                say(f"Check: {in_words(check)}", indent=2, style="dim")
    if unchecked and not everything:
        say(
            f"\n{counted(len(unchecked), 'rule has', 'rules have')} no check. "
            "--all lists them, and the skill /rule-checks drafts checks."
        )
    if found.checked:
        audit, enforce = command("audit RULE_ID"), command("enforce RULE_ID")
        say(f"\n{audit} shows each breach, and {enforce} has a hook refuse the next one.")
        say("Before and since is no trial: other things may have changed too.")


def print_breaches(breaches: Sequence["Breach"], zone: tzinfo) -> None:
    from retro_pipeline.reports.filters import place

    if breaches:
        say(lead="The latest breaches:", indent=2)
    for one in breaches:
        Paragraph(f"{one.at.astimezone(zone):%Y-%m-%d}: {one.detail}", bullet="    - ", tail=f"({place(one)})").print()


def print_trial(trial: "Trial", zone: tzinfo) -> None:
    from retro_pipeline.core.rule_checks.definition import in_words
    from retro_pipeline.rules.wording import cited, describe_conduct

    say(cited(trial.rule), lead=f"\n{trial.rule.rule_id}")
    if trial.rule.check:
        say(in_words(trial.rule.check), lead="Check:", indent=2)
    say(describe_conduct(trial.rule, zone), lead="Replay:", indent=2)
    print_breaches(trial.breaches, zone)
