"""Gathers what the store knows of a session, for a reflection on it."""

from collections.abc import Sequence
from functools import cached_property

from retro_pipeline.analysis.expertise import updates_by_session
from retro_pipeline.core.text import clip, digest, integer_key
from retro_pipeline.history.judging import Judge
from retro_pipeline.history.loading import latest_sessions
from retro_pipeline.history.merging import SourcedRecord, merge_failures
from retro_pipeline.history.stored_events import load_events
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.reflections import Depth, ExpertiseUpdate, PatternSeen
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.reflection.context import Event, TaskContext, thread_of
from retro_pipeline.store.queries import sessions_per_signature
from retro_pipeline.store.store import Store

_MOST_SUBAGENTS = 20
_COUNTS = "prompts tool_calls tool_errors rejections interrupts output_tokens active_minutes".split()


def transcript_mark(sourced_records: Sequence[SourcedRecord]) -> str | None:
    """Returns a fingerprint that changes when the session grows, or None if it has no transcript."""
    records = [one.record for one in sourced_records if one.record.activity]
    return digest(*sorted(map(_progress_of, records))) if records else None


def _progress_of(record: SessionRecord) -> str:
    """Describes how far a transcript has come.

    Estimates and prices are left out, or a new model of pushback would outdate reflections that were paid for.
    """
    return " ".join([str(record.last_active_at), *(f"{name}={getattr(record.activity, name)}" for name in _COUNTS)])


class ContextGatherer:
    """Builds a session's context for reflection, and writes nothing."""

    def __init__(self, store: Store, judge: Judge, sessions: Sequence[Session]) -> None:
        """`sessions` are those that it will be asked about; they need not be stored."""
        self._store, self._judge, self._sessions = store, judge, sessions
        self._sessions_with: dict[str, int] = {}

    def gather(self, session: Session, sourced_records: Sequence[SourcedRecord], depth: Depth) -> TaskContext:
        """Returns the session's context, whose `threads` are empty if no events with texts are known."""
        own = [one for one in sourced_records if one.record.kind == "transcript"]
        helpers = [one for one in reversed(sourced_records) if one.record.kind == "subagent"]
        threads = [thread for one in own if (thread := self._thread(one))]
        if depth == "deep" and threads:
            threads += [thread for one in helpers[:_MOST_SUBAGENTS] if (thread := self._thread(one))]
        agents = (session.agent_id, session.model, *(one.record.model for one in helpers))
        times = [one.record.last_active_at for one in (*own, *helpers) if one.record.last_active_at]
        failures = merge_failures(sourced_records)
        return TaskContext(
            session=session,
            depth=depth,
            ended_at=max(times, default=session.timestamp),
            transcript_mark=transcript_mark(sourced_records),
            threads=threads,
            agents=list(dict.fromkeys(filter(None, agents))),
            reported_failures=[
                clip(one.description, 300)
                for one in failures
                if one.origin == "reported" or not (threads or one.origin == "pushback")
            ],
            patterns=[] if depth == "quick" else self._patterns(session, {f.own_pattern_id: f.title for f in failures}),
            expertise=self._expertise.get(session.session_id),
        )

    def _thread(self, sourced: SourcedRecord) -> list[Event]:
        if sourced.record.has_lost_texts:
            return []
        events = sourced.events or next((one for _, one in load_events(self._store, [integer_key(sourced.path)])), None)
        if not events:
            return []
        return thread_of(events, self._judge.evidence(sourced.record, events), sourced.record.follow_ups, sourced.path)

    def _patterns(self, session: Session, titles: dict[str, str | None]) -> list[PatternSeen]:
        """Returns the session's tool errors that other sessions have met too.

        Only a tool error's pattern id follows from its signature, and so is known before any grouping.
        """
        ids = [pattern_id for pattern_id, title in titles.items() if title]
        self._sessions_with |= sessions_per_signature(
            self._store, [id_ for id_ in ids if id_ not in self._sessions_with]
        )
        own = set(self._store.values(Failure, "own_pattern_id", session_id=session.session_id))
        seen = [
            PatternSeen(pattern_id=id_, title=str(titles[id_]), other_sessions=others)
            for id_ in ids
            if (others := self._sessions_with.get(id_, 0) - (id_ in own)) > 0
        ]
        return sorted(seen, key=lambda one: -one.other_sessions)

    @cached_property
    def _expertise(self) -> dict[str, ExpertiseUpdate]:
        known = {one.session_id: one for one in (*latest_sessions(self._store), *self._sessions)}
        return updates_by_session(sorted(known.values(), key=lambda one: one.timestamp))
