"""The tasks of claude-crew's runs."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "crew_tasks",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("persona", sa.Text),
        sa.Column("model", sa.Text),
        sa.Column("succeeded", sa.Boolean),
        sa.Column("quality", sa.Text),
        sa.Column("retries", sa.BigInteger),
        sa.Column("failure_patterns", sa.Text, nullable=False),
    )
