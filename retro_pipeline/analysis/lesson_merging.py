"""Puts learnings into lessons, one at a time in order, so that a lesson keeps its id as the history grows.

A wrong merge hides a text from the agent for good, and a missed one only shows it twice. So this errs toward apart.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from retro_pipeline.embedding.constraints import goes_against
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.embedding.opposites import AreOpposed, disputed_share, subject_overlap, subjects

# A learning is compared with the lessons of this many learnings before it, so that cost grows linearly.
REACH = 10_000
_CANDIDATES, _WORTH_A_LOOK = 5, 0.45
# Set by reading the closest pairs among 200 real learnings.
_SAME_SUBJECT, _SYNONYMS = 0.75, 0.95  # cosines
_SAME_AT_LENGTH, _OPPOSITE_SUBJECT, _SAME_WORDS = 0.65, 0.7, 0.9  # overlaps
_SAME_IDEA = ((0.65, 0.4), (0.74, 0.25))  # how far the cosine is on the way from the usual one to 1, and the overlap
_IMAGINED_OTHERS = [0.3] * 40
_SHORT_TEXT, _LONG_TEXT = 160, 240
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NAME = re.compile(r"`[^`]+`|--[a-z][\w-]+|\b\w\w+(?:[_./]\w+)+|\b[a-zA-Z][a-z]+[A-Z]\w+")


@dataclass(frozen=True)
class Seed:
    """The learning that a lesson began with. Later ones are compared with this alone, or lessons would wander."""

    lesson_id: str
    text: str
    pool: Hashable  # only learnings of one pool merge: a project's, or one agent's private ones
    session_id: str


@dataclass(frozen=True)
class Placement:
    seed: Seed  # the very one that was given, if it begins a lesson
    opposes: list[str]


class LessonMatcher:
    def __init__(self, known: Iterable[tuple[Seed, int]], embed: Embed, are_opposed: AreOpposed, room: int) -> None:
        """`known` are the lessons in reach, each with the number of its latest learning. `room` is for new ones."""
        self._embed, self._are_opposed = embed, are_opposed
        ordered = list(known)
        self._seeds = [seed for seed, _ in ordered]
        self._rows = {seed.lesson_id: row for row, seed in enumerate(self._seeds)}
        self._pool_numbers: dict[Hashable, int] = {}
        self._pools = np.array([*(self._pool(seed) for seed in self._seeds), *[-1] * room])
        self._latest = np.array([*(number for _, number in ordered), *[0] * room])
        self._vectors = embed([seed.text for seed in self._seeds])

    def _pool(self, seed: Seed) -> int:
        return self._pool_numbers.setdefault(seed.pool, len(self._pool_numbers))

    def place(self, seed: Seed, number: int, twin_of: Seed | None = None) -> Placement:
        """`seed` is what the learning would begin; `twin_of` is the lesson of an earlier one with the same words."""
        same, opposes = (twin_of, []) if twin_of else self.compare(seed, number)
        chosen = same or seed
        if chosen.lesson_id not in self._rows:
            self._add(chosen)
        self._latest[self._rows[chosen.lesson_id]] = number
        return Placement(chosen, [] if same else opposes)

    def _add(self, seed: Seed) -> None:
        row, vector = len(self._seeds), self._embed([seed.text])[0]
        if len(self._vectors) < len(self._pools):
            grown = np.zeros((len(self._pools), len(vector)), np.float32)
            if row:
                grown[:row] = self._vectors
            self._vectors = grown
        self._vectors[row], self._pools[row], self._rows[seed.lesson_id] = vector, self._pool(seed), row
        self._seeds.append(seed)

    def compare(self, seed: Seed, number: int) -> tuple[Seed | None, list[str]]:
        """The lesson that says the same, and the ids of those that say the opposite."""
        if not (count := len(self._seeds)):
            return None, []
        in_reach = (self._pools[:count] == self._pool(seed)) & (self._latest[:count] >= number - REACH)
        cosines = np.where(in_reach, self._vectors[:count] @ self._embed([seed.text])[0], -1).round(4)
        near = sorted(np.flatnonzero(cosines >= _WORTH_A_LOOK), key=lambda row: (-cosines[row], self._seeds[row].text))
        if not near:
            return None, []
        # Where all lessons are told in the same words, a high cosine says less.
        usual = float(np.quantile(np.append(cosines[in_reach], _IMAGINED_OTHERS), 0.9))
        same, opposes = None, []
        for row in near[:_CANDIDATES]:
            other = self._seeds[row]
            shared = subject_overlap(seed.text, other.text)
            meaning = max(float(cosines[row]), shared)
            if meaning < _SAME_SUBJECT or _differ_in_a_particular(seed.text, other.text):
                continue
            if self._are_opposed(seed.text, other.text):
                opposes += [other.lesson_id] if _plainly_conflict(seed.text, other.text, shared) else []
            elif same is None and _say_the_same(seed, other, meaning, shared, usual):
                same = other
        return same, opposes


def _plainly_conflict(one: str, other: str, shared: float) -> bool:
    """The check for opposites errs toward yes, most of all on long texts, and a false conflict silences two lessons."""
    if max(len(one), len(other)) > _SHORT_TEXT:
        return shared >= _SAME_WORDS and disputed_share(one, other) > 0.3
    return shared >= _OPPOSITE_SUBJECT or goes_against(one, other) or goes_against(other, one)


def _say_the_same(one: Seed, other: Seed, meaning: float, shared: float, usual: float) -> bool:
    if one.session_id == other.session_id and shared < _SAME_WORDS:
        return False  # their author thought them two things
    if len(one.text) > _LONG_TEXT and shared < _SAME_AT_LENGTH:
        return False  # the more a text says, the more a merge can hide
    closeness = (meaning - usual) / max(1 - usual, 0.2)
    if not (shared >= _SAME_WORDS or any(closeness >= near and shared >= alike for near, alike in _SAME_IDEA)):
        return False
    return meaning >= _SYNONYMS or not _one_word_is_swapped(subjects(one.text), subjects(other.text))


def _one_word_is_swapped(one: Sequence[str], other: Sequence[str]) -> bool:
    """As in "the staging database is read-only" and "the production database is read-only"."""
    edits = [edit for edit in SequenceMatcher(None, one, other, autojunk=False).get_opcodes() if edit[0] != "equal"]
    return (
        len(edits) == 1 and edits[0][0] == "replace" and max(edits[0][2] - edits[0][1], edits[0][4] - edits[0][3]) < 3
    )


def _differ_in_a_particular(one: str, other: str) -> bool:
    """Each gives a number, or a name from the code, that the other lacks."""
    for pattern in (_NUMBER, _NAME):
        ours, theirs = ({name.strip("`").lower() for name in pattern.findall(text)} for text in (one, other))
        if pattern is _NAME:
            ours, theirs = {n for n in ours if n not in other.lower()}, {n for n in theirs if n not in one.lower()}
        if ours - theirs and theirs - ours:
            return True
    return False
