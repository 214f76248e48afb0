"""Loads the findings that proposals come from, and has each kind drafted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Tables
from retro_pipeline.lessons.ledger_scope import about_patterns, lessons_in_play
from retro_pipeline.lessons.trials import deciding_effect
from retro_pipeline.metrics.muting import muted_subjects
from retro_pipeline.proposals.drafting import from_lessons, from_preferences, from_references, from_rules, knowledge
from retro_pipeline.proposals.drafting.drafts import Draft
from retro_pipeline.proposals.drafting.improvements import Issue, improvements_for
from retro_pipeline.proposals.drafting.issues import issue_of_pattern, issues_of_habits
from retro_pipeline.proposals.drafting.rule_wording import remedy_of
from retro_pipeline.proposals.drafting.settings import better_settings
from retro_pipeline.proposals.drafting.skills import skill_drafts
from retro_pipeline.records.comparisons import SuccessFactor
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.records.lessons import DELIVERED_STATES, Delivery, Lesson, LessonEffect, LessonSource
from retro_pipeline.records.preferences import Preference
from retro_pipeline.records.proposals import Proposal, RuleFinding
from retro_pipeline.records.rules import DeadReference, WrittenRule
from retro_pipeline.rules.references.failed_searches import failed_searches, misled_by_former_wordings
from retro_pipeline.rules.written_rules import WrittenRules
from retro_pipeline.store.store import Between

_MOST_PATTERNS, _MOST_LESSONS = 20, 20
_USABLE = [*DELIVERED_STATES, "candidate"]


@dataclass(frozen=True)
class ExtraDrafts:
    """Lets an integration add drafts of its own. `reads` and `watches` add to the step's."""

    reads: Tables
    watches: Callable[[Run], object]
    draft: Callable[[Run, Sequence[Session]], Iterable[Draft]]


