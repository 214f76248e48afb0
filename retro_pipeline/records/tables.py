"""Every table of the store."""

from retro_pipeline.records import (
    bookkeeping,
    comparisons,
    crew,
    decisions,
    entries,
    events,
    figures,
    history,
    lessons,
    preferences,
    proposals,
    reflections,
)
from retro_pipeline.records.schema import Row

_MODULES = (
    history,
    events,
    reflections,
    crew,
    entries,
    figures,
    comparisons,
    lessons,
    preferences,
    proposals,
    decisions,
    bookkeeping,
)
TABLES: tuple[type[Row], ...] = tuple(
    member
    for module in _MODULES
    for member in vars(module).values()
    if isinstance(member, type) and issubclass(member, Row) and member.__module__ == module.__name__
)
# The tables that only hold columns of another.
JOINED_TABLES = frozenset(column.source for row in TABLES for column in row.columns if column.source)
