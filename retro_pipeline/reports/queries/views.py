"""The history as each choice of project and period shows it. The page filters by these, and charts draw them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from heapq import nlargest

from retro_pipeline.analysis.time_buckets import TimeBucket, joined, points_of
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.records.comparisons import ModelChange
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.measures import MEASURES, Measure, Tally
from retro_pipeline.records.policy import Policy
from retro_pipeline.reports.periods import Period, last_day
from retro_pipeline.reports.queries.annotations import Annotation, model_annotation, policy_and_rule_annotations
from retro_pipeline.reports.queries.time_buckets import load_buckets, within
from retro_pipeline.store.store import Between, Store

# These bound the page's size, however long the history is.
MOST_PROJECTS, _MOST_PATTERNS, _MOST_ANNOTATIONS, _MOST_EXAMPLES = 20, 10, 12, 3
_USUAL_DAYS = {7: "Last 7 days", 30: "Last 30 days", 90: "Last 90 days", 364: "Last 52 weeks"}
_WHOLE = "Whole history"


@dataclass(frozen=True)
class Choice:
    label: str
    period: Period
    compared: Period  # the one that is set against the period before; the whole history has none before it


@dataclass(frozen=True)
class Occurrences:
    """Holds a pattern's occurrences in one view."""

    pattern: Pattern
    sessions: int
    examples: list[int]  # the positions of its latest sessions


@dataclass(frozen=True)
class View:
    project: str | None  # None for all
    choice: Choice
    tally: Tally
    compared: Tally
    before: Tally
    days: Period | None  # from its first session on; None without any
    points: dict[Measure, list[TimeBucket]]
    bars: list[TimeBucket]
    annotations: list[Annotation]
    more_annotations: int
    patterns: list[Occurrences]  # those in most sessions
    more_patterns: int

    def sessions_with(self, pattern_id: str) -> int:
        return next(one.sessions for one in self.patterns if one.pattern.pattern_id == pattern_id)


@dataclass(frozen=True)
class Example:
    session: Session
    failure: Failure


@dataclass(frozen=True)
class Views:
    projects: list[str]  # those with most sessions; empty if there is only one
    more_projects: int
    choices: list[Choice]
    all: list[View]
    opening: View
    patterns: list[Pattern]  # those that some view shows: first those that go on, the costliest first
    examples: dict[tuple[str, int], Example]  # by pattern and position

    @property
    def whole(self) -> Tally:
        """The sessions of all projects and times."""
        return self.all[len(self.choices) - 1].tally


def gather_views(store: Store, policy: Policy, asked_for: Period | None = None) -> Views:
    zone = policy.zone
    last, oldest = last_day(store, zone, datetime.now(UTC)), store.first(Session, order_by="timestamp")
    first = min(last, oldest.timestamp.astimezone(zone).date()) if oldest else last
    choices, opening = _choices(Period(first, last), policy, asked_for)
    compared = [period for choice in choices for period in (choice.compared, choice.compared.before)]
    buckets = load_buckets(store, zone, [choice.period for choice in choices], as_a_whole=compared)
    sizes = {name: sum(one.tally.sessions for one in own) for name, own in buckets.items() if name is not None}
    projects = sorted(nlargest(MOST_PROJECTS, sorted(sizes), key=sizes.__getitem__)) if len(sizes) > 1 else []
    often_enough = Between(policy.thresholds.alert_on_recurring_issues)
    recurring = store.select(Pattern, is_convincing=True, session_count=often_enough, order_by="-cost -last_position")
    recurring.sort(key=lambda pattern: pattern.state == "resolved")
    shared_annotations = policy_and_rule_annotations(store, zone)
    changes = grouped_by(store.select(ModelChange), "project")
    views = [
        _view(project, choice, buckets[project], recurring, annotations, last)
        for project in (None, *projects)
        for annotations in [sorted([*shared_annotations, *(model_annotation(one, zone) for one in changes[project])])]
        for choice in choices
    ]
    shown = {one.pattern.pattern_id for view in views for one in view.patterns}
    return Views(
        projects=projects,
        more_projects=max(0, len(sizes) - MOST_PROJECTS),
        choices=choices,
        all=views,
        opening=views[choices.index(opening)],
        patterns=[pattern for pattern in recurring if pattern.pattern_id in shown],
        examples=_examples(store, views),
    )


