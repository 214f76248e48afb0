"""Keeps a path of ours out of `git status`, through the checkout's own `info/exclude`, which is never committed."""

import os
import re
from codecs import BOM_UTF8
from pathlib import Path

from retro_pipeline.core.checkouts import work_tree_around


def add(path: Path) -> None:
    if not (found := _file_and_line(path)):
        return
    file, line = found
    text = file.read_bytes() if file.exists() else b""
    if line not in (rest := text.removeprefix(BOM_UTF8)).splitlines():
        file.parent.mkdir(exist_ok=True)
        # At the top, from where it can be taken out without a trace, however the file ends.
        file.write_bytes(text.removesuffix(rest) + line + b"\n" + rest)


def remove(path: Path) -> None:
    if (found := _file_and_line(path)) and found[0].exists():
        file, line = found
        file.write_bytes(re.sub(rb"(?m)(?:^|(?<=\xbb\xbf))" + re.escape(line) + rb"\r?\n", b"", file.read_bytes()))


def _file_and_line(path: Path) -> tuple[Path, bytes] | None:
    if not (tree := work_tree_around(str(path.parent))) or not Path(tree.common_folder).is_dir():
        return None
    pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", path.relative_to(tree.top).as_posix())
    return Path(tree.common_folder, "info", "exclude"), b"/" + os.fsencode(pattern)
