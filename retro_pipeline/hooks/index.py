"""Reads the index: all that a hook may say, ready to print, with what calls each item up.

It is a SQLite file that is replaced by an updated copy and never changed in place, so a reader takes no lock and waits
for none.
"""

import json
import sqlite3
from collections.abc import Iterable

FORMAT = 2
# Hooks read this one until the first run after an upgrade. Its cues are numbered by rank, and its weights include IDF.
_RELEASED_FORMAT = 1
SCHEMA = """
CREATE TABLE settings (content TEXT NOT NULL);
CREATE TABLE signatures (signature TEXT PRIMARY KEY, items TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE cues (number INTEGER PRIMARY KEY, text TEXT NOT NULL, rank INTEGER NOT NULL, items TEXT NOT NULL);
CREATE TABLE terms (
    shelf TEXT, term TEXT, texts INTEGER NOT NULL, cues TEXT NOT NULL, PRIMARY KEY (shelf, term)
) WITHOUT ROWID;
CREATE TABLE further_postings (shelf TEXT, term TEXT, cues TEXT NOT NULL, PRIMARY KEY (shelf, term)) WITHOUT ROWID;
"""
# The two corpora (column `shelf`) are the wordings of lessons, and failures as retrospections describe them. The
# lessons' cues have negative numbers. Only the writer reads `further_postings`.
LESSONS, ERRORS = "lessons", "errors"
# Conventions are kept under one of these and a kind of file, as in `edit|go`.
EDITING, READING = "edit", "read"
_CANDIDATES = 12
_POSTINGS_READ = 3000
# A match takes two words that say something, or one that is most of a cue, as "npm" is of "Use pnpm, not npm".
_FEWEST_WORDS, _LEAST_SHARED, _MOST_OF_A_CUE = 1.5, 0.5, 0.65
_NEAR_THE_BEST = 0.7


class Item:
    """Holds one thing that a hook may say: a lesson, a fix for an error or, on request only, a candidate."""

    def __init__(
        self,
        item_id: str,
        kind: str,
        line: str,
        agent: str | None = None,
        author: str | None = None,
        subject: str = "",
        is_minor: bool = False,
    ) -> None:
        self.item_id, self.kind, self.line = item_id, kind, line
        self.agent = agent  # the only one that may see it; "" is the main agent
        self.author = author  # the session that wrote it last, and has no need of it
        self.subject = subject  # the lint rule or file that an error must name for this to answer it
        self.is_minor = is_minor  # it comes along with others, and is not worth a message of its own

    def but(self, **changes: object) -> "Item":
        changed = Item(**vars(self))
        vars(changed).update(changes)
        return changed


def encode_items(items: Iterable[Item]) -> str:
    return json.dumps([vars(item) for item in items])


def _decode_items(text: str) -> list[Item]:
    return [Item(**fields) for fields in json.loads(text)]


class Index:
    def __init__(self, path: str) -> None:
        """Raises sqlite3.Error or ValueError if the index is missing, damaged or of another format."""
        address = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        self.connection = sqlite3.connect(f"file:{address}?immutable=1&mode=ro", uri=True)
        try:
            (content,) = self.connection.execute("SELECT max(content) FROM settings").fetchone()
            settings = json.loads(content or "{}")
            if settings.get("format") not in (FORMAT, _RELEASED_FORMAT):
                raise ValueError("another version of retro-pipeline wrote it")
        except BaseException:
            self.close()
            raise
        self.settings: dict[str, object] = settings
        self._is_released = settings["format"] == _RELEASED_FORMAT
        self.policy_id: str = settings["policy_id"]
        self.holdout_rate: float = settings["holdout_rate"]
        self.sessions_per_run: int = settings["sessions_per_run"]  # 0 if the hook may start none
        self.offline: bool = settings["offline"]
        self.sizes: dict[str, int] = settings["sizes"]
        self.lessons: int = settings["lessons"]
        self.requests: list[tuple[str, bool]] = settings.get("requests", [])
        self.opening = _decode_items(settings["opening"])

    def close(self) -> None:
        self.connection.close()

    def lesson_ids(self) -> set[str]:
        """Returns the ids of the lessons that a prompt can call up, which are all the delivered ones."""
        end = self.sizes[LESSONS] if self._is_released else 0
        rows = self.connection.execute("SELECT items FROM cues WHERE number < ?", [end])
        return {item.item_id for (items,) in rows for item in _decode_items(items)}

    def with_signature(self, signature: str) -> list[Item]:
        row = self.connection.execute("SELECT items FROM signatures WHERE signature = ?", [signature]).fetchone()
        return _decode_items(row[0]) if row else []

    def conventions(self) -> list[Item]:
        rows = self.connection.execute("SELECT items FROM signatures WHERE signature GLOB ?", [f"{EDITING}|*"])
        return [item for (items,) in rows for item in _decode_items(items)]

    def search(self, corpus: str, text: str, least_relevance: float) -> list[Item]:
        """Returns the items whose cues are relevant to the text, the best first."""
        if not self.sizes[corpus]:
            return []
        from retro_pipeline.core.relevance import Idf, length, search_terms, shared_weight

        asked = search_terms(text)
        known = sorted(self._terms("texts, term, cues", corpus, asked))
        idf = Idf({term: texts for texts, term, _ in known}, self.sizes[corpus])
        query = idf.weigh(asked)
        statement = f"SELECT text, {'number' if self._is_released else 'rank'}, items FROM cues WHERE number = ?"
        found = []
        # The postings leave out the IDF of the cue's side, so it is applied to the query once more.
        for number in _likeliest(known, query if self._is_released else idf.weigh(query)):
            cue, rank, items = self.connection.execute(statement, [number]).fetchone()
            own = search_terms(cue)
            common = {term: weight for term, weight in own.items() if term in asked}
            if (shared := shared_weight(query, idf.weigh(common))) < _LEAST_SHARED:
                continue
            counts = dict(self._terms("term, texts", corpus, (term for term in own if " " not in term)))
            cue_length = length(Idf(counts, self.sizes[corpus]).weigh(own))
            words = sum(asked[term] for term in common if " " not in term)
            if words >= _FEWEST_WORDS or shared >= _MOST_OF_A_CUE * cue_length:
                found.append((-shared / cue_length / length(query), rank, items))
        found.sort()
        cut = max(least_relevance, -found[0][0] * _NEAR_THE_BEST) if found else 0
        near = (item for negative, _, items in found if -negative >= cut for item in _decode_items(items))
        return list({item.item_id: item for item in near}.values())

    def _terms(self, columns: str, corpus: str, terms: Iterable[str]) -> sqlite3.Cursor:
        wanted = list(terms)[:900]  # old versions of SQLite take no more parameters
        statement = f"SELECT {columns} FROM terms WHERE shelf = ? AND term IN ({','.join('?' * len(wanted))})"
        return self.connection.execute(statement, [corpus, *wanted])


def _likeliest(known: list[tuple[int, str, str]], query: dict[str, float]) -> list[int]:
    """Returns the numbers of the cues worth scoring in full, going by the postings of the rarest terms.

    A posting is a cue's number and the term's weight in it.
    """
    scores: dict[int, float] = {}
    unread = _POSTINGS_READ
    for _, term, cues in known:
        postings, weight = json.loads(cues), query[term]
        for number, own in zip(postings[::2], postings[1::2], strict=True):
            scores[number] = scores.get(number, 0) + weight * own
        if (unread := unread - len(postings) // 2) <= 0:
            break
    return sorted(scores, key=scores.__getitem__, reverse=True)[:_CANDIDATES]
