"""A real history of several hundred sessions, laid out in RETRO_CORPORA."""

import os
import shutil
from pathlib import Path

import pytest

from retro_pipeline.core.workspace import Settings
from retro_pipeline_tests.helpers.project import run_with_higher_versions

pytestmark = pytest.mark.slow


@pytest.fixture
def transcripts(tmp_path):
    folder = Path(os.environ.get("RETRO_CORPORA", "")) / "cli" / "transcripts"
    if not folder.is_dir():
        pytest.skip("the corpora are not there; set RETRO_CORPORA to their folder")
    return shutil.copytree(folder, tmp_path / "transcripts")


def test_the_store_is_small_and_gives_every_table_again_without_the_transcripts(project, transcripts):
    project.workspace.write_settings(Settings(transcript_folders=[str(transcripts)]))
    project.run()
    before = project.tables()
    tokens = [sum(row[f"{kind}_tokens"] for row in before["sessions"]) for kind in ("input", "output", "cache_read")]
    assert tokens == [354_697, 1_662_225, 1_587_753_433]  # by an independent count
    assert project.workspace.database.stat().st_size < sum(path.stat().st_size for path in transcripts.iterdir()) / 10
    shutil.rmtree(transcripts)
    run_with_higher_versions(project, offline=False)
    after = project.tables()
    assert [table for table in before if after[table] != before[table]] == ["sources"]
