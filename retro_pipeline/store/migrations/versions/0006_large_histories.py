"""What lets a run update a large ledger in part, and the sessions that a person had forgotten."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_INDEXED = {
    "lessons": "verdict held decided_as stale scope last_used_at last_position",
    "lesson_sources": "opposes",
    "session_records": "kind project_root",
    "sources": "problem unused_reason",
}


def upgrade() -> None:
    op.add_column("lessons", sa.Column("last_used_at", sa.DateTime))
    op.add_column("lessons", sa.Column("last_position", sa.BigInteger))
    op.execute("UPDATE lessons SET last_used_at = last_learned_at")
    op.execute("DELETE FROM progress WHERE step = 'lessons'")
    for table, columns in _INDEXED.items():
        for column in columns.split():
            op.create_index(f"ix_{table}_{column}", table, [column])
    op.create_table(
        "forgotten_sessions",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("forgotten_at", sa.DateTime, nullable=False),
    )
