"""Writes the index that `hooks.index` reads."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from retro_pipeline.core.files import replacing
from retro_pipeline.core.relevance import Idf, count_terms, length, search_terms
from retro_pipeline.core.text import digest
from retro_pipeline.hooks.index import FORMAT, LESSONS, SCHEMA, Index, Item, encode_items

# A term of more texts than this finds none of them by itself, so only those that it weighs most in are listed.
_LONGEST_POSTINGS = 150


@dataclass(frozen=True)
class IndexContent:
    policy_id: str
    holdout_rate: float
    sessions_per_run: int
    offline: bool
    opening: Sequence[Item]
    signatures: dict[str, list[Item]]
    requests: Sequence[tuple[str, bool]]  # patterns of prompts, and whether each asks for a change of code
    corpora: dict[str, list[tuple[str, list[Item]]]]  # each cue's text, and the items that it calls up


def intact_hash(path: Path) -> str | None:
    """Returns the hash of the index's content, or None if the index is missing or damaged."""
    try:
        with closing(Index(str(path))) as index:
            return index.content_hash if index.connection.execute("PRAGMA quick_check").fetchone() == ("ok",) else None
    except (sqlite3.Error, ValueError, KeyError, TypeError):
        return None


def write_index(path: Path, content: IndexContent) -> bool:
    """Writes the index, unless an intact one has this content. Returns whether it wrote."""
    signatures = sorted((signature, encode_items(items)) for signature, items in content.signatures.items())
    corpora = {name: [(text, encode_items(items)) for text, items in cues] for name, cues in content.corpora.items()}
    settings = {
        "format": FORMAT,
        "policy_id": content.policy_id,
        "holdout_rate": content.holdout_rate,
        "sessions_per_run": content.sessions_per_run,
        "offline": content.offline,
        "opening": encode_items(content.opening),
        "requests": content.requests,
        "lessons": len({item.item_id for _, items in content.corpora[LESSONS] for item in items}),
        "sizes": {name: len(cues) for name, cues in corpora.items()} | {"signatures": len(signatures)},
    }
    settings["content_hash"] = digest(settings, signatures, corpora, length=24)
    if intact_hash(path) == settings["content_hash"]:
        return False
    with replacing(path) as draft, closing(sqlite3.connect(draft)) as connection, connection:
        connection.executescript(f"PRAGMA journal_mode = OFF; {SCHEMA}")
        connection.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])
        connection.executemany("INSERT INTO signatures VALUES (?, ?)", signatures)
        first_number = 0
        for name, cues in corpora.items():
            _write_corpus(connection, name, cues, first_number)
            first_number += len(cues)
    return True


def _write_corpus(
    connection: sqlite3.Connection, name: str, cues: Sequence[tuple[str, str]], first_number: int
) -> None:
    terms = [search_terms(text) for text, _ in cues]
    idf = Idf(count_terms(terms), len(terms))
    postings: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, ((text, items), own) in enumerate(zip(cues, terms, strict=True), first_number):
        weighed = idf.weigh(own)
        own_length = length(weighed)
        connection.execute("INSERT INTO cues VALUES (?, ?, ?, ?)", [number, text, own_length, items])
        for term, weight in weighed.items():
            postings[term].append((-round(1000 * weight / own_length), number))
    rows = (
        (name, term, len(own), f"[{','.join(f'{n},{-weight}' for weight, n in sorted(own)[:_LONGEST_POSTINGS])}]")
        for term, own in sorted(postings.items())
    )
    connection.executemany("INSERT INTO terms VALUES (?, ?, ?, ?)", rows)