class Drafter:
    def __init__(
        self,
        run: Run,
        sessions: Sequence[Session],
        rules: WrittenRules,
        approved: Sequence[Proposal],
        batch_number: int,
    ) -> None:
        self._run, self._store, self._sessions, self._rules, self._approved = run, run.store, sessions, rules, approved
        self._muted = muted_subjects(run.store)(batch_number)
        self._dead = run.store.select(DeadReference, order_by="path line name")
        self._misled = self._failures_of_the_instructions()
        self._lessons_of_the_misled = self._drawn_from(self._misled)

    def draft_all(self, extra: ExtraDrafts) -> Iterator[Draft | RuleFinding]:
        """Yields every draft and rule finding.

        While Claude Code is not given AGENTS.md, new advice is marked as doubtful, since that file may already say it.
        """
        yield from (contradictions := list(self._rules.contradictions()))
        disputed = {id_ for one in contradictions for id_ in (one.instruction_id, one.subject_id)}
        would_contradict = any(one.path == "AGENTS.md" and one.instruction_id in disputed for one in self._rules.all)
        loading = [] if would_contradict else list(from_rules.loading_agents_md(self._store, self._sessions))
        is_undecided = loading and not self._store.first(Proposal, key=loading[0].proposal.key, state="rejected")
        yield from loading
        for found in self._from_findings(extra):
            if is_undecided and isinstance(found, Draft) and found.is_new_advice and found.advice:
                found.doubt = found.doubt or "AGENTS.md may make it needless, once Claude Code is given that."
            yield found

    def _from_findings(self, extra: ExtraDrafts) -> Iterator[Draft | RuleFinding]:
        yield from from_rules.from_broken_rules(self._run)
        yield from self._from_patterns()
        threshold = self._run.policy.thresholds.alert_on_recurring_issues
        for issue in issues_of_habits(self._store.select(SuccessFactor), self._sessions, threshold):
            yield from self._improvements(issue)
        yield from self._from_verdicts()
        yield from from_references.mended_lines(self._dead, self._misled, len(self._sessions), self._rules.all)
        yield from from_references.stale_rules(self._dead, self._rules.all)
        yield from self._from_settings()
        yield from skill_drafts(self._store, self._sessions)
        yield from extra.draft(self._run, self._sessions)
        ripe = self._store.select(Preference, state=["candidate", "blocked", "approved"])
        yield from from_preferences.preference_drafts(self._store, ripe, self._approved)
        yield from self._from_lessons()

    def _failures_of_the_instructions(self) -> list[Failure]:
        """Returns the failures that a wrong line caused, for which the agent needs no rule and no lesson."""
        # A missing program or skill that nothing replaces may still call for a rule.
        wrong = [one for one in self._dead if one.likely_name or one.kind in ("path", "script")]
        failure_ids = {failure_id for one in wrong for failure_id in one.failure_ids}
        rules = self._store.select(WrittenRule, origin="project")
        if any(one.until or one.wordings[1:] for one in rules):
            failure_ids |= misled_by_former_wordings(rules, failed_searches(self._store))
        return self._store.select(Failure, failure_id=failure_ids, order_by="occurred_at")

    def _among(self, session_ids: Sequence[str]) -> list[Session]:
        wanted = set(session_ids)
        return [one for one in self._sessions if one.session_id in wanted]

    def _improvements(self, issue: Issue) -> Iterator[Draft | RuleFinding]:
        own = [one for one in self._approved if one.type == "improvement" and issue.subject_id in one.subject_ids]
        return improvements_for(issue, self._rules, own)

    def _from_patterns(self) -> Iterator[Draft | RuleFinding]:
        store, threshold = self._store, self._run.policy.thresholds.alert_on_recurring_issues
        going_on = {
            "state": ["new", "ongoing", "regressed"],
            "order_by": "-cost -last_position",
            "limit": _MOST_PATTERNS,
        }
        patterns = store.select(Pattern, is_convincing=True, **going_on)  # type: ignore[arg-type]
        patterns += store.select(Pattern, session_count=Between(2, threshold - 1), **going_on)  # type: ignore[arg-type]
        since = Between(min((one.position or 0 for one in self._sessions), default=0))
        misled, linted = {one.failure_id for one in self._misled}, set[str]()
        for pattern in (one for one in patterns[:_MOST_PATTERNS] if one.pattern_id not in self._muted):
            met = store.select(Failure, pattern_id=pattern.pattern_id, position=since, order_by="position ordinal")
            if not (members := [one for one in met if one.failure_id not in misled]):
                continue
            if len(members) < len(met):
                if (count := len({one.session_id for one in members})) < 2:
                    continue
                retries = sum(one.retries or 0 for one in members)
                pattern = replace(pattern, retries=retries, is_convincing=pattern.is_convincing and count >= threshold)
            if members[-1].origin == "crew" or (pattern.turns and not pattern.is_convincing):
                continue  # a crew's causes are drafted run by run, and what two people said is no repeated ask yet
            about, is_of_lint = self._lessons_about(pattern.pattern_id), str(members[-1].signature).startswith("lint|")
            remedy = remedy_of(store, members, about)
            # One linter is run by several commands, each with a pattern; the costliest stands for them all.
            kinds = sorted({kind for one in about for kind in one.file_kinds or ()}) if is_of_lint and remedy else []
            if linted.intersection(kinds):
                continue
            linted.update(kinds)
            if not (issue := issue_of_pattern(pattern, members, remedy, self._sessions)).affected:
                continue
            yield from self._improvements(replace(issue, cause=f"lint {kinds[0].split()[0]}") if kinds else issue)
            if remedy and pattern.is_convincing and not (pattern.turns or is_of_lint):  # those are matters for a rule
                yield knowledge.anti_pattern(issue, remedy, pattern.mode)

    def _lessons_about(self, pattern_id: str) -> list[Lesson]:
        """Returns the pattern's lessons that nothing holds back, the best supported first."""
        near = self._store.select(Lesson, lesson_id=about_patterns(self._store, [pattern_id]))
        usable = [one for one in near if not one.held and one.state in _USABLE and one.scope != "private"]
        about = [one for one in usable if pattern_id in one.pattern_ids]
        about = [one for one in about if one.lesson_id not in self._lessons_of_the_misled]
        return sorted(about, key=lambda one: (-one.session_count, one.lesson_id))

    def _drawn_from(self, members: Sequence[Failure]) -> set[str]:
        """Returns the lessons that reflections drew from these very calls."""
        places = {(one.path, one.line) for one in members}
        written = self._store.values(
            Learning, "learning_key path line", origin="reflection", session_id={one.session_id for one in members}
        )
        keys = [key for key, path, line in written if (path, line) in places]
        return set(self._store.values(LessonSource, "lesson_id", learning_key=keys))

    def _from_verdicts(self) -> Iterator[Draft]:
        store = self._store
        for lesson in store.select(Lesson, verdict=["helps", "hurts"], state=list(DELIVERED_STATES)):
            effect = deciding_effect(store.select(LessonEffect, lesson_id=lesson.lesson_id, verdict=lesson.verdict))
            if effect and (lesson.scope != "private" or lesson.verdict == "hurts"):
                tried_in = self._among(store.values(Delivery, "session_id", item_id=lesson.lesson_id))
                yield from_lessons.from_verdict(lesson, effect, tried_in, self._sessions)

    def _from_settings(self) -> Iterator[Draft]:
        """Drafts better settings, but leaves alone any key that the policy sets."""
        lessons = lessons_in_play(self._store) if self._store.count(Lesson, state="retired") else []
        recurring = self._store.select(Pattern, is_convincing=True)
        stated = {".".join(key) for key in self._run.policy_file.lines}
        drafts = better_settings(self._run.policy, self._sessions, lessons, recurring, self._muted)
        return (one for one in drafts if one.proposal.subject_ids[0] not in stated)

    def _from_lessons(self) -> Iterator[Draft]:
        lessons = self._store.select(
            Lesson,
            held=None,
            state=_USABLE,
            scope=["context", "global"],
            is_adopted=False,
            file_kinds=None,  # those are drafted as rules
            verdict=["helps", "no_clear_effect", "too_early"],
            independent_sessions=Between(2),
            order_by="-independent_sessions first_learned_at",
            limit=_MOST_LESSONS,
        )
        lessons = [one for one in lessons if one.lesson_id not in self._lessons_of_the_misled]
        sources = grouped_by(
            self._store.select(LessonSource, lesson_id=[one.lesson_id for one in lessons]), "lesson_id"
        )
        # What the user said is a preference's matter, and a crew worker's note is drafted with its run.
        for lesson in (one for one in lessons if not one.text.startswith(("The user ", "[What]"))):
            yield knowledge.from_lesson(lesson, self._among([one.session_id for one in sources[lesson.lesson_id]]))
