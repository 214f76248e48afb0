"""The figure behind each kind of alert, beside its limit, whether or not an alert stands."""

from collections import Counter
from dataclasses import dataclass

from retro_pipeline.core.text import counted, listed
from retro_pipeline.metrics.alert_rules import FEWEST_STRAYS, recurring_share
from retro_pipeline.metrics.alerts import current_alerts
from retro_pipeline.metrics.batch_figures import load_figures
from retro_pipeline.metrics.batches import latest_batches
from retro_pipeline.metrics.muting import muted_subjects
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.results import AlertKind
from retro_pipeline.store.store import Store


@dataclass(frozen=True)
class AlertReading:
    value: float | None  # None if it is unknown
    limit: float
    explanation: str


def current_readings(store: Store, policy: Policy) -> dict[AlertKind, AlertReading]:
    """Of the latest full batch and the open one, the worse counts."""
    if not (batches := latest_batches(store)):
        return {}
    latest, limits, muted = load_figures(store, batches), policy.thresholds, muted_subjects(store)
    names, newest = listed([batch.batch_id for batch in batches]), latest[-1]
    counts = Counter(alert.kind for alert in current_alerts(store))
    drifted = max(latest, key=lambda one: one.drift.drift_score)
    shares = {one.batch.batch_id: recurring_share(one, muted(one.batch.batch_number)) for one in latest}
    worst = max(shares, key=lambda name: shares[name].value or 0)
    applied, trend = newest.application.recent, newest.trend
    doubted = sum(session.is_unverified_success for one in latest for session in one.sessions)
    return {
        "trend": AlertReading(
            counts["trend"],
            0,
            f"Measures that have lately got worse. At {newest.batch.batch_id}, the verdict on success is "
            f"{trend.success.verdict}, at {trend.success.overall}; on friction it is {trend.friction.verdict}, at "
            f"{trend.friction.overall}.",
        ),
        "drift": AlertReading(
            drifted.drift.drift_score if any(one.drift.learnings for one in latest) else None,
            limits.alert_on_drift_score,
            f"In {drifted.batch.batch_id}, {len(drifted.drift.strays)} of "
            f"{counted(drifted.drift.learnings, 'learning')} drifted. An alert takes at least {FEWEST_STRAYS}.",
        ),
        "recurring_issue": AlertReading(
            counts["recurring_issue"],
            0,
            f"Issues that reached {counted(limits.alert_on_recurring_issues, 'session')}, came back or got "
            f"worse in {names}.",
        ),
        "recurring_issue_rate": AlertReading(
            shares[worst].value,
            limits.max_recurring_issue_rate,
            f"In {worst}, the share of failures that belong to a recurring issue is {shares[worst]}. Only the first "
            "batch whose whole interval is above the limit raises an alert.",
        ),
        "application_rate": AlertReading(
            applied.value,
            limits.min_learning_application_rate,
            f"Of the recent sessions for which a learning was due, the share that applied one is {applied}. The limit "
            "is a minimum, and an alert takes the whole interval below it.",
        ),
        "unverified_success": AlertReading(
            doubted, 0, f"Sessions of {names} whose reported success their transcript does not bear out."
        ),
    }
