"""What the store says as it stands, gathered for the dashboard, the page and the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.analysis.application import latest_due
from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.embedding.word_overlap import WORD_OVERLAP
from retro_pipeline.engine.checkpoint import watermarks
from retro_pipeline.engine.models import has_prose
from retro_pipeline.history.loading import RECORDS, TEXTS, latest_sessions
from retro_pipeline.language.pattern_wording import details_of
from retro_pipeline.metrics.alerts import current_alerts
from retro_pipeline.metrics.batch_figures import FIGURES, BatchFigures, load_figures
from retro_pipeline.metrics.batches import latest_batches, with_look_back
from retro_pipeline.metrics.muting import MUTES, muted_subjects
from retro_pipeline.proposals.journal import DECISIONS
from retro_pipeline.records.bookkeeping import PolicyVersion, Progress
from retro_pipeline.records.comparisons import Expertise, PhaseComparison, SuccessFactor
from retro_pipeline.records.costs import ModelCost
from retro_pipeline.records.entries import Entry
from retro_pipeline.records.figures import Alert, Pattern, RecurringIssue, StoredMeta
from retro_pipeline.records.history import Batch, Failure, FailureMode, Learning, Session
from retro_pipeline.records.lessons import Delivery, Funnel, Lesson, LessonEffect, LessonOccasion, TrialVerdict
from retro_pipeline.records.meta_retrospection import MetaRetrospection
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.preferences import Preference, Signal
from retro_pipeline.records.proposals import Instruction, Proposal, RuleFinding
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.records.rules import WrittenRule
from retro_pipeline.reports.periods import Period
from retro_pipeline.reports.queries.lessons import LessonFindings, gather_lessons
from retro_pipeline.reports.queries.measures import MEASURE_DETAILS, MeasureDetails, gather_measures, reads_well
from retro_pipeline.reports.queries.proposals import ProposalFindings, gather_proposals
from retro_pipeline.reports.queries.reflections import ReflectionFindings, gather_reflections
from retro_pipeline.reports.queries.rules import RULE_FINDINGS, RuleFindings, gather_rules
from retro_pipeline.reports.queries.skipped_files import Skipped, account_for_files
from retro_pipeline.reports.queries.spot_check import draw_sample
from retro_pipeline.reports.queries.views import Views, gather_views
from retro_pipeline.store.store import Between, Store

_ISSUES_IN_FULL = 10
_EXAMPLES = 3
# What `gather_findings` reads.
FINDINGS = (
    *(*RECORDS, *TEXTS, *FIGURES, *MUTES, *DECISIONS, PolicyVersion, Batch, FailureMode, Pattern, Alert, StoredMeta),
    *(
        Entry,
        Reflection,
        Instruction,
        PhaseComparison,
        SuccessFactor,
        Expertise,
        Signal,
        Preference,
        Proposal,
        RuleFinding,
    ),
    *(Lesson, LessonEffect, LessonOccasion, Funnel, TrialVerdict, Delivery, *MEASURE_DETAILS, *RULE_FINDINGS),
    WrittenRule,
)


@dataclass(frozen=True)
class Issue:
    pattern: Pattern
    examples: list[Failure]
    is_muted: bool


@dataclass(frozen=True)
class Findings:
    workspace: Workspace
    policy: Policy
    policy_warnings: list[str]
    batch_policies: dict[str, Policy]  # by id; an older batch keeps the policy that it was judged by
    is_synthetic: bool
    lacks_model: bool
    session_count: int
    learning_count: int
    waiting_count: int  # sessions in no batch yet
    undated_count: int
    first_session_at: datetime | None
    sessions: list[Session]  # the latest, oldest first
    files_found: int
    files_used: int
    skipped: list[Skipped]
    history: list[BatchFigures]  # the look-back's batches
    latest: list[BatchFigures]  # the latest full batch and the open one
    latest_meta: MetaRetrospection | None
    alerts: list[Alert]
    issues: list[Issue]  # of those that go on, the costliest and those that an alert names
    more_issues: int
    slips: list[Pattern]  # all that go on and are not muted, the costliest first
    muted: set[str]
    mode_issues: list[RecurringIssue]  # modes that fill one of the latest batches
    resolved: list[Pattern]
    continued: set[str]  # patterns that came back after the look-back, and so under another id
    loose_groups: list[Pattern]  # enough sessions, but alike perhaps by chance
    nearly_recurring: list[Pattern]  # seen again, but in fewer sessions than the threshold
    missed_learnings: list[Learning]
    entries: list[Entry]
    measures: MeasureDetails
    rules: RuleFindings
    lessons: LessonFindings
    reflections: ReflectionFindings
    proposals: ProposalFindings
    experiments: list[PhaseComparison]
    factors: list[SuccessFactor]
    expertise: list[Expertise]
    spot_check: list[Session]
    views: Views


def gather_findings(
    workspace: Workspace,
    store: Store,
    policy: Policy,
    policy_warnings: Sequence[str] = (),
    period: Period | None = None,
) -> Findings:
    """Gathers the current findings. `period` is one to look at beside the usual ones."""
    sessions = latest_sessions(store)
    newest = store.first(Batch, batch_number=watermarks(store)["alerts"])
    history = load_figures(store, with_look_back(store, [newest], LOOK_BACK)) if newest else []
    latest = {batch.batch_number for batch in latest_batches(store)}
    muted = muted_subjects(store)(newest.batch_number) if newest else set()
    recurring = store.select(
        Pattern, session_count=Between(policy.thresholds.alert_on_recurring_issues), order_by="-cost -last_position"
    )
    going_on = [one for one in recurring if one.is_convincing and one.state != "resolved"]
    going_on.sort(key=lambda pattern: (pattern.pattern_id in muted, pattern.is_slip))
    latest_of = {one.title: one for one in sorted(recurring, key=lambda one: one.last_position)}
    continued = {one.pattern_id for one in recurring if one.state == "resolved" and latest_of[one.title] is not one}
    recent_issues = (issue for one in history if one.batch.batch_number in latest for issue in one.issues)
    modes = {one.subject: one for one in recent_issues if one.is_convincing and not one.pattern_id}
    missed = [key for one in latest_due([f.application for f in history]) for key in one.missed_in.values()]
    first, meta = store.first(Session, order_by="timestamp"), store.first(StoredMeta, order_by="-batch_number")
    embedded = store.first(Progress, step="embeddings")
    files, alerts = account_for_files(store), current_alerts(store)
    alerted = {alert.subject for alert in alerts}
    in_full = [one for rank, one in enumerate(going_on) if rank < _ISSUES_IN_FULL or one.pattern_id in alerted]
    return Findings(
        workspace=workspace,
        policy=policy,
        policy_warnings=[*policy_warnings, *_unused_prices(store, policy)],
        batch_policies=dict(
            store.values(PolicyVersion, "policy_id content", policy_id={one.batch.policy_id for one in history})
        ),
        is_synthetic=workspace.read_settings().synthetic,
        lacks_model=bool(embedded and WORD_OVERLAP in embedded.cache_key and has_prose(store)),
        session_count=store.count(Session),
        learning_count=store.count(Learning, origin="reported"),
        waiting_count=store.count(Session, batch_number=None),
        undated_count=store.count(Session, timestamp_is_file_time=True),
        first_session_at=first.timestamp if first else None,
        sessions=sessions,
        files_found=files.found,
        files_used=files.used,
        skipped=files.skipped,
        history=history,
        latest=[figures for figures in history if figures.batch.batch_number in latest],
        latest_meta=meta.document if meta else None,
        alerts=alerts,
        issues=[Issue(one, _examples(store, one), one.pattern_id in muted) for one in in_full],
        more_issues=len(going_on) - len(in_full),
        slips=[one for one in going_on if one.is_slip and one.pattern_id not in muted],
        muted=muted,
        mode_issues=[issue for mode, issue in modes.items() if mode not in muted],
        resolved=[
            one
            for one in recurring
            if one.is_convincing and one.state == "resolved" and one.pattern_id not in continued
        ],
        continued=continued,
        loose_groups=[one for one in recurring if not one.is_convincing and one.state != "resolved"],
        nearly_recurring=store.select(
            Pattern,
            session_count=Between(2, policy.thresholds.alert_on_recurring_issues - 1),
            last_position=Between(newest.last_position - LOOK_BACK if newest else 0),
            order_by="-cost -last_position",
            limit=5,
        ),
        missed_learnings=sorted(
            store.select(Learning, learning_key=missed), key=lambda one: -missed.count(one.learning_key)
        ),
        entries=store.select(Entry, order_by="-logged_at"),
        measures=gather_measures(
            store, [one for one in sessions if one.batch_number], [one for one in recurring if one.is_convincing]
        ),
        rules=gather_rules(store),
        lessons=gather_lessons(store, policy.automation),
        reflections=gather_reflections(store),
        proposals=gather_proposals(store),
        experiments=store.select(PhaseComparison),
        factors=store.select(SuccessFactor, order_by="q_value"),
        expertise=store.select(Expertise, order_by="-estimate"),
        spot_check=draw_sample(sessions, policy.review.sample_rate),
        views=gather_views(store, policy, period, named=alerted | {one.pattern_id for one in in_full}),
    )


def _unused_prices(store: Store, policy: Policy) -> list[str]:
    used = set(store.values(ModelCost, "model")) if policy.prices.models else set()
    unused = [name for name in policy.prices.models if used and name not in used]
    return [f"prices.models.{name} has no effect: no session used a model of that very name." for name in unused]


def _examples(store: Store, pattern: Pattern) -> list[Failure]:
    """The latest failures that show it well, each from another session and in other words."""
    examples: list[Failure] = []
    own = store.select(Failure, pattern_id=pattern.pattern_id, is_quotable=True, order_by="-position ordinal", limit=50)
    commonest = [name for name, _ in details_of(own)[:3]]

    def telling(one: Failure) -> tuple[int, bool]:
        is_typical = any(name in one.description for name in commonest)
        return reads_well(one.description) if one.origin == "pushback" else 0, is_typical

    for failure in sorted(own, key=telling, reverse=True):
        if not any(failure.session_id == one.session_id or failure.description == one.description for one in examples):
            examples.append(failure)
    return examples[:_EXAMPLES]
