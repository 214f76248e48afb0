import gc
import os
from functools import wraps
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from retro_pipeline.cli import SELDOM
from retro_pipeline.embedding.onnx import OnnxEmbedder
from retro_pipeline_tests.helpers.project import CHECKOUT, Project
from retro_pipeline_tests.helpers.sql_trace import SqlTrace

_VECTORS = {}
_LOADED = {}

gc.set_threshold(*SELDOM)  # as a run does
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees the machine's own agent history, store or Dagster instance."""
    monkeypatch.setenv("RETRO_HOME", str(tmp_path / "retro-home"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude-home"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex-home"))
    monkeypatch.setenv("RETRO_PROJECT", str(tmp_path / "shop"))
    monkeypatch.setenv("TZ", "UTC")
    ours = ("RETRO_ALL_PROJECTS", "RETRO_OFFLINE", "RETRO_NO_HOOKS", "RETRO_API_KEY", "DAGSTER_HOME")
    of_teams = ("RETRO_TEAM", "RETRO_BROKER_PASSWORD", "PGPASSWORD")
    of_providers = [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]
    of_servers = ("RETRO_TRUSTED_HOSTS", "RETRO_QDRANT_KEY")
    for name in (*ours, *of_teams, *of_providers, *of_servers, "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each command compiles the package again
    (tmp_path / "shop").mkdir()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "shop")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("RETRO_DATA") or CHECKOUT.parent / "shared" / "data").resolve()
    if not folder.is_dir():
        pytest.skip("the public data sets are not there; set RETRO_DATA to their folder")
    return folder


@pytest.fixture(autouse=True)
def each_vector_once(request, monkeypatch):
    """The real model, which every new store would else load and ask for the same texts. Not for its own tests."""

    @wraps(OnnxEmbedder.embed)  # its signature is public, and a test reads it
    def remembering(model, texts):
        if missing := [text for text in dict.fromkeys(texts) if text not in _VECTORS]:
            _VECTORS.update(zip(missing, compute(_LOADED.setdefault(type(model), model), missing), strict=True))
        return np.array([_VECTORS[text] for text in texts])

    compute = OnnxEmbedder.embed
    if request.path.name != "test_embedding.py":
        monkeypatch.setattr(OnnxEmbedder, "embed", remembering)


@pytest.fixture(scope="session")
def embed():
    model = OnnxEmbedder()
    return lambda texts: model.embed(texts)


@pytest.fixture(autouse=True)
def sql_trace(monkeypatch):
    return SqlTrace(monkeypatch)
