"""The Dagster instance that the CLI and `retro dev` share, so that every run shows in the UI."""

import io
import os
import sys
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.team import Team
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
    if workspace.team:
        return prepare_team_instance(workspace.team)
    settings = workspace.dagster_home / "dagster.yaml"
    if not settings.exists():  # from then on it is the user's to edit
        write_if_changed(settings, _SETTINGS)
    return workspace.dagster_home


def prepare_team_instance(team: Team) -> Path:
    """Its storage follows the team's settings. The rest of the file is the user's to edit."""
    path, yaml, text = team.dagster_home / "dagster.yaml", YAML(), io.StringIO()
    try:
        settings = yaml.load(path.read_text("utf-8") if path.exists() else _SETTINGS)
        # dagster-postgres works only with the older driver.
        settings["storage"] = {"postgres": {"postgres_url": team.database_url("psycopg2")}}
    except (YAMLError, TypeError, ValueError) as error:
        raise RetroError(f"{path} cannot be read. Correct or delete it.\n{error}") from None
    yaml.dump(settings, text)
    write_if_changed(path, text.getvalue())
    return team.dagster_home


def dev_server(workspace: Workspace, port: int | None, offline: bool) -> tuple[list[str], dict[str, str]]:
    """The command and environment that serve the UI, sensor and schedule on loopback.

    A team has one of each, whichever of its workspaces is named.
    """
    # Dagster's note that `dg dev` supersedes this is for its own kind of project, and no help to our users.
    command = [
        sys.executable,
        "-W",
        "ignore:Function `dev_command`",
        "-m",
        "dagster",
        "dev",
        "-m",
        "retro_pipeline.orchestration.team_definitions" if workspace.team else "retro_pipeline.definitions",
        "--host",
        "127.0.0.1",
    ]
    variables = {**os.environ, **workspace.environment(), "DAGSTER_HOME": str(prepare_instance(workspace))}
    return [*command, *(["--port", str(port)] if port else [])], variables | (
        {OFFLINE_VARIABLE: "1"} if offline else {}
    )
