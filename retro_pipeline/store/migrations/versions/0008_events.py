"""Transcripts' events are stored. Sessions from before keep their conclusions until their files are read again."""

from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_NEW_IN_SESSIONS = {
    **dict.fromkeys(("agent", "person", "branch"), sa.Text),
    **dict.fromkeys(
        ("follow_ups", "denials", "input_tokens", "cache_read_tokens", "cache_write_tokens"), sa.BigInteger
    ),
}


def _key(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.BigInteger, primary_key=True, autoincrement=False) for name in names]


def _required(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _optional(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names.split()]


def _create_events(name: str, *columns: sa.Column[Any]) -> None:
    place = (*_optional(sa.BigInteger, "at"), *_required(sa.BigInteger, "line"))
    op.create_table(name, *_key("source_id", "number"), *columns, *place, sqlite_with_rowid=name != "model_usage")


def upgrade() -> None:
    op.create_table(
        "transcripts",
        *_key("source_id"),
        sa.Column("session_id", sa.Text, nullable=False, index=True),
        *_required(sa.Text, "path directory"),
        *_required(sa.Boolean, "has_texts"),
        *_optional(sa.LargeBinary, "cursor"),
    )
    _create_events("turns", *_required(sa.Text, "role author kind"), *_required(sa.LargeBinary, "text"))
    _create_events(
        "tool_calls",
        *_required(sa.Text, "tool action status"),
        *_optional(sa.Text, "denied_by"),
        *_optional(sa.BigInteger, "exit_code result_line"),
        *_optional(sa.BigInteger, "ended_at"),
        *_required(sa.LargeBinary, "target output"),
    )
    _create_events(
        "file_edits",
        *_key("ordinal"),
        *_required(sa.Text, "file means"),
        *_optional(sa.BigInteger, "lines_added lines_removed"),
        *_required(sa.LargeBinary, "added removed"),
    )
    _create_events(
        "model_usage",
        *_optional(sa.Text, "model"),
        *_required(sa.BigInteger, "input_tokens output_tokens cache_read_tokens cache_write_tokens"),
    )
    op.create_table(
        "check_runs",
        *_key("source_id", "number", "ordinal"),
        *_required(sa.Text, "kind name verdict"),
        *_required(sa.BigInteger, "line"),
    )
    op.create_table(
        "transcript_evidence",
        *_key("source_id"),
        sa.Column("session_id", sa.Text, nullable=False, index=True),
        *_required(sa.LargeBinary, "record"),
    )
    for name, kind in _NEW_IN_SESSIONS.items():
        op.add_column("sessions", sa.Column(name, kind))
    _make_room()


def _make_room() -> None:
    """Halves the vectors, and has SQLite keep the owners of messages in one tree fewer."""
    connection = op.get_bind()
    vectors = sa.table("embeddings", sa.column("model"), sa.column("text_hash"), sa.column("vector", sa.LargeBinary))
    is_the_row = (vectors.c.model == sa.bindparam("name")) & (vectors.c.text_hash == sa.bindparam("key"))
    keys = connection.execute(sa.select(vectors.c.model, vectors.c.text_hash)).all()
    for name, key in keys:
        row = {"name": name, "key": key}
        whole = connection.execute(sa.select(vectors.c.vector).where(is_the_row), row).scalar_one()
        halved = np.frombuffer(whole, "<f4").astype("<f2").tobytes()
        connection.execute(vectors.update().where(is_the_row), row | {"vector": halved})
    if connection.dialect.name == "sqlite":
        op.drop_index("ix_message_owners_source_id", "message_owners")
        op.rename_table("message_owners", "old_owners")
        owner = sa.Column("source_id", sa.BigInteger, nullable=False, index=True)
        op.create_table("message_owners", *_key("message_key"), owner, sqlite_with_rowid=False)
        op.execute("INSERT INTO message_owners SELECT message_key, source_id FROM old_owners")
        op.drop_table("old_owners")
