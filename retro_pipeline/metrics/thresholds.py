"""The latest figures beside the policy's thresholds.

An alert is news, and so is raised once or for a while. These say whether a figure is past its limit now.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from retro_pipeline.core.text import counted, listed
from retro_pipeline.metrics.alert_rules import (
    FEWEST_OCCURRENCES,
    FEWEST_STRAYS,
    has_drifted,
    is_rarely_applied,
    is_too_recurrent,
    recurring_share,
)
from retro_pipeline.metrics.alerts import current_alerts
from retro_pipeline.metrics.batch_figures import BatchFigures, load_figures
from retro_pipeline.metrics.batches import latest_batches
from retro_pipeline.metrics.muting import muted_subjects
from retro_pipeline.metrics.trend_wording import describe_rate
from retro_pipeline.records.figures import Alert
from retro_pipeline.records.measures import MEASURES
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.results import AlertKind
from retro_pipeline.store.store import Store


@dataclass(frozen=True)
class Comparison:
    value: float | None  # None if it is unknown
    limit: float
    is_past: bool
    explanation: str


@dataclass(frozen=True)
class LatestFigures:
    """Holds the figures and alerts of the latest full batch and the open one."""

    batches: Sequence[BatchFigures]
    alerts: Sequence[Alert]
    muted: Callable[[int], set[str]]
    policy: Policy

    @property
    def names(self) -> str:
        return listed([one.batch.batch_id for one in self.batches])


@dataclass(frozen=True)
class Threshold:
    name: str
    kind: AlertKind
    condition: str  # the condition under which the threshold is crossed
    compare: Callable[[LatestFigures], Comparison]


def latest_figures(store: Store, policy: Policy) -> LatestFigures | None:
    if not (batches := latest_batches(store)):
        return None
    return LatestFigures(load_figures(store, batches), current_alerts(store), muted_subjects(store), policy)


def _trends(latest: LatestFigures) -> Comparison:
    trends = latest.batches[-1].trend.trends
    worse = sum(result.verdict == "degrading" for result in trends.values())
    told = [
        f"{MEASURES[name].subject} is {describe_rate(MEASURES[name], one.overall)}, and "
        + one.verdict.replace("_", " ")
        for name, one in trends.items()
    ] or ["no session has a measure"]
    return Comparison(worse, 0, worse > 0, f"Measures that have got worse. At the last batch, {'; '.join(told)}.")


def _drift(latest: LatestFigures) -> Comparison:
    worst = max(
        latest.batches,
        key=lambda one: (has_drifted(one.drift, latest.policy), one.drift.drift_score, one.drift.learnings),
    )
    drift, limit = worst.drift, latest.policy.thresholds.alert_on_drift_score
    if not drift.learnings:
        return Comparison(None, limit, False, f"No session of {latest.names} has reported a learning.")
    told = f"In {worst.batch.batch_id}, {len(drift.strays)} of {counted(drift.learnings, 'learning')} drifted."
    return Comparison(
        drift.drift_score, limit, has_drifted(drift, latest.policy), f"{told} It takes {FEWEST_STRAYS} to fail."
    )


def _new_issues(latest: LatestFigures) -> Comparison:
    count = sum(alert.kind == "recurring_issue" for alert in latest.alerts)
    sessions = counted(latest.policy.thresholds.alert_on_recurring_issues, "session")
    return Comparison(count, 0, count > 0, f"Issues that reached {sessions}, came back or got worse in {latest.names}.")


def _recurring_rate(latest: LatestFigures) -> Comparison:
    shares = {one.batch.batch_id: recurring_share(one, latest.muted(one.batch.batch_number)) for one in latest.batches}
    name, share = max(shares.items(), key=lambda one: (is_too_recurrent(one[1], latest.policy), one[1].value or 0))
    told = f"In {name}, the share of failures that belong to a recurring issue is {share}. Its whole interval counts."
    return Comparison(
        share.value, latest.policy.thresholds.max_recurring_issue_rate, is_too_recurrent(share, latest.policy), told
    )


def _application(latest: LatestFigures) -> Comparison:
    last, minimum = latest.batches[-1], latest.policy.thresholds.min_learning_application_rate
    told = (
        f"Of the recent sessions for which a learning was due, the share that applied one is {last.application.recent}."
        " The limit is a minimum, and the whole interval counts."
    )
    return Comparison(last.application.recent.value, minimum, is_rarely_applied(last, latest.policy), told)


def _unverified_successes(latest: LatestFigures) -> Comparison:
    count = sum(session.is_unverified_success for one in latest.batches for session in one.sessions)
    return Comparison(
        count, 0, count > 0, f"Sessions of {latest.names} whose transcript does not bear out their success."
    )


THRESHOLDS = (
    Threshold("no_trend_for_the_worse", "trend", "the trend test finds that a measure has got worse", _trends),
    Threshold(
        "drift_within_limit",
        "drift",
        "the drift score of the latest full batch or the open one is above thresholds.alert_on_drift_score, and at "
        f"least {FEWEST_STRAYS} of its learnings have drifted",
        _drift,
    ),
    Threshold(
        "no_new_recurring_issue",
        "recurring_issue",
        "in the latest full batch or the open one, an issue that is not muted reaches "
        "thresholds.alert_on_recurring_issues sessions, comes back or gets worse",
        _new_issues,
    ),
    Threshold(
        "recurring_rate_within_limit",
        "recurring_issue_rate",
        f"the latest full batch or the open one has at least {FEWEST_OCCURRENCES} distinct failures, and the whole 95% "
        "interval of their recurring share is above thresholds.max_recurring_issue_rate",
        _recurring_rate,
    ),
    Threshold(
        "learnings_are_applied",
        "application_rate",
        "the whole 95% interval of the recent application rate is below thresholds.min_learning_application_rate",
        _application,
    ),
    Threshold(
        "successes_are_verified",
        "unverified_success",
        "a session of the latest full batch or the open one reports a success, though its last test run failed or "
        "code changed after it",
        _unverified_successes,
    ),
)
