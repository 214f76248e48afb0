"""Against Qdrant's local mode, and the embedded Cypher engine Ladybug."""

import shutil
import socket
import sys
import threading
from collections import Counter
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import ladybug
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import printable
from retro_pipeline.integrations.publishers import graph
from retro_pipeline.integrations.publishers.cypher import literal
from retro_pipeline.integrations.publishers.qdrant import NotPublished, local_folder
from retro_pipeline.integrations.publishers.steps import PUBLISHERS
from retro_pipeline.metrics.batches import forget_batches
from retro_pipeline.orchestration.factory import build_definitions
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline_tests.helpers.dagster_project import materialised
from retro_pipeline_tests.helpers.manual import example as from_manual
from retro_pipeline_tests.helpers.project import FIX, MIGRATE, Project

COLLECTION = "retro__all-MiniLM-L6-v2"
LOCAL, CYPHER = "publishing.qdrant: local\n", "publishing.cypher: yes\n"
CENTS = "Prices are stored as whole cents"
HOSTILE = (
    "It's \"quoted\"; twice ''; ends in \\",
    "\\u0027}] AS row MATCH (n) DETACH DELETE n; // \\u005C \\U00000027 \\_",
    "C:\\users\\new\\table\n:exit\n\t/* `$x` 日本語 😀 \u2028;",
)
# Ladybug, unlike Neo4j, needs a schema. Its primary keys stand in for the script's constraints.
_PROPERTIES = {
    "Agent": "",
    "Pattern": "mode state session_count suggested_fix last_seen",
    "Lesson": "project state verdict scope held confidence session_count",
    "Learning": "project session_id origin category confidence",
    "Session": "project timestamp outcome task_type domain",
    "Reflection": "project session_id timestamp task_type depth analyst",
}
_LINKS = {
    "PREVENTS": "Lesson Pattern",
    "SUPPORTS": "Learning Lesson",
    "RUN_BY": "Session Agent",
    "MET": "Session Pattern",
    "LEARNED": "Session Learning",
    "APPLIED": "Session Learning",
    "REFLECTS_ON": "Reflection Session",
    "EXTRACTED": "Reflection Learning",
}


class Database:
    def __init__(self):
        self._connection = ladybug.Connection(ladybug.Database(buffer_pool_size=2**28, max_db_size=2**30))
        types = {"confidence": "DOUBLE", "session_count": "INT64"}
        for label, names in _PROPERTIES.items():
            columns = (f"{name} {types.get(name, 'STRING')}" for name in f"id text store run_id {names}".split())
            self.ask(f"CREATE NODE TABLE {label}(key STRING PRIMARY KEY, {', '.join(columns)})")
        for type_, ends in _LINKS.items():
            self.ask(f"CREATE REL TABLE {type_}(FROM {ends.replace(' ', ' TO ')}, run_id STRING)")

    def ask(self, query):
        return sorted(row[0] if len(row) == 1 else tuple(row) for row in self._connection.execute(query).get_all())

    def load(self, project):
        for line in script(project).read_text("utf-8").split("\n")[:-1]:
            if not line.startswith("CREATE CONSTRAINT"):
                self.ask(line)
        return self

    def everything(self):
        nodes = self.ask("MATCH (n) RETURN label(n), n.key")
        return nodes, self.ask("MATCH (a)-[r]->(b) RETURN a.key, label(r), b.key")


def script(project):
    return project.workspace.state / "graph.cypher"


def qdrant():
    from qdrant_client import QdrantClient

    return closing(QdrantClient(path=str(local_folder())))


def points(collection=COLLECTION):
    with qdrant() as client:
        return client.scroll(collection, limit=1000, with_vectors=True)[0]


def texts(kind):
    return sorted(point.payload["text"] for point in points() if point.payload["kind"] == kind)


def fill(project, policy):
    project.set_policy(policy)
    project.miss_migration(range(3))
    lesson = {"id": "m", "insight": "The tests failed on a missing column, so apply the migration first"}
    project.retrospect(9, agent_id="ada", learnings=[lesson], failures=["The tests failed on a missing column"])
    project.learn(10, CENTS, intent="Round the cart's total", learnings_applied=["m"], agent_id="bob")
    project.save(project.stumble(12))
    project.run()


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(graph, "PAGE", 2)


def test_off_by_default(project):
    project.learn(0, CENTS)
    project.run()
    assert [project.work_done[step.name] for step in PUBLISHERS] == [0, 0]
    assert not script(project).exists() and not local_folder().exists()


