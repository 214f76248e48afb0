"""The step that replays every session against the rules that it was given, and those that came later."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.rule_checks.matching import is_among
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import digest
from retro_pipeline.engine.incremental import per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import RULE_FILES
from retro_pipeline.history.judging import judge_of
from retro_pipeline.history.rule_actions import SessionPart, replay
from retro_pipeline.history.stored_events import EVENTS, load_events
from retro_pipeline.records.bookkeeping import StoredRecord, TranscriptEvidence
from retro_pipeline.records.events import Transcript
from retro_pipeline.records.history import Session
from retro_pipeline.records.rules import RuleOccasion, Wording, WrittenRule
from retro_pipeline.rules.written_checks import WrittenChecks, project_checks
from retro_pipeline.store.store import Store

_SHAPES_WITH_FILES = ("required_runs", "action_order", "added_text")


@dataclass(frozen=True)
class CheckedRule:
    """A rule with the checks that apply to it. Its `wordings` begin with the first one that has a check."""

    rule: WrittenRule
    wordings: list[Wording]
    is_written: bool

    @property
    def since(self) -> datetime | None:
        return self.wordings[0].since

    @property
    def check(self) -> dict[str, Any] | None:
        return self.wordings[-1].check

    def for_session(self, session: Session) -> tuple[dict[str, Any], bool] | None:
        """Returns the check to judge the session by, and whether it was given the rule; None if it says nothing."""
        given = [one for one in self.wordings if not one.since or one.since <= session.timestamp]
        wording = given[-1] if given else self.wordings[0]
        merged = [one.check for one in given if not one.merged_at or one.merged_at <= session.timestamp]
        if given and merged[-1:] != [wording.check]:  # it depends on the branch whether the session had it
            return None
        has_ended = self.rule.until is not None and self.rule.until <= session.timestamp
        return (
            (wording.check, bool(given))
            if wording.check and session.agent in wording.agents and not has_ended
            else None
        )


def checked_rules(rules: Sequence[WrittenRule], written: WrittenChecks) -> list[CheckedRule]:
    found = []
    for rule in rules:
        is_written = rule.rule_id in written
        wordings = [
            replace(one, check=_scoped(written[rule.rule_id] if is_written else one.check, rule))
            for one in rule.wordings
        ]
        if (first := next((at for at, one in enumerate(wordings) if one.check), None)) is not None:
            found.append(CheckedRule(rule, wordings[first:], is_written))
    return found


def _scoped(check: dict[str, Any] | None, rule: WrittenRule) -> dict[str, Any] | None:
    if check and rule.applies_to and check["shape"] in _SHAPES_WITH_FILES and "files" not in check:
        return check | {"files": rule.applies_to}
    return check


def rules_of(run: Run) -> list[CheckedRule]:
    rules = run.store.select(WrittenRule)
    return checked_rules(rules, project_checks(run.workspace, {one.rule_id for one in rules}))


def _what_is_checked(run: Run) -> str:
    return digest([(one.rule.rule_id, one.rule.until, one.rule.applies_to, one.wordings) for one in rules_of(run)])


def parts_of(store: Store, sessions: Sequence[Session]) -> Iterator[tuple[Session, list[SessionPart]]]:
    """Yields each session's events. One whose texts are gone is left out, since its commands are not known."""
    ids = [one.session_id for one in sessions]
    stored = grouped_by(store.select(Transcript, session_id=ids, has_texts=True), "session_id")
    of_subagents = set(store.values(StoredRecord, "source_id", session_id=list(stored), kind="subagent"))
    for session in (one for one in sessions if one.session_id in stored):
        paths = {one.source_id: one.path for one in stored[session.session_id]}
        loaded = load_events(store, list(paths), with_usage=False)
        yield session, [SessionPart(paths[id_], events, id_ in of_subagents) for id_, events in loaded]


def occasions_in(
    store: Store, sessions: Sequence[Session], rules: Sequence[CheckedRule], tasks: ProjectTasks
) -> Iterator[RuleOccasion]:
    for session, parts in parts_of(store, sessions if rules else []):
        files = {edit.file for part in parts for edit in part.events.edits}
        applying = {
            one.rule.rule_id: found
            for one in rules
            if (found := one.for_session(session))
            and (not one.rule.applies_to or any(is_among(file, one.rule.applies_to) for file in files))
        }
        replayed = replay(parts, {rule_id: check for rule_id, (check, _) in applying.items()}, tasks)
        for ordinal, (past, occasion) in enumerate(pair for pair in replayed if pair[1].followed is not None):
            yield RuleOccasion(
                session_id=session.session_id,
                ordinal=ordinal,
                rule_id=occasion.key,
                followed=occasion.followed,
                in_force=applying[occasion.key][1],
                detail=occasion.detail,
                path=past.path,
                line=past.line,
            )


@per_session(
    version=3,
    inputs=(RULE_FILES,),
    # The evidence is not read, but starts over when the project's scripts come to mean other checks; so must this.
    reads=(Session, WrittenRule, StoredRecord, TranscriptEvidence, *EVENTS),
    writes=(RuleOccasion,),
    cache_key=_what_is_checked,
    runs_on_demand=True,
)
def rule_checks(run: Run, session_ids: list[str]) -> None:
    """One row per occasion on which a session could keep or break a written rule, with the line that shows which it
    did. Sessions from before a rule was written give its baseline."""
    run.store.delete(RuleOccasion, session_id=session_ids)
    if rules := rules_of(run):
        sessions = run.store.select(Session, session_id=session_ids)
        run.store.insert(list(occasions_in(run.store, sessions, rules, run.resource(judge_of).tasks)))
