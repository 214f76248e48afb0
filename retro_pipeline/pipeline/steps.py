"""Every step that fills the store, each after those that it needs."""

from retro_pipeline.pipeline import (
    alert_steps,
    batch_steps,
    comparison_steps,
    crew_runs,
    figure_steps,
    ingest,
    instruction_step,
    lesson_placing,
    lesson_steps,
    pattern_steps,
    policy_step,
    preference_step,
    proposal_step,
    reflection_step,
    session_steps,
    text_steps,
)

READING = (policy_step.policy, ingest.ingested_sources)
HISTORY = (
    session_steps.sessions,
    session_steps.failures,
    reflection_step.reflections,
    text_steps.learnings,
    session_steps.entries,
    session_steps.deliveries,
    crew_runs.crew_tasks,
    text_steps.preference_signals,
    instruction_step.instructions,
    text_steps.embeddings,
    text_steps.failure_modes,
    batch_steps.batches,
    lesson_placing.lesson_sources,
)
ANALYSIS = (
    figure_steps.trends,
    figure_steps.drift_scores,
    figure_steps.application_rates,
    pattern_steps.pattern_clusters,
    pattern_steps.recurring_issues,
    pattern_steps.patterns,
    comparison_steps.phase_comparisons,
    comparison_steps.success_factors,
    comparison_steps.expertise,
    alert_steps.alerts,
    alert_steps.meta_retrospections,
)
LEDGER = (lesson_steps.lessons, lesson_steps.lesson_effects)
REVIEW = (preference_step.preferences, proposal_step.proposals)
STEPS = (*READING, *HISTORY, *ANALYSIS, *LEDGER, *REVIEW)
