"""The commands that answer from the store."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retro_pipeline.cli.completion import table_names
from retro_pipeline.cli.options import AllProjects, Json, Project, days_between, reading
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import write_if_changed, write_output
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.text import clip, listed
from retro_pipeline.core.workspace import Workspace

if TYPE_CHECKING:
    from retro_pipeline.reports.audit import Trail


def report(
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="The first day. Default: one review period back from --until.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day, included. Default: that of the newest session.")
    ] = None,
    format_: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="md|html",
            help="A note in Markdown, or a page. Default: as FILE ends, else md.",
            autocompletion=lambda: ["md", "html"],
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it there, not to standard output.")] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Report on a period, compared with the period before.

    The HTML page has charts, evidence and the sessions, and opens on the period if you name one. In a terminal, without
    --output, it goes to report.html beside the dashboard.

    Example: retro report --since 2026-02-01 --until 2026-02-07

    Example: retro report --format html --output report.html
    """
    from retro_pipeline.orchestration.backlog import has_unfinished_run
    from retro_pipeline.reports.page import render_page
    from retro_pipeline.reports.period_note import render_period
    from retro_pipeline.reports.periods import Period, last_day
    from retro_pipeline.reports.queries.findings import gather_findings
    from retro_pipeline.sources.policy_file import read_policy

    is_html = _is_html(format_, output)
    workspace = Workspace.locate(project, all_projects)
    policy_file = read_policy(workspace)
    policy = policy_file.policy
    first, last = days_between(since, until, policy.zone)
    with reading(workspace) as store:
        last = last or last_day(store, policy.zone, datetime.now(policy.zone))
        period = Period(first, max(first, last)) if first else Period.ending(last, policy.review.frequency)
        if is_html:
            findings = gather_findings(
                workspace, store, policy, policy_file.warnings, period if since or until else None
            )
            text, period = render_page(findings, store, has_unfinished_run(store)), findings.views.opening.choice.period
        else:
            text = render_period(workspace, store, policy, period, is_unfinished=has_unfinished_run(store))
    if output:
        write_output(output := output.expanduser(), text)
    elif is_html and not as_json and sys.stdout.isatty():
        write_if_changed(output := workspace.shown(workspace.page), text)
    if as_json:
        print_json({"since": period.first, "until": period.last, "output": output, "report": text})
    elif output:
        print(f"Wrote {output}", file=sys.stderr)
    else:
        print(text, end="")


def _is_html(format_: str | None, output: Path | None) -> bool:
    if format_ is None:
        return output is not None and output.suffix.lower() in (".html", ".htm")
    if format_.lower() not in ("md", "markdown", "html"):
        raise RetroError(f"--format {format_}: a report comes as md or html.")
    return format_.lower() == "html"


def export(
    table: Annotated[
        str,
        typer.Argument(
            metavar="TABLE",
            help="sessions, learnings, failures, batches, patterns, lessons, deliveries, …",
            autocompletion=table_names,
        ),
    ],
    format_: Annotated[Literal["json", "csv"], typer.Option("--format", help="JSON is an array of objects.")] = "json",
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Print a table.

    In CSV, a text that a spreadsheet would run as a formula gets a leading apostrophe.

    Example: retro export patterns --format csv > patterns.csv
    """
    from retro_pipeline.reports.export import as_csv, column_names, export_rows

    if as_json and format_ == "csv":
        raise RetroError("--json and --format csv ask for different things; give one of them.")
    columns = column_names(table)
    with reading(Workspace.locate(project, all_projects)) as store:
        rows = export_rows(store, table)
    if format_ == "csv":
        print(as_csv(columns, rows), end="")
    else:
        print_json(rows)


def audit(
    identifier: Annotated[
        str, typer.Argument(metavar="ID", help="An alert, batch, pattern, lesson, rule, proposal, session or measure.")
    ],
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Why is this so? Follow an id back to files and lines, with the policy version and the Dagster run.

    The measures are pushback, kept_code, cost, unbacked_claims, success and friction. It also takes the id of a
    preference, a learning, a reflection, a rule finding, a change of model or a logged entry. For an alert, pattern,
    lesson or session, the id's start is enough if it is unique.

    Example: retro audit pushback

    Example: retro audit batch-0007
    """
    from retro_pipeline.reports.audit import Auditor

    workspace = Workspace.locate(project, all_projects)
    with reading(workspace) as store:
        trail = Auditor(workspace, store).follow(identifier.strip())
    if as_json:
        print_json(trail)
    else:
        _print_trail(trail, Commands.from_this_shell(workspace))


def _print_trail(trail: "Trail", commands: Commands) -> None:
    say(trail.summary, lead=f"{trail.kind.capitalize()} {trail.id}:")
    for fact in trail.facts:
        say(commands.within(fact))
    if made := trail.derivation:
        policy = f"policy version {made.policy_version} ({made.policy_id})"
        say(f"Analysed in {made.batch_id} under {policy}, by Dagster run {made.dagster_run_id}.")
    session_id = None
    for line in trail.evidence:
        if line.session_id != session_id:
            session_id = line.session_id
            say(f"({line.batch_id or 'in no batch yet'})", lead=f"\nSession {session_id}")
        say(f"{line.kind.replace('_', ' ')}: {clip(line.text, 400)}", indent=2)
        absence = f" (on {line.sent_by}'s machine)" if line.sent_by else " (the file is gone)"
        say(f"{line.path}:{line.line}{'' if line.file_is_present else absence}", indent=4, wrap=False)
    if trail.related_ids:
        say(listed(trail.related_ids), lead="\nSee also:")
