"""Reads the instruction files of the commits that changed them, and follows their statements through those."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.git import read_git
from retro_pipeline.metrics.kept_code.git_commits import Commit, read_commits, shallow_commits
from retro_pipeline.metrics.kept_code.git_objects import GitObjects, MissingObject
from retro_pipeline.rules.file_trees import CommitTree, folder_in, is_candidate
from retro_pipeline.rules.lineage import Lineages, advance
from retro_pipeline.rules.loading import project_files
from retro_pipeline.rules.statements import FileVersion, Sections, parsed, statements_of

_LATEST_TIME = 253_402_214_400  # git takes dates past the year 9999, and Python does not
# Commits, the oldest first, each with the nearest of its ancestors that are in the list too.
_Graph = list[tuple[Commit, list[str]]]


class Snapshot(NamedTuple):
    files: list[FileVersion] | None  # None if the clone lacks what it takes to find them
    candidates: list[str]
    consulted: list[str]


@dataclass
class CommitCache:
    """Caches what has been read of git.

    Each entry follows from its commit alone, so the order of reading does not matter.
    """

    head: str | None = None
    cuts: list[str] = field(default_factory=list)  # the first commits of a shallow clone
    snapshots: dict[str, Snapshot] = field(default_factory=dict)  # by the commit that changed the files
    sections: Sections = field(default_factory=dict)
    last_change: str | None = None  # the commit whose files the head has
    lineages: Lineages = field(default_factory=dict)  # as of that commit


def head_of(checkout: WorkTree) -> str | None:
    """Returns the head commit.

    It is None before the first commit, and if git is missing or cannot read the repository.
    """
    return (read_git(checkout, "rev-parse", "--quiet", "--verify", "HEAD") or b"").decode().strip() or None


def committed_lineages(checkout: WorkTree, root: Path, head: str, cache: CommitCache) -> Lineages:
    """Returns the lineages as of this commit, and adds to the cache the commits that it lacks."""
    if (cuts := sorted(shallow_commits(checkout))) != cache.cuts:
        cache.head, cache.last_change, cache.cuts = None, None, cuts
    if head == cache.head:
        return cache.lineages
    prefix = folder_in(checkout, root)
    # After a rebase, git may have dropped the commit that was read last.
    new = read_commits(checkout, [head], known=[cache.head]) if cache.head else None
    changes = _changes(checkout, prefix, [*reversed(new.values())]) if new is not None else None
    if new and changes is not None and _only_adds_other_files(new, changes, head, cache):
        cache.head = head
        return cache.lineages
    commits = list(reversed((read_commits(checkout, [head]) or {}).values()))
    if new is None:
        cache.snapshots, changes = {}, _changes(checkout, prefix, commits)
    if not commits or changes is None:
        return {}
    with closing(GitObjects(checkout)) as objects:
        graph, last = _read_snapshots(commits, changes, objects, prefix, cache)
    cache.head, cache.snapshots = head, {commit.id: cache.snapshots[commit.id] for commit, _ in graph}
    if last != cache.last_change:
        cache.last_change, cache.lineages = last, _replay(graph, last, cache)
    return cache.lineages


def _only_adds_other_files(
    new: Mapping[str, Commit], changes: Mapping[str, Collection[str]], head: str, cache: CommitCache
) -> bool:
    """Tells whether the new commits go on from the last head, and none of them bears on an instruction file."""
    start = head
    while start in new and new[start].parents:
        start = new[start].parents[0]
    changed = {name for names in changes.values() for name in names}
    consulted = {name for snapshot in cache.snapshots.values() for name in snapshot.consulted}
    return start == cache.head and all(one.parents for one in new.values()) and not _bears_on(changed, consulted)


def _changes(checkout: WorkTree, prefix: str, commits: Sequence[Commit]) -> dict[str, dict[str, bool]] | None:
    """Returns the names that each commit changed against its first parent, with whether each still exists."""
    if not commits:
        return {}
    pairs = "".join(" ".join([one.id, *one.parents[:1]]) + "\n" for one in commits)
    options = ("--stdin", "-r", "-z", "--root", "--raw", "--no-renames", "--ignore-submodules")
    within = ("--", f":(literal){prefix}") if prefix else ()
    if (listing := read_git(checkout, "diff-tree", *options, *within, given=pairs.encode())) is None:
        return None
    changes: dict[str, dict[str, bool]] = {}
    own: dict[str, bool] = {}
    fields = iter(listing.decode(errors="replace").split("\0"))
    for one in fields:
        if one.startswith(":"):
            own[next(fields).removeprefix(prefix)] = not one.endswith("D")
        else:
            own = changes.setdefault(one, {})
    return changes


def _read_snapshots(
    commits: Sequence[Commit], changes: dict[str, dict[str, bool]], objects: GitObjects, prefix: str, cache: CommitCache
) -> tuple[_Graph, str]:
    """Returns the commits that bear on the files, and the one among them whose files the head has."""
    nearest: dict[str, str] = {}
    found = []
    for commit in commits:
        before = [nearest[one] for one in commit.parents]
        old, changed = cache.snapshots[before[0]] if before else None, changes.get(commit.id, {})
        if commit.id not in cache.snapshots and (not old or _bears_on(changed, {*old.consulted})):
            names = dict.fromkeys(old.candidates if old else (), True) | changed
            candidates = sorted(name for name, exists in names.items() if exists and is_candidate(name))
            tree = CommitTree(objects, commit.tree, prefix, candidates)
            cache.snapshots[commit.id] = _snapshot(tree, candidates, cache)
        if commit.id in cache.snapshots:
            found.append((commit, list(dict.fromkeys(before))))
        nearest[commit.id] = commit.id if commit.id in cache.snapshots else before[0]
    return found, nearest[commits[-1].id]


def _bears_on(changed: Collection[str], consulted: Set[str]) -> bool:
    folders = tuple(one for one in consulted if one.endswith("/"))
    return any(name in consulted or is_candidate(name) or name.startswith(folders) for name in changed)


def _snapshot(tree: CommitTree, candidates: list[str], cache: CommitCache) -> Snapshot:
    try:
        files = [parsed(file, cache.sections) for file in project_files(tree)]
    except MissingObject:
        files = None
    return Snapshot(files, candidates, sorted(tree.consulted))


def _replay(commits: _Graph, last: str, cache: CommitCache) -> Lineages:
    states: dict[str, Lineages] = {}
    children = Counter([last, *(parent for _, parents in commits for parent in parents)])
    for commit, parents in commits:
        states[commit.id] = _after(commit, parents, [states[one] for one in parents], cache)
        children.subtract(parents)
        for parent in (one for one in parents if not children[one]):
            del states[parent]
    return states[last]


def _after(commit: Commit, parents: list[str], before: list[Lineages], cache: CommitCache) -> Lineages:
    if (files := cache.snapshots[commit.id].files) is None:
        return before[0] if before else {}
    earlier = [cache.snapshots[one].files for one in parents]
    is_known = commit.id not in cache.cuts and None not in earlier
    # A file that could not be read may have held any text, and imported any other file.
    old = [file for one in earlier for file in one or ()]
    unknown = {*_unreadable(old)}
    unknown |= {one.path for one in files} - {one.path for one in old} if unknown else set()
    at = datetime.fromtimestamp(min(commit.authored_at, _LATEST_TIME), UTC)
    statements = statements_of(files, cache.sections)
    return advance(before, statements, {*_unreadable(files)}, at, lambda one: is_known and one.path not in unknown)


def _unreadable(files: Sequence[FileVersion]) -> Iterator[str]:
    return (one.path for one in files if one.problem)
