"""The HTML page: the dashboard's findings with charts and filters, in one file that loads nothing else."""

from base64 import b64encode
from collections import defaultdict
from hashlib import sha256

from retro_pipeline.analysis.rates import rate
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import step, whole_policy
from retro_pipeline.lessons.trials import describe_effect
from retro_pipeline.reports.charts import charts_of, forest_of
from retro_pipeline.reports.dashboard import findings_of
from retro_pipeline.reports.lesson_verdict import verdict_of
from retro_pipeline.reports.markup import render, static
from retro_pipeline.reports.queries.findings import FINDINGS, Findings
from retro_pipeline.reports.queries.views import View, Views
from retro_pipeline.reports.rule_sections import rule_sections, summary_of
from retro_pipeline.reports.verdict import UNFINISHED, answers, next_steps, notices, pressing_alerts, scope_line


def render_page(findings: Findings, is_unfinished: bool = False) -> str:
    views = findings.views
    style, script = static("charts.css") + static("page.css"), static("page.js")
    keyed = {_key(view, views): view for view in views.all}
    shown_in: defaultdict[object, list[str]] = defaultdict(list)
    for key, view in keyed.items():
        shown_in[view.project].append(key)
        for one in view.patterns:
            for subject in (one.pattern.pattern_id, *((one.pattern.pattern_id, at) for at in one.examples)):
                shown_in[subject].append(key)
    return render(
        "page.html",
        findings.policy.zone,
        found=findings,
        notices=[*([UNFINISHED] if is_unfinished else []), *notices(findings)],
        scope=scope_line(findings),
        answers=answers(findings),
        alerts=pressing_alerts(findings),
        steps=next_steps(findings),
        views=keyed,
        opening=_key(views.opening, views),
        shown_in=shown_in,
        charts={key: charts_of(view, findings) for key, view in keyed.items()},
        forest=forest_of(findings.lessons),
        style=style,
        script=script,
        # Whatever a browser made of an agent's text, it could load nothing and run nothing.
        content_policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}",
        rate=rate,
        rule_sections=rule_sections(findings.rules, findings.policy.zone),
        rules_summary=summary_of(findings.rules),
        describe_effect=describe_effect,
        verdict_of=verdict_of,
    )


def _key(view: View, views: Views) -> str:
    """The places of its project and its period in the two filters."""
    return f"{[None, *views.projects].index(view.project)}-{views.choices.index(view.choice)}"


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


@step(version=1, reads=FINDINGS, settings=whole_policy)
def html_report(run: Run, checkpoint: Checkpoint) -> int:
    """The page report.html in .claude/retro: the dashboard's findings with charts, evidence and filters by project
    and period. It works offline."""
    return write_if_changed(run.workspace.page, render_page(findings_of(run)))
