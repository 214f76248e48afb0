"""Puts a batch's figures together as its meta-retrospection."""

from collections.abc import Sequence

from retro_pipeline.analysis.alerts import BatchFigures
from retro_pipeline.analysis.drift import describe_drift
from retro_pipeline.records.figures import Alert
from retro_pipeline.records.meta import IssueSummary, MetaRetrospection
from retro_pipeline.records.policy import Policy


def summarise_batch(figures: BatchFigures, alerts: Sequence[Alert], policy: Policy) -> MetaRetrospection:
    verdict = figures.trend.success.verdict
    fixes = [f"{issue.title}: {issue.suggested_fix}" for issue in figures.issues if issue.is_convincing]
    return MetaRetrospection(
        batch_id=figures.batch.batch_id,
        timestamp=figures.batch.timestamp,
        policy_version=policy.version,
        policy_id=figures.batch.policy_id,
        is_full=figures.batch.is_full,
        sessions_analyzed=[session.session_id for session in figures.sessions],
        success_rate=figures.trend.success_rate,
        success_trend="stable" if verdict == "insufficient_data" else verdict,
        trend=figures.trend.success,
        friction_trend=figures.trend.friction,
        recurring_issues=[IssueSummary.model_validate(issue, from_attributes=True) for issue in figures.issues],
        recurring_issue_rate=figures.recurrence.recurring_issue_rate,
        learning_application_rate=figures.application.learning_application_rate,
        pool_application_rate=figures.application.pool_application_rate,
        learnings_total=figures.application.learnings_total,
        learnings_applied=figures.application.learnings_applied,
        drift_score=figures.drift.drift_score,
        raw_drift=figures.drift.raw_drift,
        drift_details=describe_drift(figures.drift),
        topic_shift=figures.drift.topic_shift,
        recommendations=[*(alert.action for alert in alerts if not alert.kind.startswith("recurring")), *fixes],
    )
