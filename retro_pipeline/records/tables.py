"""Every table of the store."""

from retro_pipeline.records import (
    bookkeeping,
    claims,
    comparisons,
    costs,
    crew,
    decisions,
    entries,
    events,
    figures,
    history,
    kept_code,
    lessons,
    preferences,
    proposals,
    pushback,
    reflections,
    rules,
)
from retro_pipeline.records.schema import Row

_MODULES = (
    history,
    events,
    pushback,
    kept_code,
    costs,
    claims,
    reflections,
    crew,
    entries,
    figures,
    comparisons,
    lessons,
    preferences,
    rules,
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
JOINED_TABLES = frozenset(one.source for row in TABLES for one in row.columns if one.source) - {kept_code.KeptCode}
