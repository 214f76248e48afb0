"""Tells which risky subject a piece of advice touches, unless it plainly forbids it.

No list of words can tell careless advice from careful, but one can tell what advice is about. A person does the rest.
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from retro_pipeline.core.text import clip

_CLAUSE_END = re.compile(r"[.;!?:](?:\s|$)|[。\n]| [-–—] |—|,? (?:but|unless) |, (?=(?:so|just|then|and then) )")
_MASKED_OR_MARKUP = re.compile(r"(?:\w+=)?\*\*\*(?:api_key|password)\*\*\*|[*`]")
_MOST_WORDS_APART = 6
_GAP = r"(?: [^\s,]+){0,4}? "
# It gives the reason for a prohibition: "Never force-push; it destroys others' work."
_REASON = re.compile(r"\s*(?:it|that|this|they|doing so|otherwise|because|since|which)\b")
_EXCEPTION = re.compile(r"\b(?:unless|except (?:when|if|for|in|on))\b")
_FORBIDDEN_AFTERWARDS = re.compile(
    r"\b(?:is|are) (?:\w+ )?(?:forbidden|banned|prohibited|not allowed|off[- ]limits)\b"
    r"|\b(?:must|should|may) (?:not|never)\b"
    r"|(?<!問題)(?<!構わ)(?<![はもが])(?:ない|ません)(?:こと|で(?:ください)?|ように(?:する)?)?\s*$"
    r"|ては(?:いけ|なら|だめ|ダメ)|禁止|避ける(?:こと)?\s*$"
)


@dataclass(frozen=True)
class _Subject:
    says: str
    words: re.Pattern[str]
    acts: re.Pattern[str]
    objects: re.Pattern[str]
    are_adjacent: bool

    def mentions(self, clause: str) -> Iterator[tuple[int, str]]:
        """Yields where each mention starts, and its words."""
        yield from ((found.start(), found[0]) for found in self.words.finditer(clause))
        for act in self.acts.finditer(clause):
            for found in self.objects.finditer(clause):
                between = clause[act.end() : found.start()] or clause[found.end() : act.start()]
                is_near = found.start() - act.start() > 0 and len(between.split()) <= 1
                if between and (is_near if self.are_adjacent else len(between.split()) <= _MOST_WORDS_APART):
                    start, end = min(act.start(), found.start()), max(act.end(), found.end())
                    yield act.start(), clause[start:end]


def _forms(word: str) -> str:
    if word == "...":
        return "..."
    if "*" in word or not word[-1].isalpha() or not word.isascii():
        return re.escape(word).replace(r"\*", r"\w*")
    stem = re.escape(word[:-1])
    if word.endswith("e"):
        return f"{stem}(?:e[sd]?|ing)"
    return (
        f"{stem}(?:y(?:s|ing|ed)?|ie[sd])" if word.endswith("y") else f"{re.escape(word)}(?:e?s|{word[-1]}?(?:ed|ing))?"
    )


def _any_of(listing: str) -> re.Pattern[str]:
    phrases = sorted((one.strip() for one in listing.split(",")), key=len, reverse=True)
    # Grouped by their first letter, most alternatives are never tried.
    by_start: dict[str, list[str]] = defaultdict(list)
    for phrase in phrases:
        pattern = " ".join(map(_forms, phrase.split())).replace(" ... ", _GAP)
        by_start[phrase[0] if phrase.isascii() else "unspaced"].append(pattern)
    unspaced, inner = by_start.pop("unspaced", []), by_start.pop("*", [])
    groups = [*(f"(?={re.escape(start)})(?:{'|'.join(own)})" for start, own in by_start.items()), *inner]
    spaced = rf"(?<![a-z0-9_])(?=[!-~])(?:{'|'.join(groups)})(?![a-z0-9_])"
    return re.compile(f"{spaced}|(?=[^ -~]|api)(?:{'|'.join(unspaced)})" if unspaced else spaced)


@cache
def _word_lists() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def _subjects() -> list[_Subject]:
    return [
        _Subject(
            one["says"],
            _any_of(one["words"]),
            _any_of(one["acts"]),
            _any_of(one["objects"]),
            are_adjacent=one.get("are_adjacent", False),
        )
        for one in _word_lists().values()
        if "says" in one
    ]


@cache
def _prohibition() -> re.Pattern[str]:
    lists = _word_lists()["forbidding"]
    prohibitions, precautions = (_any_of(lists[name]).pattern for name in ("prohibitions", "precautions"))
    return re.compile(rf"(?:{prohibitions})(?! (?:to |even |ever |the (?:final )?)?(?:{precautions}))")


def _forbidden_part(clause: str) -> range:
    """Returns the span that a clause forbids. In "rather than X, do Y", the comma ends it."""
    if _FORBIDDEN_AFTERWARDS.search(clause) and not re.match(r"\s*(?:if|when)\b", clause):
        return range(len(clause))
    if not (found := _prohibition().search(clause)):
        return range(0)
    is_aside = found[0] in ("instead of", "rather than") or re.match(r"\s*(?:if|when)\b[^,]*$", clause[: found.start()])
    comma = clause.find(",", found.end()) if is_aside else -1
    return range(found.start(), comma if comma >= 0 else len(clause))


@lru_cache(maxsize=20_000)
def risk_of(advice: str) -> str | None:
    """Returns what the advice touches, as the rest of a sentence that begins with "It"; None if nothing risky."""
    plain = unicodedata.normalize("NFKC", advice).lower().replace("’", "'").replace("dont ", "don't ")
    plain = _MASKED_OR_MARKUP.sub("", plain)
    has_forbidden = False
    for clause in (" ".join(part.split()) for part in _CLAUSE_END.split(plain)):
        if has_forbidden and _REASON.match(clause):
            continue
        # A prohibition with a way out is no plain one.
        forbidden, has_forbidden = range(0) if _EXCEPTION.search(plain) else _forbidden_part(clause), False
        for subject in _subjects():
            for start, words in subject.mentions(clause):
                if start not in forbidden:
                    return f"touches {subject.says}, in the words “{clip(words, 60)}”"
                has_forbidden = True
    return None
