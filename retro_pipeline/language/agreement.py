"""Tells whether two short pieces of advice agree, disagree or are about different things.

Looser than the merging of lessons: a match here only makes a proposal, or holds one back, and a person sees both.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, Protocol

import numpy as np

from retro_pipeline.core.terms import is_unspaced
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.language.differing_details import differ_in_a_particular, swapped_words
from retro_pipeline.language.opposites import are_antonyms, negations, neutral_subjects, subject_overlap

_CHOICE = re.compile(r"(?:always |please )*(?:use|prefer) (?P<what>`[^`]+`|\S+) (?:to|for|as|in|when) (?P<why>.+)")
_CANDIDATES = 8
_DECIMALS = 4
_CLOSE, _RELATED, _LOOSELY, _ACROSS_SCRIPTS = 0.78, 0.58, 0.52, 0.62  # cosines
_FEW_WORDS, _SOME_WORDS, _MOST_WORDS = 0.25, 0.4, 0.7  # overlaps


class TextModel(Protocol):
    @property
    def embed(self) -> Embed: ...

    def understands(self, text: str) -> bool: ...

    def are_opposed(self, one: str, other: str) -> bool: ...


class Match(NamedTuple):
    row: int
    side: Literal["agrees", "opposes"]
    cosine: float


def is_another_choice(one: str, other: str) -> bool:
    """Tells whether the texts differ only in what to use, as "use pnpm to install" and "use yarn to install" do."""
    first, second = (_CHOICE.fullmatch(text.lower().rstrip(".。")) for text in (one, other))
    if not (first and second) or negations(one) or negations(other):
        return False
    (ours, purpose), (theirs, other_purpose) = ((found["what"].strip("`"), found["why"]) for found in (first, second))
    return ours != theirs and subject_overlap(purpose, other_purpose) == 1


class AdviceIndex:
    """Holds embedded texts, to find those that agree with or oppose another.

    A text's row is its place in the order of adding.
    """

    def __init__(self, model: TextModel, texts: Iterable[str] = ()) -> None:
        self._model, self.texts = model, list(texts)
        self._vectors = model.embed(self.texts)

    def add(self, text: str) -> None:
        vector, row = self._model.embed([text]), len(self.texts)
        if row == len(self._vectors):
            self._vectors = np.concatenate([self._vectors, np.zeros_like(self._vectors)]) if row else vector
        self._vectors[row] = vector[0]
        self.texts.append(text)

    def matches(self, text: str) -> Iterator[Match]:
        """Yields the indexed texts on the same subject, the closest first."""
        for row, exact in self._candidates(text):
            cosine = float(exact.round(_DECIMALS))
            if side := self._side(text, self.texts[row], cosine):
                yield Match(row, side, cosine)

    def nearest(self, text: str) -> Iterator[int]:
        """Yields the rows that are loosely on the text's subject, whatever they say of it. The closest comes first."""
        for row, cosine in self._candidates(text):
            if cosine >= _LOOSELY and subject_overlap(text, self.texts[row]) >= _FEW_WORDS:
                yield row

    def agreeing(self, text: str) -> int | None:
        return next((match.row for match in self.matches(text) if match.side == "agrees"), None)

    def _candidates(self, text: str) -> list[tuple[int, np.float32]]:
        """Returns the closest rows with their cosines, the closest first."""
        if not self.texts:
            return []
        cosines = self._vectors[: len(self.texts)] @ self._model.embed([text])[0]
        order = np.argsort(-cosines.round(_DECIMALS), kind="stable")
        return [(int(row), cosines[row]) for row in order[:_CANDIDATES]]

    def _side(self, one: str, other: str, cosine: float) -> Literal["agrees", "opposes"] | None:
        meaning = cosine if self._model.understands(one) and self._model.understands(other) else 0
        if is_unspaced(one) != is_unspaced(other):
            # They share no words by which to tell their sides, so they count only where both negate or neither does.
            is_alike = meaning >= _ACROSS_SCRIPTS and bool(negations(one)) == bool(negations(other))
            return "agrees" if is_alike and not self._model.are_opposed(one, other) else None
        if is_another_choice(one, other):
            return "opposes"
        shared = subject_overlap(one, other)
        # One word in common, such as "test", makes no subject.
        has_a_subject = shared == 1 or len({*neutral_subjects(one)} & {*neutral_subjects(other)}) > 1
        enough = _SOME_WORDS if meaning >= _RELATED else _MOST_WORDS
        if not (meaning >= _CLOSE or (has_a_subject and shared >= enough)):
            return None
        is_opposed = self._model.are_opposed(one, other)
        if swapped := swapped_words(one, other):
            if are_antonyms(*swapped):
                return "agrees" if is_opposed else "opposes"
            # "The staging host" and "the production host" are as near as two rewordings, so the two words decide.
            first, second = self._model.embed(list(swapped))
            if not (meaning and float(first @ second) >= _RELATED):
                return None
        return None if differ_in_a_particular(one, other) else "opposes" if is_opposed else "agrees"
