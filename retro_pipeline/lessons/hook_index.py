"""Decides what hooks may say, and publishes it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import chain, islice, zip_longest

from filelock import FileLock

from retro_pipeline.core.files import PRIVATE_FILE, remove_temporary_files
from retro_pipeline.core.locations import ENDED, RUN_REQUESTED
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.models import Models
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import RULE_FILES, step, whole_policy
from retro_pipeline.history.ingest import has_read_all_recorded
from retro_pipeline.history.loading import RECORDS
from retro_pipeline.hooks.index import EDITING, ERRORS, LESSONS, READING, Item
from retro_pipeline.language.asks import ask_with_rule
from retro_pipeline.language.task_kinds import CHANGES_CODE
from retro_pipeline.lessons.asked_commands import command_asked_for
from retro_pipeline.lessons.conventions import conventions, edits_usually_follow, rarely_needed
from retro_pipeline.lessons.current import CurrentLessons, open_lessons
from retro_pipeline.lessons.error_fixes import known_fixes
from retro_pipeline.lessons.global_lessons import share_global_lessons
from retro_pipeline.lessons.hook_index_file import IndexContent, update_index
from retro_pipeline.lessons.hook_wording import lesson_line
from retro_pipeline.lessons.ledger import LEDGER
from retro_pipeline.lessons.ranking import best_first
from retro_pipeline.records.bookkeeping import SessionChange, Source
from retro_pipeline.records.decisions import Forgotten
from retro_pipeline.records.events import JudgedCheck, ToolCall, Transcript
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import FailureMode
from retro_pipeline.records.lessons import Lesson, TrialVerdict
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.sources import spool
from retro_pipeline.store.store import Store

_BEST_AT_START, _LATEST_RETROSPECTIONS, _OF_EACH = 6, 5, 5
_LOGS_ARE_KEPT = timedelta(days=30)


@contextmanager
def _sole_publisher(workspace: Workspace) -> Iterator[None]:
    """Holds the lock for publishing.

    Each publisher reads everything afresh under this lock, so the last one leaves nothing out.
    """
    workspace.prepare()
    with FileLock(workspace.index_lock, mode=PRIVATE_FILE):
        remove_temporary_files(workspace.index.parent, workspace.index.name)
        yield


@contextmanager
def published(workspace: Workspace) -> Iterator[CurrentLessons]:
    """Publishes the hooks' index outside a run, and yields the lessons as published."""
    with _sole_publisher(workspace), open_lessons(workspace, only_in_play=True) as current:
        _publish(current)
        yield current


@step(
    version=3,
    inputs=(RULE_FILES,),
    reads=(
        *(*LEDGER, *RECORDS, SessionChange, Forgotten, Reflection),
        *(Lesson, TrialVerdict, Pattern, FailureMode, JudgedCheck, ToolCall, Transcript),
    ),
    settings=whole_policy,
)
def lesson_index(run: Run, checkpoint: Checkpoint) -> int:
    """The file that Claude Code's hooks read, .claude/retro/index.db: the lessons that may be delivered, and what fixed
    known errors. Global lessons are shared with the user's other projects."""
    if run.workspace.all_projects:
        return 0
    with _sole_publisher(run.workspace), run.store.transaction():
        # A retrospection may have come in since this run chose its models.
        models = (
            run.models
            if run.models.knows_meaning
            else Models(run.store, run.policy.embedding, offline=True, on_the_side=True)
        )
        current = CurrentLessons(run.workspace, run.store, run.policy, models, True, not has_read_all_recorded(run))
        has_written = _publish(current)
    _tidy_spool(run)
    return has_written


