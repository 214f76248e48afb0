"""Sessions, entries and lessons say whether they came with a clone."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for table in ("sessions", "entries", "lessons"):
        op.add_column(table, sa.Column("from_clone", sa.Boolean, nullable=False, server_default=sa.false()))
