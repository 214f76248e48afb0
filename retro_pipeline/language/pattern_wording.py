"""Puts a group of failures into words: a title, a mode and a fix, all from its own members."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.terms import terms
from retro_pipeline.core.text import clip, listed, sentence, upper_first
from retro_pipeline.language.advice import is_directive
from retro_pipeline.records.failure_modes import UNCLASSIFIED
from retro_pipeline.records.history import Failure

TOLD = "Has to be told: "  # opens the title of an ask that is in a person's own words
_TITLE_LENGTH = 120
_NO_NEWS = ("changed the code", "tried another path", "made the edit again")  # these end most errors
_LATEST = 30  # members that have a say in the wording
_PREAMBLE = re.compile(
    r"^(?:initially,? |the (?:\w+ )?(?:implementation|function|code|solution)(?: of [\w `']{1,40}?)? "
    r"(?:is|was) (?:incorrect|wrong) because (?:it )?)",
    re.IGNORECASE,
)
_FIRST_STATEMENT = re.compile(r"(.{30,}?)(?:\. | [-–—] |; |。)")
_SAY_IT_ONCE = "Put it into the agent's instructions, so that no one has to say it again."
_NO_FIX = "No session says what prevents this. Read its sources, then put a rule for it in CLAUDE.md."


def title_of(members: Sequence[Failure]) -> str:
    if members[-1].title:
        return members[-1].title
    texts = [_first_statement(member.description) for member in members[-_LATEST:]]
    title = clip(most_typical(texts), _TITLE_LENGTH)
    if members[-1].origin == "pushback":
        return f"{TOLD}{title}".rstrip(".")
    return title.rstrip(".") or title


def mode_of(members: Sequence[Failure]) -> str:
    """Returns the members' commonest mode. An author's word outweighs the classifier's, which needs half of them."""
    chosen = Counter(member.mode for member in members if member.mode_source != "classified")
    mode, count = (chosen or Counter(member.mode for member in members)).most_common(1)[0]
    return mode if chosen or 2 * count >= len(members) else UNCLASSIFIED


def fix_of(members: Sequence[Failure]) -> str:
    """Returns the authors' own prevention, else what transcripts show, else what the same sessions learned."""
    latest = members[-_LATEST:]
    if members[-1].origin == "pushback":
        return " ".join(filter(None, (_advice(latest) or _SAY_IT_ONCE, _particulars(members))))
    if preventions := [member.prevention for member in latest if member.prevention]:
        return sentence(clip(most_typical(preventions), 400))
    if parts := [*filter(None, (_advice(latest), _particulars(members), _recovery(members)))]:
        return " ".join(parts)
    if lessons := [text for member in latest if (text := _beyond_the_failure(member))]:
        advising = [lesson for lesson in lessons if is_directive(lesson)]
        lesson = most_typical(advising or lessons, [member.description for member in latest])
        lead = (
            "Have the agent follow what a session learned"
            if advising
            else "No session says what prevents this. One noted"
        )
        return f"{lead}: “{clip(lesson, 300)}”"
    return _NO_FIX


def fix_of_kind(members: Sequence[Failure]) -> str:
    """Returns the advice for different failures that share only a mode, and so have no single fix."""
    if ways := list(dict.fromkeys(way for member in members if (way := member.prevention or member.advice))):
        return " ".join(sentence(clip(way, 200)) for way in ways[:3])
    return "They differ, so read them together and see whether one habit lies behind them."


def _beyond_the_failure(member: Failure) -> str:
    """Returns the failure's related learning, without any opening that only repeats the failure."""
    return (member.related_learning or "").removeprefix(member.description).strip()


def _advice(members: Sequence[Failure]) -> str | None:
    return next((member.advice for member in reversed(members) if member.advice), None)


def commonest_details(named: Iterable[tuple[str, str]]) -> list[tuple[str, int]]:
    """Takes pairs of a session and a name, and returns each name with its number of sessions, the commonest first."""
    return sorted(Counter(name for _, name in set(named)).items(), key=lambda item: (-item[1], item[0]))


def details_of(members: Iterable[Failure]) -> list[tuple[str, int]]:
    return commonest_details((one.session_id, name) for one in members for name in one.details or ())


def in_sessions(details: Iterable[tuple[str, int]]) -> str:
    """Lists the names that came up in several sessions."""
    return listed([f"`{name}` ({count} sessions)" for name, count in details if count > 1])


def _particulars(members: Sequence[Failure]) -> str | None:
    commonest = details_of(members)[:6]
    repeated = in_sessions(commonest)
    if members[-1].origin == "pushback":
        return f"It was most often about {in_sessions(commonest[:3])}." if repeated else None
    if members[-1].mode != UNCLASSIFIED:
        return f"It looked for {repeated}." if repeated else None
    # For a lint run the advice is to name the rules, so single cases count too.
    single = listed([f"`{name}`" for name, count in commonest if count == 1])
    named = f"{repeated}; once each {single}" if repeated and single else repeated or single
    return f"Rules broken: {named}." if named else None


def usual_recovery(members: Sequence[Failure]) -> tuple[str, int]:
    """Returns what ended at least half of the cases, and their number; else no words.

    It must have done so in two sessions, since one session's command names its own branch or file.
    """
    ways = grouped_by([one for one in members if one.recovery and not one.recovery.startswith(_NO_NEWS)], "recovery")
    how, cases = max(ways.items(), key=lambda way: len(way[1]), default=("", []))
    is_usual = 2 * len(cases) >= len(members) and len({one.session_id for one in cases}) > 1
    return (how, len(cases)) if is_usual else ("", 0)


def _recovery(members: Sequence[Failure]) -> str:
    how, count = usual_recovery(members)
    return how and f"In {count} of {len(members)} cases it went away after the agent {how}."


def _first_statement(description: str) -> str:
    text = _PREAMBLE.sub("", " ".join(description.split())) or description
    if statement := _FIRST_STATEMENT.match(text):
        text = statement[1]
    first_word = text.partition(" ")[0]
    return upper_first(text) if first_word.isalpha() and first_word.islower() and text != description else text


def most_typical(texts: Sequence[str], context: Sequence[str] = ()) -> str:
    """Returns the text that shares most terms with the others and the context; of equals, the shortest."""
    common: Counter[str] = Counter()
    for text in (*texts, *context):
        common.update(terms(text))

    def typicality(text: str) -> tuple[float, int]:
        return round(sum(weight * common[term] for term, weight in terms(text).items()), 6), -len(text)

    return max(texts, key=typicality)
