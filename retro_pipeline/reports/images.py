"""The main charts as image files, for the Markdown dashboard."""

from dataclasses import replace

from retro_pipeline.core.files import write_if_changed
from retro_pipeline.reports import charts
from retro_pipeline.reports.lesson_verdict import verdict_of
from retro_pipeline.reports.markup import render, static
from retro_pipeline.reports.queries.findings import Findings

_NAMES = ("trends", "patterns", "lessons")


def draw_images(findings: Findings) -> dict[str, str]:
    """The SVG of each chart that has something to show, by name."""
    view = findings.views.opening
    listed = {issue.pattern.pattern_id for issue in findings.issues}
    view = replace(view, patterns=[one for one in view.patterns if one.pattern.pattern_id in listed])
    drawn = (
        charts.charts_of(view, findings.history[-1].trend.trends, findings.policy.zone) if findings.history else None
    )
    forest = charts.forest_of(findings.lessons)
    has_something = {
        "trends": drawn and any(plot.points[1:] for plot in drawn.trends),
        "patterns": drawn and view.patterns and view.bars[1:],
        "lessons": forest.rows,
    }
    values = {
        "view": view,
        "drawn": drawn,
        "forest": forest,
        "style": static("charts.css"),
        "verdict_of": verdict_of,
    }
    return {
        name: render("image.svg", findings.policy.zone, name=name, **values) for name in _NAMES if has_something[name]
    }


def write_images(findings: Findings, images: dict[str, str]) -> None:
    for name in _NAMES:
        path = findings.workspace.charts / f"{name}.svg"
        if name in images:
            write_if_changed(path, images[name])
        else:
            path.unlink(missing_ok=True)
