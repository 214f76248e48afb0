"""Says so when the disk is full, which each library reports in words of its own."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from retro_pipeline.core.errors import RetroError

# By their text, since a step's error comes back from Dagster as text.
_SURE_SIGNS = r"disk is full|No space left on device|Disk quota exceeded|not enough space on the disk"
# What SQLite says when there is no room for its log's index.
_POSSIBLE_SIGNS = r"disk I/O error|unable to open database file"
_LITTLE_ROOM = 4 << 20


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if re.search(_SURE_SIGNS, str(error)) or (re.search(_POSSIBLE_SIGNS, str(error)) and _has_little_room(folder)):
            raise RetroError(
                f"The disk is full at {folder}. What was saved before is intact: make room, and try again."
            ) from None
        raise


def _has_little_room(folder: Path) -> bool:
    return shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free < _LITTLE_ROOM
