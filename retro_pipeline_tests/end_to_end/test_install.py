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


@pytest.fixture(autouse=True)
def without_compiling(monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "0")  # most of an installation's time goes on modules that are never imported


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


def test_a_git_url_installs_the_same_files_as_the_wheel(clone, tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    installed = []
    for number, requirement in enumerate((wheel, f"git+{clone.as_uri()}")):
        target = tmp_path / str(number)
        call(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, requirement)
        files = (path for path in target.rglob("*") if path.is_file() and ".dist-info" not in str(path))
        installed.append({path.relative_to(target).as_posix(): path.read_bytes() for path in files})
    assert installed[0] == installed[1] and "bin/retro-hook" in installed[0]


def test_demo_and_dev_work_once_installed(clone, project, tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    call(tmp_path / "venv/bin/python", "-m", "pip", "install", "--quiet", wheel)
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
