"""Adds to git's history what only runs have seen: uncommitted edits, untracked files and the user's own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from retro_pipeline.core.text import digest
from retro_pipeline.records.rules import Wording
from retro_pipeline.rules.lineage import Lineage, Lineages, begun, continued, ended, is_worded_as, predecessors
from retro_pipeline.rules.statements import Statement


@dataclass
class History:
    lineages: Lineages = field(default_factory=dict)
    # When each wording was first seen, if it was not committed then. None if it was there at the first look.
    sightings: dict[str, datetime | None] = field(default_factory=dict)


def with_working_tree(
    committed: Lineages,
    statements: Sequence[Statement],
    unreadable: Collection[str],
    last: History,
    seen_at: Callable[[Statement], datetime | None],
    now: datetime,
) -> History:
    """Returns the history up to now. Whatever git knows has git's id and wordings, so that every store agrees on it."""
    in_git, watched = (predecessors(one.values(), statements) for one in (committed, last.lineages))
    found = {key: one for key, one in last.lineages.items() if one.statement.path in unreadable}
    sightings, taken = dict(last.sightings), {*committed, *last.lineages}
    reserved = {one.rule_id for one in in_git if one}
    for statement, base, before in zip(statements, in_git, watched, strict=True):
        is_new = not before or bool(before.until) or not is_worded_as(before, statement)
        at = before.wordings[-1].since if before and not is_new else seen_at(statement)
        if base and not base.until and is_worded_as(base, statement):
            lineage = base._replace(statement=statement)
            if is_new and not (before and before.rule_id == base.rule_id):
                sightings.pop(_key(statement), None)  # it came with a commit, whatever was tried and dropped earlier
        else:
            if before and (before.rule_id == base.rule_id if base else before.rule_id not in reserved):
                base = before
            lineage = continued(base, statement, at or now) if base else begun(statement, at, taken)
            if not before or is_new or _key(statement) not in sightings:
                sightings[_key(statement)] = at if not base else lineage.wordings[-1].since
        found[lineage.rule_id] = lineage
        taken.add(lineage.rule_id)
    superseded = {one.rule_id for one in watched if one}
    for one in committed.values():
        if one.rule_id not in found and (one.statement.is_rule or one.statement.path in unreadable):
            before = last.lineages.get(one.rule_id)
            found[one.rule_id] = (
                one if one.statement.path in unreadable else ended(one, (before and before.until) or now)
            )
    for one in last.lineages.values():
        if one.rule_id not in superseded and one.statement.is_rule and _key(one.statement) in sightings:
            found.setdefault(one.rule_id, ended(one, now))
    used = {_key(wording) for one in found.values() for wording in one.wordings}
    sightings = {key: at for key, at in sightings.items() if key in used}
    return History({key: _as_first_seen(one, sightings) for key, one in found.items()}, sightings)


def _key(said: Statement | Wording) -> str:
    return digest(said.text, *said.agents)


def _as_first_seen(lineage: Lineage, sightings: dict[str, datetime | None]) -> Lineage:
    """Sessions had a wording from the time when it was on disk, though it was committed only later."""
    wordings: list[Wording] = []
    for wording in lineage.wordings:
        seen, floor = sightings.get(_key(wording), wording.since), wordings[-1].since if wordings else None
        if seen is None:
            is_earlier = not wordings
        else:
            is_earlier = wording.since is not None and seen < wording.since and (floor is None or floor <= seen)
        wordings.append(replace(wording, since=seen) if is_earlier else wording)
    return lineage._replace(wordings=tuple(wordings))
