"""Starts a run in the background once enough sessions have ended."""

import os
import sys
import time

from retro_pipeline.core.locations import BACKGROUND_LOG, ENDED, RUN_REQUESTED, SENSOR_TICK, file_stem
from retro_pipeline.hooks import OFF_SWITCH

_SECONDS_A_DAEMON_MAY_PAUSE = 120
# A run deletes its request file. If that is still there after this long, the run has failed and may be asked for again.
_SECONDS_A_REQUEST_STANDS = 1800


def note_ended(state: str, session_id: str) -> int:
    """Returns how many sessions are now waiting for a run."""
    os.makedirs(f"{state}/{ENDED}", exist_ok=True)
    open(f"{state}/{ENDED}/{file_stem(session_id)}", "w").close()
    return len(os.listdir(f"{state}/{ENDED}"))


def _age(path: str) -> float:
    try:
        return abs(time.time() - os.stat(path).st_mtime)
    except FileNotFoundError:
        return -1


def daemon_is_watching(state: str) -> bool:
    return 0 <= _age(f"{state}/{SENSOR_TICK}") < _SECONDS_A_DAEMON_MAY_PAUSE


def start_run(root: str, state: str, offline: bool) -> None:
    """Starts a background run, unless a daemon will start one or another hook just has."""
    request = f"{state}/{RUN_REQUESTED}"
    if daemon_is_watching(state):
        return
    try:
        if _age(request) > _SECONDS_A_REQUEST_STANDS:
            os.unlink(request)
        open(request, "x").close()
    except (FileExistsError, FileNotFoundError):
        return
    import subprocess

    # -P and the working directory keep the project's own modules off the import path.
    command = [sys.executable, "-P", "-m", "retro_pipeline", "run", "--project", root, *["--offline"] * offline]
    with open(f"{state}/{BACKGROUND_LOG}", "wb") as log:
        subprocess.Popen(
            command,
            cwd=state,
            env=os.environ | {OFF_SWITCH: "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
