"""The lessons that an agent may ask for, held in memory so that each request is answered at once."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from retro_pipeline.core.workspace import RETROSPECTIONS, RULES, Workspace
from retro_pipeline.hooks.index import Item
from retro_pipeline.hooks.spool import SessionLog
from retro_pipeline.language.task_kinds import standard_type
from retro_pipeline.lessons.current import CurrentLessons, open_lessons
from retro_pipeline.lessons.ranking import LessonSearch, best_first
from retro_pipeline.records.failure_modes import snake_case
from retro_pipeline.records.history import Session
from retro_pipeline.records.lessons import UNCONTROLLED, Lesson, LessonSource

ROUTE = "mcp"


@dataclass(frozen=True)
class SearchHit:
    lesson: Lesson
    source_task: str
    task_types: frozenset[str | None]
    domains: frozenset[str | None]


class Catalogue:
    """Holds the searchable lessons: candidates too, but none that is retired, held back or private to a sub-agent."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._stamp = workspace, _stamp(workspace)
        self._uncontrolled_id = f"{UNCONTROLLED}{time.time():.0f}-{os.getpid()}"
        with open_lessons(workspace) as current:
            lessons = [
                one for one in best_first(current.lessons) if not (one.held or one.state == "retired" or one.agent_id)
            ]
            self._holdout_rate = current.policy.experiments.holdout_rate
            self._hits = _hits(current, lessons)
            self._search = LessonSearch(lessons, current.wordings, current.models.embed, current.models.embed_queries)

    @property
    def is_current(self) -> bool:
        return self._stamp == _stamp(self._workspace)

    def find(
        self,
        query: str | None = None,
        task_type: str | None = None,
        domain: str | None = None,
        limit: int | None = None,
    ) -> list[SearchHit]:
        """Returns the matching lessons, the best first.

        A lesson is of a task type or domain if a session that learned it was.
        """
        wanted_type, wanted_domain = standard_type(task_type), snake_case(domain or "")
        asked = (query or "").strip()
        hits = (self._hits[one.lesson_id] for one in self._search.find(asked)) if asked else self._hits.values()
        fitting = (
            hit
            for hit in hits
            if (not wanted_type or wanted_type in hit.task_types)
            and (not wanted_domain or wanted_domain in hit.domains)
        )
        return list(islice(fitting, limit))

    def deliver(self, hits: Sequence[SearchHit], session_id: str | None) -> list[SearchHit]:
        """Logs and returns the hits that the session's hold-out draw allows.

        Without a session all go, logged as uncontrolled.
        """
        kinds = {"candidate": "candidate", "active": "lesson", "belief": "lesson"}
        items = [Item(one.lesson.lesson_id, kinds[one.lesson.state], "") for one in hits if one.lesson.state in kinds]
        if not items or self._workspace.all_projects:
            return list(hits)
        self._workspace.prepare()
        rate = self._holdout_rate if session_id else 0
        with SessionLog(str(self._workspace.state), session_id or self._uncontrolled_id, rate) as log:
            shown = {item.item_id for item in log.apply_holdout(items, ROUTE)}
        return [one for one in hits if one.lesson.state == "rule" or one.lesson.lesson_id in shown]


def _hits(current: CurrentLessons, lessons: Sequence[Lesson]) -> dict[str, SearchHit]:
    store = current.store
    facts = {id_: rest for id_, *rest in store.values(Session, "session_id task_id inferred_task_type inferred_domain")}
    sources = store.values(LessonSource, "lesson_id session_id")
    for member in current.unread_members:
        session = member.session
        facts[session.session_id] = [session.task_id, session.inferred_task_type, session.inferred_domain]
        sources.append((member.source.lesson_id, session.session_id))
    learned_in: dict[str, list[list[str | None]]] = defaultdict(list)
    for lesson_id, session_id in sources:
        learned_in[lesson_id] += [facts[session_id]] if session_id in facts else []
    return {
        one.lesson_id: SearchHit(
            one,
            source_task=facts.get(one.last_session_id, [None])[0] or one.last_session_id,
            task_types=frozenset(task_type for _, task_type, _ in learned_in[one.lesson_id]),
            # A `.learnings` entry has no session, and its area is its category.
            domains=frozenset(domain for _, _, domain in learned_in[one.lesson_id])
            or frozenset([snake_case(one.category or "")]),
        )
        for one in lessons
    }


def _stamp(workspace: Workspace) -> list[tuple[int, int] | None]:
    """Changes when a run, a person or another session has changed what there is to offer."""
    log = workspace.database.with_name(f"{workspace.database.name}-wal")
    # A store on a server has no file to watch, but a run that changes it ends by writing the dashboard.
    store = (workspace.dashboard,) if workspace.team else (workspace.database, log)
    paths = (*store, workspace.index, workspace.policy, workspace.reflections, workspace.recorded)
    stamps: list[tuple[int, int] | None] = []
    for path in (*paths, workspace.root / RETROSPECTIONS, workspace.root / RULES):
        try:
            stat = path.stat()
        except OSError:
            stamps.append(None)
        else:  # any reader of the store makes an empty log
            stamps.append((stat.st_mtime_ns, stat.st_size) if stat.st_size or path != log else None)
    return stamps