def _choices(history: Period, policy: Policy, asked_for: Period | None) -> tuple[list[Choice], Choice]:
    """Returns all the choices and the default one, which spans a year at most, since one wrong date can add decades."""
    shorter = [
        Choice(label, period, period)
        for days, label in _USUAL_DAYS.items()
        if days < history.days
        for period in [Period(history.last - timedelta(days=days - 1), history.last)]
    ]
    whole = Choice(_WHOLE, history, Period.ending(history.last, policy.review.frequency))
    if asked_for:
        own = Choice(str(asked_for), asked_for, asked_for)
        return [own, *shorter, whole], own
    return [*shorter, whole], shorter[-1] if len(shorter) == len(_USUAL_DAYS) else whole


def _annotations_in(period: Period, annotations: Sequence[Annotation], newest: date) -> list[Annotation]:
    """Returns the annotations in the period. A change after the newest session shows at the end."""
    return [
        annotation
        for annotation in annotations
        if annotation.day >= period.first and min(annotation.day, newest) <= period.last
    ]


def _view(
    project: str | None,
    choice: Choice,
    buckets: Sequence[TimeBucket],
    recurring: Sequence[Pattern],
    annotations: list[Annotation],
    newest: date,
) -> View:
    def tally_in(period: Period) -> Tally:
        return Tally.summed(bucket.tally for bucket in within(buckets, period))

    own = within(buckets, choice.period)
    bars = points_of(own, lambda bucket: bucket.tally.sessions)
    met = joined(bars).met if bars else {}
    found = [
        Occurrences(pattern, len(positions), positions[-_MOST_EXAMPLES:])
        for pattern in recurring
        if (positions := met.get(pattern.pattern_id))
    ]
    commonest = {one.pattern.pattern_id for one in nlargest(_MOST_PATTERNS, found, key=lambda one: one.sessions)}
    days = Period(own[0].first, min(choice.period.last, max(newest, own[-1].first))) if own else None
    annotations = _annotations_in(choice.period, annotations, newest)
    annotations = [annotation for annotation in annotations if days and annotation.day >= days.first]
    return View(
        project=project,
        choice=choice,
        tally=tally_in(choice.period),
        compared=tally_in(choice.compared),
        before=tally_in(choice.compared.before),
        days=days,
        points={measure: _points(own, measure) for measure in MEASURES.values()},
        bars=bars,
        annotations=annotations[-_MOST_ANNOTATIONS:],
        more_annotations=max(0, len(annotations) - _MOST_ANNOTATIONS),
        patterns=[one for one in found if one.pattern.pattern_id in commonest],
        more_patterns=len(found) - len(commonest),
    )


def _points(buckets: Sequence[TimeBucket], measure: Measure) -> list[TimeBucket]:
    return points_of(buckets, lambda bucket: bucket.tally.of(measure).sessions)


def _examples(store: Store, views: Sequence[View]) -> dict[tuple[str, int], Example]:
    wanted = {(one.pattern.pattern_id, at) for view in views for one in view.patterns for at in one.examples}
    sessions = {one.session_id: one for one in store.select(Session, position={position for _, position in wanted})}
    examples: dict[tuple[str, int], Example] = {}
    for failure in store.select(Failure, session_id=set(sessions), order_by="ordinal"):
        if failure.is_quotable and (key := (failure.pattern_id or "", failure.position or 0)) in wanted:
            examples.setdefault(key, Example(sessions[failure.session_id], failure))
    return examples
