"""The step that judges what became of the code that sessions wrote."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path

from retro_pipeline.core.checkouts import WorkTree, work_tree_around
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import digest
from retro_pipeline.engine.checkpoint import Checkpoint, watermarks
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import HeadStart, step
from retro_pipeline.metrics.kept_code import notes
from retro_pipeline.metrics.kept_code.git_history import history_stamp
from retro_pipeline.metrics.kept_code.repository import NoRepository, Repository, Work
from retro_pipeline.metrics.kept_code.written_lines import Command, written_files
from retro_pipeline.records.bookkeeping import SessionChange, Source, StoredRecord
from retro_pipeline.records.events import FileEdit, ToolCall, Transcript
from retro_pipeline.records.history import BatchMember, Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.store.store import Between, Store

WAITING_TIME = timedelta(days=7)
_TRANSCRIPTS = ["transcript", "subagent"]
_SESSIONS_AT_ONCE, _MOST_SESSIONS_AHEAD = 100, 1000  # their lines wait in memory


def sessions_come_due(store: Store, now: datetime) -> list[str]:
    """Returns the sessions whose seven days have passed since they were last looked at."""
    return store.values(KeptCode, "session_id", note=notes.TOO_EARLY, due_at=Between(None, now))


def next_coming_due(store: Store) -> datetime | None:
    return min(store.values(KeptCode, "due_at", note=notes.TOO_EARLY, due_at=Between()), default=None)


def _checkout_of(run: Run, project_root: str | None) -> WorkTree | None:
    if run.workspace.is_a_project:
        return work_tree_around(str(run.workspace.root))
    is_here = project_root and os.path.isabs(project_root) and os.path.isdir(project_root)  # noqa: PTH112, PTH117
    return work_tree_around(project_root) if project_root and is_here and not run.workspace.team else None


def _repositories_stamp(run: Run) -> list[str]:
    if not run.store.first(FileEdit):
        return []
    roots = [None] if run.workspace.is_a_project else run.store.values(StoredRecord, "project_root", kind=_TRANSCRIPTS)
    return [history_stamp(one) for one in sorted({*filter(None, (_checkout_of(run, root) for root in roots))})]


def _begin_judging(run: Run) -> None:
    """Starts judging the changed sessions in another process. That needs only their edits, and git."""
    store = run.store
    if not (changed := _changed_sessions(store, watermarks(store)[kept_code.name])):
        return
    ends = dict(store.values(Source, "source_id ends_at", ends_at=Between()))
    files = store.values(Transcript, "session_id source_id", session_id=changed)
    times = {session_id: ends[source_id] for session_id, source_id in sorted(files) if source_id in ends}
    stored = {row.session_id: row for row in store.select(KeptCode, session_id=changed)}
    groups = _by_checkout(run, dict(sorted(times.items(), key=itemgetter(1))[:_MOST_SESSIONS_AHEAD]))
    if work := {checkout: _load(store, ids, stored)[0] for checkout, ids in groups.items() if checkout}:
        run.begin_in_background(_judge_all, work, run.now, run.workspace.commit_cache, digest(_repositories_stamp(run)))


def _judge_all(
    work: Mapping[WorkTree, Sequence[Work]], now: datetime, cache_folder: Path, stamp: str
) -> tuple[str, dict[str, KeptCode]]:
    """Returns the stamp that the repositories had before, and the rows by session."""
    rows: list[KeptCode] = []
    for checkout, sessions in work.items():
        with closing(Repository(checkout, now, cache_folder)) as repository:
            for start in range(0, len(sessions), _SESSIONS_AT_ONCE):
                rows += repository.judge(sessions[start : start + _SESSIONS_AT_ONCE])
    return stamp, {row.session_id: row for row in rows}


@step(
    version=1,
    reads=(SessionChange, Source, StoredRecord, Transcript, FileEdit, ToolCall, Session, BatchMember),
    writes=(KeptCode,),
    unit="revision",
    watches=_repositories_stamp,
    runs_on_demand=True,
    head_start=HeadStart(FileEdit, _begin_judging),
)
def kept_code(run: Run, checkpoint: Checkpoint) -> int:
    """One row per session that wrote code: how many of its lines were committed, and how many were on the default
    branch seven days after it ended. Lines are matched by content, so a squash, a move or a reformatting is no loss."""
    store, revision = run.store, run.store.highest(SessionChange, "revision")
    changed = _changed_sessions(store, checkpoint.watermark) if revision > checkpoint.watermark else set()
    stamp, (stamp_ahead, rows_ahead) = digest(_repositories_stamp(run)), run.from_background(_judge_all) or ("", {})
    judged, has_git_changed = rows_ahead if stamp_ahead == stamp else {}, checkpoint.progress.watched != stamp
    doubtful = store.values(KeptCode, "session_id") if has_git_changed else sessions_come_due(store, run.now)
    stored = {row.session_id: row for row in store.select(KeptCode, session_id={*changed, *doubtful})}
    redone, rows = set(changed), []
    times = dict(store.values(Session, "session_id timestamp", session_id={*changed, *doubtful}))
    for checkout, session_ids in _by_checkout(run, times).items():
        with closing(
            Repository(checkout, run.now, run.workspace.commit_cache) if checkout else NoRepository()
        ) as repository:
            due = [one for one in session_ids if one in changed or not repository.would_judge_the_same(stored[one])]
            redone.update(due)
            rows += [judged[one] for one in due if one in judged]
            for chunk in run.in_chunks([one for one in due if one not in judged], _SESSIONS_AT_ONCE, "kept code"):
                work, settled = _load(store, chunk, stored)
                rows += [*settled, *repository.judge(work)]
    if redone or revision != checkpoint.watermark:
        with store.transaction():
            _save_changes(store, checkpoint, [stored[one] for one in redone if one in stored], rows)
            checkpoint.advance(revision)
    return len(rows)


def _changed_sessions(store: Store, watermark: int) -> set[str]:
    """Starts from the sessions that have a transcript or a row, so that retrospections cost nothing."""
    known = {*store.values(StoredRecord, "session_id", kind=_TRANSCRIPTS), *store.values(KeptCode, "session_id")}
    return set(store.values(SessionChange, "session_id", session_id=known, revision=Between(watermark + 1)))


def _by_checkout(run: Run, times: Mapping[str, datetime]) -> dict[WorkTree | None, list[str]]:
    """Groups the sessions by their repository, in the order of these times, in which neighbours need the same files."""
    roots = run.store.values(StoredRecord, "session_id kind project_root", session_id=[*times], kind=_TRANSCRIPTS)
    checkouts = {root: _checkout_of(run, root) for root in {root for _, _, root in roots}}
    chosen: dict[str, WorkTree | None] = {}
    for session_id, _, root in sorted(
        roots, key=lambda one: (times[one[0]], one[0], one[1] == "subagent", one[2] or "")
    ):
        chosen[session_id] = chosen.get(session_id) or checkouts[root]
    groups = defaultdict(list)
    for session_id, checkout in chosen.items():
        groups[checkout].append(session_id)
    return groups


def _load(store: Store, session_ids: Sequence[str], stored: dict[str, KeptCode]) -> tuple[list[Work], list[KeptCode]]:
    """Returns the work of the sessions that wrote code, and the rows of those that cannot be judged here."""
    work: list[Work] = []
    settled = []
    by_session = grouped_by(store.select(StoredRecord, session_id=[*session_ids], kind=_TRANSCRIPTS), "session_id")
    for session_id in session_ids:
        records, old = [row.record for row in by_session[session_id]], stored.get(session_id)
        if shared := [record.kept_code for record in records if record.kept_code]:
            counts = max(shared, key=lambda one: (one.lines_kept is not None, one.lines_written))
            note = notes.NOT_JUDGED_BY_SENDER if counts.lines_kept is None else None
            settled.append(KeptCode(session_id=session_id, note=note, **counts.model_dump()))
        elif old and any(record.has_lost_texts for record in records):
            settled.append(replace(old, note=notes.NO_TEXTS) if old.lines_kept is None else old)
        else:
            work += _work_of(store, session_id, max(one.last_active_at or one.timestamp for one in records))
    return work, settled


def _work_of(store: Store, session_id: str, ended_at: datetime) -> Iterator[Work]:
    """Yields what the session wrote, or nothing if it left no line standing."""
    directories = dict(store.values(Transcript, "source_id directory", session_id=session_id))
    if not (edits := store.select(FileEdit, source_id=[*directories])):
        return
    calls = store.values(ToolCall, " ".join(Command._fields), source_id=[*directories], action="shell", status="ok")
    files = written_files(edits, map(Command._make, calls), directories)
    if lines := sum(len(file.standing) for file in files.values()):
        first_edit_at = min((edit.at for edit in edits if edit.at), default=ended_at)
        due_at = ended_at + WAITING_TIME
        yield Work(
            KeptCode(session_id=session_id, lines_written=lines, first_edit_at=first_edit_at, due_at=due_at), files
        )


def _save_changes(store: Store, checkpoint: Checkpoint, old: Collection[KeptCode], new: Collection[KeptCode]) -> None:
    """Writes only the rows that differ, and sets the later steps back to the first batch whose figures do."""
    before = {row.session_id: row for row in old}
    store.delete(KeptCode, session_id=before.keys() - {row.session_id for row in new})
    store.save([row for row in new if row != before.get(row.session_id)])
    old_figures, new_figures = (
        {(one.session_id, one.lines_written, one.lines_kept) for one in rows} for rows in (old, new)
    )
    affected = {session_id for session_id, _, _ in old_figures ^ new_figures}
    if batch_numbers := store.values(BatchMember, "batch_number", session_id=affected):
        checkpoint.rewind_children(min(batch_numbers))
