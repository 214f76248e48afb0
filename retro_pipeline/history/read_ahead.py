"""Reads many files in other processes, ahead of the one that stores them, and keeps what reflections will need."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path

from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import Run
from retro_pipeline.history.discovery import FileListing, InputFile, list_files_in_worker, read_safely
from retro_pipeline.history.merging import SourcedRecord, merge_session
from retro_pipeline.records.policy import Reflecting
from retro_pipeline.records.session_record import SessionRecord
from retro_pipeline.reflection.context import Event, events_of
from retro_pipeline.reflection.trigger import ReflectionTrigger
from retro_pipeline.sources.base import ClaimMessages, Format, ReadContext, Reading

# For less, starting processes takes longer than it saves.
_FEWEST_FILES = 100
_MOST_WORKERS = 4  # more would only wait for the store, and each may hold a large transcript
_FILES_A_TASK, _TASKS_AHEAD = 10, 150
_BYTES_OF_EVENTS = 100 * 2**20

_Job = tuple[Callable[[Path, ReadContext], Reading], Path, str]


@dataclass
class _Result:
    reading: Reading
    events: bytes | None = None
    claim: tuple[Sequence[str], datetime] | None = None


class ReadAhead:
    def __init__(self, run: Run) -> None:
        run.cleanup.callback(self.stop)
        self._zone, self._reflecting = run.policy.zone, run.policy.reflection
        self._pool: ProcessPoolExecutor | None = None
        self._waiting: deque[Sequence[InputFile]] = deque()
        self._under_way: dict[int, tuple[Future[list[_Result]], int]] = {}
        self._surveys: dict[str, Future[FileListing]] = {}
        self._events: dict[str, bytes] = {}
        self._room = _BYTES_OF_EVENTS

    def begin(self, files: Sequence[InputFile]) -> None:
        """Starts reading the files, which should then be asked for in this order."""
        if len(files) >= _FEWEST_FILES and self._started_pool():
            self._waiting.extend(files[start : start + _FILES_A_TASK] for start in range(0, len(files), _FILES_A_TASK))
            with suppress(BrokenExecutor, OSError):
                self._submit()

    def begin_survey(self, workspace: Workspace, format_: Format, timezone: str | None) -> None:
        if pool := self._started_pool():
            with suppress(BrokenExecutor, OSError):
                self._surveys[format_.name] = pool.submit(list_files_in_worker, workspace, format_, timezone)

    def take_survey(self, format_: Format) -> FileListing | None:
        try:
            return task.result() if (task := self._surveys.pop(format_.name, None)) else None
        except (BrokenExecutor, OSError):
            return None

    def _started_pool(self) -> ProcessPoolExecutor | None:
        workers = min(os.cpu_count() or 1, _MOST_WORKERS)
        if not self._pool and workers > 1 and not multiprocessing.current_process().daemon:
            # A fork need not import anything again, but is only safe on Linux.
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            with suppress(OSError, NotImplementedError):  # a system without shared locks
                self._pool = ProcessPoolExecutor(workers, context, initializer=_become_worker)
        return self._pool

    def read(self, file: InputFile, claim: ClaimMessages) -> Reading:
        result = self._ready(file)
        repeated = claim(*result.claim) if result and result.claim else None
        if not result or repeated:
            context = ReadContext(self._zone, (lambda *_: repeated) if repeated else claim)
            result = _read((file.format.read, file.path, file.short_path), context, self._reflecting_if_room())
        self._events.pop(file.short_path, None)
        if result.events and self._room > 0:
            self._events[file.short_path] = result.events
            self._room -= len(result.events)
        return file.without_forgotten(result.reading)

    def take_events(self, short_path: str) -> list[Event] | None:
        """Returns the events of a transcript that this run has read, if they were kept."""
        packed = self._events.pop(short_path, None)
        return pickle.loads(packed) if packed else None

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = None
        self._waiting.clear()
        self._under_way.clear()
        self._surveys.clear()

    def _reflecting_if_room(self) -> Reflecting | None:
        return self._reflecting if self._room > 0 and self._reflecting.automatic else None

    def _submit(self) -> None:
        while self._pool and self._waiting and len(self._under_way) < _TASKS_AHEAD * _FILES_A_TASK:
            files = self._waiting.popleft()
            jobs = [(file.format.read, file.path, file.short_path) for file in files]
            task = self._pool.submit(_read_apart, jobs, self._zone, self._reflecting_if_room())
            self._under_way |= {file.source_id: (task, place) for place, file in enumerate(files)}

    def _ready(self, file: InputFile) -> _Result | None:
        if file.source_id not in self._under_way:
            return None
        task, place = self._under_way.pop(file.source_id)
        try:
            self._submit()
            return task.result()[place]
        except (BrokenExecutor, OSError):  # a worker was killed, as for want of memory
            self.stop()
            return None


def _become_worker() -> None:
    """Makes this process yield to the run and end with it, since a fork holds the run's lock too."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # collecting what it inherited would copy every page, and could close the run's connections
    if sys.platform != "win32":
        os.nice(10)


def _read_apart(jobs: Sequence[_Job], zone: tzinfo, reflecting: Reflecting | None) -> list[_Result]:
    """Reads files in a worker, which cannot see repeated messages without the store.

    The run reads a file again if it has any.
    """

    def read(job: _Job) -> _Result:
        asked: list[tuple[Sequence[str], datetime]] = []

        def note(message_ids: Sequence[str], ends_at: datetime) -> set[str]:
            asked.append((message_ids, ends_at))
            return set()

        result = _read(job, ReadContext(zone, note), reflecting)
        return replace(result, claim=next(iter(asked), None))

    return [read(job) for job in jobs]


def _read(job: _Job, context: ReadContext, reflecting: Reflecting | None) -> _Result:
    read, path, short_path = job
    result = _Result(reading := read_safely(read, path, context))
    if reading.conversation and reflecting and _is_likely_reflected_on(reading.records[0], reflecting):
        result.events = pickle.dumps(events_of(reading.conversation, short_path))
    reading.conversation = None
    return result


def _is_likely_reflected_on(record: SessionRecord, reflecting: Reflecting) -> bool:
    """Guesses from the transcript alone whether the session will be reflected on. A wrong guess only costs time."""
    return record.kind == "transcript" and bool(
        ReflectionTrigger(reflecting).for_session(merge_session([SourcedRecord(record, "")], ""))
    )
