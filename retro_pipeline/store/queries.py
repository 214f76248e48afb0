"""The queries that span tables."""

from collections.abc import Collection

import sqlalchemy as sa

from retro_pipeline.records.bookkeeping import Source, StoredRecord
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Batch, BatchMember, ClusteredFailure, Failure, Learning, Session
from retro_pipeline.records.lessons import LessonSource
from retro_pipeline.store.metadata import table_of
from retro_pipeline.store.store import Store, conditions


def orphaned_subagent_paths(store: Store) -> list[str]:
    """Returns the paths of sub-agents' files that are still on disk, and whose session no file describes."""
    sources, records, sessions = table_of(Source), table_of(StoredRecord), table_of(Session)
    statement = (
        sa.select(sources.c.path)
        .join(records, records.c.source_id == sources.c.source_id)
        .where(sources.c.present, records.c.kind == "subagent")
        .where(~sa.exists().where(sessions.c.session_id == records.c.session_id))
    )
    return sorted(store.connection.scalars(statement))


def latest_learnings(store: Store, ids: set[tuple[str, str]], before_position: int) -> dict[tuple[str, str], str]:
    """Returns for each project and cited id the key of the latest learning that had the id before this position.

    The id is an author's or a lesson's.
    """
    learnings, sessions, members = table_of(Learning), table_of(Session), table_of(BatchMember)
    statement = (
        sa.select(learnings.c.learning_key)
        .join(sessions, sessions.c.session_id == learnings.c.session_id)
        .join(members, members.c.session_id == learnings.c.session_id)
        .where(sa.or_(learnings.c.id == sa.bindparam("id"), learnings.c.own_lesson_id == sa.bindparam("id")))
        .where(sessions.c.project == sa.bindparam("project"))
        .where(members.c.position < before_position)
        .order_by(members.c.position.desc(), learnings.c.ordinal.desc())
        .limit(1)
    )
    found = {
        (project, id_): store.connection.scalar(statement, {"project": project, "id": id_}) for project, id_ in ids
    }
    return {cited: key for cited, key in found.items() if key}


def renamed_patterns(store: Store) -> list[tuple[str, str]]:
    """Returns pairs of the pattern id that failures joined and the id that they have now, where the two differ."""
    failures = table_of(ClusteredFailure)
    ids = (failures.c.joined_pattern_id, failures.c.pattern_id)
    return [
        (joined, now) for joined, now in store.connection.execute(sa.select(*ids).where(ids[0] != ids[1]).distinct())
    ]


def patterns_without_row(store: Store) -> list[str]:
    pattern_id, patterns = table_of(ClusteredFailure).c.pattern_id, table_of(Pattern)
    statement = sa.select(pattern_id).where(pattern_id.not_in(sa.select(patterns.c.pattern_id)))
    return list(store.connection.scalars(statement.distinct()))


def policy_switches(store: Store) -> list[tuple[int, str, str]]:
    """Returns the first position, the old policy and the new of each batch whose policy differs from the one before."""
    batch, before = table_of(Batch), table_of(Batch).alias()
    statement = (
        sa.select(batch.c.first_position, before.c.policy_id, batch.c.policy_id)
        .join(before, before.c.batch_number == batch.c.batch_number - 1)
        .where(before.c.policy_id != batch.c.policy_id)
    )
    return sorted((position, old, new) for position, old, new in store.connection.execute(statement))


def sessions_told_twice(store: Store) -> list[str]:
    """Returns the ids of the sessions that have more than one retrospection."""
    records = table_of(StoredRecord)
    # The inner query needs only an index, and leaves few rows to look at.
    with_several = sa.select(records.c.session_id).group_by(records.c.session_id).having(sa.func.count() > 1)
    written = sa.func.count(sa.case((records.c.kind == "retrospection", 1)))
    statement = sa.select(records.c.session_id).where(records.c.session_id.in_(with_several))
    return list(store.connection.scalars(statement.group_by(records.c.session_id).having(written > 1)))


def sessions_per_signature(store: Store, pattern_ids: list[str]) -> dict[str, int]:
    """Counts the sessions that have a failure with each of these values of `own_pattern_id`."""
    failures = table_of(Failure)
    statement = (
        sa.select(failures.c.own_pattern_id, sa.func.count(failures.c.session_id.distinct()))
        .where(failures.c.own_pattern_id.in_(pattern_ids))
        .group_by(failures.c.own_pattern_id)
    )
    return {row[0]: row[1] for row in store.connection.execute(statement)} if pattern_ids else {}


def placed_learnings(
    store: Store, lesson_ids: Collection[str], is_first: bool
) -> list[tuple[str, str, str | None, str, str]]:
    """Lists in order the lesson, project, owner, session and text of these lessons' first or later learnings."""
    sources, learnings = table_of(LessonSource), table_of(Learning)
    names = ("number", "lesson_id", "project", "owner", "session_id")
    statement = sa.select(*(sources.c[name] for name in names), learnings.c.insight).join(
        learnings, learnings.c.learning_key == sources.c.learning_key
    )
    wanted = conditions(sources.c, {"lesson_id": set(lesson_ids), "is_first": is_first})
    rows = [tuple(row) for where in wanted for row in store.connection.execute(statement.where(*where)).all()]
    return [row[1:] for row in sorted(rows)]
