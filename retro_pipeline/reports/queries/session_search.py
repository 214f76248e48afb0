"""Finds sessions by their words and by who worked in them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import clip
from retro_pipeline.records.events import FileEdit, ModelUsage, Turn
from retro_pipeline.records.history import Failure, Learning, Session
from retro_pipeline.store.store import Between, Store

# Each puts the highest value first, and sessions without one last.
SORTS: dict[str, Callable[[Session], float | None]] = {
    "time": lambda one: one.timestamp.timestamp(),
    "pushback": lambda one: one.pushbacks,
    "cost": lambda one: one.cost_usd,
    "lost": lambda one: None if one.lines_kept is None else (one.lines_written or 0) - one.lines_kept,
    "claims": lambda one: one.unbacked_claims,
    "minutes": lambda one: one.active_minutes,
    "tokens": lambda one: one.output_tokens,
    "prompts": lambda one: one.prompts,
    "errors": lambda one: one.tool_errors,
    "denials": lambda one: one.denials,
    "stops": lambda one: one.stops,
}
_SESSIONS_AT_ONCE = 500
_BEFORE_A_MATCH, _LONGEST_MATCH = 40, 160


@dataclass(frozen=True)
class Found:
    session: Session
    match: str | None  # where a word was found, unless the session's own row has them all


def find_sessions(store: Store, query: str, sort: str, since: datetime | None, until: datetime | None) -> list[Found]:
    """Returns the sessions that have every word of the query, in any case."""
    sessions, words = store.select(Session, timestamp=Between(since, until)), query.casefold().split()
    found = [
        one
        for start in range(0, len(sessions), _SESSIONS_AT_ONCE)
        for one in _matching(store, sessions[start : start + _SESSIONS_AT_ONCE], words)
    ]
    value = SORTS[sort]
    return sorted(
        found,
        key=lambda one: (value(one.session) is not None, value(one.session) or 0, one.session.timestamp),
        reverse=True,
    )


def _matching(store: Store, sessions: Sequence[Session], words: Sequence[str]) -> Iterator[Found]:
    missing = {one.session_id: [word for word in words if word not in _labels(one)] for one in sessions}
    texts = _texts(store, [session_id for session_id, own in missing.items() if own])
    for session in sessions:
        own = texts.get(session.session_id, [])
        places = [next((text for text in own if word in text.casefold()), None) for word in missing[session.session_id]]
        if all(places):
            yield Found(session, _around(missing[session.session_id][0], str(places[0])) if places else None)


def _labels(one: Session) -> str:
    labels = (one.session_id, one.intent, one.agent, one.model, one.person, one.branch, one.task_id, one.outcome)
    return " ".join(filter(None, (*labels, one.project))).casefold()


def _texts(store: Store, session_ids: list[str]) -> dict[str, list[str]]:
    """Each session's texts, the person's own first."""
    turns = grouped_by(store.select(Turn, session_id=session_ids, author=["person", "agent"]), "author")
    pairs = [
        *((turn.session_id, turn.text) for turn in turns["person"]),
        *sorted(store.values(Learning, "session_id insight", session_id=session_ids)),
        *sorted(store.values(Failure, "session_id description", session_id=session_ids)),
        *sorted(store.values(FileEdit, "session_id file", session_id=session_ids)),
        *sorted(store.values(ModelUsage, "session_id model", session_id=session_ids, model=Between())),
        *((turn.session_id, turn.text) for turn in turns["agent"]),
    ]
    texts: dict[str, list[str]] = {}
    for session_id, text in pairs:
        texts.setdefault(session_id, []).append(text)
    return texts


def _around(word: str, text: str) -> str:
    start = text.rfind(" ", 0, max(0, text.casefold().find(word) - _BEFORE_A_MATCH)) + 1
    return ("…" if start else "") + clip(text[start:], _LONGEST_MATCH)
