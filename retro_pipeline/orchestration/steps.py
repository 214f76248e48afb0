"""Every step that fills the store, each after those that it needs."""

from retro_pipeline.engine.policy import policy
from retro_pipeline.history.ingest import ingested_sources
from retro_pipeline.history.session_steps import deliveries, entries, failures, sessions
from retro_pipeline.history.text_steps import embeddings, failure_modes, learnings, preference_signals
from retro_pipeline.integrations.crew.steps import crew_tasks
from retro_pipeline.lessons.source_step import lesson_sources
from retro_pipeline.lessons.steps import lesson_effects, lessons
from retro_pipeline.metrics.alerts import alerts
from retro_pipeline.metrics.application_rates import application_rates
from retro_pipeline.metrics.batches import batches
from retro_pipeline.metrics.comparisons import expertise, phase_comparisons, success_factors
from retro_pipeline.metrics.drift import drift_scores
from retro_pipeline.metrics.meta_retrospections import meta_retrospections
from retro_pipeline.metrics.patterns import pattern_clusters, patterns, recurring_issues
from retro_pipeline.metrics.trends import trends
from retro_pipeline.proposals.preferences.steps import preferences
from retro_pipeline.proposals.steps import proposals
from retro_pipeline.reflection.steps import reflections
from retro_pipeline.rules.steps import instructions

READING = (policy, ingested_sources)
HISTORY = (
    sessions,
    failures,
    reflections,
    learnings,
    entries,
    deliveries,
    crew_tasks,
    preference_signals,
    instructions,
    embeddings,
    failure_modes,
    batches,
    lesson_sources,
)
ANALYSIS = (
    trends,
    drift_scores,
    application_rates,
    pattern_clusters,
    recurring_issues,
    patterns,
    phase_comparisons,
    success_factors,
    expertise,
    alerts,
    meta_retrospections,
)
LEDGER = (lessons, lesson_effects)
REVIEW = (preferences, proposals)
STEPS = (*READING, *HISTORY, *ANALYSIS, *LEDGER, *REVIEW)
