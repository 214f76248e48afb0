"""Puts a rule's audit into words, for the terminal, the reports and proposals alike."""

from datetime import tzinfo

from retro_pipeline.core.text import clip, counted, listed
from retro_pipeline.metrics.comparison_wording import agent_name
from retro_pipeline.metrics.trend_wording import describe_points
from retro_pipeline.records.rules import AuditedRule, DeadReference, RuleEffect

_OCCASIONS = {
    "forbidden_command": "such command",
    "required_option": "such command",
    "protected_path": "edit",
    "action_order": "file",
    "added_text": "such edit",
}
_MOMENTS = {
    "commit": ("commit", "commits"),
    "push": ("push", "pushes"),
    "pull_request": ("pull request", "pull requests"),
    "finish": ("ending", "endings"),
}
_EFFECTS: dict[RuleEffect, str] = {
    "helped": "It helped",
    "no_clear_effect": "It had no clear effect",
    "got_worse": "It has been broken more since it was written",
    "kept_anyway": "The agent did this anyway",
}


def cited(rule: AuditedRule, length: int = 160) -> str:
    return f"“{clip(rule.text, length)}” ({rule.place})"


def occasions(rule: AuditedRule, count: int) -> str:
    """Counts occasions by what they are, as in `12 commits`."""
    check = rule.check or {}
    if len(moments := check.get("before", ())) == 1:
        return counted(count, *_MOMENTS[moments[0]])
    return counted(count, _OCCASIONS.get(check.get("shape", ""), "occasion"))


def describe_conduct(rule: AuditedRule, zone: tzinfo) -> str:
    """Says how often the rule was broken since it was written, and before."""
    since = f" since it was written ({rule.since.astimezone(zone):%Y-%m-%d})" if rule.since else ""
    if rule.verdict == "not_checkable":
        return "It has no check." + " Hooks enforce its earlier one until you `retro undo` that." * bool(rule.enforced)
    everything = occasions(rule, rule.occasions)
    if not rule.occasions:
        told = f"No session{since} has had an occasion for it"
        told += f"; it adds about {counted(rule.tokens, 'token')} to each" * (rule.verdict == "never_applied")
    elif rule.broken:
        sessions = f"{rule.sessions_broken:,} of {counted(rule.sessions, 'session')}"
        told = f"Broken in {rule.broken:,} of {everything}{since}, by {sessions}"
    else:
        told = f"Kept in {'all ' * (rule.occasions > 1)}{everything}{since}"
    earlier = f"{rule.occasions_before:,}" if rule.occasions else occasions(rule, rule.occasions_before)
    before = f"; before, broken in {rule.broken_before:,} of {earlier}" * (rule.occasions_before > 0)
    return " ".join(filter(None, (f"{told}{before}.", describe_effect(rule), describe_enforcement(rule))))


def describe_effect(rule: AuditedRule) -> str:
    if not rule.effect or rule.change is None or rule.change_low is None or rule.change_high is None:
        return ""
    interval = f", like for like {describe_points(rule.change, rule.change_low, rule.change_high)}"
    return f"{_EFFECTS[rule.effect]}{interval * (rule.effect != 'kept_anyway')}."


def describe_enforcement(rule: AuditedRule) -> str:
    if not rule.enforced:
        return ""
    what = "refuse a breach" if rule.enforced == "refuse" else "remind the agent of it"
    since = f"; since then it was broken in {rule.broken_enforced:,} of {occasions(rule, rule.occasions_enforced)}"
    times = counted(rule.interventions, "time")
    return f"Hooks {what}, and have stepped in {times}{since * (rule.occasions_enforced > 0)}."


def describe_reference(reference: DeadReference) -> str:
    likely = f" It probably means `{reference.likely_name}`." if reference.likely_name else ""
    cost = f" {counted(reference.session_count, 'session')} failed looking for it." * (reference.session_count > 0)
    named = f"{reference.path}:{reference.line} names the {reference.kind} `{reference.name}`"
    return f"{named}, which does not exist.{cost}{likely}"


def describe_unloaded(path: str, agents: list[str], count: int, is_cut_off: bool) -> str:
    if is_cut_off:
        return f"By default Codex reads only the first 32 KiB of {path}, and so misses {counted(count, 'rule')}."
    names, verb = (
        listed([*map(agent_name, agents)]),
        "work here and are never given" if agents[1:] else "works here and is never given",
    )
    return f"{names} {verb} {path}, which has {counted(count, 'rule')}."
