"""Decides which of a batch's findings need a person."""

from collections.abc import Callable, Iterator, Sequence, Set
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import Any

from retro_pipeline.analysis.application import latest_due
from retro_pipeline.analysis.drift import describe_drift
from retro_pipeline.analysis.rates import rate
from retro_pipeline.core.text import counted, digest, listed
from retro_pipeline.metrics.batch_figures import BatchFigures
from retro_pipeline.metrics.trend_wording import describe_change
from retro_pipeline.records.figures import Alert, Drift
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import MEASURES, Measure
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.results import AlertKind, Rate

# A bad state stays in the verdict for as long as it lasts, but its alert ends after this many sessions.
_STANDS_FOR = 100
FEWEST_OCCURRENCES = 5
FEWEST_STRAYS = 2
_QUIET_BATCHES = 10
_NEWS = {
    "crossed": "has now come up in {}",
    "regressed": "is back after it had stopped, and has now come up in {}",
    "worse": "has become more frequent ({} lately)",
}


def raise_alerts(history: Sequence[BatchFigures], policy: Policy, muted: Set[str]) -> list[Alert]:
    """Returns the alerts of the last batch in `history`; the others are its look-back."""
    return [
        *_trends(history, policy),
        *_recurring_issues(history[-1], muted),
        *_recurring_rate(history, policy, muted),
        *_unverified_successes(history),
        *_drift(history[-1], policy),
        *_application(history, policy),
    ]


def new_alert(figures: BatchFigures, kind: AlertKind, subject: str, message: str, action: str, **behind: Any) -> Alert:
    number = figures.batch.batch_number
    return Alert(
        alert_id=f"alert-{digest(number, kind, subject, length=8)}",
        batch_number=number,
        kind=kind,
        subject=subject,
        message=message,
        action=action,
        **({"session_ids": [], "failure_ids": [], "learning_keys": []} | behind),
    )


def _still_stands(history: Sequence[BatchFigures], holds: Callable[[BatchFigures], bool]) -> bool:
    spell = list(takewhile(holds, reversed(history)))
    return bool(spell) and sum(len(one.sessions) for one in spell[1:]) < _STANDS_FOR


def _has_degraded(name: str, changed_at: datetime, latest: BatchFigures, figures: BatchFigures) -> bool:
    """Tells whether a batch already showed the fall that the latest shows. A further fall is news again."""
    is_after, trend = figures is latest or figures.batch.timestamp >= changed_at, figures.trend.trends.get(name)
    return is_after and trend is not None and trend.verdict == "degrading"


def _is_worse(session: Session, measure: Measure, before: Rate) -> bool:
    if not (parts := measure.parts(session)):
        return False
    gap = parts[0] / parts[1] - (before.value or 0)
    return gap < 0 if measure.higher_is_better else gap > 0


def _trends(history: Sequence[BatchFigures], policy: Policy) -> Iterator[Alert]:
    for name, trend in history[-1].trend.trends.items():
        if not (trend.changed_at and trend.before):
            continue
        if not _still_stands(history, partial(_has_degraded, name, trend.changed_at, history[-1])):
            continue
        measure = MEASURES[name]
        since = [session for one in history for session in one.sessions if session.timestamp >= trend.changed_at]
        behind = [session for session in since if _is_worse(session, measure, trend.before)]
        day = f"{trend.changed_at.astimezone(policy.zone):%Y-%m-%d}"
        action = f"Read the worst sessions in `retro audit {name}`, and check what changed around {day}."
        if trend.also_changed:
            causes = listed(trend.also_changed)
            action = f"Check whether {measure.subject} got worse because {causes}, around {day}."
        message = describe_change(measure, trend, policy.zone)
        yield new_alert(history[-1], "trend", name, message, action, session_ids=[s.session_id for s in behind])


def _recurring_issues(figures: BatchFigures, muted: Set[str]) -> Iterator[Alert]:
    for issue in figures.issues:
        if issue.change and issue.subject not in muted:
            message = f"“{issue.title}” {_NEWS[issue.change].format(counted(issue.count, 'session'))}."
            behind = {"session_ids": issue.sessions, "failure_ids": issue.failure_ids}
            yield new_alert(figures, "recurring_issue", issue.subject, message, issue.suggested_fix, **behind)


def recurring_share(figures: BatchFigures, muted: Set[str]) -> Rate:
    """Returns the share of the batch's distinct failures that belong to a recurring issue.

    Muted issues count on neither side.
    """
    heard = sum(count for subject, count in figures.recurrence.occurrences.items() if subject not in muted)
    return rate(heard, heard + figures.recurrence.other_occurrences)


