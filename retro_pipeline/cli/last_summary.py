"""Keeps what the last run printed, so that a run with nothing new can say it again at once."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from retro_pipeline.cli.summary import Summary
from retro_pipeline.core.file_stamps import ConsultedFiles, file_stamp
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.orchestration.last_run import last_complete_run
from retro_pipeline.orchestration.watched_files import inputs_stamp, outputs_stamp


def stamp_before(workspace: Workspace, offline: bool) -> str | None:
    """Returns a hash of all that a run would begin with; None where that cannot be told quickly."""
    stamp = inputs_stamp(workspace) if workspace.is_a_project else None
    return stamp and digest(stamp, offline, Path.cwd() if workspace.read_settings().synthetic else "", length=24)


def _stamp_after(workspace: Workspace) -> str | None:
    store, outputs = last_complete_run(workspace), outputs_stamp(workspace)
    return store and outputs and digest(store, outputs, length=24)


def keep_summary(
    workspace: Workspace, summary: Summary, before: str, consulted: ConsultedFiles, until: datetime
) -> None:
    """It holds `until` then, unless the stamp from `before` the run, a consulted file or a result changes."""
    if after := _stamp_after(workspace):
        terms = {"before": before, "after": after, "consulted": consulted, "until": until.timestamp()}
        write_if_changed(workspace.last_summary, json.dumps(terms | {"summary": asdict(summary)}))


def summary_that_holds(workspace: Workspace, offline: bool) -> Summary | None:
    """Returns the last run's summary, if a run now would find nothing to do and say the same."""
    try:
        kept = json.loads(workspace.last_summary.read_bytes())
        holds = (
            datetime.now(UTC).timestamp() < kept["until"]
            and kept["after"] == _stamp_after(workspace)
            and all(file_stamp(path) == stamp for path, stamp in dict(kept["consulted"]).items())
            and kept["before"] == stamp_before(workspace, offline)
        )
        return Summary.from_json(kept["summary"]) if holds else None
    except (OSError, ValueError, KeyError, TypeError):  # there is none, or another version wrote it
        return None


@contextmanager
def noting_warnings() -> Iterator[set[str]]:
    """Collects the warnings that are logged within the block."""
    noted: set[str] = set()

    class Noting(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            noted.add(record.getMessage())

    logger = logging.getLogger("retro_pipeline")
    logger.addHandler(handler := Noting(logging.WARNING))
    try:
        yield noted
    finally:
        logger.removeHandler(handler)
