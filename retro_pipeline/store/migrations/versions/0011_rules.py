"""Written rules get their history, their checks and their audit."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def _required(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _optional(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names.split()]


def _key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _place() -> list[sa.Column[Any]]:
    return [*_required(sa.Text, "path"), *_required(sa.BigInteger, "line")]


def _of_a_session() -> list[sa.Column[Any]]:
    return [
        _key("session_id"),
        _key("ordinal", sa.BigInteger),
        sa.Column("rule_id", sa.Text, nullable=False, index=True),
    ]


def upgrade() -> None:
    op.add_column("instructions", sa.Column("check", sa.Text))
    op.create_table(
        "written_rules",
        _key("rule_id"),
        *_required(sa.Text, "text origin applies_to wordings"),
        *_required(sa.Boolean, "is_rule"),
        *_optional(sa.Text, "instruction_id"),
        *_optional(sa.DateTime, "since until"),
        *_place(),
    )
    op.create_table("rule_history", _key("part"), *_required(sa.LargeBinary, "content"))
    op.create_table(
        "dead_references",
        _key("rule_id"),
        _key("name"),
        *_required(sa.Text, "kind failure_ids line_text"),
        *_required(sa.Boolean, "is_certain"),
        *_optional(sa.Text, "likely_name"),
        *_required(sa.BigInteger, "session_count"),
        *_place(),
    )
    op.create_table(
        "rule_checks",
        *_of_a_session(),
        *_required(sa.Boolean, "followed in_force"),
        *_required(sa.Text, "detail"),
        *_place(),
    )
    op.create_table("interventions", *_of_a_session(), *_required(sa.Text, "mode"), *_required(sa.DateTime, "at"))
    op.create_table(
        "rules",
        _key("rule_id"),
        *_required(sa.Text, "text verdict not_loaded_by missing"),
        *_optional(sa.Text, "check check_source effect enforced"),
        *_optional(sa.DateTime, "since until started_breaking_at"),
        *_required(sa.BigInteger, "occasions broken sessions sessions_broken occasions_before broken_before tokens"),
        *_required(sa.BigInteger, "interventions occasions_enforced broken_enforced"),
        *_optional(sa.Double, "change change_low change_high"),
        *_place(),
    )
