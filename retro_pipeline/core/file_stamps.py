"""Tells whether any of many files has changed, from what the file system says of them. It reads none."""

import os
import stat
from collections.abc import Collection, Iterable

from retro_pipeline.core.text import digest

MOST_FILES = 50_000  # about a quarter of a second


def files_stamp(
    places: Iterable[os.PathLike[str] | str], but: Collection[str] = (), but_folders: Collection[str] = ()
) -> str | None:
    """Returns a hash of these files and of all files in these folders; None if there are more than `MOST_FILES`.

    Links are followed. `but` has the paths to leave out, and `but_folders` the names of folders not to enter.
    """
    waiting, entered = [os.fspath(one) for one in places], set()
    marks: list[tuple[str, int, int, int]] = []
    while waiting:
        if len(marks) + len(waiting) > MOST_FILES:
            return None
        if (path := waiting.pop()) in but:
            continue
        try:
            status = os.stat(path)  # noqa: PTH116
            if not stat.S_ISDIR(status.st_mode):
                marks.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
            elif (folder := (status.st_dev, status.st_ino)) not in entered:
                entered.add(folder)
                waiting += sorted(entry.path for entry in os.scandir(path) if entry.name not in but_folders)
        except FileNotFoundError:
            continue
        except OSError as error:
            marks.append((path, error.errno or 0, 0, 0))
    return digest(marks, length=24)
