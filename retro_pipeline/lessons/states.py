"""Makes a lesson of its learnings, and says what state it is in and why."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from retro_pipeline.analysis.independence import independent_groups
from retro_pipeline.core.text import clip, counted, digest, listed, sentence
from retro_pipeline.language.guardrail import Guardrail
from retro_pipeline.language.risky_subjects import risk_of
from retro_pipeline.records.decisions import LessonDecision
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.history import Learning, Session
from retro_pipeline.records.lessons import BELIEF_CONFIDENCE, LONGEST_LESSON, Hold, Lesson, LessonSource, LessonState
from retro_pipeline.records.policy import Automation

SESSIONS_TO_ACTIVATE = 3
_USUAL_KIND = 0.3  # of the commonest kind's sessions
_UNUSED_FOR, _UNUSED_IN_SESSIONS = timedelta(days=90), 50
_FILE = re.compile(r"(?<![\w./:~-])(?:\./)?((?:[\w.-]+/)+[\w-]+\.[A-Za-z]{1,5})\b")


@dataclass(frozen=True)
class LessonMember:
    """Holds one learning of a lesson, with its session."""

    source: LessonSource
    learning: Learning
    session: Session


@dataclass(frozen=True)
class Usage:
    """Records what has happened to a lesson since it was written."""

    drawn_in: Set[str] = frozenset()  # session ids
    delivered_in: Set[str] = frozenset()
    applied_at: Sequence[datetime] = ()
    last_applied_in: int = 0  # a position


def describe_lesson(
    members: Sequence[LessonMember], usage: Usage, pattern_of: Mapping[str, str | None], trusts_clone: bool
) -> Lesson:
    """Builds the lesson as a candidate; `StateResolver` gives it its state. `members` are in order."""
    # A session that was shown the lesson only repeats it.
    witnesses = [members[0], *(one for one in members[1:] if one.session.session_id not in usage.delivered_in)]
    trusted = [one for one in witnesses if not one.learning.from_tool_output]
    trusted = [one for one in trusted if trusts_clone or not one.session.from_clone]
    # A reflection adds nothing to what its session's author said, and never rewords an author's lesson.
    authors = {one.session.session_id for one in trusted if one.learning.origin == "reported"}
    trusted = [one for one in trusted if one.learning.origin == "reported" or one.session.session_id not in authors]
    counting = sorted(trusted or witnesses, key=lambda one: (one.learning.origin != "reported", one.session.from_clone))
    first, last = counting[0], max(reversed(members), key=lambda one: one.session.timestamp)
    confidences = [one.learning.confidence for one in counting if one.learning.confidence is not None]
    scopes = {one.learning.scope for one in counting}
    # Words from a clone never leave its project, and a clone sends none of the user's there either.
    is_global = not first.session.from_clone and any(
        one.learning.scope == "global" and not one.session.from_clone for one in counting
    )
    # The sessions of a trial must not decide which failures it measures.
    before_trial = [members[0], *(one for one in members[1:] if one.session.session_id not in usage.drawn_in)]
    patterns = (pattern_of.get(failure_id) for one in before_trial for failure_id in one.source.failure_ids)
    kinds = Counter(kind for one in counting for kind in one.learning.file_kinds or ())
    usual_kinds = sorted(kind for kind, count in kinds.items() if count >= _USUAL_KIND * max(kinds.values()))
    return Lesson(
        lesson_id=first.source.lesson_id,
        text=clip(first.learning.insight, LONGEST_LESSON),
        state="candidate",
        reason="",
        origin=first.learning.origin,
        from_tool_output=first.learning.from_tool_output,
        from_clone=first.session.from_clone,
        conflicts_with=[],
        category=next((one.learning.category for one in counting if one.learning.category), None),
        scope="private" if "private" in scopes else "global" if is_global else "context",
        agent_id=first.session.agent_id if "private" in scopes else None,
        project=first.session.project,
        confidence=max(confidences, default=None),
        session_count=len({one.session.session_id for one in members}),
        independent_sessions=len(independent_groups(one.session for one in counting)),
        applied_sessions=len(usage.applied_at),
        pattern_ids=sorted({pattern_id for pattern_id in patterns if pattern_id}),
        file_kinds=usual_kinds if usual_kinds and first.learning.origin == "reflection" else None,
        first_learned_at=min(one.session.timestamp for one in members),
        last_learned_at=last.session.timestamp,
        last_session_id=last.session.session_id,
        last_used_at=max([last.session.timestamp, *usage.applied_at]),
        last_position=max(usage.last_applied_in, *(one.session.position or 0 for one in members)),
    )


@dataclass(frozen=True)
class StateResolver:
    automation: Automation
    objection_to: Guardrail
    decisions: Mapping[str, LessonDecision]
    rules: str  # the text of the file of approved rules
    trusts_clone: bool
    harmless: Set[str] = frozenset()  # texts that are known to touch nothing risky

    def _is_from_untrusted_clone(self, lesson: Lesson) -> bool:
        """Tells whether the lesson came with an untrusted clone, and no person has kept it in these very words.

        A pull may bring other words under the same id.
        """
        if not lesson.from_clone or self.trusts_clone:
            return False
        was_seen = lesson.lesson_id in self.decisions and self.decisions[lesson.lesson_id].text in (lesson.text, None)
        return not (was_seen and self._has_decided(lesson.lesson_id, "kept"))

    def _has_decided(self, lesson_id: str, decision: str) -> bool:
        return lesson_id in self.decisions and self.decisions[lesson_id].decision == decision

    def resolve(self, lesson: Lesson, opposites: Sequence[Lesson]) -> Lesson:
        """Returns the lesson with its state set. `opposites` are the lessons that say the opposite."""
        is_kept = self._has_decided(lesson.lesson_id, "kept")
        conflicts = [] if is_kept else sorted({one.lesson_id for one in opposites if self._may_oppose(one, lesson)})
        held: Hold | None = None
        state: LessonState = "candidate"
        if self._has_decided(lesson.lesson_id, "retired"):
            why = self.decisions[lesson.lesson_id].reason
            state, reason, conflicts = "retired", f"You retired it: {why}" if why else "You retired it.", []
        elif self._is_from_untrusted_clone(lesson):
            held, reason, conflicts = "clone", "It came with the clone, and waits for `retro trust`.", []
        elif self._is_a_rule(lesson):
            state, reason, conflicts = "rule", "It is among the approved rules.", []
        elif objection := self.objection_to(lesson.text):
            held, reason = "guardrail", f"It {objection}."
        elif conflicts:
            held, reason = "conflict", f"It says the opposite of {listed(conflicts)}."
        elif lesson.from_tool_output and not (is_kept or lesson.is_adopted):
            held, reason = "tool_output", "Its words come from a tool's output, which anyone may have written."
        elif not (is_kept or (lesson.is_adopted and lesson.decided_as)) and (risk := self._risk_of(lesson.text)):
            held, reason = "risky", f"It {risk}, so it waits for `retro keep`."
        else:
            is_active, reason = (True, "You kept it.") if is_kept else _has_earned_delivery(lesson, self.automation)
            if is_active:
                state = "belief" if (lesson.confidence or 0) >= BELIEF_CONFIDENCE else "active"
        stale = None if is_kept or state == "retired" else lesson.stale
        decided_as = decision.lesson_id if (decision := self.decisions.get(lesson.lesson_id)) else None
        standing = (lesson.state, lesson.reason, lesson.held, lesson.conflicts_with, lesson.stale, lesson.decided_as)
        if standing == (state, reason, held, conflicts, stale, decided_as):
            return lesson
        return replace(
            lesson, state=state, reason=reason, held=held, conflicts_with=conflicts, stale=stale, decided_as=decided_as
        )

    def _risk_of(self, text: str) -> str | None:
        return None if text in self.harmless else risk_of(text)

    def _may_oppose(self, lesson: Lesson, against: Lesson) -> bool:
        """Tells whether the lesson may hold back the one that it opposes.

        Unless a person has kept it, neither words from a tool's output nor a reflection may switch an author's lesson
        off.
        """
        if self._has_decided(lesson.lesson_id, "retired") or self._is_from_untrusted_clone(lesson):
            return False
        is_weaker = lesson.from_tool_output or (lesson.origin, against.origin) == ("reflection", "reported")
        return not is_weaker or self._has_decided(lesson.lesson_id, "kept")

    def _is_a_rule(self, lesson: Lesson) -> bool:
        text = lesson.text.rstrip(".")
        is_a_line = text in self.rules and any(line.strip("-*. \t") == text for line in self.rules.splitlines())
        return is_a_line or lesson.lesson_id in self.rules


def _has_earned_delivery(lesson: Lesson, automation: Automation) -> tuple[bool, str]:
    confidence, threshold = lesson.confidence, automation.high_confidence_threshold
    learned = f"was learned in {counted(lesson.independent_sessions, 'independent session')}"
    if lesson.entry_id:
        learned = f"was logged {counted(lesson.session_count, 'time')} in .learnings"
    if lesson.is_adopted and lesson.decided_as:
        return True, f"You kept it in the project {lesson.project}."
    if earns_delivery(confidence, lesson.independent_sessions, automation):
        is_repeated = lesson.independent_sessions >= SESSIONS_TO_ACTIVATE
        return True, f"It {learned}." if is_repeated else f"Its confidence of {confidence:g} reaches {threshold:g}."
    if not automation.auto_apply_high_confidence_learnings:
        lack = "Auto-apply is off"
    elif confidence is None:
        lack = "It states no confidence as a number"
    else:
        lack = f"Its confidence of {confidence:g} is under {threshold:g}"
    return False, f"{lack}, and it {learned} of the {SESSIONS_TO_ACTIVATE} needed."


def earns_delivery(confidence: float | None, independent_sessions: int, automation: Automation) -> bool:
    """Tells whether a lesson with this evidence is delivered, unless something holds it."""
    is_confident = confidence is not None and confidence >= automation.high_confidence_threshold
    is_applied = is_confident and automation.auto_apply_high_confidence_learnings
    return is_applied or independent_sessions >= SESSIONS_TO_ACTIVATE


def files_named(text: str) -> list[str]:
    return _FILE.findall(text) if "/" in text else []


def age_limit(session_times: Sequence[datetime]) -> datetime | None:
    """Returns the time before which a lesson's last use makes it stale.

    `session_times` are the latest sessions', ascending.
    """
    if len(session_times) < _UNUSED_IN_SESSIONS:
        return None
    return min(session_times[-_UNUSED_IN_SESSIONS], session_times[-1] - _UNUSED_FOR)


def staleness(lesson: Lesson, stale_before: datetime | None, is_gone: Callable[[str], bool]) -> str | None:
    """Returns why the lesson may be out of date."""
    if gone := next((name for name in files_named(lesson.text) if is_gone(name)), None):
        return f"It names `{gone}`, which is not in the project."
    used_at = lesson.last_used_at or lesson.last_learned_at
    if stale_before and used_at < stale_before:
        return f"No session has applied it or learned it again since {used_at:%Y-%m-%d}."
    return None


def lesson_of_entry(entry: Entry) -> Lesson | None:
    """Builds a candidate lesson from a logged entry.

    An error is a lesson only if it says what to do, and its text stays out: that is a tool's.
    """
    if entry.is_set_aside or (entry.kind == "error" and not entry.advice):
        return None
    parts = [entry.advice] if entry.summary == entry.error else [entry.summary, entry.advice]
    text = clip(" ".join(sentence(part) for part in parts if part), LONGEST_LESSON)
    return Lesson(
        lesson_id=f"les-{digest(entry.entry_id)}",  # not by its text, since entries are edited in place
        text=text,
        state="candidate",
        reason="",
        conflicts_with=[],
        category=entry.area,
        project=entry.project,
        from_clone=entry.from_clone,
        entry_id=entry.entry_id,
        logged_as=[entry.entry_id],
        session_count=entry.recurrences,
        independent_sessions=entry.recurrences,
        applied_sessions=0,
        pattern_ids=[],
        first_learned_at=entry.logged_at,
        last_learned_at=entry.logged_at,
        last_session_id=entry.entry_id,
    )
