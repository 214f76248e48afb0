"""The step that finds the lesson to which each learning belongs."""

from collections.abc import Collection, Sequence, Set

from retro_pipeline.analysis.application import best_match
from retro_pipeline.analysis.session_texts import SessionTexts
from retro_pipeline.core.text import digest
from retro_pipeline.embedding.embedder import Embed
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.models import Models
from retro_pipeline.engine.run import Run
from retro_pipeline.history.loading import TEXTS, load_texts
from retro_pipeline.lessons.deduplication import REACH, Exemplar, LessonMatcher
from retro_pipeline.metrics.batches import positions
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.history import Batch, BatchMember, Failure, Learning
from retro_pipeline.records.lessons import LessonSource
from retro_pipeline.store.queries import placed_learnings
from retro_pipeline.store.store import Between, Store


def _exemplars(store: Store, lesson_ids: Collection[str]) -> dict[str, Exemplar]:
    return {
        lesson_id: Exemplar(lesson_id, text, (project, owner), session_id)
        for lesson_id, project, owner, session_id, text in placed_learnings(store, lesson_ids, is_first=True)
    }


def _matcher(store: Store, models: Models, number: int, room: int, without: Set[str]) -> LessonMatcher:
    """Builds a matcher over the lessons in reach of the next learning, without those that these sessions began."""
    latest = dict(sorted(store.values(LessonSource, "lesson_id number", number=Between(number - REACH))))
    known = [
        (exemplar, latest[exemplar.lesson_id])
        for exemplar in _exemplars(store, latest).values()
        if exemplar.session_id not in without
    ]
    return LessonMatcher(known, models.embed, models.are_opposed, room)


def place_learnings(
    store: Store, models: Models, loaded: Sequence[SessionTexts], all_projects: bool
) -> list[LessonSource]:
    """Assigns the sessions' learnings to lessons, after those in the store.

    They replace any older learnings of the same sessions.
    """
    if not (own_ids := [learning.own_lesson_id for texts in loaded for learning in texts.learnings]):
        return []
    number = store.highest(LessonSource, "number")
    matcher = _matcher(store, models, number, len(own_ids), {texts.session.session_id for texts in loaded})
    told = store.values(LessonSource, "project own_lesson_id lesson_id", own_lesson_id=own_ids)
    exemplars = _exemplars(store, [lesson_id for _, _, lesson_id in told])
    twins = {(project, own_id): lesson_id for project, own_id, lesson_id in told if lesson_id in exemplars}
    models.expect(learning.insight for texts in loaded for learning in texts.learnings)
    worded = (texts for texts in loaded if not all(map(_is_read_off_a_line, texts.learnings)))
    models.expect(text for texts in worded for one in texts.failures for text in _wordings(one))
    matcher.expect(
        learning.insight
        for texts in loaded
        for learning in texts.learnings
        if (texts.session.project, learning.own_lesson_id) not in twins
    )
    sources = []
    for texts in loaded:
        session = texts.session
        for learning in texts.learnings:
            number += 1
            owner = (session.agent_id or "").lower() if learning.scope == "private" else None
            new_id = learning.own_lesson_id + (f"-{digest(session.project, length=4)}" if all_projects else "")
            exemplar, key = (
                Exemplar(new_id, learning.insight, (session.project, owner), session.session_id),
                (session.project, learning.own_lesson_id),
            )
            placement = matcher.place(exemplar, number, twin_of=exemplars[twins[key]] if key in twins else None)
            twins[key], exemplars[placement.exemplar.lesson_id] = placement.exemplar.lesson_id, placement.exemplar
            source = LessonSource(
                learning_key=learning.learning_key,
                lesson_id=placement.exemplar.lesson_id,
                own_lesson_id=learning.own_lesson_id,
                session_id=session.session_id,
                project=session.project,
                owner=owner,
                number=number,
                is_first=placement.exemplar is exemplar,
                opposes=placement.opposes or None,
                failure_ids=[one.failure_id for one in texts.failures if _speaks_of(learning, one, models.embed)],
                batch_number=session.batch_number or 0,
            )
            sources.append(source)
    return sources


def _wordings(failure: Failure) -> list[str]:
    return [text for text in (failure.description, failure.root_cause, failure.prevention, failure.title) if text]


def _is_read_off_a_line(learning: Learning) -> bool:
    return learning.origin == "reflection" and not learning.worded_by_model and learning.line > 1


def _speaks_of(learning: Learning, failure: Failure, embed: Embed) -> bool:
    if _is_read_off_a_line(learning):
        return (learning.path, learning.line) == (failure.path, failure.line)
    return best_match(_wordings(failure), [learning.insight], embed) is not None


@per_batch(version=2, reads=(*TEXTS, BatchMember, StoredVector), writes=(LessonSource,))
def lesson_sources(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per learning, with the lesson that it belongs to. Learnings that say the same are merged, in order, so
    lessons keep their ids as data grows. Opposites stay apart."""
    loaded = load_texts(run.store, position=positions(chunk))
    run.store.insert(place_learnings(run.store, run.models, loaded, run.workspace.all_projects))
