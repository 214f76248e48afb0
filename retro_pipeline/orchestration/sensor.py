"""The sensor that starts a run for every N new sessions, and tries again after a run that failed."""

import time
from datetime import UTC, datetime

import dagster as dg

from retro_pipeline.core.files import PRIVATE_FILE
from retro_pipeline.core.locations import SENSOR_TICK
from retro_pipeline.core.text import counted, digest
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.orchestration.backlog import find_unread, measure_backlog
from retro_pipeline.orchestration.derive_batch import derive_batch
from retro_pipeline.orchestration.instance import project_tag
from retro_pipeline.orchestration.jobs import JOB_NAME
from retro_pipeline.orchestration.observations import changed_observations
from retro_pipeline.orchestration.resource import REPORT_TAG, TRIGGER_TAG, RetroProject
from retro_pipeline.orchestration.run_log import failing_on_mistakes, log_level
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.locking import is_running
from retro_pipeline.store.opening import store_or_empty

MOST_ATTEMPTS = 3
WORK_TAG = "retro/work"
_SECONDS_BETWEEN_TICKS = 30
# A run that has not taken the store's lock, and has been silent for this long, died with its process.
_SECONDS_OF_SILENCE = 90
_UNDER_WAY = (dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING)


def build_sensor(project: RetroProject) -> dg.SensorDefinition:
    @dg.sensor(
        job_name=JOB_NAME,
        minimum_interval_seconds=_SECONDS_BETWEEN_TICKS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Starts a run once the policy's number of new sessions is waiting, and retries a failed run. "
        "Each tick also observes the inputs.",
    )
    def new_sessions(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        with failing_on_mistakes():
            return _decide(context.instance, project.workspace())

    return new_sessions


def _decide(instance: dg.DagsterInstance, workspace: Workspace) -> dg.RunRequest | dg.SkipReason:
    ours = project_tag(workspace)
    if workspace.state.is_dir():
        (workspace.state / SENSOR_TICK).touch(PRIVATE_FILE)  # tells the SessionEnd hook to start no run of its own
    if is_running(workspace) or has_live_run(instance, ours):
        return dg.SkipReason("A run is under way.")
    with store_or_empty(workspace) as store:
        unread = find_unread(workspace, store)
        # Reported at once, not with the tick's result, which a broken policy would lose.
        for observation in changed_observations(instance, workspace, store, unread):
            instance.report_runless_asset_event(observation)
        policy = read_policy(workspace).policy
        backlog = measure_backlog(store, unread, policy, datetime.now(UTC))
    last = next(iter(instance.get_runs(dg.RunsFilter(tags=ours), limit=1)), None)
    # Where `derive_batch` has begun its work, the last run is the one that it started.
    failed = last if last and last.is_failure and last.job_name != derive_batch.name else None
    size = policy.automation.meta_retrospect_every_n_sessions
    has_other_work = backlog.has_unfinished_run or backlog.has_more_than_a_tick_can_read or backlog.has_code_to_judge
    if not (backlog.waiting >= size or failed or has_other_work):
        return dg.SkipReason(f"{backlog.waiting} of {counted(size, 'new session')} so far.")

    # New input or a new policy starts the count of attempts afresh.
    work = digest(workspace.root, backlog.files, backlog.waiting, policy.policy_id)
    if failed and (reason := giving_up(instance, work)):
        return reason
    asked_for = {TRIGGER_TAG: "sensor"}
    if failed:
        asked_for = {TRIGGER_TAG: "person"} | {
            tag: failed.tags[tag] for tag in (TRIGGER_TAG, REPORT_TAG) if tag in failed.tags
        }
    tags = {**ours, WORK_TAG: work, **asked_for}
    return dg.RunRequest(run_key=next_run_key(instance, work), tags=tags, run_config=log_level("INFO"))


def giving_up(instance: dg.DagsterInstance, work: str) -> dg.SkipReason | None:
    attempts = instance.get_runs(dg.RunsFilter(tags={WORK_TAG: work}), limit=MOST_ATTEMPTS)
    if sum(run.is_failure for run in attempts) < MOST_ATTEMPTS:
        return None
    return dg.SkipReason(f"{MOST_ATTEMPTS} attempts have failed; see the last run's error. New input tries again.")


def next_run_key(instance: dg.DagsterInstance, work: str) -> str:
    """Returns a run key for the next attempt at this work.

    A failed run uses up its key, so each attempt gets its own.
    """
    return f"{work}-{instance.get_runs_count(dg.RunsFilter(tags={WORK_TAG: work})) + 1}"


def has_live_run(instance: dg.DagsterInstance, ours: dict[str, str]) -> bool:
    """Tells whether a run is queued or under way.

    Call it while the lock is free. It marks the runs that were killed as failed, or they would block the queue.
    """
    is_live = False
    for record in instance.get_run_records(
        dg.RunsFilter(statuses=[*_UNDER_WAY, dg.DagsterRunStatus.QUEUED], tags=ours)
    ):
        run = record.dagster_run
        last_event = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
        heard_at = last_event[0].timestamp if last_event else record.update_timestamp.timestamp()
        if run.status in _UNDER_WAY and time.time() - heard_at > _SECONDS_OF_SILENCE:
            instance.report_run_failed(run, "Its process ended without a result.")
        else:
            is_live = True
    return is_live
