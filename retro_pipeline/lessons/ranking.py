"""Orders lessons: by how well they answer a query, or without one by how far they can be trusted."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from retro_pipeline.core.relevance import Idf, count_terms, length, search_terms
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.records.lessons import Lesson

# Set on the dev split of the retrieval benchmark.
_WEIGHT_OF_TERMS = 0.4
# A lesson that reaches neither is not listed.
_LEAST_MEANING, _LEAST_SHARED = 0.3, 0.1
_UNSTATED_CONFIDENCE = 0.7
_STATES_BEST_FIRST = ("rule", "belief", "active", "candidate", "retired")


def best_first(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Sorts lessons by their trial's verdict, then their state, then their evidence; of equals, the newer first."""

    def rank(lesson: Lesson) -> tuple[object, ...]:
        support = (
            (_UNSTATED_CONFIDENCE if lesson.confidence is None else lesson.confidence)
            + 0.15 * math.log2(lesson.independent_sessions)
            + 0.05 * math.log2(1 + lesson.applied_sessions)
            + 0.05 * math.log2(1 + lesson.failure_sessions)
        )
        return (
            lesson.state in ("candidate", "retired"),
            {"helps": -1, "hurts": 1}.get(lesson.verdict, 0),
            _STATES_BEST_FIRST.index(lesson.state),
            lesson.stale is not None,
            -round(support, 6),
            -lesson.last_learned_at.timestamp(),
            lesson.lesson_id,
        )

    return sorted(lessons, key=rank)


class LessonSearch:
    """Searches lessons by meaning and by terms together, since each finds what the other misses.

    A lesson scores as its best wording does.
    """

    def __init__(
        self,
        lessons: Sequence[Lesson],
        wordings: Mapping[str, Sequence[str]],
        embed: Embed,
        embed_query: Embed | None = None,
    ) -> None:
        ranked = best_first(lessons)
        self._lessons = [lesson for lesson in ranked for _ in wordings[lesson.lesson_id]]
        texts = [text for lesson in ranked for text in wordings[lesson.lesson_id]]
        self._embed, self._vectors = embed_query or embed, embed(texts)
        terms = [search_terms(text) for text in texts]
        self._idf = Idf(count_terms(terms), len(terms))
        weighed = [self._idf.weigh(own) for own in terms]
        self._lengths = np.array([length(own) for own in weighed])
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        for row, own in enumerate(weighed):
            for term, weight in own.items():
                self._postings[term][row] = weight

    def find(self, query: str) -> list[Lesson]:
        if not self._lessons:
            return []
        asked = self._idf.weigh(search_terms(query))
        shared = np.zeros(len(self._lessons))
        for term, weight in asked.items():
            if rows := self._postings.get(term):
                shared[list(rows)] += weight * np.array(list(rows.values()))
        by_terms = shared / self._lengths / length(asked)
        by_meaning = self._vectors @ self._embed([query])[0]
        scores = by_meaning + _WEIGHT_OF_TERMS * by_terms
        order = np.argsort(-scores.round(5), kind="stable")
        is_related = (by_meaning >= _LEAST_MEANING) | (by_terms >= _LEAST_SHARED)
        found = (self._lessons[row] for row in order[is_related[order]].tolist())
        return list({lesson.lesson_id: lesson for lesson in found}.values())
