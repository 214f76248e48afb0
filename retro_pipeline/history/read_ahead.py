"""Reads many files in other processes, ahead of the one that stores them."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.processes import worker_pool
from retro_pipeline.engine.run import Run
from retro_pipeline.history.discovery import FileListing, InputFile, list_files_in_worker, read_safely
from retro_pipeline.records.events import Transcript
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import Format, ReadContext, Reading

# For less, starting processes takes longer than it saves.
_FEWEST_FILES, _FEWEST_BYTES = 100, 100_000
_MOST_WORKERS = 4  # more would only wait for the store, and each may hold a large transcript
_FILES_A_TASK = 10
_FILES_AHEAD, _TRANSCRIPTS_AHEAD = 1500, 100  # a transcript's events wait in memory

_Job = tuple[Callable[[Path, ReadContext], Reading], Path, ReadContext]


class ReadAhead:
    def __init__(self, run: Run) -> None:
        run.cleanup.callback(self.stop)
        self._zone, self._store = run.policy.zone, run.store
        self._pool: ProcessPoolExecutor | None = None
        self._waiting: deque[Sequence[InputFile]] = deque()
        self._under_way: dict[int, tuple[Future[list[Reading]], int]] = {}
        self._surveys: dict[str, Future[FileListing]] = {}

    def begin(self, files: Sequence[InputFile]) -> None:
        """Starts reading the files, which should then be asked for in this order."""
        are_many = len(files) >= _FEWEST_FILES
        if (are_many or sum(file.size for file in files) >= _FEWEST_BYTES) and self._started_pool():
            size = _FILES_A_TASK if are_many else 1
            self._waiting.extend(files[start : start + size] for start in range(0, len(files), size))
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
        self._pool = self._pool or worker_pool(_MOST_WORKERS)
        return self._pool

    def read(self, file: InputFile, from_the_start: bool = False) -> Reading:
        """Returns what the file holds, from a worker process if one has read it.

        A transcript is read on from where the last run stopped, and still has the messages that it repeats.
        """
        ready = self._ready(file)
        if ready and not from_the_start:
            return ready
        return read_safely(*self._job(file, None if from_the_start else self._cursors([file]).get(file.source_id)))

    def _cursors(self, files: Sequence[InputFile]) -> dict[int, str | None]:
        known = [file.source_id for file in files if not file.is_new and file.format.name == transcripts.FORMAT.name]
        return dict(self._store.values(Transcript, "source_id cursor", source_id=known))

    def _job(self, file: InputFile, cursor: str | None) -> _Job:
        return file.format.read, file.path, ReadContext(self._zone, cursor=cursor)

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = None
        self._waiting.clear()
        self._under_way.clear()
        self._surveys.clear()

    def _submit(self) -> None:
        while self._pool and self._waiting:
            are_transcripts = self._waiting[0][0].format.name == transcripts.FORMAT.name
            if len(self._under_way) >= (_TRANSCRIPTS_AHEAD if are_transcripts else _FILES_AHEAD):
                break
            files = self._waiting.popleft()
            cursors = self._cursors(files)
            task = self._pool.submit(_read_all, [self._job(file, cursors.get(file.source_id)) for file in files])
            self._under_way |= {file.source_id: (task, place) for place, file in enumerate(files)}

    def _ready(self, file: InputFile) -> Reading | None:
        if file.source_id not in self._under_way:
            return None
        task, place = self._under_way.pop(file.source_id)
        try:
            self._submit()
            return task.result()[place]
        except (BrokenExecutor, OSError):  # a worker was killed, as for want of memory
            self.stop()
            return None


def _read_all(jobs: Sequence[_Job]) -> list[Reading]:
    return [read_safely(*job) for job in jobs]
