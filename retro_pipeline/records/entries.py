"""The table of what was logged outside any session."""

from datetime import datetime

from retro_pipeline.records.schema import COUNT, Row, column, table
from retro_pipeline.records.session_record import EntryKind


@table("entries")
class Entry(Row):
    """One row per entry of a `.learnings` folder. It has no session, and so is in no batch and no trend."""

    entry_id: str = column("The id in the entry's heading; a repeated one gets #2.", key=True)
    kind: EntryKind = column("Whether the entry is from LEARNINGS.md or ERRORS.md.")
    project: str = column("The project that the entry belongs to.")
    logged_at: datetime = column("The time that the entry states, else the date in its id.")
    label: str | None = column("The rest of its heading.")
    summary: str = column("What was learned, or went wrong.")
    details: str | None = column("The entry's Details or Context section.")
    error: str | None = column("The error's own text.")
    advice: str | None = column("The entry's Suggested Action or Suggested Fix section.")
    resolution: str | None = column("The resolution that the entry states.")
    mode: str | None = column("An error's failure mode, by cue phrases.")
    status: str | None = column("The status that the entry states.")
    priority: str | None = column("The priority that the entry states.")
    area: str | None = column("The area that the entry states.")
    tags: list[str] = column("The tags that the entry lists.")
    pattern_key: str | None = column("The pattern key that the entry states.")
    recurrences: int = column("The entry's Recurrence-Count, else 1.", between=(1, None))
    from_clone: bool = column("Whether its file came with the clone.", default=False)
    path: str = column("The file.")
    line: int = column("The line of its heading.", between=COUNT)

    @property
    def is_set_aside(self) -> bool:
        """Tells whether its author has dropped the entry, or has put it where the agent reads it anyway."""
        return (self.status or "").startswith(("promoted", "wont_fix", "won_t_fix"))
