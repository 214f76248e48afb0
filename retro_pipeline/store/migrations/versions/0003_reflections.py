"""Reflections, and what is inferred of a session."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # The next run derives these columns' values: the method's version rose with them.
    op.add_column("sessions", sa.Column("inferred_task_type", sa.Text))
    op.add_column("sessions", sa.Column("inferred_domain", sa.Text))
    op.add_column("learnings", sa.Column("origin", sa.Text, nullable=False, server_default="reported"))
    op.add_column("learnings", sa.Column("worded_by_model", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("lessons", sa.Column("origin", sa.Text, nullable=False, server_default="reported"))
    op.create_table(
        "reflections",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("reflection_id", sa.Text, nullable=False, index=True),
        sa.Column("timestamp", sa.DateTime, nullable=False, index=True),
        sa.Column("task_type", sa.Text),
        sa.Column("depth", sa.Text, nullable=False),
        sa.Column("analyst", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("ask_again_at", sa.DateTime, index=True),
        sa.Column("basis", sa.Text, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
    )
