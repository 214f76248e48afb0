"""Turns a follow-up into hashed features, so that the model's weights hold no one's words."""

import math
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.core.text import ends_of
from retro_pipeline.language.pushback import FollowUp
from retro_pipeline.language.pushback.cues import OF_A_PERSON, OF_THE_AGENT, cues_in

_SHARED_BUCKETS = 2**18
_WORD_BUCKETS = 2**17  # for the turn's single words alone, since training gives them weights by their meaning
BUCKETS = _SHARED_BUCKETS + _WORD_BUCKETS
_WORD = re.compile(r"[a-z][a-z']*|[?!`:,]|[^\W\d_]")  # where there are no spaces, each character
_CLAUSE_OPENING = re.compile(r"[.!?\n,。、]\s*(([a-z']+|[^\W\d_]) ?(?:[a-z']+|[^\W\d_])?)")
_FACT_WEIGHT = 0.3
_SHORT_TURN = 120  # characters; in a longer one a cue is often part of something pasted
_INTERVENTIONS = ("stopped", "refusal")
_SINGLE_WORDS = "word"

_Group = tuple[str, float, Collection[str]]  # its name, the value of each feature, and the features


class Features(NamedTuple):
    """A matrix with a column per bucket, as compressed sparse rows. A bucket may come twice in a row."""

    values: NDArray[np.float64]
    buckets: NDArray[np.int64]
    starts: list[int]  # of each row, and then the end of the last


def turn_features(follow_ups: Sequence[FollowUp]) -> Features:
    """Returns a row per follow-up, with what the person said and whether they were asked or stepped in."""
    return _matrix(follow_ups, _of_the_turn)


def context_features(follow_ups: Sequence[FollowUp]) -> Features:
    """Returns a row per follow-up, with what the agent said and did before and after."""
    return _matrix(follow_ups, _of_the_context)


def word_bucket(word: str) -> int:
    return _SHARED_BUCKETS + next(_hashes(_SINGLE_WORDS, [word])) % _WORD_BUCKETS


