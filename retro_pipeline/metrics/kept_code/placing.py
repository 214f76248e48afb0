"""Tells where the files that a session names lie in the repository, though it worked in another checkout."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.git import read_git
from retro_pipeline.metrics.kept_code.file_versions import FileVersions
from retro_pipeline.metrics.kept_code.written_lines import FileName, WrittenFile

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")


class _Shift(NamedTuple):
    """Maps a path that a session names to a path in the repository."""

    dropped: str = ""  # the way to the top of the session's checkout
    added: str = ""  # the way from the top to the folder in which the session began

    def applies_to(self, path: str) -> bool:
        return path.startswith(self.dropped) and not _ABSOLUTE.match(path.removeprefix(self.dropped))

    def of(self, path: str) -> str:
        return self.added + path.removeprefix(self.dropped)


def place_files(files: Mapping[FileName, WrittenFile], versions: FileVersions, top: str) -> dict[FileName, str]:
    """Returns the path in the repository of each file that lies in it. `top` is the local checkout.

    A folder counts as a checkout once the repository has one of its files, with lines that the session saw in it.
    """
    proven = {name: shift for name, file in files.items() if (shift := _proven_shift(name, file, versions))}
    everywhere = {_Shift(), _Shift(top.replace("\\", "/") + "/")}
    by_directory: dict[str, set[_Shift]] = defaultdict(set)
    for name, shift in proven.items():
        if "/" in shift.of(name.path) or files[name].replaced:  # else it may be a draft that was copied in from /tmp
            (everywhere if _ABSOLUTE.match(shift.dropped) else by_directory[name.directory]).add(shift)
        if shift.added:
            everywhere.add(_Shift(_folder(name).removesuffix(shift.added)))
    places = {}
    for name in files:
        shifts = [proven[name]] if name in proven else everywhere | by_directory[name.directory]
        if paths := {shift: shift.of(name.path) for shift in shifts if shift.applies_to(name.path)}:
            *_, path = max((versions.has_file(path), len(one.dropped), one.added, path) for one, path in paths.items())
            if not versions.is_in_submodule(path):
                places[name] = path
    return places


def _folder(name: FileName) -> str:
    return name.directory.replace("\\", "/").rstrip("/") + "/"


def _proven_shift(name: FileName, file: WrittenFile, versions: FileVersions) -> _Shift | None:
    shifts = [
        one for one in _possible_shifts(name) if one.applies_to(name.path) and versions.has_file(one.of(name.path))
    ]
    if shifts == [_Shift()]:
        return None  # the usual case, which needs no proof
    seen = file.replaced | file.standing.keys()
    for shift in shifts:
        path, found = shift.of(name.path), set[bytes]()
        for text in chain(versions.earlier(path), *(versions.committed(path, landed=one) for one in (True, False))):
            found |= seen & text.lines
            # A namesake in another project may share a few lines.
            if 2 * len(found) > len(seen) or (file.replaced and file.replaced <= found):
                return shift
    return None


def _possible_shifts(name: FileName) -> Iterator[_Shift]:
    yield _Shift()
    folder = _folder(name)
    yield from (_Shift(added=folder[slash.end() :]) for slash in re.finditer("/(?=.)", folder))
    yield from (_Shift(dropped=name.path[: slash.end()]) for slash in re.finditer("/", name.path))


def ignored_among(paths: Collection[str], checkout: WorkTree) -> set[str]:
    """Returns the paths that git would not add: ignored ones, its own files, and those behind a link."""
    refused = {path for path in paths if _is_refused(path, checkout.top)}
    given = b"".join(b"./" + path.encode(errors="replace") + b"\0" for path in {*paths} - refused)
    listing = given and read_git(checkout, "check-ignore", "--no-index", "-z", "--stdin", given=given)
    return refused | {path.removeprefix("./") for path in (listing or b"").decode(errors="replace").split("\0")}


def _is_refused(path: str, top: str) -> bool:
    folders = Path(path).parents[:-1]
    return bool({".git", ".."} & {*path.split("/")}) or any(os.path.islink(top / one) for one in folders)  # noqa: PTH114
