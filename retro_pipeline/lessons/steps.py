"""The steps that keep the lesson ledger and try its lessons."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import counted, digest
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import RULE_FILES, step, whole_policy
from retro_pipeline.lessons.global_lessons import global_lessons_of_others
from retro_pipeline.lessons.ledger import LEDGER, LEDGER_VERSION, LessonLedger, is_gone, read_rules
from retro_pipeline.lessons.ledger_scope import across_the_age_limit, touched_after
from retro_pipeline.lessons.states import files_named
from retro_pipeline.lessons.trials import Trials, TrialSession, TriedLesson, deciding_effect
from retro_pipeline.records.figures import Citation
from retro_pipeline.records.history import Batch, BatchMember, ClusteredFailure, Failure, Session
from retro_pipeline.records.lessons import (
    UNCONTROLLED,
    Delivery,
    Funnel,
    Lesson,
    LessonEffect,
    LessonSource,
    TrialVerdict,
)
from retro_pipeline.store.lookup import LessonIds
from retro_pipeline.store.store import Between, Contains, Store

log = logging.getLogger(__name__)

TRIAL_LOOK_BACK = 5000  # sessions
_IDS_NAMED = 5


def _lessons_whose_files_came_or_went(run: Run) -> set[str]:
    """Returns the lessons whose first missing file is not the one that their stored row names."""
    check = cache(partial(is_gone, run.workspace))
    return {
        lesson_id
        for lesson_id, text, stale in run.store.values(Lesson, "lesson_id text stale", text=Contains("/"))
        if (names := files_named(text)) and [*filter(check, names)][:1] != files_named(stale or "")
    }


@step(
    version=LEDGER_VERSION,
    inputs=(RULE_FILES,),
    reads=LEDGER,
    writes=(Lesson,),
    feedback=(TrialVerdict,),  # a lesson that a trial has judged stays in play, however old it is
    unit="batch",
    settings=whole_policy,
    cache_key=lambda run: digest(read_rules(run.workspace), run.workspace.trusts_clone),
    watches=lambda run: global_lessons_of_others(run.workspace),
)
def lessons(run: Run, checkpoint: Checkpoint) -> int:
    """One row per distinct lesson, with its scope, its state and the reason for it. Opposites, risky advice and
    a clone's lessons stay candidates."""
    moved = _lessons_whose_files_came_or_went(run)
    if checkpoint.is_current and not moved:
        return 0
    with run.store.transaction():
        changed = _update_ledger(run, moved, settled=run.store.first(Batch, batch_number=checkpoint.watermark))
        checkpoint.advance(run.store.highest(Batch, "batch_number"))
    return changed


def _update_ledger(run: Run, moved: set[str], settled: Batch | None) -> int:
    """Derives the lessons that may have changed, and returns how many did.

    `settled` is the last batch whose lessons need no second look.
    """
    store, ledger = run.store, LessonLedger(run.workspace, run.store, run.policy, run.models)
    if settled:
        touched = touched_after(store, settled) | across_the_age_limit(store, ledger.stale_before) | moved
        derived, stored = ledger.lessons_after(touched)
    else:
        derived, stored = ledger.all_lessons(), {lesson.lesson_id: lesson for lesson in store.select(Lesson)}
    for lesson in derived:
        lesson.verdict = stored.get(lesson.lesson_id, lesson).verdict  # a joined column, which must not make it differ
    store.delete(Lesson, lesson_id=stored.keys() - {lesson.lesson_id for lesson in derived})
    store.save(changed := [lesson for lesson in derived if lesson != stored.get(lesson.lesson_id)])
    _tell_of_new_holds(changed, {one.text for one in stored.values() if one.is_delivered})
    return len(changed)


def _tell_of_new_holds(changed: Sequence[Lesson], delivered_so_far: set[str]) -> None:
    if ids := [one.lesson_id for one in changed if one.held == "risky" and one.text in delivered_so_far]:
        log.warning(
            "%s delivered so far will now wait for you, as risky: %s%s. `retro lessons --waiting` says why.",
            counted(len(ids), "lesson"),
            ", ".join(ids[:_IDS_NAMED]),
            " and more" * (len(ids) > _IDS_NAMED),
        )


