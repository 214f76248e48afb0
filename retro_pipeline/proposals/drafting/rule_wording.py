"""What to tell the agent so that a pattern ends, from the pattern's own evidence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from retro_pipeline.core.diagnosis.known_errors import RULES_AGAINST
from retro_pipeline.core.diagnosis.shell import invocations
from retro_pipeline.core.text import clip, listed, sentence
from retro_pipeline.language.advice import is_directive, tells_of_one_case
from retro_pipeline.language.asks import rule_of_ask
from retro_pipeline.language.pattern_wording import details_of, most_typical, usual_recovery
from retro_pipeline.language.preference_wording import as_a_rule
from retro_pipeline.records.history import Failure
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.rules.derivation import derive_check

_LATEST, _MOST_LINT_RULES, _MOST_FACTS = 30, 4, 2
_LINT_RULE = re.compile(r"The linter here enforces `([^`]+)`(?: \((\w+)\))?: (.+?)\.(?: Where breaking .*)?$")


@dataclass(frozen=True)
class Remedy:
    text: str
    # Its main point, by which a written rule is seen to say the same.
    point: str
    is_general: bool = False  # it is our own advice, with nothing from this project
    lesson_ids: list[str] = field(default_factory=list)  # the lessons that it states in full
    other_points: list[str] = field(default_factory=list)


def remedy_of(members: Sequence[Failure], lessons: Sequence[Lesson]) -> Remedy | None:
    """`lessons` are those about the pattern that nothing holds back, the best founded first."""
    latest = members[-_LATEST:]
    if preventions := [one.prevention for one in latest if one.prevention and not one.from_tool_output]:
        text = sentence(clip(most_typical(preventions), 400))
        return Remedy(text, text, lesson_ids=[one.lesson_id for one in lessons if sentence(one.text) == text])
    if members[-1].origin == "pushback":
        return _for_an_ask(latest)
    name, *subjects = (members[-1].signature or "").split("|")
    if name == "lint":
        return _for_lint(subjects[0], members, lessons)
    repeated = [one for one in lessons if one.session_count > 1][:_MOST_FACTS]
    if name in RULES_AGAINST and len(subjects) >= RULES_AGAINST[name].count("{"):
        if name == "refused_option":
            subjects[0] = "` or `".join(_commands_with(subjects[1], latest)) or subjects[0]
        general = RULES_AGAINST[name].format(*subjects)
        facts = [sentence(one.text) for one in repeated if not one.text.endswith("it worked without it.")]
        text = " ".join([general, *facts])
        return Remedy(text, general, not (subjects or repeated), [one.lesson_id for one in repeated])
    advising = {
        one.text: one.lesson_id
        for one in lessons
        if one.origin == "reflection" or (is_directive(one.text) and not tells_of_one_case(one.text))
    }
    if advising:
        best = most_typical(list(advising), [one.description for one in latest])
        return Remedy(sentence(best), sentence(best), lesson_ids=[advising[best]])
    if way := re.fullmatch(r"ran (`.+`) (first|instead)", usual_recovery(members)[0]):
        text = f"Run {way[1]} {'before' if way[2] == 'first' else 'in place of'} `{name}`, which fails otherwise."
        return Remedy(text, text)
    return None


def _for_an_ask(members: Sequence[Failure]) -> Remedy | None:
    """A person's own words make a rule only if they are plain enough to be checked; else they may be a preference."""
    if signature := members[-1].signature:
        text = rule_of_ask(signature)
    else:
        text = next(filter(derive_check, (as_a_rule(one.description) for one in reversed(members))), None)
    return Remedy(sentence(text), sentence(text)) if text else None


def _commands_with(option: str, members: Sequence[Failure]) -> list[str]:
    """Another of the program's subcommands may well take the option."""
    commands = (found[1] for one in members if (found := re.match(r"`([^`]*)`", one.description)))
    return sorted({step.name for command in commands for step in invocations(command) if option in step.words})[:3]


def _for_lint(command: str, members: Sequence[Failure], lessons: Sequence[Lesson]) -> Remedy | None:
    broken = Counter(dict(details_of(members)))
    meanings: dict[str, str] = {}
    times: Counter[str] = Counter()
    for lesson in lessons:
        if found := _LINT_RULE.match(lesson.text):
            # A linter with many checks counts for each apart.
            name = f"{found[1]} {found[2]}" if found[2] else found[1]
            meanings.setdefault(name, found[3])
            times[name] += lesson.session_count
    times |= Counter({name: broken[name] for name in meanings})
    commonest = sorted(meanings, key=lambda name: (-times[name], name))
    chosen = ([name for name in commonest if times[name] > 1] or commonest)[:_MOST_LINT_RULES]
    lead = f"Write code that passes `{command}` the first time."
    if chosen:
        told = [f"`{name}`: {meanings[name]}." for name in chosen]
        return Remedy(" ".join([lead, *told]), lead, other_points=[meanings[name] for name in chosen])
    if not (names := list(broken)[:_MOST_LINT_RULES]):
        return None
    text = f"{lead} Mind its rules {listed([f'`{name}`' for name in names])}."
    return Remedy(text, lead)