def is_too_recurrent(share: Rate, policy: Policy) -> bool:
    return share.total >= FEWEST_OCCURRENCES and (share.low or 0) > policy.thresholds.max_recurring_issue_rate


def has_drifted(drift: Drift, policy: Policy) -> bool:
    return drift.drift_score > policy.thresholds.alert_on_drift_score and len(drift.strays) >= FEWEST_STRAYS


def is_rarely_applied(figures: BatchFigures, policy: Policy) -> bool:
    high = figures.application.recent.high
    return high is not None and high < policy.thresholds.min_learning_application_rate


def _recurring_rate(history: Sequence[BatchFigures], policy: Policy, muted: Set[str]) -> Iterator[Alert]:
    limit = policy.thresholds.max_recurring_issue_rate

    share = partial(recurring_share, muted=muted)

    def is_over(figures: BatchFigures) -> bool:
        return is_too_recurrent(share(figures), policy)

    latest = history[-1]
    if is_over(latest) and not any(map(is_over, history[:-1])):
        issues = [issue for issue in latest.issues if issue.is_convincing and issue.subject not in muted]
        yield new_alert(
            latest,
            "recurring_issue_rate",
            "rate",
            f"Of the batch's distinct failures, {share(latest)} belong to a recurring issue; the limit is {limit:.0%}.",
            f"Start with “{issues[0].title}”. {issues[0].suggested_fix}",
            session_ids=[
                one.session_id for one in latest.sessions if any(one.session_id in i.sessions for i in issues)
            ],
            failure_ids=[failure_id for issue in issues for failure_id in issue.failure_ids],
        )


def _unverified_successes(history: Sequence[BatchFigures]) -> Iterator[Alert]:
    """Yields the alert on successes that no check backs.

    One against a failed run always alerts; an untested last edit does unless that was reported lately.
    """
    doubted = [session for session in history[-1].sessions if session.is_unverified_success]
    failed = sum(session.verification == "failed" for session in doubted)
    told_lately = any(
        session.is_unverified_success for one in history[-1 - _QUIET_BATCHES : -1] for session in one.sessions
    )
    if failed or (doubted and not told_lately):
        counts = {"the last test run failed": failed, "code changed after the last test run": len(doubted) - failed}
        causes = [cause if n == len(doubted) else f"{cause} in {n}" for cause, n in counts.items() if n]
        yield new_alert(
            history[-1],
            "unverified_success",
            "claims",
            f"{counted(len(doubted), 'session')} reported a success that the transcript does not bear out: "
            f"{listed(causes)}.",
            "Run the tests on that work, and tell the agent to run them after its last edit.",
            session_ids=[session.session_id for session in doubted],
        )


def _drift(figures: BatchFigures, policy: Policy) -> Iterator[Alert]:
    drift, limit = figures.drift, policy.thresholds.alert_on_drift_score
    if has_drifted(drift, policy):
        broken = list(dict.fromkeys(f"“{stray.against}”" for stray in drift.strays if stray.against))
        action = "Read the stray learnings. Remove them, or add their subject to the policy's goals if it is wanted."
        if broken:
            action = f"Remove the learnings that go against {listed(broken)}, and remind the agent of it."
        message = f"The drift score is {drift.drift_score:.2f}, above the limit of {limit:.2f}. {describe_drift(drift)}"
        keys = [stray.learning_key for stray in drift.strays]
        yield new_alert(figures, "drift", "drift", message, action, learning_keys=keys)


def _application(history: Sequence[BatchFigures], policy: Policy) -> Iterator[Alert]:
    minimum = policy.thresholds.min_learning_application_rate
    is_low = partial(is_rarely_applied, policy=policy)
    if history[-1].application.recorded_sessions and _still_stands(history, is_low):
        results = latest_due([figures.application for figures in history])
        missed = {session_id: key for result in results for session_id, key in result.missed_in.items()}
        yield new_alert(
            history[-1],
            "application_rate",
            "rate",
            f"An earlier learning was applied in {history[-1].application.recent} of the recent sessions for which "
            f"one was due; the minimum is {minimum:.0%}.",
            "Retire the lessons that the agent gets and has no use for; the dashboard shows how often each is applied."
            if any(session.lessons_delivered for session in history[-1].sessions)
            else "Put the learnings that were missed where the agent reads them: run `retro init`, or use CLAUDE.md.",
            session_ids=list(missed),
            learning_keys=list(dict.fromkeys(missed.values())),
        )
