"""Tells whether any of many files has changed, from what the file system says of them. It reads none."""

import os
import stat
from collections.abc import Collection, Iterable
from itertools import islice

from retro_pipeline.core.text import digest

MOST_FILES = 50_000  # about a quarter of a second
_FOLDER, _MISSING = "folder", ""


def file_stamp(path: os.PathLike[str] | str) -> str:
    """Returns a text that changes when the file does. Of a folder, it tells only that it is there."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return _MISSING
    except (OSError, ValueError) as error:
        return type(error).__name__
    return _FOLDER if stat.S_ISDIR(status.st_mode) else f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def files_stamp(
    places: Iterable[os.PathLike[str] | str],
    skipped_paths: Collection[str] = (),
    skipped_names: Collection[str] = (),
    names_only: bool = False,
) -> str | None:
    """Returns a hash of these files and of all files in these folders; None if there are more than `MOST_FILES`.

    Links are followed. With `names_only`, only a file that comes or goes changes the hash.
    """
    waiting, entered = [os.fspath(one) for one in places], set()
    marks: list[str] = []
    while waiting:
        if len(marks) + len(waiting) > MOST_FILES:
            return None
        if (path := waiting.pop()) in skipped_paths or not (stamp := file_stamp(path)):
            continue
        if stamp != _FOLDER:
            marks.append(path if names_only else f"{path} {stamp}")
            continue
        try:
            if (folder := ((status := os.stat(path)).st_dev, status.st_ino)) not in entered:  # noqa: PTH116
                entered.add(folder)
                with os.scandir(path) as entries:
                    kept = (entry.path for entry in entries if entry.name not in skipped_names)
                    waiting += sorted(islice(kept, MOST_FILES + 1))
        except OSError as error:
            marks.append(f"{path} {error.errno}")
    return digest(*marks, length=24)


class ConsultedFiles(dict[str, str]):
    """Within its `with` block, it collects each path that is given to `note_consulted`, with its stamp at that time."""

    current: "ConsultedFiles | None" = None

    def __enter__(self) -> "ConsultedFiles":
        ConsultedFiles.current = self
        return self

    def __exit__(self, *exception: object) -> None:
        ConsultedFiles.current = None


def note_consulted(path: os.PathLike[str] | str) -> None:
    """Records that the run depends on this path, so that the next run notices a change to it.

    Call it before looking for a file that may lie anywhere.
    """
    if (noted := ConsultedFiles.current) is not None and os.fspath(path) not in noted:
        noted[os.fspath(path)] = file_stamp(path)
