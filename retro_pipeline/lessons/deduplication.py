"""Puts learnings into lessons, one at a time in order, so that a lesson keeps its id as the history grows.

A wrong merge hides a text from the agent for good, and a missed one only shows it twice. So this errs toward apart.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.language.constraints import contradicts
from retro_pipeline.language.differing_details import _EXCEPTION, differ_in_a_particular, swapped_words
from retro_pipeline.language.opposites import (
    AreOpposed,
    are_antonyms,
    disputed_share,
    negations,
    neutral_subjects,
    subject_overlap,
    swaps_roles,
)

# A learning is compared with the lessons of this many learnings before it, so that cost grows linearly.
REACH = 10_000
_AT_ONCE = 200
_CANDIDATES, _WORTH_A_LOOK = 5, 0.45
# Set by reading the closest pairs among 200 real learnings, and on the dev half of the benchmark's pairs.
_SAME_SUBJECT = 0.75  # a cosine
_SAME_IDEA, _SAME_AT_LENGTH, _OPPOSITE_SUBJECT, _SAME_WORDS = 0.5, 0.65, 0.75, 0.9  # overlaps
_CLOSE, _VERY_CLOSE = 0.65, 0.85  # how far the cosine is on the way from the usual one to 1
_SHARE_OF_OWN_WORDS = 0.15
_IMAGINED_OTHERS = [0.3] * 40
_SHORT_TEXT, _LONG_TEXT = 160, 240


@dataclass(frozen=True)
class Exemplar:
    """Holds the learning that a lesson began with. Later ones are compared with this alone, or lessons would wander."""

    lesson_id: str
    text: str
    pool: Hashable  # only learnings of one pool merge: a project's, or one agent's private ones
    session_id: str


@dataclass(frozen=True)
class Placement:
    exemplar: Exemplar  # the very one that was given, if it begins a lesson
    opposes: list[str]


class LessonMatcher:
    def __init__(self, known: Iterable[tuple[Exemplar, int]], embed: Embed, are_opposed: AreOpposed, room: int) -> None:
        """`known` are the lessons in reach, each with the number of its latest learning. `room` is for new ones."""
        self._embed, self._are_opposed = embed, are_opposed
        ordered = list(known)
        self._exemplars = [exemplar for exemplar, _ in ordered]
        self._rows = {exemplar.lesson_id: row for row, exemplar in enumerate(self._exemplars)}
        self._pool_numbers: dict[Hashable, int] = {}
        self._pools = np.array([*(self._pool(exemplar) for exemplar in self._exemplars), *[-1] * room])
        self._latest = np.array([*(number for _, number in ordered), *[0] * room])
        self._vectors = embed([exemplar.text for exemplar in self._exemplars])
        self._expected: dict[str, int] = {}
        self._ahead: dict[str, NDArray[np.float32]] = {}

    def expect(self, texts: Iterable[str]) -> None:
        """Announces the texts that will be compared next, in order.

        Computing their cosines together is ten times faster.
        """
        self._expected = {text: place for place, text in enumerate(dict.fromkeys(texts))}

    def _cosines(self, text: str, count: int) -> NDArray[np.float32]:
        if text not in self._ahead:
            place = self._expected.pop(text, None)
            if place is None:
                return self._vectors[:count] @ self._embed([text])[0]  # type: ignore[no-any-return]
            texts = [text, *(one for one, later in self._expected.items() if place < later < place + _AT_ONCE)]
            self._ahead = dict(zip(texts, self._embed(texts) @ self._vectors[:count].T, strict=True))
            for one in texts[1:]:
                del self._expected[one]
        known = self._ahead[text]
        return np.append(known, self._vectors[len(known) : count] @ self._embed([text])[0])

    def _pool(self, exemplar: Exemplar) -> int:
        return self._pool_numbers.setdefault(exemplar.pool, len(self._pool_numbers))

    def place(self, exemplar: Exemplar, number: int, twin_of: Exemplar | None = None) -> Placement:
        """Assigns a learning to an existing lesson or a new one.

        `exemplar` is what the learning would begin; `twin_of` is the lesson of an earlier, identical one.
        """
        same, opposes = (twin_of, []) if twin_of else self.compare(exemplar, number)
        chosen = same or exemplar
        if chosen.lesson_id not in self._rows:
            self._add(chosen)
        self._latest[self._rows[chosen.lesson_id]] = number
        return Placement(chosen, [] if same else opposes)

    def _add(self, exemplar: Exemplar) -> None:
        row, vector = len(self._exemplars), self._embed([exemplar.text])[0]
        if len(self._vectors) < len(self._pools):
            grown = np.zeros((len(self._pools), len(vector)), np.float32)
            if row:
                grown[:row] = self._vectors
            self._vectors = grown
        self._vectors[row], self._pools[row], self._rows[exemplar.lesson_id] = vector, self._pool(exemplar), row
        self._exemplars.append(exemplar)

    def compare(self, exemplar: Exemplar, number: int) -> tuple[Exemplar | None, list[str]]:
        """Returns the lesson that says the same, if any, and the ids of those that say the opposite."""
        if not (count := len(self._exemplars)):
            return None, []
        in_reach = (self._pools[:count] == self._pool(exemplar)) & (self._latest[:count] >= number - REACH)
        cosines = np.where(in_reach, self._cosines(exemplar.text, count), -1).round(4)
        last_candidate = np.partition(cosines, -_CANDIDATES)[-_CANDIDATES] if count > _CANDIDATES else -1
        rows = np.flatnonzero(cosines >= max(_WORTH_A_LOOK, last_candidate)).tolist()
        near = sorted(rows, key=lambda row: (-cosines[row], self._exemplars[row].text))

        def usual() -> float:
            """Returns the 90th percentile of the cosines, since a high one says less where all lessons sound alike."""
            return _ninetieth_percentile(np.append(cosines[in_reach], _IMAGINED_OTHERS))

        same, opposes, typical = None, [], cache(usual)
        for row in near[:_CANDIDATES]:
            other = self._exemplars[row]
            shared = subject_overlap(exemplar.text, other.text)
            meaning = max(float(cosines[row]), shared)
            if differ_in_a_particular(exemplar.text, other.text):
                continue
            if swapped := swapped_words(exemplar.text, other.text):
                # "Increase it" and "never decrease it" agree.
                if are_antonyms(*swapped) and not self._are_opposed(exemplar.text, other.text):
                    opposes.append(other.lesson_id)
            elif meaning < _SAME_SUBJECT:
                continue
            elif self._are_opposed(exemplar.text, other.text):
                opposes += [other.lesson_id] if _plainly_conflict(exemplar.text, other.text, shared) else []
            elif same is None and _say_the_same(exemplar, other, meaning, shared, typical):
                same = other
        return same, opposes


def _ninetieth_percentile(values: NDArray[np.float64]) -> float:
    """Does what `np.quantile` does, in a fraction of its time. A test holds it to its results."""
    below, share = divmod(0.9 * (len(values) - 1), 1)
    highest = np.partition(values, int(below))[int(below) :]
    return float(highest[0] + share * (highest[1:].min() - highest[0]))


def _plainly_conflict(one: str, other: str, shared: float) -> bool:
    """Tells whether two texts clearly conflict.

    `are_opposed` errs toward yes, most of all on long texts, and a false conflict silences two lessons.
    """
    if max(len(one), len(other)) > _SHORT_TEXT:
        return shared >= _SAME_WORDS and disputed_share(one, other) > 0.3
    if negations(one) == negations(other) and disputed_share(one, other) and not swaps_roles(one, other):
        return False  # both reject the same thing, and a word has strayed into the reach of one "not"
    return shared >= _OPPOSITE_SUBJECT or contradicts(one, other) or contradicts(other, one)


def _say_the_same(one: Exemplar, other: Exemplar, meaning: float, shared: float, usual: Callable[[], float]) -> bool:
    if one.session_id == other.session_id and shared < _SAME_WORDS:
        return False  # their author wrote them as two separate learnings
    if len(one.text) > _LONG_TEXT and shared < _SAME_AT_LENGTH:
        return False  # the more a text says, the more a merge can hide
    if bool(_EXCEPTION.search(one.text)) != bool(_EXCEPTION.search(other.text)):
        return False
    if not _SAME_IDEA <= shared < _SAME_WORDS:
        return shared >= _SAME_WORDS
    closeness = (meaning - usual()) / max(1 - usual(), 0.2)
    # "Mock the database" and "use a real database" are as close as two rewordings. What tells them apart is that each
    # has words which the other lacks, so one text must say little more than part of the other, or be very close.
    fewer, more = sorted(({*neutral_subjects(exemplar.text)} for exemplar in (one, other)), key=len)
    is_within = len(fewer - more) <= _SHARE_OF_OWN_WORDS * len(fewer)
    return closeness >= (_CLOSE if is_within else _VERY_CLOSE)
