"""Programs that drive the definitions as the first release allowed."""

from datetime import UTC, date, datetime

import dagster as dg

from retro_pipeline.orchestration.factory import build_definitions
from retro_pipeline_tests.helpers.dagster_project import materialised

FIRST_ASSETS = """
policy ingested_sources sessions failures reflections learnings entries deliveries crew_tasks preference_signals
instructions embeddings failure_modes batches lesson_sources trends drift_scores application_rates pattern_clusters
recurring_issues patterns phase_comparisons success_factors expertise alerts meta_retrospections lessons lesson_effects
lesson_index preferences proposals dashboard html_report weekly_report qdrant_vectors cypher_graph
""".split()


def test_selecting_the_first_releases_assets_by_name_does_all_the_work(project):
    project.miss_migration(range(5))
    defs = build_definitions()
    result = dg.materialize(defs.assets, resources=defs.resources, selection=FIRST_ASSETS)
    assert materialised(result) == {*FIRST_ASSETS}
    assert "5 sessions" in project.dashboard
    assert [path.name for path in project.workspace.reports.iterdir()] == ["2026-01-05-weekly.md"]


def test_the_schedule_can_be_evaluated_without_a_time():
    defs = build_definitions()
    context = dg.build_schedule_context(repository_def=defs.get_repository_def())
    (request,) = defs.resolve_schedule_def("periodic_report").evaluate_tick(context).run_requests
    assert 7 <= (datetime.now(UTC).date() - date.fromisoformat(request.partition_key)).days < 14
