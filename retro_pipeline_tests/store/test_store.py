"""The store and its migrations, on SQLite and PostgreSQL."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from threading import Barrier, Timer

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import Run, RunOptions
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.records.bookkeeping import MessageOwner, StoredRecord, StoredVector
from retro_pipeline.records.history import Learning
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.tables import TABLES
from retro_pipeline.reports.export import export_rows
from retro_pipeline.simulation.demo import DEMO
from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline.store import contracts
from retro_pipeline.store.contracts import constraint_violations
from retro_pipeline.store.metadata import METADATA
from retro_pipeline.store.migrate import HEAD, SCRIPTS
from retro_pipeline.store.postgres import prepare_schema
from retro_pipeline.store.store import Between, StartsWith, Store, conditions
from retro_pipeline_tests.compatibility.releases import RELEASES, cut_to
from retro_pipeline_tests.helpers.project import ALL_STEPS, tables_in
from retro_pipeline_tests.helpers.samples import learning
from retro_pipeline_tests.helpers.servers import new_team, team_servers


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with team_servers(tmp_path_factory.mktemp("servers")) as team:
        yield team


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def location(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "a store?.db"
    return prepare_schema(new_team(request.getfixturevalue("servers"), tmp_path / "team"), "projects_shop")


@pytest.fixture
def store(location):
    with Store(location) as opened:
        yield opened


def test_a_store_of_the_first_format_is_migrated_to_the_declared_tables_and_keeps_its_rows(location):
    assert ScriptDirectory(str(SCRIPTS)).get_current_head() == HEAD
    engine = sa.create_engine(
        location if isinstance(location, str) else sa.URL.create("sqlite", database=str(location))
    )
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(SCRIPTS))
        command.upgrade(config, "0001")
        connection.exec_driver_sql(
            "INSERT INTO learnings "
            "(learning_key, id, session_id, ordinal, insight, applied, stated_applied, path, line) "
            "VALUES ('a', 'a', 's', 0, 'x', false, false, 'p', 1)"
        )
    engine.dispose()
    with Store(location) as store:
        assert store.select(Learning) == [learning("a")]
        assert compare_metadata(MigrationContext.configure(store.connection), METADATA) == []


def test_the_columns_that_moved_out_of_a_released_store_keep_their_values(location, project):
    RELEASES[0].restore(project)
    old = sa.create_engine(f"sqlite:///{project.workspace.database}", poolclass=sa.NullPool)
    new = sa.create_engine(location if isinstance(location, str) else sa.URL.create("sqlite", database=str(location)))
    with old.begin() as source, new.begin() as target:
        source.exec_driver_sql("UPDATE lessons SET verdict = 'hurts' WHERE state = 'retired'")
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", str(SCRIPTS))
        command.upgrade(config, "0006")
        (tables := sa.MetaData()).reflect(source)
        for name in tables.tables.keys() - {"alembic_version"}:
            if rows := source.execute(sa.select(tables.tables[name])).mappings().all():
                target.execute(sa.Table(name, sa.MetaData(), autoload_with=target).insert(), [*map(dict, rows)])
    new.dispose()
    expected = RELEASES[0].exports(project)
    for lesson in expected["lessons"]:
        lesson["verdict"] = "hurts" if lesson["state"] == "retired" else lesson["verdict"]
    with Store(location) as store:
        for table in ("sessions", "learnings", "failures", "lessons", "preference_signals", "journal"):
            assert cut_to(expected[table], export_rows(store, table)) == expected[table], table
        vectors = np.array([np.frombuffer(row.vector, "<f2") for row in store.select(StoredVector)], np.float32)
        assert vectors.shape[1] == 384 and np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3)
        assert store.count(MessageOwner) > 0


def test_a_store_from_a_newer_version_is_refused(store, location):
    with store.transaction():
        store.connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(RetroError, match="newer retro-pipeline"):
        Store(location)


def test_many_can_open_a_new_store_at_once_and_write_to_it(tmp_path):
    together = Barrier(6)

    def add(number):
        together.wait()
        with Store(tmp_path / "store.db") as store, store.transaction():
            before = store.count(Learning)
            store.insert([learning(str(number))])
        return before

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add, range(6))) == [0, 1, 2, 3, 4, 5]


def test_a_new_store_that_another_has_locked_is_waited_for(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "store.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (release := Timer(0.2, other.rollback)).start()
        try:
            with Store(path) as store:
                assert store.connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        finally:
            release.join()


def test_a_transaction_is_all_or_nothing(store):
    with pytest.raises(ZeroDivisionError), store.transaction():
        store.insert([learning("a")])
        raise ZeroDivisionError
    assert store.count(Learning) == 0


def test_filters_take_text_as_text_and_lists_of_any_length(store):
    with store.transaction():
        store.insert([learning(key) for key in ("100%", "1000", "'; DROP TABLE learnings; --")])
        store.insert([MessageOwner(message_key=key, source_id=-(2**63)) for key in range(25_000)])
    assert store.values(Learning, "id", id=StartsWith("100%")) == ["100%"]
    assert store.count(Learning, id="'; DROP TABLE learnings; --") == 1
    assert store.count(MessageOwner, message_key=list(range(-20_000, 24_000))) == 24_000
    assert (store.count(MessageOwner, message_key=Between(5, 9)), store.count(MessageOwner, message_key=[])) == (5, 0)


def test_a_reader_neither_blocks_nor_is_blocked(store, location):
    with Store(location) as reader:
        assert reader.count(Learning) == 0
        with store.transaction():
            store.insert([learning("a")])
            assert reader.count(Learning) == 0
        assert reader.count(Learning) == 0, "it goes on seeing one moment of the store"
    assert store.count(Learning) == 1


def test_text_sorts_by_its_bytes_and_null_comes_first(store):
    keys = ["B", "_z", "a", "a-c", "ab", "é"]
    with store.transaction():
        store.insert([learning(key, confidence=0.5 if key == "B" else None) for key in reversed(keys)])
    assert [row.id for row in store.select(Learning, order_by="id")] == keys
    assert [store.first(Learning, order_by=order).id for order in ("confidence", "-confidence")] == ["_z", "B"]


def test_broken_contracts_are_named(store):
    with store.transaction():
        store.insert([learning("a", confidence=1.5)])
    assert constraint_violations(store, Learning) == [
        "1 row of learnings: session_id is not in sessions",
        "1 row of learnings: confidence is above 1",
    ]


def test_of_a_large_table_the_rows_just_written_are_checked(location, monkeypatch):
    monkeypatch.setattr(contracts, "MOST_NOTED", 3)
    with Store(location) as store, store.transaction():
        store.insert([learning(key, confidence=1.5) for key in "abcd"])
        assert "4 rows of learnings: confidence is above 1" in constraint_violations(store, Learning, only_written=True)
    with Store(location) as store, store.transaction():
        store.insert([learning("e", confidence=1.5)])
        assert "1 row of learnings: confidence is above 1" in constraint_violations(store, Learning, only_written=True)
        assert "5 rows of learnings: confidence is above 1" in constraint_violations(store, Learning)


@pytest.mark.slow
def test_the_pipeline_gives_the_same_tables_on_any_database(store, project):
    write_history(project.workspace, simulate(replace(DEMO, sessions=32)))
    project.run()
    run = Run(project.workspace, store, RunOptions())
    for step in ALL_STEPS:
        PIPELINE.run_step(step, run)
    assert tables_in(store) == project.tables()
    assert [sentence for table in TABLES for sentence in constraint_violations(store, table)] == []


def test_a_file_that_is_no_store_gets_a_clear_message(tmp_path):
    (tmp_path / "store.db").write_text("not a database, but long enough to be looked at as one" * 10)
    with pytest.raises(RetroError, match="cannot be opened"):
        Store(tmp_path / "store.db")


@pytest.mark.parametrize(
    ("row", "by_id", "by_kind"),
    [
        (StoredRecord, {"session_id": "a"}, {"kind": "retrospection"}),
        (StoredRecord, {"session_id": ["a", "b", "c"]}, {"kind": ["transcript"]}),
        (Lesson, {"lesson_id": set("abcdefghijklmnopqrstuvwxyz")}, {"state": "active"}),
    ],
)
def test_sqlite_looks_rows_up_by_their_id_and_not_by_their_kind(tmp_path, row, by_id, by_kind):
    def plan(filters):
        table = METADATA.tables[row.table_name]
        (where,) = conditions(table.c, filters)
        statement = table.select().where(*where).compile(compile_kwargs={"literal_binds": True})
        return store.connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}").one().detail

    with Store(tmp_path / "store.db") as store:
        assert f"({next(iter(by_id))}=?)" in plan(by_id | by_kind)
        assert f"({next(iter(by_kind))}=?)" in plan(by_kind)
