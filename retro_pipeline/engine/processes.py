"""Other processes that work for a run, on the cores that its steps leave idle."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")
# A fork need not import anything again, but is only safe on Linux.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def _has_spare_cores() -> bool:
    return (os.cpu_count() or 1) > 1 and not multiprocessing.current_process().daemon  # a daemon may have no children


def worker_pool(most_workers: int) -> ProcessPoolExecutor | None:
    """Returns None where the run has to do the work itself."""
    if _has_spare_cores():
        with suppress(OSError, NotImplementedError):  # a system without shared locks
            return ProcessPoolExecutor(min(os.cpu_count() or 1, most_workers), _CONTEXT, initializer=_become_worker)
    return None


class Background(Generic[Result]):
    """One call in another process. It must not use the store."""

    def __init__(self, function: Callable[..., Result], *arguments: object) -> None:
        self._process: Any = None
        self._result: Future[Result | None] | None = None
        self._receiver = ThreadPoolExecutor(1)
        if _has_spare_cores():
            with suppress(OSError):
                answers, sender = _CONTEXT.Pipe(duplex=False)
                with sender:
                    process = _CONTEXT.Process(target=_answer, args=(sender, function, arguments), daemon=True)
                    process.start()
                # Received at once, so that the process can end and free its memory.
                self._process, self._result = process, self._receiver.submit(_received, answers)

    def take(self) -> Result | None:
        """Waits for the result. If that is None, the caller does the work itself, and so sees any error."""
        try:
            return self._result.result() if self._result else None
        finally:
            self.stop()

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
        self._receiver.shutdown()
        self._process = self._result = None


def _received(answers: Connection) -> Any:
    with answers, suppress(EOFError, OSError):
        return answers.recv()
    return None


def _answer(sender: Connection, function: Callable[..., object], arguments: tuple[object, ...]) -> None:
    _become_worker()
    with suppress(Exception):
        sender.send(function(*arguments))


def _become_worker() -> None:
    """Lowers this process's priority and makes it end with the run, since a fork holds the run's lock too."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # collecting what it inherited would copy every page, and could close the run's connections
    if sys.platform != "win32":
        os.nice(10)
