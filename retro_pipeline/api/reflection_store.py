"""Saving, finding and passing on reflections."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.terms import overlap
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import open_run
from retro_pipeline.history.discovery import Discovery
from retro_pipeline.hooks.index import Index
from retro_pipeline.language.task_kinds import standard_type
from retro_pipeline.lessons.current import open_lessons
from retro_pipeline.lessons.decisions import decide
from retro_pipeline.lessons.hook_index import published
from retro_pipeline.lessons.search import Catalogue
from retro_pipeline.records.lessons import BELIEF_CONFIDENCE, Lesson
from retro_pipeline.records.reflections import Reflection, ReflectionResult
from retro_pipeline.sources import reflections
from retro_pipeline.sources.base import ReadContext
from retro_pipeline.store.opening import store_or_empty
from retro_pipeline.store.store import Between, Store

_LEAST_RELATED = 0.2  # cosine, plus half the overlap of terms


class ReflectionStore:
    def __init__(self, project: Workspace | Path | str | None = None, offline: bool = False) -> None:
        """With `offline`, a search downloads no embedding model."""
        self._workspace, self._offline = Workspace.of(project), offline

    async def save_reflection(self, reflection: ReflectionResult) -> str:
        """Masked, in place of its session's earlier one. Returns its id."""
        await asyncio.to_thread(reflections.save, self._workspace, reflection)
        return reflection.reflection_id

    async def get_reflection(self, reflection_id: str) -> ReflectionResult | None:
        """By its id, or by its session's."""

        def find() -> ReflectionResult | None:
            with store_or_empty(self._workspace) as store:
                rows = [store.first(Reflection, **{key: reflection_id}) for key in ("reflection_id", "session_id")]
                found = _with_unread(self._workspace, store, [row for row in rows if row])
            return next((one for one in found if reflection_id in (one.reflection_id, one.subject)), None)

        return await asyncio.to_thread(find)

    async def search_reflections(
        self, query: str, task_type: str | None = None, limit: int = 10
    ) -> list[ReflectionResult]:
        """By the meaning of the goal and the learnings, and the words of the whole. The closest comes first."""
        return (await asyncio.to_thread(self._search, query, standard_type(task_type)))[: max(0, limit)]

    def _search(self, query: str, task_type: str | None) -> list[ReflectionResult]:
        with open_lessons(self._workspace, self._offline) as current:
            known = current_reflections(self._workspace, current.store)
            known = [one for one in known if task_type in (None, standard_type(one.task_type))]
            if not (known and query.strip()):
                return known
            # A run has embedded these already. Embedding each whole gist would take longer than all its other texts.
            parts = [
                [one.description or one.task_id, *(own.content for own in one.learnings_extracted)] for one in known
            ]
            current.models.expect(text for own in parts for text in own)
            asked = current.models.embed_queries([query])[0]
            cosines = np.array([(current.models.embed(own) @ asked).max() for own in parts])
        scores = cosines + np.array([overlap(query, one.gist) for one in known]) / 2
        return [known[row] for row in np.argsort(-scores.round(5), kind="stable") if scores[row] >= _LEAST_RELATED]

    async def get_learnings_for_task_type(self, task_type: str, limit: int = 5) -> list[Lesson]:
        """The best lessons that sessions of this type have learned, by a reflection or by their own account."""
        catalogue = await asyncio.to_thread(Catalogue, self._workspace)
        return [hit.lesson for hit in catalogue.find(task_type=task_type, limit=max(0, limit))]

    async def propagate_high_confidence_learnings(self, threshold: float = BELIEF_CONFIDENCE) -> int:
        """Pass reflections' learnings of at least this confidence on to the hooks. Returns how many became beliefs.

        One that the policy would leave a candidate is kept, as by `retro keep`, unless it is held back.
        """
        if self._workspace.all_projects:
            raise RetroError("Hooks deliver each project's own lessons, so this takes one project.")
        return await asyncio.to_thread(self._propagate, threshold)

    def _propagate(self, threshold: float) -> int:
        def sure(lessons: list[Lesson]) -> list[Lesson]:
            return [one for one in lessons if one.origin == "reflection" and (one.confidence or 0) >= threshold]

        before = _published_ids(self._workspace)
        with open_lessons(self._workspace) as current:
            waiting = [one for one in sure(current.lessons) if one.state == "candidate" and not one.held]
        if waiting:
            with open_run(self._workspace) as run:
                for lesson in waiting:
                    decide(run, lesson, "kept", f"Propagated at a threshold of {threshold:g}", undo=False)
        with published(self._workspace) as current:
            return sum(one.state == "belief" and one.lesson_id not in before for one in sure(current.lessons))


def _published_ids(workspace: Workspace) -> set[str]:
    try:
        with closing(Index(str(workspace.index))) as index:
            return index.lesson_ids()
    except (sqlite3.Error, ValueError):
        return set()


def current_reflections(workspace: Workspace, store: Store, since: datetime | None = None) -> list[ReflectionResult]:
    """Returns the reflections, the newest first, including those that no run has read yet."""
    found = _with_unread(workspace, store, store.select(Reflection, timestamp=Between(since)))
    return [one for one in found if since is None or one.timestamp >= since]


def _with_unread(workspace: Workspace, store: Store, rows: list[Reflection]) -> list[ReflectionResult]:
    files = Discovery(workspace, store, None).changed_files(reflections.FORMAT)
    unread = [record.reflection for file in files for record in file.read(ReadContext()).records if record.reflection]
    by_session = {one.subject: one for one in (*(row.document for row in rows), *unread)}
    return sorted(by_session.values(), key=lambda one: (one.timestamp, one.subject), reverse=True)
