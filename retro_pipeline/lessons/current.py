"""The lessons as they stand now, with the retrospections and reflections that no run has come to yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from retro_pipeline.analysis.session_texts import SessionTexts
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.checkpoint import watermarks
from retro_pipeline.engine.models import Models
from retro_pipeline.history.copied_advice import (
    gives_advice,
    mark_borrowed,
    stored_held_advice,
    stored_transcripts,
    unread_transcripts,
)
from retro_pipeline.history.discovery import Discovery, InputFile
from retro_pipeline.history.merging import merge_learnings, merge_session, saved_reflection
from retro_pipeline.history.unread_records import records_updated_by
from retro_pipeline.lessons.ledger import LessonLedger
from retro_pipeline.lessons.ledger_scope import lessons_in_play
from retro_pipeline.lessons.source_step import place_learnings
from retro_pipeline.lessons.states import LessonMember
from retro_pipeline.records.bookkeeping import SessionChange, StoredRecord
from retro_pipeline.records.history import Session
from retro_pipeline.records.lessons import Lesson, LessonSource
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.sources import reflections, retrospections
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.opening import store_or_empty
from retro_pipeline.store.queries import placed_learnings
from retro_pipeline.store.store import Between, Store

# A larger backlog is a run's job.
_MOST_UNREAD = 300
_MOST_WORDINGS = 10


@dataclass
class CurrentLessons:
    """Gives the up-to-date lessons. It only reads the store, so it need not wait for a run."""

    workspace: Workspace
    store: Store
    policy: Policy
    models: Models
    # Leave out the lessons that have long been of no use, if there are very many.
    only_in_play: bool = False
    # False where it is known that a run has read every file.
    may_have_unread_files: bool = True

    @cached_property
    def ledger(self) -> LessonLedger:
        return LessonLedger(self.workspace, self.store, self.policy, self.models)

    @cached_property
    def strangers(self) -> set[str]:
        """Returns the sessions that came with a clone which nobody has trusted yet.

        None of their words may reach the agent.
        """
        return set() if self.workspace.trusts_clone else {*self.store.values(Session, "session_id", from_clone=True)}

    @cached_property
    def unread(self) -> list[SessionTexts]:
        """Returns the sessions whose retrospections or requested reflections the ledger still lacks, oldest first."""
        if self.workspace.all_projects:
            return []
        changed = sorted(self._changed_files(), key=lambda file: file.modified_at)
        told = records_updated_by(
            self.workspace, self.store, self.policy, changed[-_MOST_UNREAD:], self._awaiting_the_ledger()
        )
        stored = {row.session_id: row.document for row in self.store.select(Reflection, session_id=list(told))}
        loaded, unread_paths = [], {file.short_path for file in changed}
        for session_id, own in told.items():
            for record in (one.record for one in own if one.path in unread_paths and gives_advice(one.record)):
                known = stored_transcripts(self.workspace, self.store, session_id)
                held = stored_held_advice(self.store, session_id)
                mark_borrowed(record, known or unread_transcripts(self.workspace, session_id), held)
            saved = saved_reflection(own)
            if saved or own[0].record.kind == "retrospection":
                latest = max(filter(None, (saved, stored.get(session_id))), key=lambda one: one.timestamp, default=None)
                loaded.append(SessionTexts(merge_session(own, self.workspace.name), merge_learnings(own, latest), []))
        return sorted(loaded, key=lambda one: (one.session.timestamp, one.session.session_id))[-_MOST_UNREAD:]

    def _changed_files(self) -> Iterator[InputFile]:
        if self.may_have_unread_files:
            discovery = Discovery(self.workspace, self.store, self.policy.timezone)
            yield from discovery.changed_files(retrospections.FORMAT)
            yield from discovery.changed_files(reflections.FORMAT)

    def _awaiting_the_ledger(self) -> list[str]:
        """Returns the sessions that a run has read, and not yet carried through to the ledger."""
        store, done = self.store, watermarks(self.store)
        past_the_ledger = Between(done["lessons"] + 1)
        newest: dict[str, Any] = {"has_retrospection": True, "order_by": "-timestamp"}
        rows: list[Session | SessionChange] = [
            *store.select(
                SessionChange, revision=Between(done["learnings"] + 1), order_by="-revision", limit=_MOST_UNREAD
            ),
            *store.select(Session, batch_number=None, limit=_MOST_UNREAD, **newest),
            *store.select(Session, batch_number=past_the_ledger, limit=_MOST_UNREAD, **newest),
        ]
        requested = store.values(StoredRecord, "session_id", kind="reflection")
        waiting = [
            *store.values(Session, "session_id", session_id=requested, batch_number=None),
            *store.values(Session, "session_id", session_id=requested, batch_number=past_the_ledger),
        ]
        return [*(row.session_id for row in rows), *waiting]

    @cached_property
    def unread_members(self) -> list[LessonMember]:
        sources = iter(place_learnings(self.store, self.models, self.unread, all_projects=False))
        return [LessonMember(next(sources), learning, one.session) for one in self.unread for learning in one.learnings]

    @cached_property
    def lessons(self) -> list[Lesson]:
        replaced = {texts.session.session_id for texts in self.unread}
        stored = lessons_in_play(self.store) if self.only_in_play else self.store.select(Lesson)
        return self.ledger.lessons_with(stored, replaced, self.unread_members)

    @cached_property
    def wordings(self) -> dict[str, list[str]]:
        """Returns each lesson's own text, and then the other ways in which sessions have put it."""
        # A lesson that one session wrote can have a second wording too, but that is rare and all but the same.
        retold = [lesson.lesson_id for lesson in self.lessons if lesson.session_count > 1]
        told = [(lesson_id, text) for lesson_id, *_, text in placed_learnings(self.store, retold, is_first=False)]
        told += [(one.source.lesson_id, one.learning.insight) for one in self.unread_members if not one.source.is_first]
        wordings = {lesson.lesson_id: [lesson.text] for lesson in self.lessons}
        for lesson_id, text in told:
            if text and (own := wordings.get(lesson_id)) and len(own) < _MOST_WORDINGS and text not in own:
                own.append(text)
        return wordings

    def written_in(self, session_id: str) -> list[str]:
        """Returns the ids of the lessons that a session's learnings belong to, in the learnings' order."""
        sources = [member.source for member in self.unread_members if member.source.session_id == session_id]
        if all(texts.session.session_id != session_id for texts in self.unread):
            sources = self.store.select(LessonSource, session_id=session_id, order_by="number")
        return [source.lesson_id for source in sources]

    def latest_retrospections(self, count: int) -> list[str]:
        """Returns the session ids of the latest retrospections, the newest first."""
        written = [
            name
            for name in self.store.values(Session, "source", has_retrospection=True)
            if not name.startswith("insights")
        ]
        stored = self.store.select(Session, has_retrospection=True, source=written, order_by="-timestamp", limit=count)
        times = {one.session_id: one.timestamp for one in (*stored, *(texts.session for texts in self.unread))}
        return sorted(times, key=lambda session_id: (times[session_id], session_id), reverse=True)[:count]


@contextmanager
def open_lessons(workspace: Workspace, offline: bool = True, only_in_play: bool = False) -> Iterator[CurrentLessons]:
    """Opens the current lessons, without creating a store where there is none.

    By default it downloads no model, since an agent may be waiting.
    """
    policy = read_policy(workspace).policy
    with store_or_empty(workspace) as store:
        models = Models(store, policy.embedding, offline, on_the_side=True)
        yield CurrentLessons(workspace, store, policy, models, only_in_play)