def words_of(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def _matrix(follow_ups: Sequence[FollowUp], groups: Callable[[FollowUp], Iterator[_Group]]) -> Features:
    hashes: list[int] = []
    values, sizes, are_words, starts = [], [], [], [0]
    for follow_up in follow_ups:
        for group, value, features in groups(follow_up):
            hashes += _hashes(group, features)
            values.append(value)
            sizes.append(len(features))
            are_words.append(group == _SINGLE_WORDS)
        starts.append(len(hashes))
    codes, counts = np.array(hashes, np.int64), np.array(sizes, np.intp)
    columns = np.where(np.repeat(are_words, counts), _SHARED_BUCKETS + codes % _WORD_BUCKETS, codes % _SHARED_BUCKETS)
    return Features(np.repeat(values, counts), columns, starts)


def _hashes(group: str, features: Collection[str]) -> Iterator[int]:
    return map(zlib.crc32, map(str.encode, features), repeat(zlib.crc32(f"{group} ".encode())))


def _of_the_turn(follow_up: FollowUp) -> Iterator[_Group]:
    text = _plain(ends_of(follow_up.text, 400))
    words = _WORD.findall(text)
    yield _scaled(_SINGLE_WORDS, 0.7, set(words))
    yield _scaled("pairs", 0.7, _pairs(words))
    yield _scaled("letters", 0.7, _runs_of_letters(text[:80]))
    yield _scaled("head", 0.6, _words_and_pairs(words[:16]))
    yield _scaled("opening", 0.4, _openings(words))
    yield _scaled("clauses", 0.4, _clause_openings(text))
    cues = cues_in(words, OF_A_PERSON)
    yield "cue", _FACT_WEIGHT, cues
    if len(text) < _SHORT_TURN:
        yield "short turn's cue", _FACT_WEIGHT, cues or ["none"]
    if not text.isascii():
        yield "ending", 0.2, {text.rstrip("。.!")[-length:] for length in (2, 3, 4)}  # where Japanese has its mood
    setting, shape = _setting(follow_up), _shape(follow_up, text)
    yield "fact", _FACT_WEIGHT, setting + shape
    yield "cue in its setting", _FACT_WEIGHT / 2, [f"{one} {other}" for one in setting for other in (*cues, *shape)]


def _of_the_context(follow_up: FollowUp) -> Iterator[_Group]:
    replies = [words_of(one[:300]) for one in (*follow_up.replies[:3], *follow_up.replies[3:][-1:])]
    first_reply, all_replies = replies[0] if replies else [], [word for one in replies for word in one]
    yield _scaled("reply", 0.7, _words_and_pairs(first_reply[:24]))
    yield _scaled("reply's opening", 0.4, _openings(first_reply))
    yield _scaled("replies", 1, _words_and_pairs(all_replies))
    yield _scaled("before", 0.5, _words_and_pairs(words_of(ends_of(follow_up.said_before, 120))))
    yield "reply's cue", _FACT_WEIGHT, cues_in(first_reply[:40], OF_THE_AGENT)
    yield "replies' cue", _FACT_WEIGHT, cues_in(all_replies, OF_THE_AGENT)
    yield "fact", _FACT_WEIGHT, [fact for fact in follow_up.facts if fact not in _INTERVENTIONS]
    yield "echo", _FACT_WEIGHT, list(_echoes(follow_up))


def _scaled(group: str, length: float, features: Collection[str]) -> _Group:
    """Scales a group of text features to a fixed norm, so that a long turn weighs no more than a short one."""
    return group, length / math.sqrt(len(features) or 1), features


def _setting(follow_up: FollowUp) -> list[str]:
    setting = [fact for fact in _INTERVENTIONS if fact in follow_up.facts]
    if "?" in _plain(follow_up.said_before[-200:]):
        setting.append("was asked")
    return setting or ["unprompted"]


def _shape(follow_up: FollowUp, plain_text: str) -> list[str]:
    signs = {"a question": "?" in plain_text, "a command": plain_text.startswith("/")}
    length, lines = (len(follow_up.text) + 1).bit_length(), min(3, follow_up.text.count("\n") // 2)
    return [f"length {length}", f"lines {lines}", *(name for name, holds in signs.items() if holds)]


def _echoes(follow_up: FollowUp) -> Iterator[str]:
    """Yields how many quarters of the turn's longer words each text around it has too."""
    own = {word for word in words_of(follow_up.text[:400]) if len(word) > 4}
    others = {"before": follow_up.said_before, "asked": follow_up.asked_before, "reply": "".join(follow_up.replies[:1])}
    for name, other in others.items():
        if own and (start := other[:2000].lower()):
            yield f"{name} {int(4 * sum(word in start for word in own) / len(own) + 0.75)}"


def _plain(text: str) -> str:
    text = text.strip().lower()
    if text.isascii():
        return text
    without_surrogates = text.encode("utf-8", "replace").decode()
    return without_surrogates.replace("’", "'").replace("？", "?").replace("！", "!")


def _pairs(words: Sequence[str]) -> set[str]:
    return set(map(" ".join, pairwise(words)))


def _words_and_pairs(words: Sequence[str]) -> set[str]:
    return _pairs(words).union(words)


def _openings(words: Sequence[str]) -> set[str]:
    return {" ".join(words[:length]) for length in (1, 2, 3) if words}


def _clause_openings(text: str) -> set[str]:
    return {opening for two_and_one in _CLAUSE_OPENING.findall(f".{text}") for opening in two_and_one}


def _runs_of_letters(text: str) -> set[str]:
    padded = f" {text} "
    lengths = (4,) if text.isascii() else (2, 3, 4)
    return {padded[at : at + length] for length in lengths for at in range(len(padded) - length + 1)}
