"""Opens the files that several hooks may write at once."""

import os
import sys
import time
from io import FileIO

from retro_pipeline.core import limits


def open_locked(path: str, seconds: float) -> tuple[FileIO, bytes]:
    """Returns the file, private and locked for appending, with what it holds."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    file = FileIO(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600))
    limits.check_file(file.fileno(), limits.DOCUMENT)
    _lock(file.fileno(), seconds)
    file.seek(0)
    return file, file.read()


def _lock(descriptor: int, seconds: float) -> None:
    """Raises BlockingIOError if another hook holds the file for longer than this."""
    if sys.platform == "win32":
        return
    import fcntl

    deadline = time.monotonic() + seconds
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.002)
        except OSError:
            return  # a file system without locks
