"""Turns a follow-up into hashed features, so that the model's weights hold no one's words."""

import math
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from scipy import sparse

from retro_pipeline.core.text import ends_of
from retro_pipeline.language.pushback import FollowUp

BUCKETS = 2**18
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|[^\W\d_a-z]|[?!`:]")  # where there are no spaces, each character
_FACT_WEIGHT = 0.3


def feature_matrix(follow_ups: Sequence[FollowUp]) -> sparse.csr_array:
    """One row for each. A group of text features has a fixed length, so a long turn weighs no more than a short one."""
    values: list[float] = []
    columns: list[int] = []
    starts = [0]
    for follow_up in follow_ups:
        row: dict[int, float] = defaultdict(float)
        for group, weight, features in _groups(follow_up):
            for feature in features:
                row[_bucket(group, feature)] += weight / math.sqrt(len(features))
        for fact in (*follow_up.facts, *_shape(follow_up)):
            row[_bucket("fact", fact)] += _FACT_WEIGHT
        columns += sorted(row)
        values += (row[column] for column in sorted(row))
        starts.append(len(columns))
    return sparse.csr_array((values, columns, starts), shape=(len(follow_ups), BUCKETS))


def _bucket(group: str, feature: str) -> int:
    return zlib.crc32(f"{group} {feature}".encode("utf-8", "replace")) % BUCKETS


def _groups(follow_up: FollowUp) -> Iterator[tuple[str, float, set[str]]]:
    text, replies = follow_up.text, follow_up.replies
    first_reply = replies[0] if replies else ""
    yield "words", 1, _words_and_pairs(ends_of(text, 400))
    yield "letters", 1, _runs_of_letters(ends_of(text, 200))
    yield "opening", 0.4, _openings(text)
    yield "reply", 0.7, _words_and_pairs(first_reply[:120])
    yield "reply's opening", 0.4, _openings(first_reply)
    yield "replies", 1, _words_and_pairs(" ".join(one[:300] for one in (*replies[:3], *replies[3:][-1:])))
    yield "before", 0.5, _words_and_pairs(follow_up.said_before[-200:])


def _shape(follow_up: FollowUp) -> Iterator[str]:
    text = follow_up.text
    yield f"length {(len(text) + 1).bit_length()}"
    yield "lines " + str(min(3, text.count("\n") // 2))
    signs = {
        "a question": "?" in text,
        "a command": text.startswith("/"),
        "was asked": "?" in follow_up.said_before[-200:],
        "no reply": not follow_up.replies,
    }
    yield from (name for name, holds in signs.items() if holds)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def _words_and_pairs(text: str) -> set[str]:
    words = _words(text)
    return {*words, *map(" ".join, pairwise(words))}


def _openings(text: str) -> set[str]:
    words = _words(text[:60])
    return {" ".join(words[:length]) for length in (1, 2, 3) if words}


def _runs_of_letters(text: str) -> set[str]:
    plain = " " + re.sub(r"\d", "0", " ".join(text.lower().split())) + " "
    return {plain[at : at + length] for length in (3, 4, 5) for at in range(len(plain) - length + 1)}