def _publish(current: CurrentLessons) -> bool:
    share_global_lessons(current.workspace, current.lessons)
    lessons = best_first([lesson for lesson in current.lessons if lesson.is_delivered])
    items = {lesson.lesson_id: _item(current.store, lesson) for lesson in lessons}
    signatures, errors = known_fixes(current, items)
    rare, minor = rarely_needed(current.store, lessons)
    items |= {lesson_id: items[lesson_id].but(is_minor=True) for lesson_id in minor}
    moments = (EDITING, READING) if edits_usually_follow(current.store) else (EDITING,)
    for kind, own in (by_kind := conventions(current.lessons)).items():
        signatures |= {f"{moment}|{kind}": [items[one.lesson_id] for one in own] for moment in moments}
    at_the_start = [one for one in lessons if not one.file_kinds and one.lesson_id not in rare]
    cues = [(text, [item]) for lesson_id, item in items.items() for text in current.wordings[lesson_id]]
    automation = current.policy.automation
    content = IndexContent(
        policy_id=current.policy.policy_id,
        holdout_rate=current.policy.experiments.holdout_rate,
        sessions_per_run=automation.meta_retrospect_every_n_sessions if automation.run_after_sessions else 0,
        offline=current.workspace.read_settings().offline_in_background,
        opening=[items[lesson_id] for lesson_id in _opening_lesson_ids(current, at_the_start)],
        signatures=signatures,
        requests=CHANGES_CODE if by_kind else [],
        corpora={LESSONS: cues, ERRORS: errors},
    )
    return update_index(current.workspace.index, content)


def _item(store: Store, lesson: Lesson) -> Item:
    agent = (lesson.agent_id or "").lower() if lesson.scope == "private" else None
    command = command_asked_for(store, ask_with_rule(lesson.text)) if lesson.file_kinds else None
    return Item(lesson.lesson_id, "lesson", lesson_line(lesson, command), agent, lesson.last_session_id)


def _opening_lesson_ids(current: CurrentLessons, lessons: Sequence[Lesson]) -> list[str]:
    """Returns the ids of the lessons for a session's start.

    The best and the latest alternate, so that trimming the list keeps some of both.
    """
    fresh = {lesson.lesson_id: lesson for lesson in lessons if not lesson.stale}
    by_reader = grouped_by(fresh.values(), "agent_id")
    varied = (islice(_one_per_pattern(own), _BEST_AT_START) for own in by_reader.values())
    best = best_first(list(chain.from_iterable(varied)))
    latest = [
        lesson.lesson_id
        for session_id in current.latest_retrospections(_LATEST_RETROSPECTIONS)
        for lesson in best_first([fresh[id_] for id_ in current.written_in(session_id) if id_ in fresh])[:_OF_EACH]
    ]
    in_turn = chain.from_iterable(zip_longest((lesson.lesson_id for lesson in best), latest))
    return list(dict.fromkeys(filter(None, in_turn)))[:100]


def _one_per_pattern(lessons: Sequence[Lesson]) -> Iterator[Lesson]:
    """Skips a lesson whose patterns earlier ones cover, or lessons on the commonest failure would take every place."""
    covered: set[str] = set()
    for lesson in lessons:
        if not lesson.pattern_ids or not covered.issuperset(lesson.pattern_ids):
            covered.update(lesson.pattern_ids)
            yield lesson


def _tidy_spool(run: Run) -> None:
    """Resets the count of ended sessions, and removes the logs that are stored and can never grow again."""
    state, began = run.workspace.state, run.now.timestamp()
    for marker in (state / ENDED).glob("*"):
        if marker.stat().st_mtime <= began:
            marker.unlink(missing_ok=True)
    (state / RUN_REQUESTED).unlink(missing_ok=True)
    for name, fingerprint in run.store.values(Source, "path fingerprint", format=spool.FORMAT.name, present=True):
        path = run.workspace.root / name
        if not path.exists() or began - path.stat().st_mtime < _LOGS_ARE_KEPT.total_seconds():
            continue
        transcript = spool.transcript_named_in(path)
        if fingerprint == spool.FORMAT.fingerprint(path, None) and not (transcript and transcript.exists()):
            path.unlink()
