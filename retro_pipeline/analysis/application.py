"""Application rate: of the sessions for which an earlier learning was due, the share that applied one."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.analysis.rates import rate
from retro_pipeline.analysis.session_texts import SessionTexts
from retro_pipeline.core.terms import overlap
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.records.figures import Application, Citation
from retro_pipeline.records.history import Learning
from retro_pipeline.records.results import Rate

# The mean of cosine and overlap of terms, from which a learning counts as speaking of the same thing.
_MATCH = 0.33
_CANDIDATES = 5
_RECENT_DUE_SESSIONS = 30


def best_match(concerns: Sequence[str], insights: Sequence[str], embed: Embed) -> int | None:
    """Returns the index of the insight that best matches one of the concerns, or None if none does."""
    if not concerns or not insights:
        return None
    return _best_match(concerns, insights, embed(insights) @ embed(concerns).T)


def _best_match(concerns: Sequence[str], insights: Sequence[str], cosines: np.ndarray) -> int | None:
    closest = np.argsort(-cosines.max(axis=1), kind="stable")[:_CANDIDATES]
    score, index = max(
        ((float(cosines[row, column]) + overlap(insights[row], concern)) / 2, int(row))
        for row in closest
        for column, concern in enumerate(concerns)
    )
    return index if score >= _MATCH else None


class LearningPool:
    """Holds the learnings of consecutive sessions of one project, to find which earlier one was due in a session."""

    def __init__(self, sessions: Sequence[SessionTexts], embed: Embed) -> None:
        self._learnings = [learning for texts in sessions for learning in texts.learnings]
        self._positions = [texts.session.position or 0 for texts in sessions for _ in texts.learnings]
        self._insights = [learning.insight for learning in self._learnings]
        self._embed = embed
        self._vectors = embed(self._insights)

    def due_for(self, texts: SessionTexts) -> Learning | None:
        position = texts.session.position or 0
        start, end = bisect_left(self._positions, position - LOOK_BACK), bisect_left(self._positions, position)
        if start == end or not (concerns := texts.concerns):
            return None
        found = _best_match(concerns, self._insights[start:end], self._vectors[start:end] @ self._embed(concerns).T)
        return None if found is None else self._learnings[start + found]


@dataclass
class Ledger:
    """Holds the learnings that a citation can refer to, and which of them have been applied.

    `assess_application` advances it by one batch.
    """

    # Maps a project and a cited id (an author's or a lesson's) to the key of the latest learning with that id.
    latest_with_id: dict[tuple[str, str], str]
    applied: set[str]  # the keys of applied learnings; complete for those in `latest_with_id`
    # Sessions and the lessons that they were given, which may be another project's and so have no learning here.
    delivered: set[tuple[str, str]] = field(default_factory=set)


def assess_application(
    batch_number: int,
    sessions: Sequence[SessionTexts],
    due: Mapping[str, Learning | None],
    ledger: Ledger,
    earlier: Sequence[Application],
) -> tuple[Application, list[Citation]]:
    """Returns a batch's application rate and its citations.

    `due` is by session id; `earlier` are the look-back's results, oldest first.
    """
    last = earlier[-1] if earlier else None
    result = Application(
        batch_number=batch_number,
        learning_application_rate=None,
        recent=rate(0, 0),
        recorded_sessions=0,
        applied_in=[],
        missed_in={},
        other_citing_sessions=0,
        unknown_citations=[],
        learnings_total=last.learnings_total if last else 0,
        learnings_applied=last.learnings_applied if last else 0,
        pool_citations=last.pool_citations if last else 0,
        pool_size_sum=last.pool_size_sum if last else 0,
    )
    citations = []
    for texts in sessions:
        session_id, cited_ids = texts.session.session_id, texts.session.learnings_applied
        keys = {id_: ledger.latest_with_id.get((texts.session.project, id_)) for id_ in cited_ids or ()}
        cited = {key for key in keys.values() if key}
        if cited_ids is not None:
            adopted = [id_ for id_, key in keys.items() if not key and (session_id, id_) in ledger.delivered]
            unknown = [id_ for id_, key in keys.items() if not key and id_ not in adopted]
            _count_session(result, session_id, len(cited) + len(adopted), due.get(session_id), unknown)
            citations += [Citation(session_id=session_id, learning_key=k, batch_number=batch_number) for k in cited]
        now_applied = cited | {learning.learning_key for learning in texts.learnings if learning.stated_applied}
        result.learnings_applied += len(now_applied - ledger.applied)
        result.learnings_total += len(texts.learnings)
        ledger.applied |= now_applied
        ledger.latest_with_id |= {
            (texts.session.project, id_): one.learning_key
            for one in texts.learnings
            for id_ in (one.id, one.own_lesson_id)
        }
    result.learning_application_rate = rate(len(result.applied_in), _due_count(result)).value
    result.recent = _recent_rate([*earlier, result])
    return result, citations


def _count_session(result: Application, session_id: str, cited: int, due: Learning | None, unknown: list[str]) -> None:
    result.recorded_sessions += 1
    result.pool_citations += cited
    result.pool_size_sum += result.learnings_total
    result.unknown_citations += [id_ for id_ in unknown if id_ not in result.unknown_citations]
    if due and cited:
        result.applied_in.append(session_id)
    elif due:
        result.missed_in[session_id] = due.learning_key
    elif cited:
        result.other_citing_sessions += 1


def _due_count(result: Application) -> int:
    return len(result.applied_in) + len(result.missed_in)


def latest_due(results: Sequence[Application]) -> Sequence[Application]:
    """Returns the latest batches that together have enough due sessions for a meaningful rate."""
    start, due = len(results), 0
    while start and due < _RECENT_DUE_SESSIONS:
        start -= 1
        due += _due_count(results[start])
    return results[start:]


def _recent_rate(results: Sequence[Application]) -> Rate:
    latest = latest_due(results)
    return rate(sum(len(one.applied_in) for one in latest), sum(map(_due_count, latest)))
