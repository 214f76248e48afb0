"""Preferences, written rules, proposals and their journal."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("sessions", sa.Column("procedure", sa.Text))
    op.create_table(
        "preference_signals",
        sa.Column("signal_id", sa.Text, primary_key=True),
        sa.Column("session_id", sa.Text, nullable=False, index=True),
        sa.Column("ordinal", sa.BigInteger, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("statement", sa.Text, nullable=False),
        sa.Column("cluster", sa.Text),
        sa.Column("topic", sa.Text),
        sa.Column("explicit", sa.Boolean, nullable=False),
        sa.Column("temporary", sa.Boolean, nullable=False),
        sa.Column("contradicts", sa.Boolean, nullable=False),
        sa.Column("preference", sa.Text, index=True),
        sa.Column("opposes", sa.Boolean, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "preferences",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("counter", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("statement", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("session_ids", sa.Text, nullable=False),
        sa.Column("reinforcements", sa.BigInteger, nullable=False),
        sa.Column("opposition", sa.Double, nullable=False),
        sa.Column("update", sa.Text),
        sa.Column("updated_statement", sa.Text),
        sa.Column("last_seen", sa.DateTime),
    )
    op.create_table(
        "instructions",
        sa.Column("instruction_id", sa.Text, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("is_rule", sa.Boolean, nullable=False),
        sa.Column("is_scoped", sa.Boolean, nullable=False),
        sa.Column("proposal_id", sa.Text),
        sa.Column("in_force_after", sa.DateTime),
        sa.Column("last_line", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "proposals",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("total", sa.Double),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("category", sa.Text, nullable=False),
        sa.Column("target_file", sa.Text),
        sa.Column("problem", sa.Text, nullable=False),
        sa.Column("root_cause", sa.Text),
        sa.Column("proposed_change", sa.Text, nullable=False),
        sa.Column("expected_impact", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("scores", sa.Text, nullable=False),
        sa.Column("details", sa.Text, nullable=False),
        sa.Column("edits", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("subject_ids", sa.Text, nullable=False),
        sa.Column("session_ids", sa.Text, nullable=False),
        sa.Column("opened_in", sa.BigInteger),
        sa.Column("since", sa.Text),
        sa.Column("policy_id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
    )
    op.create_table(
        "rule_findings",
        sa.Column("finding_id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("instruction_id", sa.Text, nullable=False),
        sa.Column("subject_id", sa.Text, nullable=False),
        sa.Column("session_ids", sa.Text, nullable=False),
    )
    op.create_table(
        "journal",
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("proposal_id", sa.Text, nullable=False, index=True),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("decided_at", sa.DateTime, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("whole_category", sa.Boolean, nullable=False),
        sa.Column("history_ended_at", sa.DateTime),
        sa.Column("patches", sa.Text, nullable=False),
        sa.Column("proposal", sa.Text, nullable=False),
    )
