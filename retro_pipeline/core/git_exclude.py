"""Keeps a path of ours out of `git status`, through the checkout's own `info/exclude`, which is never committed."""

import re
from pathlib import Path

from retro_pipeline.core.checkouts import work_tree_around

_BYTE_ORDER_MARK = "\ufeff"


def add(path: Path) -> None:
    if not (found := file_and_line(path)):
        return
    file, line = found
    text = _read(file) if file.exists() else ""
    if (changed := with_line(text, line)) != text:
        file.parent.mkdir(exist_ok=True)
        _write(file, changed)


def remove(path: Path) -> None:
    if (found := file_and_line(path)) and found[0].exists():
        file, line = found
        _write(file, without_line(_read(file), line))


def file_and_line(path: Path) -> tuple[Path, str] | None:
    """Returns the file and the line in it that would exclude the path; None outside git."""
    if not (tree := work_tree_around(str(path.parent))) or not Path(tree.common_folder).is_dir():
        return None
    pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", path.relative_to(tree.top).as_posix())
    return Path(tree.common_folder, "info", "exclude"), f"/{pattern}"


def with_line(text: str, line: str) -> str:
    """Returns the text with the line added, unless it is there already.

    It goes at the top, from where it can be removed without a trace however the file ends.
    """
    rest = text.removeprefix(_BYTE_ORDER_MARK)
    return text if line in rest.splitlines() else f"{text.removesuffix(rest)}{line}\n{rest}"


def without_line(text: str, line: str) -> str:
    return re.sub(rf"(?m)(?:^|(?<={_BYTE_ORDER_MARK})){re.escape(line)}\r?\n", "", text)


def _read(file: Path) -> str:
    return file.read_bytes().decode("utf-8", "surrogateescape")


def _write(file: Path, text: str) -> None:
    file.write_bytes(text.encode("utf-8", "surrogateescape"))
