"""The history as each choice of project and period shows it. The page filters by these, and charts draw them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from heapq import nlargest

from retro_pipeline.analysis.time_buckets import TimeBucket, joined, points_of
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.records.comparisons import ModelChange
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import MEASURES, Measure, Tally
from retro_pipeline.records.policy import Policy
from retro_pipeline.reports.periods import Period, last_day
from retro_pipeline.reports.queries.annotations import Annotation, model_annotation, policy_and_rule_annotations
from retro_pipeline.reports.queries.occurrences import Occurrences, ProjectIssues, issues_by_project
from retro_pipeline.reports.queries.time_buckets import load_buckets, within
from retro_pipeline.store.store import Store
from retro_pipeline.store.tallies import project_spans

# These bound the page's size, however long the history is.
MOST_PROJECTS, _MOST_ANNOTATIONS = 20, 12
_USUAL_DAYS = {7: "Last 7 days", 30: "Last 30 days", 90: "Last 90 days", 364: "Last 52 weeks"}
WHOLE = "all"


@dataclass(frozen=True)
class Choice:
    key: str  # its name in the page's address
    label: str
    period: Period
    compared: Period  # the one that is set against the period before; the whole history has none before it


@dataclass(frozen=True)
class View:
    project: str | None  # None for all
    choice: Choice
    is_default: bool  # of its project's views
    tally: Tally
    compared: Tally
    before: Tally
    days: Period | None  # from its first session on; None without any
    points: dict[Measure, list[TimeBucket]]
    bars: list[TimeBucket]
    annotations: list[Annotation]
    more_annotations: int
    patterns: list[Occurrences]  # first those that go on, the costliest first
    more_patterns: int


@dataclass(frozen=True)
class Views:
    projects: list[str]  # those with most sessions first; empty if there is only one
    more_projects: int
    all: list[View]

    @property
    def opening(self) -> View:
        return next(view for view in self.all if view.is_default)

    def whole(self, project: str | None = None) -> View:
        return next(view for view in self.all if (view.project, view.choice.key) == (project, WHOLE))


def gather_views(store: Store, policy: Policy, asked_for: Period | None = None, named: Collection[str] = ()) -> Views:
    """The patterns that are `named` elsewhere in a report are listed, however many costlier ones there are."""
    zone = policy.zone
    last, oldest = last_day(store, zone, datetime.now(UTC)), store.first(Session, order_by="timestamp")
    history = Period(min(last, oldest.timestamp.astimezone(zone).date()) if oldest else last, last)
    spans = project_spans(store, history.times(zone))
    largest = nlargest(MOST_PROJECTS, spans, key=lambda span: span.sessions) if len(spans) > 1 else []
    # A project's periods end at its own newest session, or those of an older one would all be empty.
    histories: dict[str | None, Period] = {None: history} | {
        span.project: Period(span.first_at.astimezone(zone).date(), span.last_at.astimezone(zone).date())
        for span in largest
    }
    choices = {project: _choices(days, policy, asked_for) for project, days in histories.items()}
    every = [choice for own, _ in choices.values() for choice in own]
    compared = [period for choice in every for period in (choice.compared, choice.compared.before)]
    buckets = load_buckets(store, zone, [choice.period for choice in every], as_a_whole=compared)
    threshold = policy.thresholds.alert_on_recurring_issues
    issues = issues_by_project(store, {project: buckets[project] for project in histories}, threshold, named)
    shared_annotations = policy_and_rule_annotations(store, zone)
    changes = grouped_by(store.select(ModelChange), "project")
    views = []
    for project, (own, default) in choices.items():
        annotations = sorted([*shared_annotations, *(model_annotation(one, zone) for one in changes[project])])
        views += [
            _view(
                project,
                choice,
                choice == default,
                buckets[project],
                issues[project],
                annotations,
                histories[project].last,
            )
            for choice in own
        ]
    return Views([span.project for span in largest], max(0, len(spans) - MOST_PROJECTS), views)


def _choices(history: Period, policy: Policy, asked_for: Period | None) -> tuple[list[Choice], Choice]:
    """Returns all the choices and the default one, which spans a year at most, since one wrong date can add decades."""
    shorter = [
        Choice(str(days), label, period, period)
        for days, label in _USUAL_DAYS.items()
        if days < history.days
        for period in [Period(history.last - timedelta(days=days - 1), history.last)]
    ]
    whole = Choice(WHOLE, "Whole history", history, Period.ending(history.last, policy.review.frequency))
    if asked_for:
        own = Choice("asked", str(asked_for), asked_for, asked_for)
        return [own, *shorter, whole], own
    return [*shorter, whole], shorter[-1] if len(shorter) == len(_USUAL_DAYS) else whole


def _annotations_in(days: Period, annotations: Sequence[Annotation], newest: date) -> tuple[list[Annotation], int]:
    """Returns those that are marked, and the number of the others. One after the newest session shows at the end."""
    own = [one for one in annotations if one.day >= days.first and min(one.day, newest) <= days.last]
    marked = nlargest(_MOST_ANNOTATIONS, own, key=lambda one: (not one.is_routine, one))
    return sorted(marked), len(own) - len(marked)


def _view(
    project: str | None,
    choice: Choice,
    is_default: bool,
    buckets: Sequence[TimeBucket],
    issues: ProjectIssues,
    annotations: list[Annotation],
    newest: date,
) -> View:
    def tally_in(period: Period) -> Tally:
        return Tally.summed(bucket.tally for bucket in within(buckets, period))

    own = within(buckets, choice.period)
    bars = points_of(own, lambda bucket: bucket.tally.sessions)
    days = Period(own[0].first, min(choice.period.last, max(newest, own[-1].first))) if own else None
    marked, unmarked = _annotations_in(days, annotations, newest) if days else ([], 0)
    patterns, more_patterns = issues.among(joined(bars).met if bars else {})
    return View(
        project=project,
        choice=choice,
        is_default=is_default,
        tally=tally_in(choice.period),
        compared=tally_in(choice.compared),
        before=tally_in(choice.compared.before),
        days=days,
        points={measure: _points(own, measure) for measure in MEASURES.values()},
        bars=bars,
        annotations=marked,
        more_annotations=unmarked,
        patterns=patterns,
        more_patterns=more_patterns,
    )


def _points(buckets: Sequence[TimeBucket], measure: Measure) -> list[TimeBucket]:
    return points_of(buckets, lambda bucket: bucket.tally.of(measure).sessions)
