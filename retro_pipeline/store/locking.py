"""One run at a time writes a workspace's store. The lock ends with its process, however that ends."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from retro_pipeline.core.files import PRIVATE_FILE
from retro_pipeline.core.team import schema_of
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store import postgres

log = logging.getLogger(__name__)


@contextmanager
def sole_writer(workspace: Workspace) -> Iterator[None]:
    def announce() -> None:
        log.warning("Another run is working on %s. Waiting for it to finish.", workspace.name)

    if workspace.team:
        with postgres.holding(workspace.team, schema_of(workspace.place), announce):
            yield
        return
    lock = FileLock(workspace.lock, mode=PRIVATE_FILE)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        announce()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_running(workspace: Workspace) -> bool:
    if workspace.team:
        return postgres.is_held(workspace.team, schema_of(workspace.place))
    if not workspace.lock.exists():
        return False
    try:
        with FileLock(workspace.lock, timeout=0, mode=PRIVATE_FILE):
            return False
    except Timeout:
        return True
