"""The recurring issues as each project has met them, and the sessions that met each in a period."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import groupby, islice

from retro_pipeline.analysis.time_buckets import TimeBucket, joined
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.metrics.patterns import patterns_within
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Failure
from retro_pipeline.store.store import Between, Store

_MOST_LISTED, _MOST_DESCRIBED = 32, 60
_FEWEST_OF_A_GROUP = 5  # so that those which go on do not crowd out all slips and resolved ones


@dataclass(frozen=True)
class Occurrences:
    """Holds a pattern's occurrences in one view."""

    pattern: Pattern  # its counts, fix and state are those of the view's project
    positions: list[int]  # of the sessions that met it, oldest first
    began_here: bool  # whether one of them made it a recurring issue

    @property
    def sessions(self) -> int:
        return len(self.positions)


@dataclass(frozen=True)
class ProjectIssues:
    patterns: list[Pattern]  # in the order in which they are listed
    recurring: set[str]  # their ids, and those of any too rare to be described
    named: Collection[str]
    began_at: dict[str, int]  # for each, the position of the session with which it reached the threshold

    def among(self, met: Mapping[str, list[int]]) -> tuple[list[Occurrences], int]:
        """Returns those to list for the sessions of a period, and the number of those that are left out."""
        found = [one for one in self.patterns if one.pattern_id in met]
        assured = {one.pattern_id for _, own in groupby(found, _group) for one in islice(own, _FEWEST_OF_A_GROUP)}
        by_claim = sorted(found, key=lambda one: one.pattern_id not in assured)
        chosen = {one.pattern_id for one in by_claim[:_MOST_LISTED]}.union(self.named)
        listed = [
            Occurrences(one, positions, self.began_at.get(one.pattern_id) in positions)
            for one in found
            if one.pattern_id in chosen
            for positions in [met[one.pattern_id]]
        ]
        return listed, len(self.recurring & met.keys()) - len(listed)


def issues_by_project(
    store: Store, buckets: Mapping[str | None, Sequence[TimeBucket]], threshold: int, named: Collection[str]
) -> dict[str | None, ProjectIssues]:
    """An issue is a project's if it has recurred in that project alone. The key None stands for all of them."""
    everywhere = store.select(Pattern, is_convincing=True, session_count=Between(threshold))
    ids = {one.pattern_id for one in everywhere}
    found: dict[str | None, ProjectIssues] = {}
    for project, days in buckets.items():
        met = {
            id_: own for id_, own in (joined(days).met if days else {}).items() if id_ in ids and len(own) >= threshold
        }
        began_at = {id_: sorted(own)[threshold - 1] for id_, own in met.items()}
        if project is None:
            found[project] = ProjectIssues(_in_order(everywhere), ids, named, began_at)
            continue
        commonest = nlargest(_MOST_DESCRIBED, met, key=lambda id_: len(met[id_]))
        failures = store.select(Failure, pattern_id=commonest, position={at for id_ in commonest for at in met[id_]})
        failures.sort(key=lambda one: (one.position or 0, one.ordinal))
        patterns = patterns_within(store, project, grouped_by(failures, "pattern_id"), threshold) if failures else []
        found[project] = ProjectIssues(_in_order(patterns), set(met), named, began_at)
    return found


def _group(pattern: Pattern) -> int:
    return 2 if pattern.state == "resolved" else int(pattern.is_slip)


def _in_order(patterns: Sequence[Pattern]) -> list[Pattern]:
    return sorted(patterns, key=lambda one: (_group(one), one.is_slip, -one.cost, -one.last_position))
