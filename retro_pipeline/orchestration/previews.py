"""What the UI shows of an asset: its columns, its size, and its first rows or its text."""

import re
from contextlib import closing
from pathlib import Path
from textwrap import indent
from typing import Any

import dagster as dg
from pydantic_core import to_json

from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.text import clip
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step
from retro_pipeline.hooks.index import Index
from retro_pipeline.integrations.publishers.steps import PUBLISHERS, destination
from retro_pipeline.lessons.hook_index import lesson_index
from retro_pipeline.records.bookkeeping import PolicyVersion
from retro_pipeline.records.events import EVENT_TABLES
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.results import Rate, TrendResult
from retro_pipeline.records.schema import Row
from retro_pipeline.reports.batch_report import BatchReport, render_batch, render_batch_files
from retro_pipeline.reports.dashboard import dashboard
from retro_pipeline.reports.filters import code
from retro_pipeline.reports.markdown import cell, escape
from retro_pipeline.reports.page import html_report
from retro_pipeline.reports.period_steps import due_reports, written_reports
from retro_pipeline.rules.enforced import enforced_rules
from retro_pipeline.rules.enforcement_index import enforcement_index

_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 8
_LONGEST_DOCUMENT = 20_000
_IMAGE = re.compile(r"^!\[.*\n", re.MULTILINE)  # the UI does not serve files
_ESCAPED_ADDRESS = re.compile(r"(?i)(?:https?\\://|www\\\.)(?:[\w/.?=&%#+:@-]|\\[_.:~&#])*")
_TEXTS_OF_EVENTS = ("text", "target", "output", "added", "removed")
_NEWEST_FIRST = ("cost", "batch_number", "timestamp", "first_used_at")


def markdown_value(text: str) -> dg.MarkdownMetadataValue:
    """Wraps Markdown for Dagster's UI. Addresses are set as code, since the UI makes a link even of an escaped one."""
    return dg.MetadataValue.md(_ESCAPED_ADDRESS.sub(lambda found: " `" + found[0].replace("\\", "") + "` ", text))


def table_metadata(row: type[Row]) -> dict[str, Any]:
    columns = [
        dg.TableColumn(
            column.name,
            column.kind,
            column.description,
            dg.TableColumnConstraints(nullable=column.nullable, other=["key"] if column.key else None),
        )
        for column in row.columns
    ]
    return {"dagster/table_name": row.table_name, "dagster/column_schema": dg.TableSchema(columns)}


def rows_metadata(row: type[Row], run: Run) -> dict[str, Any]:
    rows = _policy_preview(run) if row is PolicyVersion else _preview(run, row)
    return {"dagster/row_count": run.store.count(row), "preview": markdown_value(rows)}


def result_metadata(step: Step, run: Run) -> dict[str, Any]:
    if step.writes:
        return rows_metadata(step.writes[0], run)
    if step is lesson_index:
        return _index_metadata(run.workspace.index)
    if step is enforcement_index:
        lines = [f"- {escape(code(rule.place))}: {rule.mode}" for rule in enforced_rules(run.store)]
        return {"rules": len(lines), "preview": markdown_value("\n".join(lines) or "No rule is enforced.")}
    if step in PUBLISHERS:
        place = destination(step, run)
        return {"preview": markdown_value(f"Goes to {code(place)}." if place else "It is off in the policy.")}
    if step is html_report:
        page = run.workspace.page
        preview = markdown_value(f"Open {code(page)} in a browser.")
        return {"files": 1, "bytes": page.stat().st_size, "path": dg.MetadataValue.path(page), "preview": preview}
    if step is dashboard:
        return {"files": 1, **document_metadata(run.workspace.dashboard)}
    reports = {"files": len(on_disk := written_reports(run.workspace))}
    if step is due_reports:
        newest = "\n".join(f"- {escape(code(path))}" for path in [*on_disk][::-1][:_PREVIEW_ROWS])
        return reports | {"preview": markdown_value(newest or "No period has had a session yet.")}
    return reports


def document_metadata(path: Path) -> dict[str, Any]:
    text = _IMAGE.sub("", path.read_text("utf-8", "replace"))
    # Cut between lines: half a line could leave an agent's text outside its backticks.
    shown = text[: text.rfind("\n", 0, _LONGEST_DOCUMENT)]
    return {"path": dg.MetadataValue.path(path), "preview": markdown_value(shown)}


def batch_metadata(workspace: Workspace, report: BatchReport) -> dict[str, Any]:
    """Returns the metadata of a batch's partition. The UI plots each number in it over the batches."""
    meta, command = report.meta, Commands.from_its_folder(workspace)
    return {
        "meta_retrospection": markdown_value(render_batch(report, command)),
        "files": markdown_value(render_batch_files(report, command)),
        "policy": markdown_value(_policy_text(report.policy)),
        **report.figures,
        "json": dg.MetadataValue.json(meta.model_dump(mode="json")),
        "path": dg.MetadataValue.path(workspace.meta_retrospections / f"{meta.batch_id}.json"),
    }


def _policy_text(policy: Policy) -> str:
    """Shows the policy's differences from the defaults as an indented code block, which no text in it can end."""
    settings = policy.model_dump_json(indent=2, exclude_defaults=True)
    block = (
        "Every key has its default."
        if settings == "{}"
        else f"It differs from the defaults in:\n\n{indent(settings, '    ')}"
    )
    return f"Version {escape(policy.version)} (`{policy.policy_id}`). {block}"


def _policy_preview(run: Run) -> str:
    return f"**In force:** {_policy_text(run.policy)}\n\n**Last added:**\n\n{_preview(run, PolicyVersion)}"


def _index_metadata(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {"preview": markdown_value("There is none: hooks read only each project's own index.")}
    with closing(Index(str(path))) as index:
        lines = [f"- {escape(item.line.removeprefix('- '))}" for item in index.opening[:_PREVIEW_ROWS]]
        preview = markdown_value("\n".join(lines) or "No lesson comes at a session's start.")
        return {"path": dg.MetadataValue.path(path), "lessons": index.lessons, "preview": preview}


def _preview(run: Run, row: type[Row]) -> str:
    names = [column.name for column in row.columns if column.kind != "bytes" and column.is_stored]
    # Dagster's history is out of reach of `retro forget` and of the policy's limit on texts.
    names = [name for name in names if row not in EVENT_TABLES or name not in _TEXTS_OF_EVENTS]
    order = next((f"-{name}" for name in _NEWEST_FIRST if name in names), "")
    with run.store.joining_only(()):  # what later steps add is not this asset's
        rows = run.store.select(row, order_by=order, limit=_PREVIEW_ROWS)
    names = names[:_PREVIEW_COLUMNS]
    lines = [names, ["---"] * len(names), *([_shown(getattr(one, name)) for name in names] for one in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else "No rows."


def _shown(value: Any) -> str:
    if isinstance(value, TrendResult):
        value = f"{value.verdict}, {value.overall}"
    elif not isinstance(value, str | Rate | None):
        value = to_json(value).decode().strip('"')
    return cell(clip("" if value is None else str(value), 70))
