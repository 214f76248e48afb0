"""Reads a repository's commits: all of them once, and from then on the new ones."""

from collections.abc import Collection, Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.files import read_or_empty, write_if_changed
from retro_pipeline.core.git import read_git
from retro_pipeline.core.text import digest


class Commit(NamedTuple):
    id: str
    tree: str
    committed_at: int
    authored_at: int
    parents: list[str]


def read_commits(checkout: WorkTree, tips: Iterable[str], known: Iterable[str] = ()) -> dict[str, Commit] | None:
    """Returns the tips and their ancestors, each before its parents, but for the `known` commits and their ancestors.

    None if git fails, as it does for a known commit that it has dropped since.
    """
    lines = _log(checkout, tips, known)
    return None if lines is None else _parsed(lines)


def remembered_commits(
    checkout: WorkTree, tips: Collection[str], replacements: object, folder: Path
) -> dict[str, Commit] | None:
    """Does what `read_commits` does, and asks git only for what a file in the folder lacks.

    What was read holds until a shallow clone is deepened, or the `replacements` of `git replace` change.
    """
    path, basis = folder / digest(checkout.common_folder), digest(sorted(shallow_commits(checkout)), replacements)
    check, _, content = read_or_empty(path).decode(errors="replace").partition("\n")
    known_tips, *lines = content.split("\n") if check == digest(basis, content) else [""]
    if (new := _log(checkout, tips, known_tips.split())) is None:
        lines, new = [], _log(checkout, tips, ())
    if new is None:
        return None
    commits = _parsed([*new, *lines])
    reachable = ancestry([tip for tip in tips if tip in commits], commits)
    tips = sorted({*tips} & reachable)
    content = "\n".join([" ".join(tips), *(line for line in (*new, *lines) if line[: line.find(" ")] in reachable)])
    with suppress(OSError):
        write_if_changed(path, f"{digest(basis, content)}\n{content}")
    return {id_: commit for id_, commit in commits.items() if id_ in reachable}


def _log(checkout: WorkTree, tips: Iterable[str], known: Iterable[str]) -> list[str] | None:
    walk = ("rev-list", "--topo-order", "--format=%H %T %ct %at %P", "--stdin")
    log = read_git(checkout, *walk, given="\n".join([*tips, *(f"^{one}" for one in known), ""]).encode())
    return None if log is None else log.decode().splitlines()[1::2]  # each follows a line with its id alone


def _parsed(lines: Iterable[str]) -> dict[str, Commit]:
    commits = {}
    for line in lines:
        id_, tree, committed_at, authored_at, parents = line.split(" ", 4)
        commits[id_] = Commit(id_, tree, int(committed_at or 0), int(authored_at or 0), parents.split())
    return commits


def ancestry(tips: Iterable[str], commits: Mapping[str, Commit], known: Container[str] = ()) -> set[str]:
    """Returns the commits and their ancestors, as far as they are not `known`."""
    found, waiting = set(), [*tips]
    while waiting:
        if (commit := waiting.pop()) not in found and commit not in known:
            found.add(commit)
            waiting += commits[commit].parents
    return found


def shallow_commits(checkout: WorkTree) -> set[str]:
    """Returns the commits whose parents a shallow clone lacks."""
    return set(read_or_empty(Path(checkout.common_folder, "shallow")).decode(errors="replace").split())
