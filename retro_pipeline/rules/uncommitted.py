"""Adds to git's history what only runs have seen: uncommitted edits, untracked files and the user's own."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from retro_pipeline.core.files import file_time
from retro_pipeline.core.text import digest
from retro_pipeline.records.rules import Wording
from retro_pipeline.rules.lineage import Lineage, Lineages, begun, continued, ended, is_worded_as, predecessors
from retro_pipeline.rules.statements import Statement


@dataclass
class History:
    lineages: Lineages = field(default_factory=dict)
    # When each wording was first seen, if it was not committed then. None if it was there at the first look.
    sightings: dict[str, datetime | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Clock:
    """Dates the changes that no commit has."""

    root: Path
    now: datetime
    last_look: datetime | None
    known_times: Mapping[str, datetime | None]  # of the texts that a store had before it kept their history
    is_new_store: bool

    def changed_at(self, statement: Statement) -> datetime:
        try:
            written = file_time(self.root / statement.path)
        except OSError:
            return self.now
        # An older file has come to be loaded, or has ceased to be, through a change to another.
        return self.now if self.last_look and written < self.last_look.replace(microsecond=0) else written

    def written_at(self, statement: Statement) -> datetime | None:
        """Returns when the statement was written, if that is known.

        On the first run, a file's time may be that of a clone or of an edit elsewhere in it.
        """
        is_new = not (self.is_new_store or statement.origin != "project" or statement.text in self.known_times)
        return self.changed_at(statement) if self.last_look or is_new else self.known_times.get(statement.text)


def with_working_tree(
    committed: Lineages, statements: Sequence[Statement], unreadable: Collection[str], last: History, clock: Clock
) -> History:
    """Returns the history up to now. Whatever git knows has git's id and wordings, so that every store agrees on it."""
    in_git, watched = (predecessors(one.values(), statements) for one in (committed, last.lineages))
    found = {key: one for key, one in (committed | last.lineages).items() if one.statement.path in unreadable}
    sightings, taken = dict(last.sightings), {*committed, *last.lineages}
    given_by_git = {one.rule_id for one in in_git if one}
    for statement, base, before in zip(statements, in_git, watched, strict=True):
        has_changed = not (before and _stands_as(before, statement))
        if base and _stands_as(base, statement):
            lineage = base._replace(statement=statement)
            if not before or (has_changed and before.rule_id != base.rule_id):
                sightings.pop(_key(statement), None)  # it came with a commit, whatever was tried and dropped earlier
        else:
            is_same_rule = before and (before.rule_id == base.rule_id if base else before.rule_id not in given_by_git)
            if old := before if is_same_rule else base:
                lineage = continued(old, statement, clock.changed_at(statement))
            else:
                lineage = begun(statement, clock.written_at(statement), taken)
            if has_changed:
                sightings[_key(statement)] = lineage.wordings[-1].since
        found[lineage.rule_id] = lineage
        taken.add(lineage.rule_id)
    continuing = {one.rule_id for one in watched if one}
    # The others came with commits that the checkout no longer has, such as those of another branch.
    seen = [one for key, one in last.lineages.items() if key not in continuing and _key(one.statement) in sightings]
    for one in (*committed.values(), *seen):
        if one.rule_id not in found and one.statement.is_rule:
            noticed = last.lineages.get(one.rule_id, one).until
            found[one.rule_id] = ended(one, noticed or clock.changed_at(one.statement))
    used = {_key(wording) for one in found.values() for wording in one.wordings}
    sightings = {key: at for key, at in sightings.items() if key in used}
    return History({key: _as_first_seen(one, sightings) for key, one in found.items()}, sightings)


def _stands_as(lineage: Lineage, statement: Statement) -> bool:
    return not lineage.until and is_worded_as(lineage, statement)


def _key(said: Statement | Wording) -> str:
    return digest(said.text, *said.agents)


def _as_first_seen(lineage: Lineage, sightings: dict[str, datetime | None]) -> Lineage:
    """Dates each wording from when a run first saw it on disk, since sessions had it before it was committed."""
    wordings: list[Wording] = []
    for wording in lineage.wordings:
        seen, floor = sightings.get(_key(wording), wording.since), wordings[-1].since if wordings else None
        if seen is None:
            is_earlier = not wordings
        else:
            is_earlier = wording.since is not None and seen < wording.since and (floor is None or floor <= seen)
        wordings.append(replace(wording, since=seen) if is_earlier else wording)
    return lineage._replace(wordings=tuple(wordings))
