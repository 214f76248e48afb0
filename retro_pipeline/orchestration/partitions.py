"""The two partitioned assets: a report per period, and a page per batch.

Dagster's bookkeeping for a step costs about 40 ms a partition. So steps work on all that changed at once, and then
report the partitions whose version Dagster does not have. That also restores those that went with a pruned run.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import dagster as dg

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run
from retro_pipeline.orchestration.observations import DATA_VERSION_TAG, input_versions, provenance_tags
from retro_pipeline.orchestration.previews import batch_metadata, document_metadata
from retro_pipeline.records.figures import StoredMeta
from retro_pipeline.records.history import Session, batch_id
from retro_pipeline.records.policy import Frequency, Policy
from retro_pipeline.reports.batch_report import gather_batch_reports
from retro_pipeline.reports.period_steps import weekly_report, written_reports
from retro_pipeline.reports.periods import Period
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.opening import store_or_empty
from retro_pipeline.store.store import Between

BATCHES = dg.DynamicPartitionsDefinition(name="batches")
BATCH_REPORTS = dg.AssetSpec(
    "batch_reports",
    description="One partition per batch: its figures, its whole meta-retrospection, and the files and policy that it "
    "came from. Under Metadata, Plots shows the figures over the batches. To derive one again, choose it in the "
    "Launchpad of the job `derive_batch`.",
    deps=["meta_retrospections"],
    group_name="analysis",
    partitions_def=BATCHES,
)
_LATEST_REPORTED = 120  # partitions; as many as the UI plots
_YEAR = timedelta(days=366)
_MOST_YEARS = 10  # a file's time may be decades off


@dataclass(frozen=True)
class ReportPeriods:
    """Describes the periods that partition the report. They are fixed when the definitions are loaded."""

    frequency: Frequency
    timezone: str
    first_day: date

    @classmethod
    def of(cls, locate: Callable[[], Workspace]) -> "ReportPeriods":
        """Returns the periods from a year ago, or from the first session if that is earlier."""
        now, policy, first = datetime.now(UTC), Policy(), None
        with suppress(RetroError):  # the UI should still open; the sensor and any run name the cause
            policy = read_policy(workspace := locate()).policy
            with store_or_empty(workspace) as store:
                first = store.first(
                    Session, timestamp=Between(now - _MOST_YEARS * _YEAR, now - _YEAR), order_by="timestamp"
                )
        frequency, day = (
            policy.review.frequency,
            (first.timestamp if first else now - _YEAR).astimezone(policy.zone).date(),
        )
        return cls(frequency, getattr(policy.zone, "key", None) or "UTC", Period.around(day, frequency).first)

    def partitions(self) -> dg.TimeWindowPartitionsDefinition:
        """Returns one partition per period, named by its first day. The period under way has one too."""
        cron = {"daily": "0 0 * * *", "weekly": "0 0 * * 1", "monthly": "0 0 1 * *"}[self.frequency]
        return dg.TimeWindowPartitionsDefinition(
            start=str(self.first_day), fmt="%Y-%m-%d", cron_schedule=cron, timezone=self.timezone, end_offset=1
        )


def report_batches(context: dg.OpExecutionContext, run: Run, also: int | None = None) -> None:
    """Reports the latest batches to Dagster as partitions, and `also` an older one."""
    instance, store, name = context.instance, run.store, str(BATCHES.name)
    numbers = {batch_id(number): number for number in range(1, store.highest(StoredMeta, "batch_number") + 1)}
    listed_keys = set(instance.get_dynamic_partitions(name))
    if new := [key for key in numbers if key not in listed_keys]:
        instance.add_dynamic_partitions(name, new)
    for key in listed_keys - numbers.keys():
        instance.delete_dynamic_partition(name, key)
    known = _reported_versions(instance, BATCH_REPORTS.key)
    wanted = {*[*numbers.values()][-_LATEST_REPORTED:], *(numbers[key] for key in known if key in numbers), also or 0}
    derived_by = dict(store.values(StoredMeta, "batch_number run_id", batch_number=wanted))
    changed = sorted(number for number, run_id in derived_by.items() if known.get(batch_id(number)) != run_id)
    for report in gather_batch_reports(store, changed):
        metadata = batch_metadata(run.workspace, report)
        _report(context, BATCH_REPORTS.key, report.meta.batch_id, metadata, {DATA_VERSION_TAG: report.run_id})


def report_periods(context: dg.OpExecutionContext, run: Run) -> None:
    """Reports the files on disk to Dagster as partitions of `weekly_report`."""
    key, frequency = dg.AssetKey(weekly_report.name), run.policy.review.frequency
    known = _reported_versions(context.instance, key)
    own = [(str(day), path) for path, day in written_reports(run.workspace).items() if path.stem.endswith(frequency)]
    versions = ((day, path, report_version(path)) for day, path in own[-_LATEST_REPORTED:])
    if changed := [(day, path, version) for day, path, version in versions if known.get(day) != version]:
        inputs = input_versions(weekly_report, run)
        for day, path, version in changed:
            # An older file was made from inputs that are no longer known, and so shows as unsynced.
            is_new = path.stat().st_mtime >= run.now.timestamp()
            tags = provenance_tags(weekly_report, version, inputs if is_new else dict.fromkeys(inputs, "unknown"))
            _report(context, key, day, document_metadata(path), tags)


def report_version(*paths: Path) -> str:
    return digest(*(path.read_bytes() for path in paths))


def _reported_versions(instance: dg.DagsterInstance, key: dg.AssetKey) -> dict[str, str]:
    kind = dg.DagsterEventType.ASSET_MATERIALIZATION
    found = instance.event_log_storage.get_latest_tags_by_partition(key, kind, [DATA_VERSION_TAG])
    return {partition: tags[DATA_VERSION_TAG] for partition, tags in found.items()}


def _report(
    context: dg.OpExecutionContext, key: dg.AssetKey, partition: str, metadata: dict[str, Any], tags: Mapping[str, str]
) -> None:
    context.log_event(dg.AssetMaterialization(key, partition=partition, metadata=metadata, tags=tags))
