"""The product as others install it."""

import json
import shutil
import subprocess
import sys

import pytest

from retro_pipeline_tests.helpers.project import ALL_STEPS, CHECKOUT
from retro_pipeline_tests.helpers.servers import dagster_ui, graphql

pytestmark = pytest.mark.slow


def call(*command, cwd=None):
    result = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the working tree, so that changes not yet committed are tested too."""
    folder = tmp_path / "clone"
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    call("git", "init", "--quiet", cwd=folder)
    call("git", "add", ".", cwd=folder)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Test", cwd=folder)
    return folder


def test_make_demo_in_a_fresh_clone(clone, monkeypatch):
    monkeypatch.delenv("RETRO_PROJECT")
    output = call("make", "demo", f"PYTHON={sys.executable}", cwd=clone)
    assert "Success rose" in output
    assert str(clone / ".claude/retro/demo/.claude/retro/dashboard.md") in output
    assert call("git", "status", "--porcelain", cwd=clone) == ""
    assert "torch" not in call(clone / ".venv/bin/python", "-m", "pip", "list")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_demo_and_dev_work_once_installed(origin, clone, project, tmp_path):
    requirement = f"git+{clone.as_uri()}"
    if origin == "wheel":
        call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    call(tmp_path / "venv/bin/python", "-m", "pip", "install", "--quiet", requirement)
    shutil.rmtree(clone)
    retro = tmp_path / "venv/bin/retro"

    result = json.loads(call(retro, "demo", "--json", cwd=project.root))
    assert result["latest_batch"]["success_trend"] == "improving"

    demo = project.workspace.state / "demo"
    with dagster_ui([retro, "dev", "--project", demo], project.root, tmp_path / "dev.log") as address:
        nodes = graphql(address, "{ assetNodes { assetKey { path } assetMaterializations { runId } } }")["assetNodes"]
    # The UI shows the run that the CLI made.
    shown = {node["assetKey"]["path"][0] for node in nodes if node["assetMaterializations"]}
    assert shown == {"batch_reports", *(name for step in ALL_STEPS for name in step.asset_names)}