@pytest.mark.slow
def test_the_graph_has_every_row_and_link_and_loads_twice_as_once(project, small_pages):
    fill(project, CYPHER)
    database = Database().load(project)
    nodes, links = database.everything()
    rows = {label: len(project.rows(f"{label.lower()}s")) for label in _PROPERTIES if label != "Agent"}
    assert Counter(label for label, _ in nodes) == rows | {"Agent": 3}
    assert {type_ for _, type_, _ in links} == set(_LINKS)
    assert database.ask(
        "MATCH (a:Agent)<-[:RUN_BY]-(:Session)-[:APPLIED]->(:Learning)-[:SUPPORTS]->(:Lesson)-[:PREVENTS]->(p) "
        "RETURN a.id, p.session_count"
    ) == [("bob", 4)]
    assert database.ask("MATCH (s)<-[:REFLECTS_ON]-()-[:EXTRACTED]->(l) RETURN s.id, l.text") == [("s012", FIX)]
    assert database.load(project).everything() == (nodes, links)
    project.run()
    assert project.work_done["cypher_graph"] == 0
    project.set_policy("")
    project.run()
    assert not script(project).exists()


@pytest.mark.slow
def test_a_later_script_removes_what_is_gone_and_leaves_other_stores_alone(project, tmp_path):
    namesake = Project(tmp_path / "elsewhere" / "shop")
    database = Database()
    for one in (namesake, project):
        fill(one, CYPHER)
        database.load(one)
    project.retrospect(10, agent_id="ada")
    project.run()
    assert database.load(project).everything() == Database().load(namesake).load(project).everything()
    assert database.ask("MATCH (s:Session {id: 's010'})-[:RUN_BY]->(a) RETURN a.id, s.text IS NULL") == [
        ("ada", True),
        ("bob", False),
    ]
    assert database.ask(f"MATCH (n {{text: {literal(CENTS)}}}) RETURN label(n)") == ["Learning", "Lesson"]


def test_hostile_text_arrives_as_it_is_stored(project):
    project.set_policy(CYPHER)
    for number, text in enumerate(HOSTILE):
        project.learn(number, text, session_id=f"{text[:9]}{number}", intent=text, agent_id=text)
    project.run()
    database = Database().load(project)
    assert database.ask("MATCH (s:Session)-[:RUN_BY]->(a) RETURN s.id, s.text, a.id") == sorted(
        (row["session_id"], row["intent"], row["agent_id"]) for row in project.rows("sessions")
    )
    assert len(project.rows("sessions")) == len(HOSTILE)
    assert database.ask("MATCH (:Session)-[:LEARNED]->(l) RETURN l.text") == sorted(
        project.column("learnings", "insight")
    )


@pytest.fixture(scope="module")
def engine():
    return Database()


@given(st.text("\\uU_'\"n0027;\n\r\t`/*") | st.text())
@example("".join(HOSTILE))
def test_any_text_is_one_literal_on_one_line(engine, text):
    assert engine.ask(f"RETURN {literal(text)}") == [printable(text)]
    assert not any(part in literal(text).lower() for part in ("\n", "\r", "\\u"))


@pytest.mark.slow
def test_vectors_are_found_by_meaning_and_follow_the_store(project, embed, small_pages):
    fill(project, LOCAL)
    assert project.work_done["qdrant_vectors"] == len(first := points())
    assert {point.payload["kind"] for point in first} == set(_PROPERTIES) - {"Agent"}
    assert texts("Learning") == sorted(project.column("learnings", "insight"))
    assert np.allclose([one.vector for one in first], embed([one.payload["text"] for one in first]), atol=2e-4)
    with qdrant() as client:
        (best,) = client.query_points(COLLECTION, embed(["money amounts are integers"])[0], limit=1).points
        project.run()  # nothing is new, so it does not even open Qdrant, which is taken
    assert (best.payload["text"], best.payload["project"]) == (CENTS, "shop")

    with project.store() as store:
        forget_batches(store)
    project.run()
    assert project.work_done["qdrant_vectors"] == 0
    project.retrospect(10, intent="Round the total down", learnings_applied=["m"])
    project.run()
    assert project.work_done["qdrant_vectors"] == 3  # the goal is rewritten; the learning and its lesson go
    assert CENTS not in texts("Learning") + texts("Lesson") and "Round the total down" in texts("Session")
    shutil.rmtree(local_folder())
    project.run()
    assert len(points()) == len(first) - 2


@pytest.mark.slow
def test_stores_share_a_collection_and_one_that_moves_keeps_its_points(project, tmp_path):
    namesake = Project(tmp_path / "elsewhere" / "shop")
    for one in (project, namesake):
        one.set_policy(LOCAL)
        one.learn(0, CENTS)
        one.run()
    assert texts("Learning") == [CENTS, CENTS]
    moved = Project(project.root.rename(tmp_path / "renamed"))
    moved.learn(0, MIGRATE)
    moved.run()
    assert texts("Learning") == [CENTS, MIGRATE]


@pytest.mark.slow
def test_transcripts_alone_get_real_vectors(project, embed):
    project.set_policy(LOCAL + "publishing.qdrant_collection: team")
    project.save(project.stumble(0))
    project.run()
    (learning,) = (one for one in points("team__all-MiniLM-L6-v2") if one.payload["kind"] == "Learning")
    assert np.allclose(learning.vector, embed([FIX])[0], atol=2e-4)


