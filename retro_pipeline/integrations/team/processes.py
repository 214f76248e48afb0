"""The processes that `retro team up` looks after."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Self

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import create_private

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 20
# One that ends sooner than this would only end again.
_SECONDS_OF_A_GOOD_START = 15
_PR_SET_PDEATHSIG = 1


def _parent_death_signal(stop: int) -> Callable[[], object] | None:
    """Returns a function that makes a child process end with this one; None except on Linux.

    Servers that outlived a killed `team up` would hold its ports and files.
    """
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(stop)) if sys.platform == "linux" else None


class Service:
    """Runs a process for the length of a `with` block, with its output in NAME.log."""

    def __init__(
        self, name: str, command: Sequence[str | Path], logs: Path, stop: int = signal.SIGTERM, **options: Any
    ) -> None:
        self.name, self.log = name, logs / f"{name}.log"
        self._command, self._stop, self._options = command, stop, options

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.send_signal(self._stop)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_SECONDS_TO_STOP)
        self._kill_what_is_left()

    def _start(self) -> None:
        create_private(self.log)
        with self.log.open("ab") as output:
            # In a session of its own, so that Ctrl-C does not stop the servers before those who use them.
            self.process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                umask=0o077,
                preexec_fn=_parent_death_signal(self._stop),
                **self._options,
            )
        self._started_at = time.monotonic()

    def _kill_what_is_left(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def require_running(self) -> None:
        if self.process.poll() is not None:
            last_words = "\n".join(self.log.read_text("utf-8", "replace").splitlines()[-5:])
            raise RetroError(f"{self.name} has stopped. {self.log} ends with:\n{last_words}")

    def keep_running(self) -> None:
        if self.process.poll() is None:
            return
        if self.process.returncode >= 0 and time.monotonic() - self._started_at < _SECONDS_OF_A_GOOD_START:
            self.require_running()
        log.warning("%s has stopped, and is started again. See %s.", self.name, self.log)
        self._kill_what_is_left()
        self._start()


def supervise(services: Sequence[Service]) -> NoReturn:
    while True:
        time.sleep(1)
        for service in services:
            service.keep_running()
