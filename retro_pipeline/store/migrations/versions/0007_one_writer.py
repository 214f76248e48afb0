"""The columns that a later step works out move to that step's own table, and tables get versions."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

# For each old table: the columns that leave it, and those of them that had an index.
_MOVED = {
    "sessions": ("batch_number position", "batch_number position"),
    "learnings": ("applied", ""),
    "failures": (
        "pattern_id joined_pattern_id likeness position related_learning",
        "pattern_id joined_pattern_id position",
    ),
    "lessons": ("verdict", "verdict"),
    "preference_signals": ("preference opposes", "preference"),
    "journal": ("history_ended_at", ""),
}


def upgrade() -> None:
    _move_columns()
    for table, (columns, indexed) in _MOVED.items():
        for column in indexed.split():
            op.drop_index(f"ix_{table}_{column}", table)
        with op.batch_alter_table(table) as altered:
            for column in columns.split():
                altered.drop_column(column)
    op.execute("UPDATE failures SET mode = 'unclassified' WHERE mode_source = 'classified'")
    _widen_progress()
    op.create_table(
        "table_versions", sa.Column("name", sa.Text, primary_key=True), sa.Column("version", sa.Text, nullable=False)
    )
    op.create_table("policy_in_force", sa.Column("policy_id", sa.Text, primary_key=True))


def _create(name: str, *columns: sa.Column, rows: str) -> None:  # type: ignore[type-arg]
    op.create_table(name, *columns)
    op.execute(f"INSERT INTO {name} {rows}")


def _move_columns() -> None:
    _create(
        "batch_members",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("batch_number", sa.BigInteger, nullable=False, index=True),
        sa.Column("position", sa.BigInteger, nullable=False, index=True),
        rows="SELECT session_id, batch_number, position FROM sessions WHERE batch_number IS NOT NULL",
    )
    _create(
        "applied_learnings",
        sa.Column("learning_key", sa.Text, primary_key=True),
        sa.Column("applied", sa.Boolean, nullable=False),
        rows="SELECT learning_key, applied FROM learnings WHERE applied AND NOT stated_applied",
    )
    _create(
        "failure_modes",
        sa.Column("failure_id", sa.Text, primary_key=True),
        sa.Column("session_id", sa.Text, nullable=False, index=True),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("related_learning", sa.Text),
        rows="SELECT failure_id, session_id, mode, related_learning FROM failures",
    )
    _create(
        "pattern_clusters",
        sa.Column("failure_id", sa.Text, primary_key=True),
        sa.Column("pattern_id", sa.Text, nullable=False, index=True),
        sa.Column("joined_pattern_id", sa.Text, nullable=False, index=True),
        sa.Column("likeness", sa.Double),
        sa.Column("position", sa.BigInteger, nullable=False, index=True),
        sa.Column("batch_number", sa.BigInteger, nullable=False, index=True),
        rows="SELECT f.failure_id, f.pattern_id, f.joined_pattern_id, f.likeness, f.position, s.batch_number "
        "FROM failures f JOIN sessions s ON s.session_id = f.session_id "
        "WHERE f.pattern_id IS NOT NULL AND s.batch_number IS NOT NULL",
    )
    _create(
        "lesson_verdicts",
        sa.Column("lesson_id", sa.Text, primary_key=True),
        sa.Column("verdict", sa.Text, nullable=False, index=True),
        rows="SELECT lesson_id, verdict FROM lessons WHERE verdict <> 'too_early'",
    )
    _create(
        "signal_topics",
        sa.Column("signal_id", sa.Text, primary_key=True),
        sa.Column("preference", sa.Text, nullable=False, index=True),
        sa.Column("opposes", sa.Boolean, nullable=False),
        rows="SELECT signal_id, preference, opposes FROM preference_signals WHERE preference IS NOT NULL",
    )
    _create(
        "decision_times",
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("history_ended_at", sa.DateTime, nullable=False),
        rows="SELECT number, history_ended_at FROM journal WHERE history_ended_at IS NOT NULL",
    )


def _widen_progress() -> None:
    """The old cache keys match no new one, so the next run derives the figures again. Until then they can be read."""
    with op.batch_alter_table("progress") as progress:
        progress.alter_column("done", new_column_name="watermark")
        progress.alter_column("basis", new_column_name="cache_key")
        progress.alter_column("unit", existing_type=sa.Text, nullable=True)
        for name in ("fingerprint", "settings", "watched", "events"):
            progress.add_column(sa.Column(name, sa.Text))
    op.execute("DELETE FROM progress WHERE step = 'settled_lessons'")
    # Reports on disk are not written again, and a rule that turns up from now on is known to be new.
    op.execute("UPDATE progress SET step = 'due_reports', cache_key = 'v1' WHERE step = 'weekly_report'")
    op.execute(
        "INSERT INTO progress (step, watermark, cache_key) SELECT 'instructions', 0, '' FROM progress "
        "WHERE step = 'proposals'"
    )
