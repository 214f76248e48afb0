"""Celery for a team: the executor that queues each workspace, and the worker that takes it.

A task is acknowledged only when it is done. Redis hands out again what has been unacknowledged for too long, and
workers renew their claims, so "too long" is the silence of a dead worker and not the length of a large project.
"""

import logging
import os
import socket
import time
import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg
from celery import Celery, bootsteps
from celery.worker import state
from dagster._core.execution.retries import RetryMode
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task
from redis import RedisError

from retro_pipeline.core.team import Team
from retro_pipeline.orchestration.event_log import keep_connections
from retro_pipeline.store.postgres import holding

log = logging.getLogger(__name__)

RUN_LOCK = "the team's run"
_RENEWALS_PER_TIMEOUT = 5


class _TeamExecutor(CeleryExecutor):  # type: ignore[misc]
    def __init__(self, team: Team) -> None:
        timeout = team.settings.worker_timeout_seconds
        settings = {
            "task_acks_late": True,
            "task_reject_on_worker_lost": True,
            "worker_cancel_long_running_tasks_on_connection_loss": True,
            "worker_max_tasks_per_child": 1,  # a large project's memory and connections go with its process
            "broker_connection_retry_on_startup": True,
            "result_backend_always_retry": True,
            "broker_transport_options": {
                "visibility_timeout": timeout,
                "unacked_restore_interval": timeout / _RENEWALS_PER_TIMEOUT,
                "unacked_restore_throttle": 1,
                "unacked_mutex_expire": timeout,  # a worker may die holding it
            },
        }
        super().__init__(RetryMode.DISABLED, team.broker_url(), team.broker_url(), config_source=settings)
        self._team = team

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        """Executes the plan under a lock, which tells the sensor that the run is alive even if it is silent."""
        with holding(self._team, RUN_LOCK, lambda: log.warning("Another run is under way. Waiting for it to finish.")):
            # dagster-celery registers its task anew for every step.
            warnings.filterwarnings("ignore", "Task name 'execute_plan' is already registered")
            keep_connections(plan_context.instance)
            yield from super().execute(plan_context, execution_plan)


@dg.executor(name="team_celery", requirements=dg.multiple_process_executor_requirements())
def team_executor(context: dg.InitExecutorContext) -> dg.Executor:
    """Builds dagster-celery's executor from the team's folder.

    A run's configuration is stored and shown, so it must hold no password.
    """
    return _TeamExecutor(Team.locate())


class _RenewClaims(bootsteps.StartStopStep):  # type: ignore[misc]
    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timer: Any = None

    def start(self, consumer: Any) -> None:
        channel = consumer.task_consumer.channel
        seconds = channel.visibility_timeout / _RENEWALS_PER_TIMEOUT
        self._timer = consumer.timer.call_repeatedly(seconds, self._renew, (channel,))

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()

    shutdown = stop

    @staticmethod
    def _renew(channel: Any) -> None:
        if claims := {request.message.delivery_tag: time.time() for request in list(state.reserved_requests)}:
            try:
                with channel.conn_or_acquire() as redis:
                    redis.zadd(channel.unacked_index_key, claims, xx=True)
            except RedisError as error:
                log.warning("The claim on a task cannot be renewed: %s", error)


def _app(team: Team) -> Celery:
    return make_app(_TeamExecutor(team).app_args())


def live_workers(team: Team, seconds: float = 1, enough: int | None = None) -> list[str]:
    """Returns the names of the workers that answer within this time."""
    # A pooled connection would stay open in the middle of a read, and every later fork would wait for its answer.
    with _app(team) as app, app.connection_for_write() as connection:
        replies = app.control.ping(timeout=seconds, limit=enough, connection=connection)
    return sorted(name for reply in replies for name in reply)


def work(team: Team) -> None:
    """Runs a Celery worker.

    It takes one workspace at a time in a child process, so that this one is free to renew its claim.
    """
    app = _app(team)
    create_task(app)
    app.steps["consumer"].add(_RenewClaims)
    name = f"retro-{os.getpid()}@{socket.gethostname()}"
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["worker", "--hostname", name, "--concurrency", "1", "--loglevel", "WARNING", *quiet])
