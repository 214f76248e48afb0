"""Pushback, kept code, cost and unbacked claims get their tables, and their figures in sessions and batches."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def _required(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _optional(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names.split()]


def _create(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(name, sa.Column("session_id", sa.Text, primary_key=True), *columns)


def _ordinal() -> sa.Column[Any]:
    return sa.Column("ordinal", sa.BigInteger, primary_key=True, autoincrement=False)


def upgrade() -> None:
    _create(
        "pushback",
        _ordinal(),
        *_required(sa.Double, "probability minutes"),
        *_required(sa.Boolean, "is_pushback is_quotable"),
        *_optional(sa.Text, "kind theme"),
        *_required(sa.BigInteger, "tool_calls line"),
        *_optional(sa.Double, "cost_usd"),
        *_required(sa.Text, "path"),
    )
    _create(
        "costs",
        sa.Column("model", sa.Text, primary_key=True),
        *_required(sa.BigInteger, "replies input_tokens output_tokens cache_read_tokens cache_write_tokens"),
        *_optional(sa.Double, "cost_usd"),
    )
    _create(
        "unbacked_claims",
        _ordinal(),
        *_required(sa.Text, "kind text reason path"),
        *_optional(sa.Text, "evidence"),
        *_optional(sa.BigInteger, "evidence_line"),
        *_required(sa.BigInteger, "line"),
    )
    _create(
        "kept_code",
        *_required(sa.BigInteger, "lines_written"),
        *_optional(sa.BigInteger, "lines_committed lines_kept lines_rewritten lines_on_branch"),
        *_optional(sa.Text, "lost_by_file judged_at_commit note cache_key"),
        *_optional(sa.DateTime, "first_edit_at due_at"),
    )
    for column in (
        *_optional(sa.BigInteger, "pushbacks claims unbacked_claims"),
        *_optional(sa.Double, "expected_pushbacks cost_usd"),
    ):
        op.add_column("sessions", column)
    op.add_column("failures", sa.Column("cost_usd", sa.Double))
    op.add_column("failures", sa.Column("is_quotable", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("patterns", sa.Column("cost_usd", sa.Double))
    op.add_column("patterns", sa.Column("turns", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("patterns", sa.Column("is_slip", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("trends", sa.Column("measures", sa.Text, nullable=False, server_default="{}"))
    op.create_table(
        "model_changes",
        sa.Column("change_id", sa.Text, primary_key=True),
        *_optional(sa.Text, "project agent"),
        *_required(sa.Text, "old_model new_model comparison"),
        *_required(sa.DateTime, "changed_at clear_at"),
    )
