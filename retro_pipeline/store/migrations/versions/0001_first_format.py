"""The first format of the store."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "sessions",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("timestamp", sa.DateTime, nullable=False, index=True),
        sa.Column("timestamp_is_file_time", sa.Boolean, nullable=False),
        sa.Column("has_retrospection", sa.Boolean, nullable=False),
        sa.Column("intent", sa.Text),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("outcome_source", sa.Text),
        sa.Column("verification", sa.Text),
        sa.Column("prompts", sa.BigInteger),
        sa.Column("tool_calls", sa.BigInteger),
        sa.Column("tool_errors", sa.BigInteger),
        sa.Column("rejections", sa.BigInteger),
        sa.Column("interrupts", sa.BigInteger),
        sa.Column("output_tokens", sa.BigInteger),
        sa.Column("active_minutes", sa.Double),
        sa.Column("habits", sa.Text),
        sa.Column("learnings_applied", sa.Text),
        sa.Column("task_id", sa.Text),
        sa.Column("task_type", sa.Text),
        sa.Column("domain", sa.Text),
        sa.Column("agent_id", sa.Text),
        sa.Column("model", sa.Text),
        sa.Column("client_version", sa.Text),
        sa.Column("experiment_id", sa.Text, index=True),
        sa.Column("phase", sa.BigInteger),
        sa.Column("traced_success", sa.Boolean),
        sa.Column("ready_at", sa.DateTime),
        sa.Column("batch_number", sa.BigInteger, index=True),
        sa.Column("position", sa.BigInteger, index=True),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "learnings",
        sa.Column("learning_key", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, index=True),
        sa.Column("session_id", sa.Text, nullable=False, index=True),
        sa.Column("ordinal", sa.BigInteger, nullable=False),
        sa.Column("category", sa.Text),
        sa.Column("insight", sa.Text, nullable=False),
        sa.Column("confidence", sa.Double),
        sa.Column("applied", sa.Boolean, nullable=False),
        sa.Column("stated_applied", sa.Boolean, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "failures",
        sa.Column("failure_id", sa.Text, primary_key=True),
        sa.Column("session_id", sa.Text, nullable=False, index=True),
        sa.Column("ordinal", sa.BigInteger, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("mode_source", sa.Text, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("pattern_id", sa.Text, index=True),
        sa.Column("own_pattern_id", sa.Text, nullable=False, index=True),
        sa.Column("joined_pattern_id", sa.Text, index=True),
        sa.Column("likeness", sa.Double),
        sa.Column("position", sa.BigInteger, index=True),
        sa.Column("title", sa.Text),
        sa.Column("root_cause", sa.Text),
        sa.Column("prevention", sa.Text),
        sa.Column("advice", sa.Text),
        sa.Column("recovery", sa.Text),
        sa.Column("related_learning", sa.Text),
        sa.Column("details", sa.Text),
        sa.Column("retries", sa.BigInteger),
        sa.Column("minutes", sa.Double),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("line", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "batch_plan",
        sa.Column("batch_number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("is_full", sa.Boolean, nullable=False),
        sa.Column("first_position", sa.BigInteger, nullable=False),
        sa.Column("last_position", sa.BigInteger, nullable=False, index=True),
        sa.Column("timestamp", sa.DateTime, nullable=False, index=True),
        sa.Column("policy_id", sa.Text, nullable=False),
    )
    op.create_table(
        "trends",
        sa.Column("batch_number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("success_rate", sa.Double),
        sa.Column("success", sa.Text, nullable=False),
        sa.Column("friction", sa.Text, nullable=False),
    )
    op.create_table(
        "drift_scores",
        sa.Column("batch_number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("learnings", sa.BigInteger, nullable=False),
        sa.Column("drift_score", sa.Double, nullable=False),
        sa.Column("raw_drift", sa.Double),
        sa.Column("strays", sa.Text, nullable=False),
        sa.Column("unjudged", sa.BigInteger, nullable=False),
        sa.Column("topic_shift", sa.Text),
    )
    op.create_table(
        "application_rates",
        sa.Column("batch_number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("learning_application_rate", sa.Double),
        sa.Column("recent", sa.Text, nullable=False),
        sa.Column("recorded_sessions", sa.BigInteger, nullable=False),
        sa.Column("applied_in", sa.Text, nullable=False),
        sa.Column("missed_in", sa.Text, nullable=False),
        sa.Column("other_citing_sessions", sa.BigInteger, nullable=False),
        sa.Column("unknown_citations", sa.Text, nullable=False),
        sa.Column("learnings_total", sa.BigInteger, nullable=False),
        sa.Column("learnings_applied", sa.BigInteger, nullable=False),
        sa.Column("pool_citations", sa.BigInteger, nullable=False),
        sa.Column("pool_size_sum", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "citations",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("learning_key", sa.Text, primary_key=True, index=True),
        sa.Column("batch_number", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "patterns",
        sa.Column("pattern_id", sa.Text, primary_key=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("session_count", sa.BigInteger, nullable=False, index=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("failure_count", sa.BigInteger, nullable=False),
        sa.Column("retries", sa.BigInteger),
        sa.Column("minutes", sa.Double),
        sa.Column("cost", sa.Double, nullable=False),
        sa.Column("suggested_fix", sa.Text, nullable=False),
        sa.Column("first_seen", sa.DateTime, nullable=False),
        sa.Column("last_seen", sa.DateTime, nullable=False),
        sa.Column("last_position", sa.BigInteger, nullable=False, index=True),
        sa.Column("is_convincing", sa.Boolean, nullable=False),
    )
    op.create_table(
        "pattern_merges",
        sa.Column("merged_id", sa.Text, primary_key=True),
        sa.Column("into_id", sa.Text, nullable=False),
        sa.Column("batch_number", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "recurring_issues",
        sa.Column("batch_number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("subject", sa.Text, primary_key=True, index=True),
        sa.Column("pattern_id", sa.Text),
        sa.Column("failure_mode", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("count", sa.BigInteger, nullable=False),
        sa.Column("sessions", sa.Text, nullable=False),
        sa.Column("failure_ids", sa.Text, nullable=False),
        sa.Column("suggested_fix", sa.Text, nullable=False),
        sa.Column("is_convincing", sa.Boolean, nullable=False),
        sa.Column("change", sa.Text),
    )
    op.create_table(
        "recurring_issue_rates",
        sa.Column("batch_number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("recurring_issue_rate", sa.Double, nullable=False),
        sa.Column("failures", sa.BigInteger, nullable=False),
        sa.Column("occurrences", sa.Text, nullable=False),
        sa.Column("other_occurrences", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "alerts",
        sa.Column("alert_id", sa.Text, primary_key=True),
        sa.Column("batch_number", sa.BigInteger, nullable=False, index=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("session_ids", sa.Text, nullable=False),
        sa.Column("failure_ids", sa.Text, nullable=False),
        sa.Column("learning_keys", sa.Text, nullable=False),
    )
    op.create_table(
        "meta_retrospections",
        sa.Column("batch_number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("document", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
    )
    op.create_table(
        "phase_comparisons",
        sa.Column("experiment_id", sa.Text, primary_key=True),
        sa.Column("phase", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("baseline_phase", sa.BigInteger, nullable=False),
        sa.Column("rate", sa.Text, nullable=False),
        sa.Column("baseline", sa.Text, nullable=False),
        sa.Column("paired_tasks", sa.BigInteger, nullable=False),
        sa.Column("tasks_better", sa.BigInteger, nullable=False),
        sa.Column("tasks_worse", sa.BigInteger, nullable=False),
        sa.Column("p_value", sa.Double, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
    )
    op.create_table(
        "success_factors",
        sa.Column("factor", sa.Text, primary_key=True),
        sa.Column("with_factor", sa.Text, nullable=False),
        sa.Column("without_factor", sa.Text, nullable=False),
        sa.Column("strength", sa.Double, nullable=False),
        sa.Column("strength_low", sa.Double, nullable=False),
        sa.Column("strength_high", sa.Double, nullable=False),
        sa.Column("q_value", sa.Double, nullable=False),
        sa.Column("is_associated", sa.Boolean, nullable=False),
    )
    op.create_table(
        "expertise",
        sa.Column("agent", sa.Text, primary_key=True),
        sa.Column("domain", sa.Text, primary_key=True),
        sa.Column("observed", sa.Text, nullable=False),
        sa.Column("estimate", sa.Double, nullable=False),
        sa.Column("low", sa.Double, nullable=False),
        sa.Column("high", sa.Double, nullable=False),
        sa.Column("performance_delta", sa.Double, nullable=False),
    )
    op.create_table(
        "mutes",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("given_id", sa.Text, nullable=False),
        sa.Column("history_ended_at", sa.DateTime, nullable=False),
        sa.Column("muted_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "policies",
        sa.Column("policy_id", sa.Text, primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
        sa.Column("first_used_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "sources",
        sa.Column("source_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("present", sa.Boolean, nullable=False),
        sa.Column("records", sa.BigInteger, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("unused_reason", sa.Text),
        sa.Column("ends_at", sa.DateTime),
        sa.Column("run_id", sa.Text, nullable=False),
    )
    op.create_table(
        "session_records",
        sa.Column("source_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("ordinal", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("session_id", sa.Text, nullable=False, index=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("project_root", sa.Text),
        sa.Column("record", sa.Text, nullable=False),
    )
    op.create_table(
        "message_owners",
        sa.Column("message_key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("source_id", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "session_changes",
        sa.Column("session_id", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False, index=True),
    )
    op.create_table(
        "progress",
        sa.Column("step", sa.Text, primary_key=True),
        sa.Column("unit", sa.Text, nullable=False),
        sa.Column("done", sa.BigInteger, nullable=False),
        sa.Column("basis", sa.Text, nullable=False),
    )
    op.create_table(
        "embeddings",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("text_hash", sa.Text, primary_key=True),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