@all_at_once(
    version=1,
    reads=(Lesson, LessonSource, Delivery, Citation, Session, BatchMember, Failure, ClusteredFailure),
    writes=(LessonEffect, Funnel, TrialVerdict),
)
def lesson_effects(run: Run) -> int:
    """One row per lesson and measure, and for all lessons together: how sessions went with it, beside those that it
    was withheld from at random. Without a hold-out, before and after, which proves nothing."""
    store = run.store
    funnels: list[Funnel] = []
    effects: list[LessonEffect] = []
    if store.first(Delivery):
        trials = _load_trials(store)
        funnels, effects = list(trials.funnels()), trials.effects()
    judged = {lesson_id: deciding_effect(own).verdict for lesson_id, own in grouped_by(effects, "lesson_id").items()}
    verdicts = [
        TrialVerdict(lesson_id=lesson_id, verdict=judged[lesson_id])
        for lesson_id in store.values(Lesson, "lesson_id", lesson_id={*judged})
        if judged[lesson_id] != "too_early"
    ]
    for table, rows in ((Funnel, funnels), (LessonEffect, effects), (TrialVerdict, verdicts)):
        store.delete(table)
        store.insert(rows)
    return len(funnels)


def _load_trials(store: Store) -> Trials:
    sessions = store.select(Session, position=Between(), order_by="-timestamp", limit=TRIAL_LOOK_BACK)[::-1]
    since = sessions[0].timestamp if len(sessions) == TRIAL_LOOK_BACK else None
    logged = store.select(Delivery, drawn_at=Between(since), order_by="drawn_at")
    draws = _under_present_ids(store, [one for one in logged if not one.session_id.startswith(UNCONTROLLED)], sessions)
    failures = grouped_by(store.select(Failure, session_id=[one.session_id for one in sessions]), "session_id")
    tried = store.select(Lesson, lesson_id={draw.item_id for draw in draws})
    origins = dict(store.values(Failure, "pattern_id origin", pattern_id=[p for one in tried for p in one.pattern_ids]))
    sources = store.select(LessonSource, lesson_id=[lesson.lesson_id for lesson in tried])
    lesson_of = {source.learning_key: source.lesson_id for source in sources}
    cited_in: dict[str, set[str]] = defaultdict(set)
    for key, session_id in store.values(Citation, "learning_key session_id", learning_key=list(lesson_of)):
        cited_in[lesson_of[key]].add(session_id)
    for session in sessions:  # another project's lesson has no learning here to cite
        for cited in session.learnings_applied or ():
            cited_in[cited].add(session.session_id)
    authors = grouped_by(sources, "lesson_id")
    return Trials(
        [TrialSession(session, failures[session.session_id]) for session in sessions],
        draws,
        {
            one.lesson_id: TriedLesson(
                patterns={pattern_id: origins[pattern_id] for pattern_id in one.pattern_ids if pattern_id in origins},
                written_in={source.session_id for source in authors[one.lesson_id]},
                cited_in=cited_in[one.lesson_id],
            )
            for one in tried
        },
    )


def _under_present_ids(store: Store, draws: Sequence[Delivery], sessions: Sequence[Session]) -> list[Delivery]:
    ids = LessonIds(store, {draw.item_id for draw in draws})
    projects = {session.session_id: session.project for session in sessions}
    once: dict[tuple[str, str], Delivery] = {}
    for draw in draws:
        draw.item_id = ids.current(draw.item_id, projects.get(draw.session_id))
        if (first := once.setdefault((draw.session_id, draw.item_id), draw)) is not draw:
            # Two lessons that have since become one had a draw each, so the chance of going without is unknown.
            both_withheld = first.withheld and draw.withheld
            once[draw.session_id, draw.item_id] = replace(first, withheld=both_withheld, probability=0)
    return list(once.values())
