import random
import sqlite3
from contextlib import closing

import pytest

from retro_pipeline.core.relevance import search_terms
from retro_pipeline.hooks.index import ERRORS, LESSONS, Index, Item
from retro_pipeline.lessons import hook_index_file
from retro_pipeline.lessons.hook_index_file import IndexContent, is_intact, update_index

WORDS = ["cart", "totals", "cents", "migration", "schema", "flush", "cache", "deploy", "token", "refresh", "lint"]


def content(lessons, errors=(), signatures=()):
    def item(text):
        return Item(f"id of {text}", "lesson", text)

    corpora = {name: [(text, [item(text)]) for text in texts] for name, texts in ((LESSONS, lessons), (ERRORS, errors))}
    return IndexContent("policy", 0.0, 0, True, [], {name: [item(text)] for name, text in signatures}, [], corpora)


def pages(path):
    """All but SQLite's header, which counts the changes."""
    return path.read_bytes()[100:]


def found(path, prompt):
    with closing(Index(str(path))) as index:
        return [item.line for item in index.search(LESSONS, prompt, 0.2)]


@pytest.mark.parametrize("seed", range(3))
def test_an_updated_index_is_a_new_one_byte_for_byte(tmp_path, seed):
    chance = random.Random(seed)
    texts = [" ".join(chance.sample(WORDS, chance.randint(1, 8))) for _ in range(500)]
    # The sizes take the commonest terms past the length at which postings are split, and back.
    for turn, size in enumerate((20, 450, 420, 200, 0, 30)):
        signatures = [(word, chance.choice(texts[:2])) for word in chance.sample(WORDS, 5)]
        wanted = content(chance.choices(texts, k=size), chance.choices(texts[:30], k=10), signatures)
        assert update_index(tmp_path / "kept.db", wanted) and update_index(tmp_path / f"{turn}.db", wanted)
        assert pages(tmp_path / "kept.db") == pages(tmp_path / f"{turn}.db")
        assert not update_index(tmp_path / "kept.db", wanted)
    with closing(sqlite3.connect(tmp_path / "1.db")) as connection:
        assert connection.execute("SELECT * FROM further_postings").fetchone()


def test_only_the_texts_that_came_or_went_are_indexed(tmp_path, monkeypatch):
    kept = [f"Flush the {word} cache" for word in WORDS]
    update_index(path := tmp_path / "index.db", content(["Rotate zanzibar keys", *kept]))
    indexed = []
    monkeypatch.setattr(hook_index_file, "search_terms", lambda text: indexed.append(text) or search_terms(text))
    with closing(Index(str(path))) as reading:
        update_index(path, content([*reversed(kept), "Round prices down"]))
        assert reading.search(LESSONS, "rotate zanzibar keys", 0.2)  # a hook at work keeps the state it began with
    assert indexed == ["Rotate zanzibar keys", "Round prices down"]
    assert (found(path, "rotate zanzibar keys"), found(path, "round the prices")) == ([], ["Round prices down"])
    assert b"zanzibar" not in path.read_bytes()


def test_equally_relevant_lessons_follow_their_new_order(tmp_path):
    texts = ["Flush the cart cache nightly", "Flush the cart cache hourly"]
    for order in (texts, texts[::-1]):
        update_index(path := tmp_path / "index.db", content(order))
        assert found(path, "flush cart cache") == order


def test_an_index_whose_terms_other_code_made_is_built_afresh(tmp_path, monkeypatch):
    wanted = content(["Flush the cart cache"])
    with monkeypatch.context() as older:
        older.setattr(hook_index_file, "_WRITER", "older")
        older.setattr(hook_index_file, "search_terms", lambda text: {text.upper(): 1.0})
        update_index(tmp_path / "index.db", wanted)
    assert update_index(tmp_path / "index.db", wanted) and update_index(tmp_path / "new.db", wanted)
    assert pages(tmp_path / "index.db") == pages(tmp_path / "new.db")


@pytest.mark.parametrize("then", [["Flush the cart cache"], ["Flush the cart queue"]])
@pytest.mark.parametrize(("sound", "damaged"), [(b"[-", b"Z-"), (b"[-", b"[ "), (b"cart cache", b"cart cashe")])
def test_damage_that_sqlite_cannot_see_is_noticed_and_not_carried_on(tmp_path, sound, damaged, then):
    update_index(path := tmp_path / "index.db", content(["Flush the cart cache"]))
    assert is_intact(path)
    path.write_bytes(path.read_bytes().replace(sound, damaged))
    assert not is_intact(path)
    assert update_index(path, content(then)) and update_index(tmp_path / "new.db", content(then))
    assert pages(path) == pages(tmp_path / "new.db")
