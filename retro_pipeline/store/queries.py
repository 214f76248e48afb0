"""The queries that span tables."""

import sqlalchemy as sa

from retro_pipeline.records.bookkeeping import Source, StoredRecord
from retro_pipeline.records.figures import Citation
from retro_pipeline.records.history import Learning, Session
from retro_pipeline.store.metadata import table_of
from retro_pipeline.store.store import Store


def orphaned_subagent_paths(store: Store) -> list[str]:
    """Files, still on disk, of sub-agents whose session no file tells of."""
    sources, records, sessions = table_of(Source), table_of(StoredRecord), table_of(Session)
    statement = (
        sa.select(sources.c.path)
        .join(records, records.c.source_id == sources.c.source_id)
        .where(sources.c.present, records.c.kind == "subagent")
        .where(~sa.exists().where(sessions.c.session_id == records.c.session_id))
    )
    return sorted(store.connection.scalars(statement))


def latest_learnings(store: Store, ids: set[str], before_position: int) -> dict[str, str]:
    """For each of the authors' ids, the key of the latest learning that had it before this position."""
    learnings, sessions = table_of(Learning), table_of(Session)
    statement = (
        sa.select(learnings.c.learning_key)
        .join(sessions, sessions.c.session_id == learnings.c.session_id)
        .where(learnings.c.id == sa.bindparam("id"), sessions.c.position < before_position)
        .order_by(sessions.c.position.desc(), learnings.c.ordinal.desc())
        .limit(1)
    )
    return {id_: key for id_ in ids if (key := store.connection.scalar(statement, {"id": id_}))}


def refresh_applied(store: Store) -> None:
    """Make each learning's `applied` agree with its author's word and the citations."""
    learnings, citations = table_of(Learning), table_of(Citation)
    applied = sa.or_(learnings.c.stated_applied, learnings.c.learning_key.in_(sa.select(citations.c.learning_key)))
    store.connection.execute(learnings.update().where(learnings.c.applied != applied).values(applied=applied))
