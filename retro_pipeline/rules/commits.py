"""Reads the instruction files of the commits that changed them, and follows their statements through those."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.git import read_git
from retro_pipeline.metrics.kept_code.git_history import Commit, read_commits, shallow_commits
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
    """What has been read of git. It holds no conclusions, so the history is the same however it was filled."""

    head: str | None = None
    cuts: list[str] = field(default_factory=list)  # the first commits of a shallow clone
    snapshots: dict[str, Snapshot] = field(default_factory=dict)  # by the commit that changed the files
    sections: Sections = field(default_factory=dict)


def head_of(checkout: WorkTree) -> str | None:
    """Returns None before the first commit, and if git is missing or cannot read the repository."""
    return (read_git(checkout, "rev-parse", "--quiet", "--verify", "HEAD") or b"").decode().strip() or None


def committed_lineages(checkout: WorkTree, root: Path, head: str, cache: CommitCache) -> Lineages:
    """Returns the lineages as of this commit, and adds to the cache the commits that it lacks."""
    commits = list(reversed(read_commits(checkout, [head]).values()))
    if (cuts := sorted(shallow_commits(checkout))) != cache.cuts:
        cache.head, cache.cuts = None, cuts
    unread = _unread(checkout, head, commits, cache)
    prefix = folder_in(checkout, root)
    if not commits or (changes := _changes(checkout, prefix, unread)) is None:
        return {}
    with closing(GitObjects(checkout)) as objects:
        graph, last = _read_snapshots(commits, changes, objects, prefix, cache)
    cache.head, cache.snapshots = head, {commit.id: cache.snapshots[commit.id] for commit, _ in graph}
    return _replay(graph, last, cache)


def _unread(checkout: WorkTree, head: str, commits: Sequence[Commit], cache: CommitCache) -> Sequence[Commit]:
    listing = read_git(checkout, "rev-list", head, f"^{cache.head}") if cache.head else None
    if listing is None:  # after a rebase, git may have dropped the commit that was read last
        cache.snapshots = {}
        return commits
    new = set(listing.decode().split())
    return [one for one in commits if one.id in new]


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
        if commit.id not in cache.snapshots and (not old or _bears_on(changed, old)):
            names = dict.fromkeys(old.candidates if old else (), True) | changed
            candidates = sorted(name for name, exists in names.items() if exists and is_candidate(name))
            tree = CommitTree(objects, commit.tree, prefix, candidates)
            cache.snapshots[commit.id] = _snapshot(tree, candidates, cache)
        if commit.id in cache.snapshots:
            found.append((commit, list(dict.fromkeys(before))))
        nearest[commit.id] = commit.id if commit.id in cache.snapshots else before[0]
    return found, nearest[commits[-1].id]


def _bears_on(changed: Collection[str], old: Snapshot) -> bool:
    folders = tuple(one for one in old.consulted if one.endswith("/"))
    names = set(old.consulted)
    return any(name in names or is_candidate(name) or name.startswith(folders) for name in changed)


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
    unknown = {path for one in earlier for path in _unreadable(one or ())}
    at = datetime.fromtimestamp(min(commit.authored_at, _LATEST_TIME), UTC)
    statements = statements_of(files, cache.sections)
    return advance(before, statements, {*_unreadable(files)}, at, lambda one: is_known and one.path not in unknown)


def _unreadable(files: Sequence[FileVersion]) -> Iterator[str]:
    return (one.path for one in files if one.problem)
