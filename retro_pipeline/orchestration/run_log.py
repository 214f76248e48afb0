"""Brings what the steps log, their progress and their errors into the log of the Dagster run."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import printable
from retro_pipeline.engine.run import ReportProgress

_SECONDS_BETWEEN_LOGS = 10


class _Forwarder(logging.Handler):
    def __init__(self, log: dg.DagsterLogManager) -> None:
        super().__init__(logging.INFO)
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        self._log.log(record.levelno, printable(record.getMessage()))


@contextmanager
def logging_to(log: dg.DagsterLogManager) -> Iterator[None]:
    logger, handler = logging.getLogger("retro_pipeline"), _Forwarder(log)
    level = logger.level
    logger.setLevel(min(logging.INFO, logger.getEffectiveLevel()))
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def log_progress(log: dg.DagsterLogManager) -> ReportProgress:
    last_logged = time.monotonic()

    def report(activity: str, done: int, total: int) -> None:
        nonlocal last_logged
        if time.monotonic() - last_logged > _SECONDS_BETWEEN_LOGS:
            last_logged = time.monotonic()
            log.info(f"{activity}: {done:,} of {total:,}")

    return report


def log_level(level: str) -> dict[str, object]:
    """Returns the run configuration for what a run prints. The UI keeps every event either way."""
    return {"loggers": {"console": {"config": {"log_level": level}}}}


@contextmanager
def failing_on_mistakes() -> Iterator[None]:
    """Turns a RetroError into a failure of the step or the tick, with its message."""
    try:
        yield
    except RetroError as error:
        raise dg.Failure(str(error)) from None
