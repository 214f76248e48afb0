"""The HTML page: the findings to explore, with charts, filters and sessions, in one file that loads nothing else."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

from markupsafe import Markup

from retro_pipeline.analysis.rates import rate
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.rule_checks.definition import in_words
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step, whole_policy
from retro_pipeline.lessons.trials import describe_effect
from retro_pipeline.metrics.comparison_wording import agent_name, overall_verdict
from retro_pipeline.proposals.approval.edits import YOURS_TO_MAKE
from retro_pipeline.records.events import JudgedCheck, ToolCall
from retro_pipeline.records.history import Session
from retro_pipeline.records.measures import MEASURES
from retro_pipeline.records.rules import RuleOccasion
from retro_pipeline.reports import charts
from retro_pipeline.reports.dashboard import findings_of
from retro_pipeline.reports.issue_verdict import THEMES, describe_cost
from retro_pipeline.reports.lesson_verdict import verdict_of
from retro_pipeline.reports.markup import render, static
from retro_pipeline.reports.measure_verdict import leading_measures, overall_trend
from retro_pipeline.reports.page_links import Links, address
from retro_pipeline.reports.page_sessions import gather_page_sessions
from retro_pipeline.reports.queries.evidence import Excerpt, examples_in
from retro_pipeline.reports.queries.findings import FINDINGS, Findings
from retro_pipeline.reports.queries.projects import ProjectFindings, gather_projects
from retro_pipeline.reports.queries.proposals import would_change
from retro_pipeline.reports.queries.views import View
from retro_pipeline.reports.rule_sections import summary_of
from retro_pipeline.reports.verdict import UNFINISHED, answers, next_steps, notices, pressing_alerts, scope_line
from retro_pipeline.rules import wording as rule_wording
from retro_pipeline.rules.drafts import latest_breaches
from retro_pipeline.store.store import Store

MOST_BYTES = 4_900_000
_MOST_BYTES_OF_VIEWS = 3_000_000
_BYTES_AROUND = 100_000  # the style, the script and the frame
_MOST_UNCHECKED_RULES, _MOST_SETTLED_PROPOSALS = 300, 20
_SCRIPTS = ("elements.js", "sessions.js", "timeline.js", "navigation.js")


@dataclass(frozen=True)
class _DrawnView:
    key: str  # what the script shows and hides by
    view: View
    charts: charts.Charts | None
    examples: dict[str, list[Excerpt]]


def render_page(findings: Findings, store: Store, is_unfinished: bool = False) -> str:
    projects, views = gather_projects(store, findings), findings.views.all
    numbers = {project: number for number, project in enumerate(projects)}
    drawn = [
        _DrawnView(
            f"{numbers[view.project]}-{view.choice.key}",
            view,
            charts.charts_of(view, projects[view.project].trends, findings.policy.zone),
            examples,
        )
        for view, examples in zip(views, examples_in(store, views), strict=True)
    ]
    while True:
        shown = [one for one in drawn if one.view.project in projects]
        links = Links(_tabs_of_subjects(findings, projects, shown), Commands.from_anywhere(findings.workspace))
        body = _render_findings(findings, store, projects, shown, links)
        if len(body.encode()) <= _MOST_BYTES_OF_VIEWS or len(projects) == 1:
            break
        projects = dict([*projects.items()][: len(projects) * 2 // 3])  # the largest stay
    sessions = gather_page_sessions(
        store,
        findings.policy.zone,
        named=links.named | links.tabs.keys(),
        samples=[one.sessions for one in projects.values()],
        room=MOST_BYTES - _BYTES_AROUND - len(body.encode()),
    )
    style, script = static("charts.css") + static("page.css"), Markup("\n").join(map(static, _SCRIPTS))
    return render(
        "page.html",
        findings.policy.zone,
        found=findings,
        notices=[*([UNFINISHED] if is_unfinished else []), *notices(findings)],
        scope=scope_line(findings),
        projects=[*projects][1:],
        views=shown,
        links=links,
        body=Markup(body),
        sessions=sessions,
        session_data=Markup(f'{{"rows":[{",".join(sessions.rows)}],"timelines":[{",".join(sessions.timelines)}]}}'),
        style=style,
        script=script,
        # Whatever a browser made of an agent's text, it could load nothing and run nothing.
        content_policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}",
    )


def _tabs_of_subjects(
    findings: Findings, projects: Mapping[str | None, ProjectFindings], views: Sequence[_DrawnView]
) -> dict[str, str]:
    rules, proposals = findings.rules, findings.proposals
    settled = [
        *proposals.held[:_MOST_SETTLED_PROPOSALS],
        *(one for one, _ in proposals.approved[:_MOST_SETTLED_PROPOSALS]),
    ]
    unchecked = rules.with_verdict("not_checkable")[:_MOST_UNCHECKED_RULES]
    subjects = {
        "measures": [name for name in MEASURES if findings.views.whole().tally.of(name).sessions],
        "comparisons": [change.change_id for one in projects.values() for change in one.model_changes],
        "issues": [
            *(met.pattern.pattern_id for one in views for met in one.view.patterns),
            *(f"theme-{total.theme}" for one in projects.values() for total in one.themes),
            *(one.subject for one in findings.mode_issues),
        ],
        "rules": [*(one.rule_id for one in (*rules.checked, *unchecked)), *(one.rule_id for one in rules.dead)],
        "proposals": [one.id for one in (*proposals.open, *settled)],
    }
    return {subject: tab for tab, own in subjects.items() for subject in own}


def _render_findings(
    findings: Findings,
    store: Store,
    projects: Mapping[str | None, ProjectFindings],
    views: Sequence[_DrawnView],
    links: Links,
) -> str:
    """Renders every tab but that of the sessions, which gets the room that is left."""
    proposals = [one for one in (*findings.proposals.open, *findings.proposals.held) if one.id in links.tabs]
    breaches = {one.rule_id: latest_breaches(store, one.rule_id) for one in findings.rules.checked if one.broken}
    cited = [
        *(id_ for one in proposals for id_ in one.session_ids),
        *(id_ for one in findings.alerts for id_ in one.session_ids),
        *(breach.session_id for own in breaches.values() for breach in own),
        *(id_ for one in findings.mode_issues for id_ in one.sessions),
        *(total.quote.session_id for one in projects.values() for total in one.themes if total.quote),
    ]
    return render(
        "findings.html",
        findings.policy.zone,
        found=findings,
        projects=projects,
        views=views,
        links=links,
        answers=grouped_by(answers(findings), "topic"),
        alerts=pressing_alerts(findings),
        steps=next_steps(findings),
        cited={one.session_id: one for one in store.select(Session, session_id=cited)},
        breaches=breaches,
        changes={one.id: would_change(findings.workspace, one) for one in proposals},
        forest=charts.forest_of(findings.lessons),
        rules_summary=summary_of(findings.rules),
        rule_wording=rule_wording,
        THEMES=THEMES,
        YOURS_TO_MAKE=YOURS_TO_MAKE,
        **{
            one.__name__: one
            for one in (address, agent_name, charts.gap_plot, describe_cost, describe_effect, in_words)
        },
        **{one.__name__: one for one in (leading_measures, overall_trend, overall_verdict, rate, verdict_of)},
    )


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


@step(
    version=2,
    reads=(*FINDINGS, ToolCall, JudgedCheck, RuleOccasion),
    settings=whole_policy,
    watches=lambda run: Commands.from_anywhere(run.workspace).options,  # the project may have moved
)
def html_report(run: Run, checkpoint: Checkpoint) -> int:
    """The page report.html in .claude/retro: the findings with charts, comparisons and evidence, and the sessions to
    search and open. It works offline."""
    return write_if_changed(run.workspace.page, render_page(findings_of(run), run.store))
