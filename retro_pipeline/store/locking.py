"""One run at a time writes a workspace's store. The lock ends with its process, however that ends."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from retro_pipeline.core.files import PRIVATE_FILE
from retro_pipeline.core.workspace import Workspace

log = logging.getLogger(__name__)


@contextmanager
def sole_writer(workspace: Workspace) -> Iterator[None]:
    lock = FileLock(workspace.lock, mode=PRIVATE_FILE)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning("Another run is working on %s. Waiting for it to finish.", workspace.name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_running(workspace: Workspace) -> bool:
    if not workspace.lock.exists():
        return False
    try:
        with FileLock(workspace.lock, timeout=0, mode=PRIVATE_FILE):
            return False
    except Timeout:
        return True
