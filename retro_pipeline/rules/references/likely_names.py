"""Works out what a dead name was probably meant to be."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from retro_pipeline.rules.references.project_files import ProjectFiles, Removal

_SIMILAR = 0.85  # difflib's ratio
_SAME_FORMAT = (
    {".yml", ".yaml"},
    {".json", ".jsonc", ".json5"},
    {".md", ".mdx"},
    {".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"},
)
_IN_MANY_FOLDERS = frozenset("index main mod lib types utils config readme route page __init__ test tests src".split())


class Guess(NamedTuple):
    name: str
    is_certain: bool


def similar_name(name: str, known: Iterable[str]) -> Guess | None:
    """Returns the one name that is close. It is certain if only case and separators differ."""
    close = get_close_matches(name.lower(), by_lower := {one.lower(): one for one in known}, 2, _SIMILAR)
    if same := [one for one in by_lower.values() if _letters(one) == _letters(name)]:
        return Guess(same[0], len(same) == 1)
    return Guess(by_lower[close[0]], False) if len(close) == 1 else None


def other_extension(path: str, files: ProjectFiles) -> Guess | None:
    stem, extension = posixpath.splitext(path)
    found = files.with_any_extension(stem) if extension else []
    formats = next((one for one in _SAME_FORMAT if extension in one), set())
    if len(alike := [one for one in found if posixpath.splitext(one)[1] in formats]) == 1:
        return Guess(alike[0], True)
    # A module that has grown becomes a folder. Without its folder, a bare name matches too much.
    return Guess(found[0], False) if len(found) == 1 and "/" in path else None


def renamed(path: str, removals: Sequence[Removal], files: ProjectFiles) -> Guess | None:
    """Follows the commit that last removed the file, or most of the folder's files."""
    if not removals:
        return None
    renames, targets = files.renames_in(removals[0].commit), Counter[str]()
    latest = [one.path for one in removals if one.commit == removals[0].commit]
    for old in latest:
        inside = f"/{old}".partition(f"/{path}")[2]
        if (new := renames.get(old)) and new.endswith(inside):
            targets[new.removesuffix(inside)] += 1
    for target, count in targets.most_common(1):
        if 2 * count > len(latest) and files.has(target):
            return Guess(target, True)
    return None


def moved(path: str, files: ProjectFiles) -> Guess | None:
    """Returns the only path with the longest ending in common."""
    parts = path.split("/")
    for start in range(1, len(parts)):
        if found := files.ending_in("/".join(parts[start:])):
            is_telling = start < len(parts) - 1 or posixpath.splitext(parts[-1])[0].lower() not in _IN_MANY_FOLDERS
            return Guess(found[0], False) if len(found) == 1 and is_telling else None
    return None


def home_of(sought: Iterable[str], place: str, files: ProjectFiles) -> Guess | None:
    """Returns the folder that has most of the files that sessions looked for in a dead one. Of equals, the nearest."""
    names = set(sought)
    homes = Counter(found.removesuffix(name).rstrip("/") for name in names for found in files.ending_in(name))
    ranked = sorted(homes, key=lambda home: (-homes[home], not place.startswith(f"{home}/"), home))
    return next((Guess(home, False) for home in ranked[:1] if home and 2 * homes[home] > len(names)), None)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
