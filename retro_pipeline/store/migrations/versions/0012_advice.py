"""Lessons get the kinds of file that they are about, and the occasions on which sessions kept to them."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    for table in ("learnings", "lessons"):
        op.add_column(table, sa.Column("file_kinds", sa.Text))
    op.create_table(
        "lesson_occasions",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("lesson_id", sa.Text, primary_key=True),
        sa.Column("followed", sa.Boolean, nullable=False),
        sa.Column("judged_by", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("was_delivered", sa.Boolean, nullable=False),
        sa.Column("batch_number", sa.BigInteger, nullable=False, index=True),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.BigInteger, nullable=False),
    )
