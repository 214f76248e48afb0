"""Scores how strongly the wording of a text points to each mode."""

import re
from collections import defaultdict
from functools import cache

import numpy as np
from numpy.typing import NDArray

from retro_pipeline.language.failure_modes.cues import CUES, WORD_CLASSES
from retro_pipeline.language.failure_modes.phrases import PhraseFinder
from retro_pipeline.records.failure_modes import MODES

_WEIGHTS = {"messages": 4.5, "strong": 3.0, "fair": 1.7, "weak": 0.6}
# A write-up quotes the errors and slips met on the way, and they are seldom why the work failed.
_WRITE_UP_WEIGHTS = _WEIGHTS | {"messages": 1.7}
_WRITE_UP_SHARES = np.array([0.6 if mode in ("tool_misuse", "import_error") else 1.0 for mode in MODES])
_MIN_WRITE_UP_SENTENCES = 6
_FURTHER_CUE_SHARE = 0.3  # cues in one sentence often overlap, so the best one counts most
_VERDICT_WEIGHT = 3.0
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|[\n。]")
# Banners, hints, keyword arguments and a person's refusal hold cue words that say nothing of the failure.
_INCIDENTAL = re.compile(
    r"^(?:plugins:|hint:|timeout(?: method| func_only|: \d)|The user doesn't want to).*|\btimeout=", re.MULTILINE
)
_PROSE_FULL_STOP = re.compile(r" [a-z]{2,20}\.(?:\s|$)")
_VERDICT = re.compile(
    r"\b(?:fail(?:ed|ure)s? (?:\w+ ){0,2}(?:because|due|by|from)|(?:root|primary|main|core|real|decisive) "
    r"(?:cause|reason|failure|problem)|in short|in summary|overall|ultimately)\b",
    re.IGNORECASE,
)


@cache
def _cue_index() -> tuple[PhraseFinder, list[tuple[int, str]]]:
    """Builds the phrase finder, and returns it with each phrase's column of modes and its strength."""
    cues = [
        (phrase.strip(), column, strength)
        for column, mode in enumerate(MODES)
        for strength, phrases in CUES[mode]._asdict().items()
        for phrase in phrases.split(",")
        if phrase.strip()
    ]
    return PhraseFinder((cue[0] for cue in cues), WORD_CLASSES), [cue[1:] for cue in cues]


def _sentence_scores(sentence: str, weights: dict[str, float]) -> list[float]:
    finder, meanings = _cue_index()
    found = defaultdict(list)
    for number in sorted(finder.find(sentence)):
        column, strength = meanings[number]
        found[column].append(weights[strength])
    scores = [0.0] * len(MODES)
    for column, hits in found.items():
        scores[column] = max(hits) + _FURTHER_CUE_SHARE * (sum(hits) - max(hits))
    return scores


def cue_scores(text: str) -> NDArray[np.float64]:
    """Returns one score for each of `MODES`."""
    is_write_up = len(_PROSE_FULL_STOP.findall(text)) >= _MIN_WRITE_UP_SENTENCES
    weights = _WRITE_UP_WEIGHTS if is_write_up else _WEIGHTS
    sentences = list(dict.fromkeys(_SENTENCE_END.split(_INCIDENTAL.sub("", text))))
    scores = np.array([_sentence_scores(sentence, weights) for sentence in sentences])
    emphasis = np.array([_VERDICT_WEIGHT if _VERDICT.search(sentence) else 1.0 for sentence in sentences])
    # Adding squares lets one clear statement outweigh many faint hints.
    total: NDArray[np.float64] = np.sqrt(emphasis @ scores**2)
    return total * _WRITE_UP_SHARES if is_write_up else total
