"""What the agent keeps getting wrong: the three things that cost most, each with a quote and one thing to do."""

import shlex
from collections.abc import Iterator, Sequence

from retro_pipeline.core.text import clip, counted
from retro_pipeline.language.pattern_wording import TOLD, in_sessions
from retro_pipeline.metrics.trend_wording import dollars
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.pushback import Theme
from retro_pipeline.reports.answer import Answer, Item
from retro_pipeline.reports.queries.findings import Findings, Issue
from retro_pipeline.reports.queries.measures import ThemeTotal

_MOST_ITEMS = 3
_LONGEST_QUOTE = 140
_FEWEST_FOR_A_FILE = 3  # sessions
# For pushback that repeats no one ask: a title, and what to do.
THEMES: dict[Theme, tuple[str, str]] = {
    "bug": (
        "Hands over work that turns out to be broken",
        "Give it a way to try its work as you do, such as a command that starts the app, and ask for the result.",
    ),
    "misread": (
        "Takes an approach that you then turn down",
        "For tasks like these, have it state its approach and wait for your answer before it edits.",
    ),
    "incomplete": ("Leaves out parts of the work", "Write into its instructions what a finished change includes."),
    "complexity": (
        "Builds more than the task needs",
        "Ask for the smallest change, and for a search for existing code first.",
    ),
    "instruction": ("Goes against what it was told", "Turn the instruction that it breaks into a hook or a lint rule."),
    "overreach": ("Does more than you asked", "Tell it to propose any further change instead of making it."),
    "wrong_claim": (
        "Says things that turn out to be untrue",
        "Ask for the file and line, or the output, behind a claim.",
    ),
    "workflow": (
        "Gets branches, commits or tools wrong",
        "Write the steps from branch to merge into its instructions.",
    ),
}


def mistakes(findings: Findings) -> Answer:
    question, threshold = "What does it keep getting wrong?", findings.policy.thresholds.alert_on_recurring_issues
    heard = [issue for issue in findings.issues if not (issue.is_muted or issue.pattern.is_slip)]
    items = _costliest(heard, findings)
    items += [
        Item(
            one.title,
            f"({counted(one.count, 'session')} of one batch)",
            action=one.suggested_fix,
            subject_id=one.subject,
        )
        for one in findings.mode_issues
    ]
    stopped = [
        Item(f"No longer seen: {one.title}", subject_id=one.pattern_id) for one in findings.resolved if is_a_burden(one)
    ][:2]
    slips = _slips(findings.slips)
    if items:
        return Answer(question, "The costliest first." if items[1:] else "", (*items[:_MOST_ITEMS], *stopped), slips)
    if slips:
        return Answer(question, "Nothing that it does not mend by itself.", tuple(stopped), slips)
    if findings.issues or findings.resolved:
        return Answer(
            question, "Only what you have muted." if findings.issues else "Nothing at present.", tuple(stopped)
        )
    return Answer(question, f"Nothing so far: no failure has clearly recurred in {counted(threshold, 'session')}.")


def is_a_burden(pattern: Pattern) -> bool:
    """A tool error that costs next to nothing is no news, and nor is its end."""
    return pattern.minutes is None or (not pattern.is_slip and pattern.minutes >= 10)


def _costliest(issues: Sequence[Issue], findings: Findings) -> list[Item]:
    # What retrospections report has no minutes or dollars to rank by, so the commonest of that keeps a place.
    reported = [one for one in issues if one.pattern.minutes is None]
    chosen = sorted(issues, key=lambda one: not is_a_burden(one.pattern))[:_MOST_ITEMS]
    if reported and reported[0] not in chosen:
        chosen[-1] = reported[0]
    costed = [(one.pattern.minutes or 0, _of_issue(one, findings)) for one in chosen]
    # A theme is vaguer than a pattern. The largest may push out any, and the next only one that costs next to nothing.
    threshold = findings.policy.thresholds.alert_on_recurring_issues
    themes = [one for one in findings.measures.other_themes if one.quote and one.sessions >= threshold]
    burdens = sum(is_a_burden(one.pattern) for one in chosen)
    for theme in themes[: max(_MOST_ITEMS - max(burdens, bool(chosen)), 0 if reported else 1)]:
        place = next((at for at, (minutes, _) in enumerate(costed) if 0 < minutes < theme.minutes), len(costed))
        costed.insert(place, (theme.minutes, _of_theme(theme)))
    return [item for _, item in costed]


def _of_issue(issue: Issue, findings: Findings) -> Item:
    pattern, proposals = issue.pattern, findings.proposals
    note = describe_cost(pattern.turns, pattern.session_count, pattern.minutes, pattern.cost_usd)
    example = issue.examples[0] if issue.examples else None
    is_new = example is not None and pattern.title.removeprefix(TOLD).rstrip("…") not in example.description
    action = pattern.suggested_fix
    if approved := next((one for one, _ in proposals.approved if pattern.pattern_id in one.followed_ids), None):
        action = (
            f"{approved.id} is approved; the dashboard follows its effect."
            if approved.type == "improvement"
            else action
        )
    elif waiting := next((one for one in proposals.open if pattern.pattern_id in one.followed_ids), None):
        action += f" ({waiting.id} proposes a change.)"
    return Item(
        pattern.title,
        f"({note}{f', {pattern.state}' * (pattern.minutes is None)})",
        quote=_quoted(example.description) if example and is_new else "",
        action=action,
        subject_id=pattern.pattern_id,
    )


def _of_theme(total: ThemeTotal) -> Item:
    title, action = THEMES[total.theme]
    note = describe_cost(total.turns, total.sessions, total.minutes, total.cost_usd)
    if files := in_sessions(one for one in total.files[:3] if one[1] >= _FEWEST_FOR_A_FILE):
        action += f" It was most often about {files}."
    action += f" The worst case: `retro show {shlex.quote(total.worst_session_id)}`."
    return Item(title, f"({note})", _quoted(total.quote.text) if total.quote else "", action, f"theme-{total.theme}")


def _quoted(text: str) -> str:
    return f"“{clip(text, _LONGEST_QUOTE)}”"


def _slips(slips: Sequence[Pattern]) -> str:
    if not slips:
        return ""
    minutes, prices = sum(one.minutes or 0 for one in slips), [one.cost_usd for one in slips if one.cost_usd]
    times = counted(sum(one.failure_count for one in slips), "time")
    cost = ", ".join([times, *time_and_money(minutes, sum(prices) if prices else None)])
    return f"Slips that it mends by itself: {cost}. The costliest: {slips[0].title[0].lower()}{slips[0].title[1:]}."


def describe_cost(turns: int, sessions: int, minutes: float | None, cost_usd: float | None) -> str:
    where = f"{turns:,} of your turns in {counted(sessions, 'session')}" if turns else counted(sessions, "session")
    return ", ".join([where, *time_and_money(minutes, cost_usd)])


def time_and_money(minutes: float | None, cost_usd: float | None) -> Iterator[str]:
    if minutes and minutes >= 1:
        yield f"{minutes / 60:,.1f} h" if minutes >= 90 else f"{minutes:.0f} min"
    if cost_usd and cost_usd >= 0.005:
        yield dollars(cost_usd)
