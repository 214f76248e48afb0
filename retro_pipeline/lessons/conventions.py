"""Chooses when a lesson that was drawn from transcripts is given, and which lint rule or file it is about."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from retro_pipeline.language.pattern_wording import details_of
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.reflection.lint_rules import FIXER, LINT_RULE
from retro_pipeline.store.store import Between, Store

_FIRST_NAME = re.compile(r"`([^`]+)`")
_MOST_RULES, _MOST_BARE_NAMES, _MOST_ASKS = 8, 3, 3
_WORTH_A_MESSAGE, _WORTH_EVERY_SESSION, _EDITS_USUALLY_FOLLOW = 0.05, 0.2, 0.8  # shares of the sessions


def lessons_by_subject(failures: Sequence[Failure], lessons: Sequence[Lesson]) -> dict[str, Lesson]:
    """Returns the lessons about the failures' lint rules or files, the commonest first.

    Of a linter with many checks, a lesson stands under both names, as in `gosec G304`.
    """
    names, found = {name.rpartition("/")[2] for name, _ in details_of(failures)}, dict[str, Lesson]()
    for lesson in sorted((one for one in lessons if subject_of(one) in names), key=lambda one: -one.session_count):
        found.setdefault(f"{subject_of(lesson)} {check_of(lesson) or ''}".strip(), lesson)
    return found


def check_of(lesson: Lesson) -> str | None:
    return rule[2] if (rule := LINT_RULE.match(lesson.text)) else None


def is_a_bare_name(lesson: Lesson) -> bool:
    """Tells whether the lesson names a lint rule, and says neither what that asks for nor how to be exempt."""
    return bool((rule := LINT_RULE.match(lesson.text)) and not rule[3] and "Where breaking" not in lesson.text)


def subject_of(lesson: Lesson) -> str:
    return named[1].rpartition("/")[2] if (named := _FIRST_NAME.search(lesson.text)) else ""


def conventions(lessons: Sequence[Lesson]) -> dict[str, list[Lesson]]:
    """Returns for each kind of file its most broken lint rules, the linter's fixer, and the commonest asks.

    A lesson that has become a rule keeps its place, so that a lesser one on the same matter does not follow it.
    """
    by_kind = defaultdict(list)
    in_use = [one for one in lessons if one.file_kinds and not one.stale and (one.is_delivered or one.state == "rule")]
    in_use.sort(key=lambda one: (-one.session_count, one.lesson_id))
    for lesson in in_use:
        for kind in lesson.file_kinds or ():
            by_kind[kind].append(lesson)
    chosen = {}
    fixers = [one for one in in_use if FIXER.match(one.text)]
    for kind, own in by_kind.items():
        rules = [one for one in own if LINT_RULE.match(one.text)]
        patterns = {pattern_id for one in rules for pattern_id in one.pattern_ids}
        fixer = [one for one in fixers if one in own or patterns.intersection(one.pattern_ids)][:1]
        # Rules that we can only name say little, and the fixer may well see to them.
        surplus = [one for one in rules if is_a_bare_name(one)][_MOST_BARE_NAMES:]
        asks = [one for one in own if one not in (*rules, *fixers)][:_MOST_ASKS]
        picked = (*[one for one in rules if one not in surplus][:_MOST_RULES], *fixer, *asks)
        chosen[kind] = [one for one in picked if one.is_delivered]
    return chosen


def edits_usually_follow(store: Store) -> bool:
    """Tells whether nearly every session changes code, so that reading a file announces an edit."""
    editing = store.count(Session, agent=Between(), verification=Between())
    return editing >= _EDITS_USUALLY_FOLLOW * store.count(Session, agent=Between())


def rarely_needed(store: Store, lessons: Sequence[Lesson]) -> tuple[set[str], set[str]]:
    """Returns the ids of the lessons too rarely needed for a session's start, and for a message of their own.

    Both are still given when their error occurs. For the second, sessions are counted only up to a lesson's last case,
    or a lesson that prevents its failure would be demoted for working.
    """
    drawn = [one for one in lessons if one.origin == "reflection" and not one.is_adopted and not one.decided_as]
    pattern_ids = {pattern_id for one in drawn for pattern_id in one.pattern_ids}
    errors = set(store.values(Failure, "pattern_id", pattern_id=pattern_ids, origin="evidence"))

    counted = [one for one in drawn if one.file_kinds or errors.intersection(one.pattern_ids)]
    times = sorted(at for _, at in store.values(Session, "session_id timestamp", agent=Between())) if counted else []
    rare = {one.lesson_id for one in counted if one.session_count < _WORTH_EVERY_SESSION * len(times)}
    minor = {
        one.lesson_id
        for one in counted
        if one.session_count < _WORTH_A_MESSAGE * bisect_right(times, one.last_learned_at)
    }
    return rare, minor
