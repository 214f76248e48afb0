"""The job that derives one past batch again."""

import uuid
from dataclasses import replace

import dagster as dg

from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import Run
from retro_pipeline.metrics.batches import derive_again
from retro_pipeline.orchestration.launch import materialise_in
from retro_pipeline.orchestration.partitions import BATCHES, report_batches
from retro_pipeline.orchestration.resource import RESOURCE_KEY
from retro_pipeline.orchestration.run_log import failing_on_mistakes
from retro_pipeline.store.lookup import find_batch


@dg.op(required_resource_keys={RESOURCE_KEY}, out=dg.Out(dg.Nothing))
def derive_batch_again(context: dg.OpExecutionContext) -> None:
    """Marks the batch's sessions as changed, and starts a run of `retrospect`, so that each asset records its part."""
    run: Run = getattr(context.resources, RESOURCE_KEY)
    with failing_on_mistakes():
        if not context.has_partition_key:
            raise RetroError("Choose the batch as the run's partition, at the top of the Launchpad.")
        if not (batch := find_batch(run.store, context.partition_key)):
            raise RetroError(f"The store has no {context.partition_key}.")
        derive_again(run.store, batch)
        inner = replace(run, options=replace(run.options, run_id=str(uuid.uuid4())))
        materialise_in(context.instance, inner)
    report_batches(context, run, also=batch.batch_number)
    context.log.info(f"{batch.batch_id} and the batches after it were derived again in run {inner.options.run_id}.")
    context.add_output_metadata({"run": dg.MetadataValue.dagster_run(inner.options.run_id)})


@dg.job(partitions_def=BATCHES, executor_def=dg.in_process_executor)
def derive_batch() -> None:
    """Derives the chosen batch again from the stored sessions, under its own policy. The later batches follow, since
    they look back on it. Its members stay."""
    derive_batch_again()
