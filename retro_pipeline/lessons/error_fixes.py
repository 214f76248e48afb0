"""What a hook answers to a known error. It tells what the agent did or wrote, and never what a tool printed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.hooks.index import Item
from retro_pipeline.language.pattern_wording import usual_recovery
from retro_pipeline.lessons.conventions import is_a_bare_name, lessons_by_subject
from retro_pipeline.lessons.current import CurrentLessons
from retro_pipeline.lessons.deduplication import LessonMatcher
from retro_pipeline.lessons.hook_wording import fix_line, lesson_line, prevention_sentence, recovery_sentence
from retro_pipeline.lessons.states import SESSIONS_TO_ACTIVATE
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Failure
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.reflection.lint_rules import LINT_RULE
from retro_pipeline.store.store import Between, Not

_MOST_PATTERNS, _WORDINGS_OF_A_FAILURE, _LESSONS_AN_ERROR = 2000, 5, 2

BySignature = dict[str, list[Item]]
ByDescription = list[tuple[str, list[Item]]]


def known_fixes(current: CurrentLessons, items: Mapping[str, Item]) -> tuple[BySignature, ByDescription]:
    """Returns each pattern's fix and the lessons about it. `items` are the lessons that may be delivered."""
    latest = [one.pattern_id for one in current.store.select(Pattern, order_by="-last_position", limit=_MOST_PATTERNS)]
    found = current.store.select(Failure, pattern_id=latest, origin=Not("pushback"), order_by="position ordinal")
    failures = grouped_by([one for one in found if one.session_id not in current.strangers], "pattern_id")
    answers = Answers(current, items)
    answers.expect(sorted(failures.items()))
    by_signature: BySignature = {}
    by_description: ByDescription = []
    for pattern_id, members in sorted(failures.items()):
        if not (signature := members[-1].signature):
            wordings = list(dict.fromkeys(member.description for member in reversed(members)))[:_WORDINGS_OF_A_FAILURE]
            answer = answers.to_reported(pattern_id, members)
            by_description += [(wording, answer) for wording in wordings if answer]
        # A failure that prints nothing may have any cause.
        elif "|exits with code" not in signature and not signature.endswith("|fails"):
            answer = answers.to_tool_error(pattern_id, members)
            by_signature |= {signature: answer} if answer else {}
    for entry in current.store.select(Entry, error=Between(), advice=Between()):
        answer = answers.to_entry(entry)
        by_description += [(str(entry.error), answer)] if answer else []
    return by_signature, by_description


def _advising(members: Sequence[Failure]) -> list[Failure]:
    return [one for one in members if one.prevention and not one.from_tool_output]


class Answers:
    def __init__(self, current: CurrentLessons, items: Mapping[str, Item]) -> None:
        self._current, self._items, self._ledger = current, items, current.ledger
        self._lessons = {lesson.lesson_id: lesson for lesson in current.lessons}
        self._by_entry = {entry_id: lesson for lesson in current.lessons for entry_id in lesson.logged_as or ()}
        self._about: dict[str, list[Lesson]] = defaultdict(list)
        for lesson in current.lessons:
            for pattern_id in lesson.pattern_ids:
                self._about[pattern_id].append(lesson)

    @cached_property
    def _matcher(self) -> LessonMatcher:
        return self._ledger.matcher_of(self._current.lessons)

    def expect(self, patterns: Sequence[tuple[str, Sequence[Failure]]]) -> None:
        """Announces the patterns that will be asked about, in order, to compare their preventions together."""
        unanswered = (members for id_, members in patterns if not self._deliverable(self._about[id_]))
        if preventions := [str(advising[-1].prevention) for advising in map(_advising, unanswered) if advising]:
            self._matcher.expect(preventions)

    def _deliverable(self, lessons: Sequence[Lesson]) -> list[Item]:
        return [self._items[one.lesson_id] for one in lessons if one.lesson_id in self._items][:_LESSONS_AN_ERROR]

    def to_tool_error(self, pattern_id: str, members: Sequence[Failure]) -> list[Item]:
        # Any lint rule, missing file or compile error makes one pattern, and the answer to one of them fits no other.
        if any(one.details for one in members) or members[-1].signature == "broken_build":
            deliverable = [
                one for one in self._current.lessons if one.lesson_id in self._items and not is_a_bare_name(one)
            ]
            return [
                self._items[lesson.lesson_id].but(subject=subject)
                for subject, lesson in lessons_by_subject(members, deliverable).items()
            ]
        about = [one for one in self._about[pattern_id] if not LINT_RULE.match(one.text)]
        lessons, (how, count) = self._deliverable(about), usual_recovery(members)
        # An error that any command can have is not answered by the command that did better elsewhere.
        is_specific = "|" in str(members[-1].signature) or str(members[-1].signature).startswith("git_")
        if is_specific and "`" in how and self._ledger.may_pass_on(how):
            return [Item(pattern_id, "fix", fix_line(members, recovery_sentence(how, count))), *lessons]
        return lessons

    def to_entry(self, entry: Entry) -> list[Item]:
        """Returns the entry's lesson, if it may be delivered.

        A candidate will do where it is its very error, as a `prevention` would.
        """
        if not (lesson := self._by_entry.get(entry.entry_id)) or lesson.held or lesson.state in ("retired", "rule"):
            return []
        is_trusted = lesson.is_delivered or self._current.policy.automation.auto_apply_high_confidence_learnings
        return [Item(lesson.lesson_id, "lesson", lesson_line(lesson))] if is_trusted else []

    def to_reported(self, pattern_id: str, members: Sequence[Failure]) -> list[Item]:
        """Returns the lessons or the fix for a reported failure. A prevention must pass the same checks as a lesson."""
        if lessons := self._deliverable(self._about[pattern_id]):
            return lessons
        prevention, about = self.prevention_of(pattern_id, members)
        fixes = [Item(pattern_id, "fix", fix_line(members, prevention_sentence(prevention)))] if prevention else []
        return self._deliverable(about) or fixes

    def prevention_of(self, pattern_id: str, members: Sequence[Failure]) -> tuple[str | None, list[Lesson]]:
        """Returns the authors' prevention, if the agent may be told it, and the lessons about the pattern."""
        about = self._about[pattern_id]
        advising = [one for one in _advising(members) if one.session_id not in self._current.strangers]
        is_trusted = self._current.policy.automation.auto_apply_high_confidence_learnings
        if len({one.session_id for one in advising}) < (1 if is_trusted else SESSIONS_TO_ACTIVATE):
            return None, about
        prevention = str(advising[-1].prevention)
        same, opposed = self._matcher.compare(self._ledger.exemplar_of(prevention), 0)
        about = [*about, *([self._lessons[same.lesson_id]] if same else [])]
        is_doubted = same and self._lessons[same.lesson_id].confidence is not None  # and too low to be active
        if (
            is_doubted
            or opposed
            or any(one.held or one.state == "retired" for one in about)
            or not self._ledger.may_pass_on(prevention)
        ):
            return None, about
        return prevention, about
