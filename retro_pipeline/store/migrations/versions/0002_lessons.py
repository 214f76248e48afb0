"""Lessons, deliveries, trials and logged entries."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # The next run derives these columns' values: the method's version rose with them.
    op.add_column("sessions", sa.Column("lessons_delivered", sa.BigInteger))
    op.add_column("learnings", sa.Column("scope", sa.Text))
    op.add_column("learnings", sa.Column("from_tool_output", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("learnings", sa.Column("own_lesson_id", sa.Text, nullable=False, index=True, server_default=""))
    op.add_column("failures", sa.Column("occurred_at", sa.DateTime))
    op.add_column("failures", sa.Column("signature", sa.Text))
    op.add_column("failures", sa.Column("from_tool_output", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_table(
        "lessons",
        sa.Column("lesson_id", sa.Text, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("held", sa.Text),
        sa.Column("from_tool_output", sa.Boolean, nullable=False),
        sa.Column("decided_as", sa.Text),
        sa.Column("conflicts_with", sa.Text, nullable=False),
        sa.Column("stale", sa.Text),
        sa.Column("category", sa.Text),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("entry_id", sa.Text),
        sa.Column("logged_as", sa.Text),
        sa.Column("is_adopted", sa.Boolean, nullable=False),
        sa.Column("confidence", sa.Double),
        sa.Column("session_count", sa.BigInteger, nullable=False),
        sa.Column("independent_sessions", sa.BigInteger, nullable=False),
        sa.Column("applied_sessions", sa.BigInteger, nullable=False),
        sa.Column("pattern_ids", sa.Text, nullable=False),
        sa.Column("failure_sessions", sa.BigInteger, nullable=False),
        sa.Column("first_learned_at", sa.DateTime, nullable=False),
        sa.Column("last_learned_at", sa.DateTime, nullable=False),
        sa.Column("last_session_id", sa.Text, nullable=False),
    )
    op.create_table(
        "lesson_sources",
        sa.Column("learning_key", sa.Text, primary_key=True),
        sa.Column("lesson_id", sa.Text, nullable=False, index=True),
        sa.Column("own_lesson_id", sa.Text, nullable=False, index=True),
        sa.Column("session_id", sa.Text, nullable=False, index=True),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("owner", sa.Text),
        sa.Column("number", sa.BigInteger, nullable=False, index=True),
        sa.Column("is_first", sa.Boolean, nullable=False),
        sa.Column("opposes", sa.Text),
        sa.Column("failure_ids", sa.Text, nullable=False),
        sa.Column("batch_number", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "deliveries",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("item_id", sa.Text, primary_key=True, index=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("route", sa.Text, nullable=False),
        sa.Column("drawn_at", sa.DateTime, nullable=False, index=True),
        sa.Column("withheld", sa.Boolean, nullable=False),
        sa.Column("probability", sa.Double, nullable=False),
        sa.Column("holdout_rate", sa.Double, nullable=False),
        sa.Column("is_control", sa.Boolean, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "lesson_funnels",
        sa.Column("lesson_id", sa.Text, primary_key=True),
        sa.Column("eligible", sa.BigInteger, nullable=False),
        sa.Column("delivered", sa.BigInteger, nullable=False),
        sa.Column("withheld", sa.BigInteger, nullable=False),
        sa.Column("applied", sa.BigInteger, nullable=False),
        sa.Column("came_back", sa.BigInteger),
    )
    op.create_table(
        "lesson_effects",
        sa.Column("lesson_id", sa.Text, primary_key=True),
        sa.Column("measure", sa.Text, primary_key=True),
        sa.Column("design", sa.Text, nullable=False),
        sa.Column("with_lesson", sa.Text, nullable=False),
        sa.Column("without_lesson", sa.Text, nullable=False),
        sa.Column("change", sa.Double),
        sa.Column("change_low", sa.Double),
        sa.Column("change_high", sa.Double),
        sa.Column("log10_bayes_factor", sa.Double),
        sa.Column("verdict", sa.Text, nullable=False),
    )
    op.create_table(
        "lesson_decisions",
        sa.Column("lesson_id", sa.Text, primary_key=True),
        sa.Column("text", sa.Text),
        sa.Column("decision", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("decided_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "entries",
        sa.Column("entry_id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("logged_at", sa.DateTime, nullable=False),
        sa.Column("label", sa.Text),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("details", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("advice", sa.Text),
        sa.Column("resolution", sa.Text),
        sa.Column("mode", sa.Text),
        sa.Column("status", sa.Text),
        sa.Column("priority", sa.Text),
        sa.Column("area", sa.Text),
        sa.Column("tags", sa.Text, nullable=False),
        sa.Column("pattern_key", sa.Text),
        sa.Column("recurrences", sa.BigInteger, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.BigInteger, nullable=False),
    )
