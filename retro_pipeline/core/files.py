"""Reading text as people save it, and writing files so that a crash leaves the old or the new one."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from retro_pipeline.core import limits
from retro_pipeline.core.checkouts import work_tree_around
from retro_pipeline.core.clone import Clone
from retro_pipeline.core.errors import RetroError

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700


def read_text(path: Path, limit: limits.Limit = limits.DOCUMENT) -> str:
    """Returns an input file's text.

    Raises ValueError if it is past the limit or is no text, and OSError as `open` does.
    """
    with limits.open_input(path, limit) as file:
        return decode_text(file.read())


def read_or_empty(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""


def decode_text(data: bytes) -> str:
    """Decodes UTF-8, UTF-16 or UTF-32, and gives it Unix line ends. Raises ValueError for anything else."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line}: not {error.encoding.upper()} text; save the file as UTF-8") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def make_private_folder(folder: Path) -> None:
    """Creates a folder and its missing parents for the owner alone.

    `.claude` belongs to the project, and gets the usual permissions.
    """
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(0o777 if folder.name == ".claude" else PRIVATE_FOLDER, exist_ok=True)


def create_private(path: Path) -> None:
    """Creates an empty file that only its owner can read, unless the file exists."""
    if not path.exists():
        make_private_folder(path.parent)
        path.touch(PRIVATE_FILE)


@contextmanager
def private_by_default(group_may_read: bool = False) -> Iterator[None]:
    """Makes the files that a library creates inside the block readable by their owner alone."""
    before = os.umask(0o027 if group_may_read else 0o077)
    try:
        yield
    finally:
        os.umask(before)


def write_if_changed(path: Path, text: str, is_private: bool = True, is_only_copy: bool = False) -> bool:
    """Replaces the file atomically, unless it holds this text already. Returns whether it wrote."""
    data = text.encode("utf-8", "replace")
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return False
    with replacing(path, is_private, is_only_copy) as draft:
        draft.write_bytes(data)
    return True


@contextmanager
def replacing(path: Path, is_private: bool = True, is_only_copy: bool = False) -> Iterator[Path]:
    """Yields an empty temporary file that takes the file's place and permissions once the block has filled it.

    What no run could write again is flushed to the disk first, so that a power cut cannot leave it empty. A private
    file is ours, and takes the place of a link; a shared one is the user's, whose link stays a link.
    """
    if is_private:
        make_private_folder(path.parent)
    else:
        path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(PRIVATE_FILE if is_private else 0o666)
        if path.exists() and not path.is_symlink():
            shutil.copymode(path, draft)
        yield draft
        if is_only_copy:
            with draft.open("ab") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, text: str) -> None:
    """Writes to a place that the user has named, which may be a link or a device. A new file is private."""
    refuse_links_from_clone(path)
    if path.is_symlink() and Clone().has(path.absolute()):
        raise RetroError(f"{path} is a link that came with the clone. Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with private_by_default():
        path.write_text(text, "utf-8", "replace")


def refuse_links_from_clone(path: Path) -> None:
    """Raises RetroError if a link that came with the clone would lead a write out of the clone's own files.

    A link to one of those is allowed, since CLAUDE.md often is one.
    """
    clone = Clone()
    for link in clone.links_to(path.absolute()):
        target, tree = Path(link).resolve(), work_tree_around(str(Path(link).parent))
        is_inside = tree and target.is_relative_to(Path(tree.top).resolve())
        if not (is_inside and clone.has_any_in(target)):
            raise RetroError(f"{link} came with the clone, and is a link to {target}. Nothing is written through it.")


def remove_temporary_files(folder: Path, name: str = "*") -> None:
    """Removes the temporary files that a killed process has left.

    The caller must hold the lock under which these files are written.
    """
    for draft in folder.glob(f".{name}.*.tmp"):
        draft.unlink(missing_ok=True)


def file_time(path: Path) -> datetime:
    return datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
