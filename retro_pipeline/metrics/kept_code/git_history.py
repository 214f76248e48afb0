"""Finds a repository's default branch, and the commits that bear on a session."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.files import read_or_empty
from retro_pipeline.core.git import read_git
from retro_pipeline.core.text import digest
from retro_pipeline.metrics.kept_code.git_commits import (
    Commit,
    ancestry,
    remembered_commits,
    shallow_commits,
)

_USUAL_NAMES = ("main", "master", "trunk")
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"
_TIP = "%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"  # for a tag, the commit that it names
_NO_BRANCHES = ("refs/stash", "refs/notes/", "refs/replace/")


class Revision(NamedTuple):
    """What one commit did, as the trees before and after it."""

    old_tree: str | None
    new_tree: str
    has_landed: bool  # the default branch had it when the days were up
    is_rebased_later: bool  # it was written in time, and committed again afterwards


@dataclass(frozen=True)
class Window:
    """The history from a session's first edit until its days were up."""

    first_tree: str | None  # the default branch's at the start; None if the history does not reach back so far
    last_tree: str
    last_commit: str
    revisions: list[Revision]  # on any branch
    is_cut_short: bool  # a shallow clone lacks some of them


class GitHistory:
    """The default branch, and the other branches that share a commit with it.

    That leaves out those on which tools keep their own data, such as copies of the transcripts.
    """

    def __init__(self, checkout: WorkTree, tips: Mapping[str, str], default: str, commits: dict[str, Commit]) -> None:
        self._commits = commits
        self._cuts = shallow_commits(checkout)
        self._mainline = [commits[default]]
        while parents := self._mainline[-1].parents:
            self._mainline.append(commits[parents[0]])
        # A commit was on the branch no later than any that follows it, whatever its maker's clock said.
        self._times = list(accumulate((one.committed_at for one in self._mainline), min))[::-1]
        self._mainline.reverse()
        self._landed_with: dict[str, int] = {}
        for place, commit in enumerate(self._mainline):
            self._landed_with |= dict.fromkeys(ancestry([commit.id], commits, self._landed_with), place)
        related = set(self._landed_with) | self._cuts
        for commit in reversed(commits.values()):
            if not related.isdisjoint(commit.parents):
                related.add(commit.id)
        branches = [commit for commit in commits.values() if commit.id in related]
        self._by_time = {name: sorted(branches, key=attrgetter(name)) for name in ("committed_at", "authored_at")}
        # Work on a local branch says nothing of what others have merged meanwhile.
        shared = [tip for name, tip in tips.items() if name.startswith(_REMOTE)] or tips.values()
        newest = max(commits[tip].committed_at for tip in (default, *shared) if tip in related)
        self.updated_at = max(newest, _fetched_at(checkout))

    @property
    def is_shallow(self) -> bool:
        return bool(self._cuts)

    def window(self, first_edit_at: datetime, due_at: datetime) -> Window | None:
        """Returns None if the history begins after the days were up."""
        start, end = int(first_edit_at.timestamp()), int(due_at.timestamp())
        first, last = bisect_left(self._times, start) - 1, bisect_right(self._times, end) - 1
        if last < 0:
            return None
        within = {commit.id: commit for commit in self._mainline[first + 1 : last + 1]}
        for name, commits in self._by_time.items():
            time_of = attrgetter(name)
            found = commits[bisect_left(commits, start, key=time_of) : bisect_right(commits, end, key=time_of)]
            within |= {commit.id: commit for commit in found}
        revisions = [
            Revision(
                self._commits[commit.parents[0]].tree if commit.parents else None,
                commit.tree,
                has_landed=self._landed_with.get(commit.id, last + 1) <= last,
                is_rebased_later=commit.committed_at > end,
            )
            for _, commit in sorted(within.items())
        ]
        is_cut_short = any(self._commits[cut].committed_at >= start for cut in self._cuts if cut in self._commits)
        first_tree = self._mainline[first].tree if first >= 0 else None
        return Window(first_tree, self._mainline[last].tree, self._mainline[last].id, revisions, is_cut_short)


def read_history(checkout: WorkTree, cache_folder: Path) -> GitHistory | None:
    """Returns None if git is missing, cannot read the repository, or finds no branch in it."""
    listing = read_git(checkout, "for-each-ref", f"--format=%(refname) {_TIP} %(symref) %(HEAD)") or b""
    refs = [line.split(" ", 3) for line in listing.decode(errors="replace").split("\n") if line]
    tips = {name: tip for name, tip, _, _ in refs if not name.startswith(_NO_BRANCHES)}
    if not (candidates := _default_branches(refs)):
        return None
    replacements = [ref for ref in refs if ref[0].startswith("refs/replace/")]
    if not (commits := remembered_commits(checkout, tips.values(), replacements, cache_folder)):
        return None
    # Of the remote's default branch and the local one, the one that knows more.
    default = max((tips[name] for name in candidates), key=lambda tip: len(ancestry([tip], commits)))
    return GitHistory(checkout, tips, default, commits)


def _default_branches(refs: Sequence[Sequence[str]]) -> list[str]:
    """Returns the names that the default branch has on the remote and locally, as far as they exist."""
    targets = {name: target for name, _, target, _ in refs}
    remotes = sorted({name.split("/")[2] for name in targets if name.startswith(_REMOTE)})
    remote = f"{_REMOTE}{'origin' if 'origin' in remotes or not remotes else remotes[0]}/"
    checked_out = [name.removeprefix(_LOCAL) for name, _, _, mark in refs if mark == "*"]
    for branch in (targets.get(f"{remote}HEAD", "").removeprefix(remote), *_USUAL_NAMES, *checked_out):
        if found := [name for name in (remote + branch, _LOCAL + branch) if name in targets]:
            return found
    return []


def _fetched_at(checkout: WorkTree) -> float:
    with suppress(OSError):
        status = Path(checkout.common_folder, "FETCH_HEAD").stat()
        return status.st_mtime if status.st_size else 0  # a fetch that fails leaves it empty
    return 0


_OUR_LINE = re.compile(rb"/\.claude/(?:cache/|retro$)")


def ignore_rules_stamp(checkout: WorkTree) -> str:
    """Returns a hash of git's ignore rules.

    Our own lines are left out, or a run that adds one would make the next judge every session again.
    """
    excluded = read_or_empty(Path(checkout.common_folder, "info", "exclude")).splitlines()
    return digest(
        read_or_empty(Path(checkout.top, ".gitignore")), [line for line in excluded if not _OUR_LINE.search(line)]
    )


def history_stamp(checkout: WorkTree) -> str:
    """Returns a hash that changes with the refs, and with a fetch. It looks at git's files and runs no git."""
    folder, marks = Path(checkout.common_folder), []
    paths = [folder / name for name in ("packed-refs", "reftable/tables.list", "shallow", "FETCH_HEAD", "objects/pack")]
    paths += sorted(Path(parent, name) for parent, _, names in os.walk(folder / "refs") for name in names)
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            marks.append((path.name, status.st_ino, status.st_mtime_ns, status.st_size))
    return digest(marks, ignore_rules_stamp(checkout))
