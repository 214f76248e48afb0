"""Follows each statement from one version of the instruction files to the next."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import NamedTuple

from retro_pipeline.core.text import digest
from retro_pipeline.records.rules import Wording
from retro_pipeline.rules.rewording import rewordings
from retro_pipeline.rules.statements import Statement


class Lineage(NamedTuple):
    """One statement through all its wordings."""

    rule_id: str
    statement: Statement  # as it last stood
    wordings: tuple[Wording, ...]
    until: datetime | None = None


Lineages = dict[str, Lineage]


def advance(
    parents: Sequence[Lineages],
    statements: Sequence[Statement],
    unreadable: Collection[str],
    at: datetime,
    is_dated: Callable[[Statement], bool],
) -> Lineages:
    """Returns the lineages after a change at this time. A merge has several parents, and what one of them had is old.

    The statements of unreadable files stay as they were. A new one that `is_dated` denies gets no time.
    """
    earlier = [one for parent in parents for one in parent.values()]
    found = {one.rule_id: one for one in earlier if one.statement.path in unreadable and not one.until}
    known = {one.rule_id for one in earlier}
    for statement, old in zip(statements, predecessors(earlier, statements), strict=True):
        if old:
            found[old.rule_id] = continued(_merged(old, parents[0].get(old.rule_id), at), statement, at)
        else:
            new = begun(statement, at if is_dated(statement) else None, known)
            found[new.rule_id] = new
            known.add(new.rule_id)
    standing = {one.key for one in statements}
    gone = [one for one in earlier if one.rule_id not in found and one.statement.key not in standing]
    for one in sorted(gone, key=lambda one: one.until is None):
        if one.statement.is_rule:
            found.setdefault(one.rule_id, ended(one, at))
    return found


def _merged(lineage: Lineage, own: Lineage | None, at: datetime) -> Lineage:
    """Marks the wordings that come from another branch. `own` is the lineage as the first parent has it."""
    if own is lineage:
        return lineage
    known = {one.since: one for one in own.wordings} if own else {}
    return lineage._replace(
        wordings=tuple(known.get(one.since, replace(one, merged_at=at)) for one in lineage.wordings)
    )


def predecessors(earlier: Iterable[Lineage], statements: Sequence[Statement]) -> list[Lineage | None]:
    """Returns the lineage that each statement continues: with the same words, reworded, or removed and put back."""
    by_key: dict[object, list[Lineage]] = {}
    for one in earlier:
        by_key.setdefault(one.statement.key, []).append(one)
    found: list[Lineage | None] = [None] * len(statements)
    taken: set[str] = set()

    def take(index: int, lineage: Lineage) -> None:
        if lineage.rule_id not in taken:
            found[index] = lineage
            taken.add(lineage.rule_id)

    for index, statement in enumerate(statements):
        if same := by_key.get(statement.key):
            best = same[0] if len(same) == 1 else min(same, key=lambda one: _precedence(one, statement))
            if not best.until:
                take(index, best)
    if left := [index for index, one in enumerate(found) if not one]:
        free = [one for same in by_key.values() for one in same if not one.until and one.rule_id not in taken]
        for old, new in rewordings([one.statement for one in free], [statements[index] for index in left]):
            take(left[new], free[old])
    for index in left:
        if not found[index] and (same := by_key.get(statements[index].key)):
            take(index, same[0])
    return found


def _precedence(lineage: Lineage, statement: Statement) -> tuple[object, ...]:
    """Returns a sort key for lineages of one statement.

    Of two branches, the one that first had the present wording supplies the history.
    """
    first, last = (one.since.timestamp() if one.since else 0 for one in (lineage.wordings[0], lineage.wordings[-1]))
    return bool(lineage.until), not is_worded_as(lineage, statement), first, last, lineage.rule_id


def is_worded_as(lineage: Lineage, statement: Statement) -> bool:
    last = lineage.statement
    return (last.text, last.check, last.agents) == (statement.text, statement.check, statement.agents)


def begun(statement: Statement, at: datetime | None, taken: Collection[str]) -> Lineage:
    """Starts a statement's lineage, with an id from its first wording.

    If another statement once began with those words, it gets the next free id.
    """
    ids = (f"rule-{digest(statement.text, statement.origin, *statement.applies_to, number)}" for number in count())
    return Lineage(next(one for one in ids if one not in taken), statement, (_wording(statement, at),))


def continued(lineage: Lineage, statement: Statement, at: datetime) -> Lineage:
    wordings, last = lineage.wordings, lineage.wordings[-1]
    if lineage.until:
        wordings += (Wording(lineage.until, last.text, last.check, agents=[]),)
    elif is_worded_as(lineage, statement):
        return lineage if lineage.statement == statement else Lineage(lineage.rule_id, statement, wordings)
    return Lineage(lineage.rule_id, statement, (*wordings, _wording(statement, _not_before(wordings[-1], at))))


def ended(lineage: Lineage, at: datetime) -> Lineage:
    return lineage if lineage.until else lineage._replace(until=_not_before(lineage.wordings[-1], at))


def _wording(statement: Statement, since: datetime | None) -> Wording:
    return Wording(since, statement.text, statement.check, list(statement.agents))


def _not_before(wording: Wording, moment: datetime) -> datetime:
    """Returns the later of the two times, since after a rebase a commit may be dated before its parent."""
    return max(moment, wording.since or moment)


def text_times(lineages: Lineages) -> dict[str, datetime | None]:
    """Returns, for each text that stands in the project's files, since when it has stood in these very words."""
    times: dict[str, datetime | None] = {}
    standing = [one for one in lineages.values() if one.statement.origin == "project" and not one.until]
    for one in sorted(standing, key=lambda one: not one.statement.applies_to):
        for wording in reversed(one.wordings):
            if wording.text != one.statement.text or not wording.agents:
                break
            times[wording.text] = wording.since
    return times
