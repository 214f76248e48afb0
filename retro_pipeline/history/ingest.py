"""The step that reads new and changed files into the store."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from retro_pipeline.core.text import counted, digest, printable
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Input, Step, step
from retro_pipeline.history.discovery import Discovery, saving_folders_stamp
from retro_pipeline.history.read_ahead import ReadAhead
from retro_pipeline.history.record_writer import RecordWriter, log_changes
from retro_pipeline.history.stored_events import EVENTS
from retro_pipeline.history.text_limits import may_keep_texts, remove_old_texts
from retro_pipeline.records.bookkeeping import MessageOwner, Progress, SessionChange, Source, StoredRecord
from retro_pipeline.records.decisions import Forgotten
from retro_pipeline.records.events import EVENT_TABLES, Transcript
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.sources import saved_copies
from retro_pipeline.sources.base import Format
from retro_pipeline.sources.formats import RETROSPECTIONS, TRANSCRIPTS
from retro_pipeline.store.store import Between, Store

log = logging.getLogger(__name__)

TRANSCRIPT_FOLDERS = Input(
    "transcript_folders", "The folders with Claude Code's and Codex's transcripts, and those given with --transcripts."
)
RETROSPECTION_FOLDER = Input("retrospection_folder", "The folder .claude/cache/retrospections.")
OTHER_LOGS = Input(
    "other_logs", "The hooks' logs, saved reflections, .learnings, traces.db, /insights facets and claude-crew's runs."
)
INGEST_STEP = "ingested_sources"
_MANY_FILES = 10_000  # asking the disk about each then takes longer than starting a process
_FILES_NAMED = 10


class FileSearch:
    """Searches for a run's input files.

    Create it early, so that other processes read them while this one still loads Dagster.
    """

    def __init__(self, run: Run) -> None:
        saved_copies.reconcile(run.workspace)
        self.folders_stamp = saving_folders_stamp(run.workspace)
        self.discovery = Discovery(run.workspace, run.store, run.policy.timezone)
        self.discovery.read_again(_transcripts_allowed_texts_again(run))
        self.changed_transcripts = self.discovery.changed_files(TRANSCRIPTS)
        readers = run.resource(ReadAhead)
        if self.discovery.known_count >= _MANY_FILES and not run.workspace.all_projects:
            readers.begin_survey(run.workspace, RETROSPECTIONS, run.policy.timezone)
        readers.begin(self.changed_transcripts)


def _transcripts_allowed_texts_again(run: Run) -> list[int]:
    """Returns the transcripts that are stored without texts, and whose texts the policy now allows."""
    without = run.store.values(Transcript, "source_id", has_texts=False) if run.policy.history.keep_texts else []
    ends = run.store.values(Source, "source_id ends_at", source_id=without)
    return [source_id for source_id, ends_at in ends if may_keep_texts(run, ends_at)]


def ingest_step(formats: Sequence[Format]) -> Step:
    """Builds the step that reads these formats, in this order."""

    @step(
        version="1." + digest([(one.name, one.version) for one in formats], length=6),
        inputs=(TRANSCRIPT_FOLDERS, RETROSPECTION_FOLDER, OTHER_LOGS),
        reads=(Forgotten,),
        writes=(Source, StoredRecord, MessageOwner, SessionChange, *EVENTS),
        table_assets=EVENT_TABLES,
        feedback=(Reflection,),
        settings=lambda policy: (policy.timezone, policy.history),
        watches=lambda run: run.resource(FileSearch).folders_stamp,
    )
    def ingested_sources(run: Run, checkpoint: Checkpoint) -> int:
        """One row per input file: transcripts, retrospections and other logs. Only new and changed files are read, none
        is written to, and secrets are masked on the way in."""
        read = _read_changed(run, formats)
        _note_presence(run, run.resource(FileSearch).discovery)
        _log_skipped(run.store)
        with run.store.transaction():
            # No file changes when a session falls idle or a rate limit passes, but its reflection can go on then.
            due = run.store.values(Reflection, "session_id", ask_again_at=Between(None, run.now))
            log_changes(run.store, [*sorted(due), *(emptied := remove_old_texts(run))])
        if emptied:
            log.info(f"Removed the texts of {counted(len(emptied), 'transcript')}, as the policy asks.")
        return read

    return ingested_sources


def has_read_all_recorded(run: Run) -> bool:
    """Tells whether the last run has read every recorded retrospection and reflection.

    Recording one changes its folder, which is quicker to check than all its files.
    """
    last = run.store.first(Progress, step=INGEST_STEP)
    return bool(last and last.watched == digest(saving_folders_stamp(run.workspace)))


def _read_changed(run: Run, formats: Sequence[Format]) -> int:
    search, readers = run.resource(FileSearch), run.resource(ReadAhead)
    discovery, read = search.discovery, 0
    try:
        for format_ in formats:
            if format_ is TRANSCRIPTS:
                changed = search.changed_transcripts
            else:
                readers.begin(changed := discovery.changed_files(format_, readers.take_survey(format_)))
            if changed:
                read += RecordWriter(run, discovery, format_).read(changed)
                new, names = sum(file.is_new for file in changed), _first_of([file.short_path for file in changed])
                log.info(f"Read as {format_.name}: {new:,} new and {len(changed) - new:,} changed. {names}")
    finally:
        readers.stop()
    log.info(f"Found {counted(len(discovery.found), 'input file')}; {len(discovery.found) - read:,} unchanged.")
    return read


def _log_skipped(store: Store) -> None:
    problems = store.values(Source, "path problem", present=True, problem=Between())
    unused = store.values(Source, "path unused_reason", present=True, problem=None, unused_reason=Between())
    for what, found in (("Skipped in whole or part", problems), ("Gave no session", unused)):
        if found:
            causes = _first_of([f"{path}: {cause}" for path, cause in sorted(found)])
            log.info(f"{what}: {counted(len(found), 'file')}. {causes}")


def _first_of(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _FILES_NAMED:,} more"] if len(lines) > _FILES_NAMED else []
    return "".join(f"\n{line}" for line in (*lines[:_FILES_NAMED], *more))


def _note_presence(run: Run, discovery: Discovery) -> None:
    store = run.store
    with store.transaction():
        was_gone = set(store.values(Source, "source_id", present=False))
        if vanished := discovery.missing() - was_gone - {*map(discovery.source_id, discovery.unreadable)}:
            log.info(f"Gone since the last run: {counted(len(vanished), 'file')}. Their sessions stay.")
        store.update(Source, {"present": False}, source_id=vanished)
        store.update(Source, {"present": True}, source_id=was_gone & discovery.found.keys())
        for path, cause in discovery.unreadable.items():
            source_id = discovery.source_id(path)
            source = store.first(Source, source_id=source_id) or Source(
                source_id=source_id,
                path=printable(run.workspace.short_path(path)),
                format="unreadable",
                fingerprint="",
                present=True,
                records=0,
                run_id=run.options.run_id,
            )
            if (source.present, source.problem, source.fingerprint) != (True, cause, ""):
                store.save([replace(source, present=True, problem=cause, fingerprint="")])
