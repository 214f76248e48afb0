"""Brings the index that `hooks.index` reads up to date.

Only the rows that differ are written, to a copy that then takes the file's place. What a row holds depends on no
earlier state, so an updated index is the same as a new one.
"""

import json
import shutil
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core import relevance, terms
from retro_pipeline.core.files import replacing
from retro_pipeline.core.relevance import length, search_terms
from retro_pipeline.core.text import digest
from retro_pipeline.hooks.index import ERRORS, FORMAT, LESSONS, SCHEMA, Index, Item, encode_items

# A term of more texts than this finds none of them by itself, so hooks read only those that it weighs most in.
_LONGEST_POSTINGS = 150
_HEADER_BYTES = 100
_NUMBERS_A_CORPUS = 1 << 24
# The gap leaves room for cues that have to move past taken numbers.
_FIRST_NUMBER = {LESSONS: -2 * _NUMBERS_A_CORPUS, ERRORS: _NUMBERS_A_CORPUS}
# Postings that other code has made cannot be found again from their text.
_WRITER = digest(SCHEMA, *(Path(str(name)).read_bytes() for name in (__file__, relevance.__file__, terms.__file__)))

_Posting = tuple[int, int]  # a cue's number, and a term's weight in it in thousandths
_Key = tuple[str, str]  # a corpus and a term


@dataclass(frozen=True)
class IndexContent:
    policy_id: str
    holdout_rate: float
    sessions_per_run: int
    offline: bool
    opening: Sequence[Item]
    signatures: dict[str, list[Item]]
    requests: Sequence[tuple[str, bool]]  # patterns of prompts, and whether each asks for a change of code
    corpora: dict[str, list[tuple[str, list[Item]]]]  # each cue's text and the items that it calls up, the best first


class _Cue(NamedTuple):
    text: str
    rank: int
    items: str


def is_intact(path: Path) -> bool:
    return bool(_intact_settings(path))


def _intact_settings(path: Path) -> dict[str, object]:
    """Returns the index's settings, and none if the index is missing or damaged."""
    with suppress(sqlite3.Error, OSError, ValueError, KeyError, TypeError), closing(Index(str(path))) as index:
        check, checksum = (
            index.connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("quick_check", "user_version")
        )
        if check == "ok" and (index.settings["format"] != FORMAT or checksum == _checksum(path)):
            return index.settings
    return {}


def _checksum(path: Path) -> int:
    """Covers all but SQLite's header, which holds it. Without it, a damaged row would pass from copy to copy."""
    return zlib.crc32(path.read_bytes()[_HEADER_BYTES:]) >> 1


def update_index(path: Path, content: IndexContent) -> bool:
    """Gives the index this content, and returns whether that changed it. A missing or damaged one is built afresh."""
    signatures = {signature: encode_items(items) for signature, items in content.signatures.items()}
    cues = dict(_numbered(content.corpora))
    settings = {
        "format": FORMAT,
        "writer": _WRITER,
        "policy_id": content.policy_id,
        "holdout_rate": content.holdout_rate,
        "sessions_per_run": content.sessions_per_run,
        "offline": content.offline,
        "opening": encode_items(content.opening),
        "requests": content.requests,
        "lessons": len({item.item_id for _, items in content.corpora[LESSONS] for item in items}),
        "sizes": {name: len(own) for name, own in content.corpora.items()} | {"signatures": len(signatures)},
    }
    settings["content_hash"] = digest(settings, sorted(signatures.items()), cues, length=24)
    stored = _intact_settings(path)
    if stored.get("content_hash") == settings["content_hash"]:
        return False
    with replacing(path) as draft:
        if is_copied := stored.get("writer") == _WRITER:
            shutil.copyfile(path, draft)
        with closing(sqlite3.connect(draft)) as connection:
            connection.executescript("PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY")
            connection.executescript("DELETE FROM settings" if is_copied else SCHEMA)
            connection.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])
            _update_signatures(connection, signatures)
            _update_cues(connection, cues)
            connection.commit()
            connection.execute("VACUUM")  # what `retro forget` removes must not stay in a page's unused space
            connection.execute(f"PRAGMA user_version = {_checksum(draft)}")
    return True


def _numbered(corpora: Mapping[str, Sequence[tuple[str, list[Item]]]]) -> Iterator[tuple[int, _Cue]]:
    """Numbers each cue by its text, so that it keeps its number when others come and go."""
    taken = set()
    for name, cues in corpora.items():
        for rank, (text, items) in enumerate(cues):
            number = _FIRST_NUMBER[name] + zlib.crc32(text.encode()) % _NUMBERS_A_CORPUS
            while number in taken:
                number += 1
            taken.add(number)
            yield number, _Cue(text, rank, encode_items(items))


def _update_signatures(connection: sqlite3.Connection, wanted: Mapping[str, str]) -> None:
    stored = dict(connection.execute("SELECT signature, items FROM signatures"))
    connection.executemany("DELETE FROM signatures WHERE signature = ?", zip(stored.keys() - wanted.keys()))
    connection.executemany("REPLACE INTO signatures VALUES (?, ?)", sorted(wanted.items() - stored.items()))


def _update_cues(connection: sqlite3.Connection, wanted: Mapping[int, _Cue]) -> None:
    stored = {number: _Cue(*rest) for number, *rest in connection.execute("SELECT * FROM cues")}
    connection.executemany("DELETE FROM cues WHERE number = ?", zip(stored.keys() - wanted.keys()))
    changed = sorted((number, *cue) for number, cue in wanted.items() - stored.items())
    connection.executemany("REPLACE INTO cues VALUES (?, ?, ?, ?)", changed)
    before, after = ({(number, cue.text) for number, cue in cues.items()} for cues in (stored, wanted))
    removed, added = _postings(before - after), _postings(after - before)
    for key in sorted(removed.keys() | added.keys()):
        kept = _take_postings(connection, key) - removed[key] if stored else set()
        _store_postings(connection, key, sorted(kept | added[key], key=lambda one: (-one[1], one[0])))


def _postings(texts: set[tuple[int, str]]) -> dict[_Key, set[_Posting]]:
    """Leaves the terms' rarity out of their weights, since it changes with every cue. The reader applies it."""
    postings = defaultdict(set)
    for number, text in texts:
        own = search_terms(text)
        corpus, own_length = LESSONS if number < 0 else ERRORS, length(own)
        for term, weight in own.items():
            postings[corpus, term].add((number, round(1000 * weight / own_length)))
    return postings


def _take_postings(connection: sqlite3.Connection, key: _Key) -> set[_Posting]:
    """Removes a term's postings from the index, and returns them."""
    flat = []
    for table in ("terms", "further_postings"):
        for (cues,) in connection.execute(f"SELECT cues FROM {table} WHERE shelf = ? AND term = ?", key).fetchall():
            connection.execute(f"DELETE FROM {table} WHERE shelf = ? AND term = ?", key)
            flat += json.loads(cues)
    return set(zip(flat[::2], flat[1::2], strict=True))


def _store_postings(connection: sqlite3.Connection, key: _Key, postings: Sequence[_Posting]) -> None:
    def encoded(part: Sequence[_Posting]) -> str:
        return f"[{','.join(f'{number},{weight}' for number, weight in part)}]"

    if first := postings[:_LONGEST_POSTINGS]:
        connection.execute("INSERT INTO terms VALUES (?, ?, ?, ?)", [*key, len(postings), encoded(first)])
    if further := postings[_LONGEST_POSTINGS:]:
        connection.execute("INSERT INTO further_postings VALUES (?, ?, ?)", [*key, encoded(further)])
