"""Keeps what the checked-out code offers and stores: `python -m retro_pipeline_tests.compatibility COMMIT`."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from retro_pipeline_tests.compatibility.history import live_through
from retro_pipeline_tests.compatibility.releases import Release, one_entry_a_line
from retro_pipeline_tests.compatibility.surface import SECTIONS
from retro_pipeline_tests.helpers.project import Project


@contextmanager
def _scratch_project():
    """Apart from the machine's own agent history, and from the name of whoever runs this."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        variables = {key: value for key, value in os.environ.items() if not key.startswith(("RETRO_", "CLAUDE_"))}
        variables.pop("DAGSTER_HOME", None)
        variables |= {key: str(folder / key.lower()) for key in ("RETRO_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")}
        variables |= {"RETRO_PROJECT": str(folder / "shop"), "TZ": "UTC"}
        variables |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "user.name", "GIT_CONFIG_VALUE_0": "Synthetic User"}
        with patch.dict(os.environ, variables, clear=True):
            yield Project(folder / "shop")


def keep_project(release):
    with _scratch_project() as project:
        release.save(project, live_through(project))


def keep_surface(release):
    surface = {}
    for name, take in SECTIONS.items():
        with _scratch_project() as project:
            surface[name] = take(project, release, known=None)
    release.write("surface.json", one_entry_a_line(surface))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    keep_project(Release(sys.argv[1]))
    keep_surface(Release(sys.argv[1]))
