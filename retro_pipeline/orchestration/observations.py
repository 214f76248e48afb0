"""What no step makes, as nodes of the graph: the policy, the input folders, the rule files and people's decisions.

Each has a data version, so that Dagster marks what reads it as unsynced when it changes.
"""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace, claude_projects, codex_folders
from retro_pipeline.engine.policy import POLICY_FILE
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import RULE_FILES, Input, Step
from retro_pipeline.history.ingest import OTHER_LOGS, RETROSPECTION_FOLDER, TRANSCRIPT_FOLDERS
from retro_pipeline.orchestration.backlog import UnreadFiles, find_unread
from retro_pipeline.orchestration.previews import markdown_value, table_metadata
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.records.bookkeeping import Source
from retro_pipeline.records.schema import Row
from retro_pipeline.reports.filters import code
from retro_pipeline.reports.markdown import escape
from retro_pipeline.rules.loading import loaded_files
from retro_pipeline.rules.statements import stated_texts
from retro_pipeline.rules.written_checks import project_checks
from retro_pipeline.sources import retrospections, transcripts
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.opening import store_or_empty
from retro_pipeline.store.store import Store

DATA_VERSION_TAG = "dagster/data_version"
INPUTS = tuple(dict.fromkeys(one for step in PIPELINE.steps for one in step.inputs))
# Commands write these tables, and no step does.
DECISION_TABLES = tuple(
    dict.fromkeys(row for step in PIPELINE.steps for row in step.reads if row not in PIPELINE.writers)
)
OBSERVED = (*(one.name for one in INPUTS), *(row.table_name for row in DECISION_TABLES))
_FOLDER_OF = {transcripts.FORMAT.name: TRANSCRIPT_FOLDERS, retrospections.FORMAT.name: RETROSPECTION_FOLDER}


@dataclass(frozen=True)
class Observed:
    version: str | None  # None if it is as it was
    metadata: dict[str, Any]


def observed_specs() -> Iterator[dg.AssetSpec]:
    for one in INPUTS:
        yield dg.AssetSpec(one.name, description=one.description, group_name="inputs", kinds={"file"})
    for row in DECISION_TABLES:
        description, metadata = " ".join((row.__doc__ or "").split()), table_metadata(row)
        yield dg.AssetSpec(row.table_name, description=description, group_name="decisions", metadata=metadata)


def build_observer(locate: Callable[[], Workspace]) -> dg.AssetsDefinition:
    """Builds the asset behind the UI's Observe button. It only reads, and so waits for no run."""

    def observe_inputs(context: dg.AssetExecutionContext):  # type: ignore[no-untyped-def]  # noqa: ANN202
        workspace = locate()
        with store_or_empty(workspace) as store:
            found = _observe(workspace, store, find_unread(workspace, store))
        for key in context.selected_asset_keys:
            one = found[name := key.path[0]]
            version = dg.DataVersion(one.version or _last_version(context.instance, name) or "read")
            yield dg.ObserveResult(asset_key=key, metadata=one.metadata, data_version=version)

    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # Dagster's version is capped
        declare = dg.multi_observable_source_asset(specs=list(observed_specs()), can_subset=True)
    observer: dg.AssetsDefinition = declare(observe_inputs)
    return observer


def changed_observations(
    instance: dg.DagsterInstance, workspace: Workspace, store: Store, unread: UnreadFiles | None = None
) -> list[dg.AssetObservation]:
    """Returns an observation for each node whose version Dagster does not have yet.

    Without `unread`, the folders are not searched.
    """
    observations = []
    for name, one in _observe(workspace, store, unread).items():
        last = _last_version(instance, name)
        if (version := one.version or last or "read") != last:
            observations.append(dg.AssetObservation(name, metadata=one.metadata, tags={DATA_VERSION_TAG: version}))
    return observations


def _last_version(instance: dg.DagsterInstance, name: str) -> str | None:
    records = instance.fetch_observations(dg.AssetKey(name), limit=1).records
    return records[0].asset_observation.tags.get(DATA_VERSION_TAG) if records and records[0].asset_observation else None


def _observe(workspace: Workspace, store: Store, unread: UnreadFiles | None) -> dict[str, Observed]:
    versions = store.versions()
    found = {POLICY_FILE.name: _policy_file(workspace), RULE_FILES.name: _rule_files(workspace)}
    found |= {
        row.table_name: Observed(versions.get(row.table_name, "empty"), {"dagster/row_count": store.count(row)})
        for row in DECISION_TABLES
    }
    changed = {_FOLDER_OF.get(name, OTHER_LOGS) for name in unread.formats()} if unread else set()
    for folder, places in _places(workspace).items():
        # One version for all that comes in before the next reading, or a running session would add one every tick.
        version = f"unread since {versions.get(Source.table_name, 'the start')}" if folder in changed else None
        found[folder.name] = Observed(version, {"places": _listing(places)})
    return found


def _places(workspace: Workspace) -> dict[Input, list[Path]]:
    named = [workspace.root / name for name in workspace.read_settings().transcript_folders]
    return {
        TRANSCRIPT_FOLDERS: [*named, claude_projects(), *codex_folders()],
        RETROSPECTION_FOLDER: [] if workspace.all_projects else [workspace.root / RETROSPECTIONS],
        OTHER_LOGS: [workspace.spool, workspace.reflections],
    }


def _policy_file(workspace: Workspace) -> Observed:
    metadata = {"path": dg.MetadataValue.path(workspace.policy), "exists": workspace.policy.exists()}
    try:
        return Observed(read_policy(workspace).policy.policy_id, metadata)
    except RetroError as error:
        return Observed(f"unreadable {digest(error)}", metadata | {"error": str(error)})


def _rule_files(workspace: Workspace) -> Observed:
    files = loaded_files(workspace)
    # Of the policy, only the constraints are rules.
    contents = [part for one in files for part in (stated_texts(one) if one.origin == "policy" else [one])]
    listing = _listing([workspace.root / one.path for one in files])
    return Observed(digest(contents, project_checks(workspace)), {"files": listing})


def _listing(paths: Collection[Path]) -> dg.MarkdownMetadataValue:
    return markdown_value("\n".join(f"- {escape(code(path))}" for path in paths) or "None.")


def input_names(step: Step) -> list[str]:
    """Returns the names of the nodes that a step's asset depends on."""
    decisions = (row.table_name for row in DECISION_TABLES if row in step.reads)
    tables = (table.table_name for table in _table_assets_read(step))
    return [*(one.name for one in step.inputs), *(one.name for one in PIPELINE.parents[step]), *tables, *decisions]


def _table_assets_read(step: Step) -> list[type[Row]]:
    return [table for parent in PIPELINE.parents[step] for table in parent.table_assets if table in step.reads]


def provenance_tags(step: Step, version: str, inputs: Mapping[str, str]) -> dict[str, str]:
    """Returns the version tags that Dagster needs on a materialisation reported from outside the asset's own step."""
    tags = {DATA_VERSION_TAG: version, "dagster/code_version": str(step.version)}
    for name, input_version in inputs.items():
        tags[f"dagster/input_data_version/{name}"] = input_version
        tags[f"dagster/input_event_pointer/{name}"] = "NULL"
    return tags


def input_versions(step: Step, run: Run) -> dict[str, str]:
    versions = {name: one.version for name, one in _observe(run.workspace, run.store, None).items()}
    versions |= {parent.name: PIPELINE.data_version(parent, run.store) for parent in PIPELINE.parents[step]}
    versions |= {table.table_name: PIPELINE.table_version(table, run.store) for table in _table_assets_read(step)}
    return {name: str(versions[name]) for name in input_names(step)}
