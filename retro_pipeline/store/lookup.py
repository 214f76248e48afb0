"""Finds the row that an id means, as a person types it."""

import re
from collections.abc import Collection, Sequence

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.text import listed
from retro_pipeline.records.figures import Pattern
from retro_pipeline.records.history import Batch, Failure
from retro_pipeline.records.lessons import LessonSource
from retro_pipeline.records.schema import RowT
from retro_pipeline.store.store import Between, StartsWith, Store

SHORTEST_PREFIX = 6
_EXAMPLES = 4


def by_id_or_prefix(store: Store, row: type[RowT], key: str, identifier: str) -> RowT | None:
    if exact := store.select(row, order_by="", limit=1, **{key: identifier}):
        return exact[0]
    if len(identifier) < SHORTEST_PREFIX:
        return None
    found: Sequence[RowT] = store.select(row, order_by="", limit=_EXAMPLES, **{key: StartsWith(identifier)})
    return only_match(found, key, identifier)


def only_match(found: Sequence[RowT], key: str, identifier: str) -> RowT | None:
    if len(found) > 1:
        examples = [getattr(row, key) for row in found[:_EXAMPLES]]
        raise RetroError(f"{identifier} is the start of several ids, such as {listed(examples)}.")
    return found[0] if found else None


def current_pattern_id(store: Store, pattern_id: str) -> str:
    """Returns a pattern's present id.

    An id from before a merge, or from another model, leads to the pattern that now holds its first failure.
    """
    first = store.first(Failure, own_pattern_id=pattern_id, pattern_id=Between(), order_by="position")
    return str(first.pattern_id) if first else pattern_id


def find_pattern(store: Store, identifier: str) -> Pattern | None:
    found = by_id_or_prefix(store, Pattern, "pattern_id", identifier)
    return found or store.first(Pattern, pattern_id=current_pattern_id(store, identifier))


def find_batch(store: Store, identifier: str) -> Batch | None:
    number = re.fullmatch(r"batch-(\d{1,9})", identifier)
    return store.first(Batch, batch_number=int(number[1])) if number else None


class LessonIds:
    """Maps the lesson ids that hooks logged to the present ones.

    An edit or another model may since have merged a lesson into another.
    """

    def __init__(self, store: Store, ids: Collection[str]) -> None:
        stored = store.values(LessonSource, "own_lesson_id project lesson_id", own_lesson_id=set(ids))
        self._by_project: dict[str, dict[str, str]] = {}
        for own_id, project, lesson_id in stored:
            self._by_project.setdefault(own_id, {})[project] = lesson_id

    def current(self, lesson_id: str, project: str | None = None) -> str:
        options = self._by_project.get(lesson_id, {})
        return options.get(project or "") or (min(options.values()) if len(options) == 1 else lesson_id)
