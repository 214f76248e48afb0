"""Turns a follow-up into hashed features, so that the model's weights hold no one's words."""

import math
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from retro_pipeline.core.text import ends_of
from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.language.pushback.cues import OF_A_PERSON, OF_THE_AGENT, cues_in

_SHARED_BUCKETS = 2**18
_WORD_BUCKETS = 2**17  # for the turn's single words alone, since training gives them weights by their meaning
BUCKETS = _SHARED_BUCKETS + _WORD_BUCKETS
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|[^\W\d_a-z]|[?!`:]")  # where there are no spaces, each character
_LONG_WORD = re.compile(r"\w{5,}")
_CLAUSE_END = re.compile(r"[.!?\n,。、]+\s*")
_FACT_WEIGHT = 0.3
_INTERVENTIONS = ("stopped", "refusal")
_SINGLE_WORDS = "word"

_Group = tuple[str, float, Collection[str]]  # its name, the value of each feature, and the features


def turn_features(follow_ups: Sequence[FollowUp]) -> sparse.csr_array:
    """A row for each, with what the person said and whether they were asked or stepped in."""
    return _matrix(follow_ups, _of_the_turn)


def context_features(follow_ups: Sequence[FollowUp]) -> sparse.csr_array:
    """A row for each, with what the agent said and did before and after."""
    return _matrix(follow_ups, _of_the_context)


def word_bucket(word: str) -> int:
    return _buckets(_SINGLE_WORDS, [word])[0]


def words_of(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def _matrix(follow_ups: Sequence[FollowUp], groups: Callable[[FollowUp], Iterator[_Group]]) -> sparse.csr_array:
    values: list[float] = []
    columns: list[int] = []
    starts = [0]
    for follow_up in follow_ups:
        for group, value, features in groups(follow_up):
            columns += _buckets(group, features)
            values += [value] * len(features)
        starts.append(len(columns))
    arrays = np.array(values), np.array(columns, np.int32), np.array(starts, np.int32)
    matrix = sparse.csr_array(arrays, shape=(len(follow_ups), BUCKETS))
    matrix.sum_duplicates()
    return matrix


def _buckets(group: str, features: Collection[str]) -> list[int]:
    first, count = (_SHARED_BUCKETS, _WORD_BUCKETS) if group == _SINGLE_WORDS else (0, _SHARED_BUCKETS)
    seed = zlib.crc32(f"{group} ".encode())
    return [first + zlib.crc32(feature.encode("utf-8", "replace"), seed) % count for feature in features]


def _of_the_turn(follow_up: FollowUp) -> Iterator[_Group]:
    text = _plain(ends_of(follow_up.text, 400))
    words = _WORD.findall(text)
    yield _scaled(_SINGLE_WORDS, 0.7, set(words))
    yield _scaled("pairs", 0.7, set(map(" ".join, pairwise(words))))
    yield _scaled("letters", 0.7, _runs_of_letters(ends_of(text, 80)))
    yield _scaled("head", 0.6, _words_and_pairs(text[:80]))
    yield _scaled("opening", 0.4, _openings(text, 3))
    yield _scaled("clauses", 0.4, _clause_openings(text))
    cues = cues_in(text, OF_A_PERSON)
    yield "cue", _FACT_WEIGHT, cues
    setting = [fact for fact in _INTERVENTIONS if fact in follow_up.facts]
    setting += ["was asked"] * _has_a_question(follow_up.said_before[-200:])
    shape = [
        f"length {(len(follow_up.text) + 1).bit_length()}",
        "lines " + str(min(3, follow_up.text.count("\n") // 2)),
    ]
    shape += ["a question"] * _has_a_question(text) + ["a command"] * text.startswith("/")
    yield "fact", _FACT_WEIGHT, setting + shape
    yield "cue in its setting", _FACT_WEIGHT / 2, [f"{one} {other}" for one in setting for other in (*cues, *shape)]


def _of_the_context(follow_up: FollowUp) -> Iterator[_Group]:
    replies = [_plain(one[:500]) for one in (*follow_up.replies[:3], *follow_up.replies[3:][-1:])]
    first_reply = replies[0] if replies else ""
    yield _scaled("reply", 0.7, _words_and_pairs(first_reply[:120]))
    yield _scaled("reply's opening", 0.4, _openings(first_reply, 3))
    yield _scaled("replies", 1, _words_and_pairs(" ".join(one[:300] for one in replies)))
    yield _scaled("replies' clauses", 0.4, _clause_openings(" ".join(one[:300] for one in replies[:3])))
    yield _scaled("before", 0.5, _words_and_pairs(_plain(follow_up.said_before[-200:])))
    yield _scaled("before's opening", 0.4, _words_and_pairs(_plain(follow_up.said_before[:120])))
    yield "reply's cue", _FACT_WEIGHT, cues_in(first_reply[:200], OF_THE_AGENT)
    yield "replies' cue", _FACT_WEIGHT, cues_in(" ".join(replies), OF_THE_AGENT)
    yield "fact", _FACT_WEIGHT, [fact for fact in follow_up.facts if fact not in _INTERVENTIONS]
    yield "echo", _FACT_WEIGHT, list(_echoes(follow_up))


def _scaled(group: str, length: float, features: Collection[str]) -> _Group:
    """A group of text features has a fixed length, so a long turn weighs no more than a short one."""
    return group, length / math.sqrt(len(features) or 1), features


def _echoes(follow_up: FollowUp) -> Iterator[str]:
    """Yields how many quarters of the turn's longer words each text around it has too."""
    own = _long_words(follow_up.text)
    others = {"before": follow_up.said_before, "asked": follow_up.asked_before, "reply": "".join(follow_up.replies[:1])}
    for name, other in others.items():
        if own and other:
            yield f"{name} {int(4 * len(own & _long_words(other)) / len(own) + 0.75)}"


def _long_words(text: str) -> set[str]:
    return set(_LONG_WORD.findall(text[:2000].lower()))


def _plain(text: str) -> str:
    return text.strip().lower().replace("’", "'").replace("？", "?").replace("！", "!")


def _has_a_question(text: str) -> bool:
    return "?" in text or "？" in text


def _words_and_pairs(text: str) -> set[str]:
    words = _WORD.findall(text)
    return {*words, *map(" ".join, pairwise(words))}


def _openings(text: str, longest: int) -> set[str]:
    words = _WORD.findall(text[: 20 * longest])
    return {" ".join(words[:length]) for length in range(1, longest + 1) if words}


def _clause_openings(text: str) -> set[str]:
    return {opening for clause in _CLAUSE_END.split(text) for opening in _openings(clause, 2)}


def _runs_of_letters(text: str) -> set[str]:
    plain = " " + re.sub(r"\d", "0", " ".join(text.split())) + " "
    lengths = (4, 5) if plain.isascii() else (2, 3, 4)
    return {plain[at : at + length] for length in lengths for at in range(len(plain) - length + 1)}
