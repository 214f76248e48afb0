"""Every table of the store."""

from retro_pipeline.records import bookkeeping, comparisons, decisions, entries, figures, history, lessons, reflections
from retro_pipeline.records.schema import Row

TABLES: tuple[type[Row], ...] = tuple(
    member
    for module in (history, reflections, entries, figures, comparisons, lessons, decisions, bookkeeping)
    for member in vars(module).values()
    if isinstance(member, type) and issubclass(member, Row) and member.__module__ == module.__name__
)
