"""A project as Dagster's UI sees it, without a server."""

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from retro_pipeline.orchestration.factory import build_definitions


class DagsterProject:
    def __init__(self, instance):
        self.instance = instance
        self.reload()

    def reload(self):
        self.defs = build_definitions()

    def tick(self):
        """The sensor's request, or its reason for making none."""
        context = dg.build_sensor_context(instance=self.instance, definitions=self.defs)
        result = self.defs.resolve_sensor_def("new_sessions").evaluate_tick(context)
        return result.run_requests[0] if result.run_requests else result.skip_message

    def execute(self, job="retrospect", only=None, **options):
        selection = [dg.AssetKey(name) for name in only] if only else None
        return self.defs.resolve_job_def(job).execute_in_process(
            instance=self.instance, asset_selection=selection, raise_on_error=False, **options
        )

    def check(self, asset, name):
        """Runs one check alone."""
        wanted = {dg.AssetCheckKey(dg.AssetKey(asset), name)}
        job = self.defs.resolve_job_def("retrospect").get_subset(asset_selection=set(), asset_check_selection=wanted)
        return job.execute_in_process(instance=self.instance, raise_on_error=False)

    def statuses(self, partition=None):
        """FRESH, STALE or MISSING by the asset's name, as the UI works it out."""
        graph = self.defs.resolve_asset_graph()
        resolver = CachingStaleStatusResolver(self.instance, graph, LoadingContextForTest(self.instance))
        keys = (key for key in graph.materializable_asset_keys if graph.get(key).is_partitioned == bool(partition))
        return {key.path[0]: resolver.get_status(key, partition).value for key in keys}

    def stale(self):
        return {name for name, status in self.statuses().items() if status != "FRESH"}

    def metadata(self, name, partition=None):
        wanted = dg.AssetRecordsFilter(dg.AssetKey(name), asset_partitions=[partition] if partition else None)
        (record,) = self.instance.fetch_materializations(wanted, limit=1).records
        return {key: value.value for key, value in record.asset_materialization.metadata.items()}

    def log(self, result):
        return "\n".join(one.user_message for one in self.instance.all_logs(result.run_id) if not one.dagster_event)


def materialised(result):
    events = result.get_asset_materialization_events()
    return {event.asset_key.path[0] for event in events if not event.materialization.partition}


def checks_of(result):
    return {one.check_name: one for one in result.get_asset_check_evaluations() if one.check_name != "table_contract"}
