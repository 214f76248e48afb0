"""The Dagster instance that the CLI and `retro dev` share, so that every run shows in the UI."""

import os
import sys
from pathlib import Path

from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.workspace import Workspace

OFFLINE_VARIABLE = "RETRO_OFFLINE"
_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Capturing each step's output starts processes, and would hide the terminal's progress bars.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
retention:
  sensor:
    purge_after_days:
      skipped: 7
"""


def prepare_instance(workspace: Workspace) -> Path:
    workspace.prepare()
    settings = workspace.dagster_home / "dagster.yaml"
    if not settings.exists():  # from then on it is the user's to edit
        write_if_changed(settings, _SETTINGS)
    return workspace.dagster_home


def dev_server(workspace: Workspace, port: int | None, offline: bool) -> tuple[list[str], dict[str, str]]:
    """The command and environment that serve the UI, sensor and schedule on loopback."""
    # Dagster's note that `dg dev` supersedes this is for its own kind of project, and no help to our users.
    command = [
        sys.executable,
        "-W",
        "ignore:Function `dev_command`",
        "-m",
        "dagster",
        "dev",
        "-m",
        "retro_pipeline.definitions",
        "--host",
        "127.0.0.1",
    ]
    variables = {**os.environ, **workspace.environment(), "DAGSTER_HOME": str(prepare_instance(workspace))}
    return [*command, *(["--port", str(port)] if port else [])], variables | (
        {OFFLINE_VARIABLE: "1"} if offline else {}
    )
