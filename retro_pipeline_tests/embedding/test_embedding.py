import numpy as np
import pytest

from retro_pipeline.embedding import ahead as ahead_module
from retro_pipeline.embedding.ahead import EmbedAhead
from retro_pipeline.embedding.embedder import choose_embedder
from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline.embedding.transformers import TransformersEmbedder
from retro_pipeline.engine import models
from retro_pipeline.engine.run import open_run
from retro_pipeline.orchestration.steps import PIPELINE, TABLE_STEPS
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.policy import Embedding
from retro_pipeline.simulation.texts import ONE_OFF_FAILURES, STALE_SCHEMA_WORDINGS

TEXTS = [*ONE_OFF_FAILURES, "", "長い文。" * 400, "word " * 600]


@pytest.mark.slow
def test_both_back_ends_give_the_same_vectors():
    onnx, torch = (choose_embedder(Embedding(backend=name), False) for name in ("auto", "sentence-transformers"))
    assert (type(onnx), type(torch)) == (OnnxEmbedder, TransformersEmbedder)
    assert (onnx.embed(TEXTS) * torch.embed(TEXTS)).sum(axis=1).min() > 0.9999


def test_a_vector_does_not_depend_on_its_neighbours():
    model = OnnxEmbedder()
    np.testing.assert_allclose(model.embed(TEXTS), [model.embed([text])[0] for text in TEXTS], atol=1e-6)


@pytest.mark.slow
def test_offline_without_the_model_falls_back_says_so_and_redoes_the_figures_later(project, tmp_path):
    for number in range(3):
        project.retrospect(number, intent="Add a column", failures=[STALE_SCHEMA_WORDINGS[number]])
    project.retrospect(3, intent="Add a column", learnings=["Sourdough rises faster in a warm kitchen"])
    empty_cache = tmp_path / "no-models"
    result = project.retro("run", "--offline", HF_HOME=str(empty_cache), HF_HUB_CACHE=str(empty_cache))
    assert "not downloaded yet" in result.stderr
    assert "compared by word overlap" in project.dashboard
    assert project.column("patterns", "session_count") == [3]
    assert not empty_cache.exists()
    assert project.column("batches", "drift_score") == [0]

    project.run()
    assert "word overlap" not in project.dashboard
    assert project.column("batches", "drift_score") == [1]


@pytest.fixture
def fetched(monkeypatch):
    """The texts of each look in the store."""
    looks, fetch = [], models.Models._stored_or_computed
    monkeypatch.setattr(models.Models, "_stored_or_computed", lambda *given: looks.append(given[1]) or fetch(*given))
    return looks


@pytest.mark.slow
def test_a_step_with_nothing_in_memory_does_not_fetch_vectors_session_by_session(project, fetched):
    for number, text in enumerate(ONE_OFF_FAILURES[:20]):
        failure = {"description": text, "root_cause": f"Cause {number}", "prevention": f"Prevention {number}"}
        project.learn(number, f"Beware: {text}", intent=f"Goal {number}", failures=[failure], learnings_applied=[])
    looks = {}
    for step in TABLE_STEPS:
        fetched.clear()
        with open_run(project.workspace) as run:
            PIPELINE.run_step(step, run)
        looks[step.name] = len(fetched)
    per_session = ("failure_modes", "lesson_sources", "drift_scores", "application_rates")
    assert [name for name in per_session if not 0 < looks[name] < 5] == []


def test_memory_keeps_the_vectors_that_were_used_last(project, fetched, monkeypatch):
    monkeypatch.setattr(models, "_VECTORS_IN_MEMORY", 2)
    with project.store() as store:
        own = models.Models(store, Embedding(), offline=False, on_the_side=True)
        for texts in (["a", "b"], ["a"], ["c"], ["a", "c"], ["b"], ["d", "e", "f"]):
            assert np.allclose(own.embed(texts), own.embed_queries(texts), atol=2e-4)
    assert fetched == [["a", "b"], ["c"], ["b"], ["d", "e", "f"]]


def test_transcripts_alone_need_no_model(project):
    project.save(project.transcript(0))
    project.run()
    with project.store() as store:
        assert store.count(StoredVector) == 0
    assert "word overlap" not in project.dashboard


@pytest.mark.slow
def test_english_and_japanese_group_under_the_multilingual_model_and_old_ids_still_lead_somewhere(project):
    wordings = [
        "The tests failed because the database migration had not been applied",
        "データベースのマイグレーションを適用していなかったため、テストが失敗した",
        "画像のアップロードでサイズの上限を確認していなかった",
    ]
    for number, wording in enumerate(wordings):
        project.retrospect(number, failures=[{"description": wording, "mode": "setup_failure"}])
    project.run()
    old_ids = project.column("failures", "pattern_id")
    assert len(set(old_ids)) == 3

    project.set_policy("embedding:\n  model: paraphrase-multilingual-MiniLM-L12-v2")
    project.run()
    assert project.column("failures", "pattern_id") == [old_ids[0], old_ids[0], old_ids[2]]
    assert project.json("audit", old_ids[1])["id"] == old_ids[0]


def test_a_vector_is_the_same_whether_or_not_it_was_begun_ahead():
    texts = [f"Order {number} lost its {'second ' * (number % 4)}coupon" for number in range(130)]
    ahead = EmbedAhead(Embedding(), offline=False)
    ahead.begin(texts[:110])
    asked = texts[::-3]
    np.testing.assert_allclose(ahead.embed(asked), ahead.embedder.embed(asked), atol=1e-5)
    ahead.stop()


def test_texts_that_are_left_for_later_steps_are_stored_all_the_same(project, monkeypatch):
    monkeypatch.setattr(ahead_module, "_FEWEST_TEXTS", 1)
    monkeypatch.setattr(ahead_module, "_LONG_QUEUE", 1)
    for number in range(10):
        project.learn(number, f"Beware of cart {number}", intent=f"Mend cart {number}")
    stored = {}
    with open_run(project.workspace) as run:
        for step in TABLE_STEPS:
            PIPELINE.run_step(step, run)
            stored[step.name] = run.store.count(StoredVector, text_hash=models.text_hash("Mend cart 3"))
    assert (stored["embeddings"], stored["lesson_sources"], stored["drift_scores"]) == (0, 0, 1)