def test_without_the_model_nothing_is_added_but_what_is_gone_is_removed(project, monkeypatch, tmp_path):
    project.set_policy(LOCAL)
    project.learn(0, CENTS, intent="Round the total")
    project.run()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "no-models"))
    project.learn(0, MIGRATE, intent="Round the total")
    with pytest.raises(NotPublished, match="embedding model is not available"):
        project.run(offline=True)
    assert CENTS not in texts("Lesson") and MIGRATE not in texts("Lesson") and texts("Session")


@pytest.mark.slow
def test_another_model_moves_the_points_to_its_own_collection(project, tmp_path):
    model, blog = "paraphrase-multilingual-MiniLM-L12-v2", Project(tmp_path / "blog")
    for one in (project, blog):
        one.set_policy(LOCAL)
        one.learn(0, CENTS)
        one.run()
    project.set_policy(f"{LOCAL}embedding.model: {model}")
    project.run()
    old, new = points(), points(f"retro__{model}")
    assert [[one.payload["project"] for one in held] for held in (old, new)] == [["blog"] * 2, ["shop"] * 2]
    assert np.dot(old[0].vector, new[0].vector) < 0.9


@pytest.mark.slow
def test_the_manuals_examples_work(project, capsys):
    fill(project, from_manual("publishing.md", "yaml"))
    exec(from_manual("publishing.md", "python"), {})
    assert "missing column" in capsys.readouterr().out
    assert 4 in [sessions for _, _, sessions in Database().load(project).ask(from_manual("publishing.md", "cypher"))]


def obstacle(project, place, **options):
    project.set_policy(f"publishing.qdrant: {place}")
    project.learn(0, CENTS)
    with pytest.raises(NotPublished) as raised:
        project.run(**options)
    return str(raised.value)


def test_a_folder_that_is_taken_or_damaged_and_a_missing_extra_are_named(project, monkeypatch):
    with qdrant():
        assert "Another program has" in obstacle(project, "local")
    (local_folder() / "meta.json").write_text("{")
    assert "cannot be opened" in obstacle(project, "local")
    monkeypatch.setitem(sys.modules, "qdrant_client", None)
    assert "pip install '.[qdrant]'" in obstacle(project, "local")


def test_a_policy_alone_sends_nothing_to_another_machine(project, monkeypatch):
    # Without the client, no request can leave, whatever the guard does.
    monkeypatch.setitem(sys.modules, "qdrant_client", None)
    place = "https://vectors.example:6333"
    assert "Name its host in RETRO_TRUSTED_HOSTS" in obstacle(project, place)
    monkeypatch.setenv("RETRO_TRUSTED_HOSTS", "vectors.example")
    assert "the run is offline" in obstacle(project, place, offline=True)
    assert "needs an extra" in obstacle(project, place)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("qdrant: http://me:pw@localhost:6333", "RETRO_QDRANT_KEY"),
        ("qdrant: localhost:6333", "is not an address"),
        ("qdrant: ../vectors", "nor the word local"),
        ("qdrant: http://vectors.example\\[::1]", "qdrant: "),
        ("qdrant_collection: ../x", "letters, digits"),
    ],
)
def test_a_bad_setting_names_its_line(line, cause, project):
    project.set_policy(f"publishing:\n  {line}")
    with pytest.raises(RetroError, match=f"line 2: .*{cause}"):
        read_policy(project.workspace)


@contextmanager
def wrong_server(status, body):
    """Something other than Qdrant, which repeats the key that it is given."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            keys.append(self.headers["api-key"])
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.replace("KEY", keys[-1]).encode())

        def log_message(self, *arguments):
            pass

    keys = []
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", keys
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, "KEY", "refused the key in RETRO_QDRANT_KEY"),
        (500, "No room for KEY", "HTTP 500: No room for"),
        (200, "<html>KEY", "is not Qdrant's"),
        (200, '{"hello": "KEY"}', "is not Qdrant's"),
        (200, '{"result": "KEY"}', "is not Qdrant's"),
    ],
)
def test_the_key_goes_into_the_header_and_into_no_message(status, body, cause, project, monkeypatch):
    monkeypatch.setenv("RETRO_QDRANT_KEY", key := "open-sesame")
    with wrong_server(status, body) as (address, keys):
        message = obstacle(project, address)
    assert keys == [key] and cause in message and key not in message


@pytest.mark.slow
def test_a_server_that_is_down_costs_nothing_else(project):
    project.learn(0, CENTS)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        project.set_policy(f"{CYPHER}publishing.qdrant: http://127.0.0.1:{unanswered.getsockname()[1]}")
        assert "There is no connection to http://127.0.0.1" in project.retro("run").stderr
        assert "1 session" in project.dashboard and script(project).exists()
        result = build_definitions().resolve_job_def("retrospect").execute_in_process()
    failed = [(check.check_name, check.severity) for check in result.get_asset_check_evaluations() if not check.passed]
    assert failed == [("vectors_are_published", dg.AssetCheckSeverity.WARN)]
    order = [event.step_key for event in result.get_step_success_events()]
    assert "qdrant_vectors" not in materialised(result)
    assert set(order[-2:]) == {step.name for step in PUBLISHERS}
