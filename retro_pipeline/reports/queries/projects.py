"""What holds for a project whatever the period: its trends, its themes of pushback, and its groups side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from retro_pipeline.analysis.look_back import TREND_LOOK_BACK
from retro_pipeline.analysis.timeline import Timeline
from retro_pipeline.records.comparisons import ModelChange
from retro_pipeline.records.history import Session
from retro_pipeline.records.results import TrendResult
from retro_pipeline.reports.queries.findings import Findings
from retro_pipeline.reports.queries.groups import SideBySide, by_field
from retro_pipeline.reports.queries.measures import ThemeTotal, gather_themes
from retro_pipeline.store.store import Between, Store

_MOST_CHANGES = 5


@dataclass(frozen=True)
class ProjectFindings:
    sessions: list[Session]  # the latest, oldest first
    trends: dict[str, TrendResult]
    themes: list[ThemeTotal]
    model_changes: list[ModelChange]  # the latest first
    groups: dict[str, SideBySide]  # by the field that splits the sessions, where they differ in it


def gather_projects(store: Store, findings: Findings) -> dict[str | None, ProjectFindings]:
    """The key None stands for all projects together, whose findings are those of every other report."""
    overall, trends = findings.measures, findings.history[-1].trend.trends if findings.history else {}
    found: dict[str | None, ProjectFindings] = {
        None: ProjectFindings(
            findings.sessions, trends, overall.themes, overall.model_changes[:_MOST_CHANGES], _groups(findings.sessions)
        )
    }
    for project in findings.views.projects:
        latest = store.select(
            Session, project=project, position=Between(), order_by="-timestamp", limit=TREND_LOOK_BACK
        )
        # Other projects' sessions lie between these, and would shorten the look-back.
        sessions = [replace(one, position=place) for place, one in enumerate(reversed(latest), 1)]
        found[project] = ProjectFindings(
            sessions,
            Timeline(sessions).trends_at(len(sessions)),
            gather_themes(store, [one.session_id for one in sessions if one.follow_ups]),
            store.select(ModelChange, project=project, order_by="-changed_at", limit=_MOST_CHANGES),
            _groups(sessions),
        )
    return found


def _groups(sessions: Sequence[Session]) -> dict[str, SideBySide]:
    """Not by person: pushback says as much about a person's style as about the agent."""
    fields = [
        name for name in ("agent", "model", "project") if len({getattr(one, name) for one in sessions} - {None}) > 1
    ]
    return {name: by_field(sessions, name) for name in fields}
