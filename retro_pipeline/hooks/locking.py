"""Opens the files that several hooks may write at once."""

import os
import sys
import time


def open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def lock(descriptor: int, seconds: float) -> None:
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
