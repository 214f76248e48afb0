"""The step that finds how often an earlier learning was applied when it was due."""

from collections.abc import Mapping, Sequence

from retro_pipeline.analysis.application import LearningPool, Ledger, assess_application
from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.analysis.session_texts import SessionTexts
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.run import Run
from retro_pipeline.history.loading import TEXTS, at_positions, load_texts
from retro_pipeline.metrics.batches import numbers, positions, with_look_back
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.figures import Application, Citation
from retro_pipeline.records.history import AppliedLearning, Batch, BatchMember, Learning
from retro_pipeline.records.lessons import Delivery, LessonSource
from retro_pipeline.store.lookup import LessonIds
from retro_pipeline.store.queries import latest_learnings
from retro_pipeline.store.store import Between, Store


def _mark_applied(run: Run) -> None:
    cited, marked = ({*run.store.values(table, "learning_key")} for table in (Citation, AppliedLearning))
    run.store.delete(AppliedLearning, learning_key=marked - cited)
    run.store.insert([AppliedLearning(learning_key=key) for key in cited - marked])


@per_batch(
    version=1,
    reads=(*TEXTS, BatchMember, Delivery, LessonSource, StoredVector),
    writes=(Application, Citation, AppliedLearning),
    finish=_mark_applied,
)
def application_rates(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch: of the sessions to which an earlier learning was delivered, or that one matches, the share
    that applied one. Sessions whose source does not record application stay out."""
    store = run.store
    loaded = load_texts(store, position=positions(chunk))
    due: dict[str, Learning | None] = {}
    if recording := [texts for texts in loaded if texts.session.learnings_applied is not None]:
        first = chunk[0].first_position
        # The agent never saw a reflection's learning, so one is due only where it was delivered.
        before = load_texts(store, position=Between(first - LOOK_BACK, first - 1))
        in_reach = [texts.as_reported for texts in (*before, *loaded)]
        run.models.expect(text for texts in recording for text in texts.concerns)
        for project in {texts.session.project for texts in recording}:
            pool = LearningPool([one for one in in_reach if one.session.project == project], run.models.embed)
            due |= {one.session.session_id: pool.due_for(one) for one in recording if one.session.project == project}
    draws = store.select(Delivery, session_id=list(due), kind="lesson", order_by="drawn_at line")
    due |= _due_under_draws(store, recording, due, draws)
    ledger = _ledger(store, recording, chunk[0].first_position)
    ledger.delivered = {(draw.session_id, draw.item_id) for draw in draws if not draw.withheld}
    in_view = with_look_back(store, chunk, LOOK_BACK)
    ends = {batch.batch_number: batch.last_position for batch in in_view}
    results = store.select(Application, batch_number=numbers(in_view))
    for batch in chunk:
        earlier = [one for one in results if ends[one.batch_number] >= batch.first_position - LOOK_BACK]
        own = at_positions(loaded, batch.first_position, batch.last_position)
        result, citations = assess_application(batch.batch_number, own, due, ledger, earlier)
        results = [*earlier, result]
        store.insert(citations)
        store.insert([result])


def _due_under_draws(
    store: Store, recording: Sequence[SessionTexts], matched: Mapping[str, Learning | None], draws: Sequence[Delivery]
) -> dict[str, Learning | None]:
    """Returns the learning that was due in each session, given the hooks' draws.

    A delivered lesson is due whether it matches or not, and a withheld one is not.
    """
    ids, by_session = LessonIds(store, {draw.item_id for draw in draws}), grouped_by(draws, "session_id")
    keys = [learning.learning_key for id_, learning in matched.items() if learning and id_ in by_session]
    lesson_of = dict(store.values(LessonSource, "learning_key lesson_id", learning_key=keys))
    due = {}
    for session in (texts.session for texts in recording if texts.session.session_id in by_session):
        # One that a prompt or an error called up says more than one that every session gets.
        own = sorted(by_session[session.session_id], key=lambda draw: draw.route == "start")
        withheld = {ids.current(draw.item_id, session.project): draw.withheld for draw in own}
        match = matched[session.session_id]
        if not match or withheld.get(lesson_of.get(match.learning_key, "")):
            firsts = (
                store.first(
                    LessonSource, lesson_id=lesson_id, is_first=True, batch_number=Between(0, session.batch_number)
                )
                for lesson_id in withheld
                if not withheld[lesson_id]
            )
            first = next(filter(None, firsts), None)
            due[session.session_id] = store.first(Learning, learning_key=first.learning_key) if first else None
    return due


def _ledger(store: Store, recording: Sequence[SessionTexts], first_position: int) -> Ledger:
    cited = {(texts.session.project, id_) for texts in recording for id_ in texts.session.learnings_applied or ()}
    latest = latest_learnings(store, cited, first_position)
    keys = list(latest.values())
    applied = store.values(Citation, "learning_key", learning_key=keys)
    return Ledger(latest, {*applied, *store.values(Learning, "learning_key", learning_key=keys, stated_applied=True)})
