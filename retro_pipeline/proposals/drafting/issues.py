"""Turns failure patterns and missing habits into the issues that improvements are drafted from."""

from collections import Counter
from collections.abc import Iterator, Sequence

from retro_pipeline.analysis.pattern_history import Course, Witness
from retro_pipeline.core.text import clip, counted, sentence
from retro_pipeline.language.task_kinds import DOMAINS_WITHOUT_TESTS
from retro_pipeline.proposals.drafting.improvements import Issue
from retro_pipeline.proposals.drafting.rule_wording import Remedy
from retro_pipeline.proposals.scoring import impact
from retro_pipeline.records.comparisons import SuccessFactor
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Failure, Session

_GOOD_LENGTH = 60  # characters of a quote
_TESTED = "ran tests before finishing"
# For each success factor that the agent can choose: its absence, and the rule.
_HABITS = {
    _TESTED: ("Ends without running the tests after its last edit", "Run the tests before finishing."),
    "read before editing": ("Edits without having read the code", "Read a file before editing it."),
    "planned first": ("Begins to edit without a plan", "Write a short plan before the first edit."),
}


def could_show(origin: str, sessions: Sequence[Session]) -> list[Session]:
    if origin == "crew":
        return [one for one in sessions if one.is_a_crew_run]
    return [one for one in sessions if (one.has_retrospection if origin == "reported" else one.tool_calls is not None)]


def issue_of_pattern(
    pattern: Pattern, members: Sequence[Failure], remedy: Remedy | None, sessions: Sequence[Session]
) -> Issue:
    met_in, is_reported = {one.session_id for one in members}, members[-1].origin == "reported"
    affected = [one for one in sessions if one.session_id in met_in]
    witnesses = {one.session_id: one for one in (*could_show(members[-1].origin, sessions), *affected)}
    causes = Counter(one.root_cause for one in reversed(members) if one.root_cause).most_common(1)
    return Issue(
        subject_id=pattern.pattern_id,
        title=pattern.title,
        affected=affected,
        witnesses=list(witnesses.values()),
        remedy=remedy,
        evidence=_cost_of(pattern, members),
        root_cause=sentence(clip(causes[0][0], 300)) if causes else None,
        description=pattern.title if is_reported else "",
        has_come_back=pattern.state == "regressed",
        is_convincing=pattern.is_convincing,
    )


def _cost_of(pattern: Pattern, members: Sequence[Failure]) -> str:
    if not pattern.turns:
        return f"It cost about {counted(pattern.retries, 'tool call')}." if pattern.retries else ""
    quotes = [one.description for one in members if one.is_quotable]
    example = f", such as “{clip(min(quotes, key=distance_from_a_good_quote), 140)}”" if quotes else ""
    return sentence(f"It took {pattern.turns:,} of your turns{example}")


def distance_from_a_good_quote(text: str) -> tuple[int, str]:
    return abs(len(text) - _GOOD_LENGTH), text


def had_the_habit(subject_id: str, session: Session) -> bool | None:
    """Tells whether the session had the habit, or returns None if it had no occasion for it."""
    name = next((name for name in _HABITS if habit_id(name) == subject_id), "")
    if name != _TESTED:
        return (session.habits or {}).get(name)
    if not (session.habits and session.verification) or session.inferred_domain in DOMAINS_WITHOUT_TESTS:
        return None
    return session.verification in ("passed", "failed", "unknown")


def habit_id(name: str) -> str:
    return f"habit-{snake_case(name)}"


def issues_of_habits(factors: Sequence[SuccessFactor], sessions: Sequence[Session], threshold: int) -> Iterator[Issue]:
    helping = {one.factor: one for one in factors if one.is_associated and one.strength > 0}
    for name, (title, rule) in _HABITS.items():
        witnesses = [one for one in sessions if had_the_habit(habit_id(name), one) is not None]
        lacking = [one for one in witnesses if not had_the_habit(habit_id(name), one)]
        if not (lacking and (factor := helping.get(name))):
            continue
        lapses = [index for index, one in enumerate(witnesses) if not had_the_habit(habit_id(name), one)]
        days = [
            Witness(at, one.timestamp.toordinal(), (one.person, one.agent, one.project))
            for at, one in enumerate(witnesses)
        ]
        if Course(days, lapses, len(witnesses) - 1, threshold).state() == "resolved":
            continue
        rates = f"{factor.with_factor} with the habit and {factor.without_factor} without"
        evidence = f"Success was {rates}, which shows no cause."
        gain = factor.strength * len(lacking) / len(witnesses)
        measured = impact(gain, f"If the habit is the cause, {gain:.0%} more of the sessions would succeed.")
        yield Issue(habit_id(name), title, lacking, witnesses, Remedy(rule, rule), evidence, measured=measured)
