"""The Dagster instance that the CLI and `retro dev` share, so that every run shows in the UI."""

import io
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import PRIVATE_FILE, write_if_changed
from retro_pipeline.core.masking import mask
from retro_pipeline.core.team import Team
from retro_pipeline.core.text import clip, digest
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.orchestration.event_log import KeptOpenEventLog, keep_connections

OFFLINE_VARIABLE = "RETRO_OFFLINE"
_FIRST_SETTINGS = """\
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
# A broken policy fails a tick every 30 seconds.
_SETTINGS = _FIRST_SETTINGS + "      failure: 7\n      success: 30\n"


def project_tag(workspace: Workspace) -> dict[str, str]:
    """Returns the tag of this project's runs, since several projects may share one Dagster instance."""
    return {"retro/project": digest(workspace.root)}


def prepare_instance(workspace: Workspace) -> Path:
    workspace.prepare()
    if workspace.team:
        return prepare_team_instance(workspace.team)
    settings = workspace.dagster_home / "dagster.yaml"
    if not settings.exists() or settings.read_bytes() == _FIRST_SETTINGS.encode():  # once edited, it is the user's
        write_if_changed(settings, _SETTINGS)
    return workspace.dagster_home


def prepare_team_instance(team: Team) -> Path:
    """Writes the team's `dagster.yaml`, and returns its folder.

    The storage follows the team's settings; the rest of the file is the user's to edit.
    """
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


def open_instance(workspace: Workspace) -> dg.DagsterInstance:
    """Opens the project's Dagster instance, with our event log unless the user has chosen a storage.

    That log writes the same files as Dagster's own, so the UI shows these runs.
    """
    home = prepare_instance(workspace)
    if re.search(rb"(?m)^\W*(?:event_log_)?storage\b", (home / "dagster.yaml").read_bytes()):
        return keep_connections(loaded(home, lambda: dg.DagsterInstance.from_config(str(home))))
    log = {"module": KeptOpenEventLog.__module__, "class": KeptOpenEventLog.__name__}
    overrides = {"event_log_storage": log | {"config": {"base_dir": str(home / "history" / "runs")}}}
    with _guarded_creation(home):
        return loaded(home, lambda: dg.DagsterInstance.local_temp(str(home), overrides=overrides))


def loaded(home: Path, load: Callable[[], dg.DagsterInstance]) -> dg.DagsterInstance:
    """Calls `load`, and raises RetroError for a `dagster.yaml` that Dagster cannot use."""
    try:
        instance = load()
        # These are made when first used.
        _ = instance.compute_log_manager, instance.run_launcher, instance.run_coordinator, instance.get_runs(limit=1)
    except OSError:
        raise
    except Exception as error:  # the file names classes to load, so anything can go wrong
        cause = clip(mask(" ".join(str(error.__cause__ or error).split())), 400)
        raise RetroError(
            f"Dagster cannot start with {home / 'dagster.yaml'}: {cause}\n"
            "Correct that file, or delete it to get the default settings."
        ) from None
    return instance


@contextmanager
def _guarded_creation(home: Path) -> Iterator[None]:
    """Guards the creation of Dagster's databases, and deletes those whose creation was interrupted.

    Dagster creates its tables outside a transaction, and mistakes half-made ones for an old format.
    """
    unfinished, folders = home / "unfinished", (home / "history", home / "schedules")
    with FileLock(home / "lock", mode=PRIVATE_FILE):
        if unfinished.exists():
            for folder in filter(Path.exists, folders):
                shutil.rmtree(folder)
        if not any(map(Path.exists, folders)):
            unfinished.touch()
        yield
        unfinished.unlink(missing_ok=True)


def dev_server(workspace: Workspace, port: int | None, offline: bool) -> tuple[list[str], dict[str, str]]:
    """Returns the command and environment that serve the UI, sensor and schedule on loopback.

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
