"""What to tell the agent so that a pattern ends, from the pattern's own evidence.

A pattern of which the project has taught nothing has no remedy: advice that fits every project helps in none.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from retro_pipeline.core.diagnosis.known_errors import RULES_AGAINST, SLIPS
from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.text import clip, sentence, upper_first
from retro_pipeline.language.advice import is_directive, tells_of_one_case
from retro_pipeline.language.asks import Ask, ask_with_rule, ask_with_signature
from retro_pipeline.language.pattern_wording import most_typical, usual_recovery
from retro_pipeline.language.preference_wording import as_a_rule
from retro_pipeline.lessons.asked_commands import command_asked_for
from retro_pipeline.records.history import Failure
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.reflection.lint_rules import FIXER, LINT_RULE
from retro_pipeline.rules.derivation import derive_check
from retro_pipeline.store.store import Store

_LATEST, _MOST_LINT_RULES = 30, 4
_TYPED = 150  # characters


@dataclass(frozen=True)
class Remedy:
    text: str
    # Its main point, by which a written rule is seen to say the same.
    point: str
    lesson_ids: list[str] = field(default_factory=list)  # the lessons that it makes needless
    other_points: list[str] = field(default_factory=list)


def _stating(text: str, lessons: Sequence[Lesson] = ()) -> Remedy:
    return Remedy(sentence(text), sentence(text), [one.lesson_id for one in lessons])


def remedy_of(store: Store, members: Sequence[Failure], lessons: Sequence[Lesson]) -> Remedy | None:
    """Returns the advice that would end a pattern, if its evidence gives any.

    `lessons` are those about the pattern that nothing holds back, the best supported first.
    """
    latest = members[-_LATEST:]
    if preventions := [one.prevention for one in latest if one.prevention and not one.from_tool_output]:
        text = sentence(clip(most_typical(preventions), 400))
        return _stating(text, [one for one in lessons if sentence(one.text) == text])
    if members[-1].origin == "pushback":
        return _for_an_ask(store, latest, lessons)
    name, *subjects = (members[-1].signature or "").split("|")
    repeated = [one for one in lessons if one.origin == "reflection" and (one.session_count > 1 or one.is_delivered)]
    if name == "lint":
        return _for_lint(subjects[0], repeated)
    if name in RULES_AGAINST and len(subjects) >= RULES_AGAINST[name].count("{"):
        if name == "refused_option":
            subjects[0] = "` or `".join(_commands_with(subjects[1], latest)) or subjects[0]
        rule = RULES_AGAINST[name].format(*subjects)
        # A lesson that also names a way round says all that the rule does.
        way_round = next((one.text for one in repeated if re.search("; .*`", one.text)), None)
        return Remedy(way_round or rule, rule, [one.lesson_id for one in repeated])
    if name in SLIPS:
        return None  # it has many causes, and a lesson is about one
    written = [one for one in lessons if one.origin == "reported" and is_directive(one.text)]
    if advising := {one.text: one for one in (*repeated, *written) if not tells_of_one_case(one.text)}:
        best = most_typical(list(advising), [one.description for one in latest])
        return _stating(best, [advising[best]])
    if way := re.fullmatch(r"ran (`[^…]+`) (first|instead)", usual_recovery(members)[0]):
        return _stating(
            f"Run {way[1]} {'before' if way[2] == 'first' else 'in place of'} `{name}`, which fails otherwise"
        )
    return None


def remedy_for_a_common_ask(store: Store, ask: Ask, lessons: Sequence[Lesson]) -> Remedy | None:
    command = command_asked_for(store, ask)
    rule = ask.rule_with(command) if command else ask.rule
    return _stating(rule, [one for one in lessons if ask_with_rule(one.text) == ask]) if rule else None


def _for_an_ask(store: Store, members: Sequence[Failure], lessons: Sequence[Lesson]) -> Remedy | None:
    """Returns the remedy for repeated pushback.

    A person's own words make a rule only if they are plain enough to be checked; else they may be a preference.
    """
    if ask := ask_with_signature(members[-1].signature):
        # Pasted output tells of a failure, but not that the person wants that very check to be run every time.
        if ask.check and len({one.session_id for one in members if len(one.description) <= _TYPED}) < 2:
            return None
        return remedy_for_a_common_ask(store, ask, lessons)
    text = next(filter(derive_check, (as_a_rule(one.description) for one in reversed(members))), None)
    return _stating(text) if text else None


def _commands_with(option: str, members: Sequence[Failure]) -> list[str]:
    """Returns the subcommands that were run with the option, since another of the program's may well accept it."""
    commands = (found[1] for one in members if (found := re.match(r"`([^`]*)`", one.description)))
    return sorted({step.name for command in commands for step in invocations(command) if option in step.words})[:3]


def _for_lint(command: str, lessons: Sequence[Lesson]) -> Remedy | None:
    """Returns the remedy for lint findings.

    A lint rule known only by its name is left out, since a person could not tell what they approve.
    """
    meanings: dict[str, str] = {}
    times: Counter[str] = Counter()
    for lesson in lessons:
        if (found := LINT_RULE.match(lesson.text)) and found[3]:
            # A linter with many checks counts for each apart.
            name = f"{found[1]} {found[2]}" if found[2] else found[1]
            meanings.setdefault(name, found[3])
            times[name] += lesson.session_count
    if chosen := [name for name, _ in times.most_common(_MOST_LINT_RULES)]:
        told = " ".join(f"{sentence(upper_first(meanings[name]))[:-1]} (`{name}`)." for name in chosen)
        point = f"Write code that passes `{command}` the first time."
        return Remedy(f"To pass `{command}` the first time: {told}", point, [], [meanings[name] for name in chosen])
    fixers = [one for one in lessons if FIXER.match(one.text)]
    return _stating(fixers[0].text, fixers) if fixers else None
