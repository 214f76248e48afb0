"""The one list of steps, with the integrations plugged in. It does not import Dagster."""

from retro_pipeline.engine.graph import Graph
from retro_pipeline.engine.policy import policy
from retro_pipeline.engine.step import Step
from retro_pipeline.history.evidence_step import transcript_evidence
from retro_pipeline.history.ingest import ingest_step
from retro_pipeline.history.session_steps import deliveries, entries, failures, interventions, sessions
from retro_pipeline.history.text_steps import embeddings, failure_modes, learnings
from retro_pipeline.integrations.crew.parsing.folders import FORMAT as CREW_FORMAT
from retro_pipeline.integrations.crew.steps import CREW_DRAFTS, CREW_SUBTASKS, crew_tasks
from retro_pipeline.integrations.publishers.steps import PUBLISHERS
from retro_pipeline.lessons.hook_index import lesson_index
from retro_pipeline.lessons.source_step import lesson_sources
from retro_pipeline.lessons.steps import lesson_effects, lessons
from retro_pipeline.metrics.alerts import alerts
from retro_pipeline.metrics.application_rates import application_rates
from retro_pipeline.metrics.batches import batches
from retro_pipeline.metrics.comparisons import group_comparison_steps, phase_comparisons
from retro_pipeline.metrics.drift import drift_scores
from retro_pipeline.metrics.kept_code.step import kept_code
from retro_pipeline.metrics.meta_retrospections import meta_retrospections
from retro_pipeline.metrics.model_changes import model_changes
from retro_pipeline.metrics.patterns import pattern_clusters, patterns, recurring_issues
from retro_pipeline.metrics.session_measures import costs, pushback, unbacked_claims
from retro_pipeline.metrics.trends import trends
from retro_pipeline.proposals.decision_times import decision_times
from retro_pipeline.proposals.preferences.steps import preference_signals, preferences
from retro_pipeline.proposals.steps import proposal_step
from retro_pipeline.reflection.steps import reflections
from retro_pipeline.reports.dashboard import dashboard
from retro_pipeline.reports.page import html_report
from retro_pipeline.reports.period_steps import due_reports, weekly_report
from retro_pipeline.rules.audit import rules
from retro_pipeline.rules.enforcement_index import enforcement_index
from retro_pipeline.rules.lesson_occasions import lesson_occasions
from retro_pipeline.rules.occasions import rule_checks
from retro_pipeline.rules.references.step import dead_references
from retro_pipeline.rules.steps import instructions, written_rules
from retro_pipeline.sources.formats import formats_with

FORMATS = formats_with(CREW_FORMAT)
# By the group in which Dagster shows them. Each comes after the steps whose tables it reads.
GROUPS: dict[str, tuple[Step, ...]] = {
    "inputs": (policy, ingest_step(FORMATS)),
    "history": (
        *(
            transcript_evidence,
            sessions,
            failures,
            reflections,
            learnings,
            entries,
            deliveries,
            interventions,
            crew_tasks,
            preference_signals,
        ),
        *(instructions, written_rules, decision_times, embeddings, failure_modes, batches, lesson_sources),
    ),
    "analysis": (
        *(rule_checks, pushback, kept_code, costs, unbacked_claims, model_changes),
        *(trends, drift_scores, application_rates, pattern_clusters, recurring_issues, patterns),
        *(phase_comparisons, *group_comparison_steps(CREW_SUBTASKS), alerts, meta_retrospections),
    ),
    "lessons": (lessons, lesson_effects, lesson_index, lesson_occasions),
    "rules": (dead_references, enforcement_index, rules),
    "review": (preferences, proposal_step(CREW_DRAFTS)),
    "reports": (dashboard, html_report, due_reports, weekly_report),
    "publishing": PUBLISHERS,
}
PIPELINE = Graph([step for steps in GROUPS.values() for step in steps])
# These steps fill the store's tables.
TABLE_STEPS = tuple(step for step in PIPELINE.steps if step.writes)
