"""The table of what was logged outside any session."""

from datetime import datetime

from retro_pipeline.records.schema import COUNT, Row, column, table
from retro_pipeline.records.session_record import EntryKind


@table("entries")
class Entry(Row):
    """One row per entry of a `.learnings` folder. It has no session, and so is in no batch and no trend."""

    entry_id: str = column("As written; a repeated one gets #2.", key=True)
    kind: EntryKind = column("From LEARNINGS.md or ERRORS.md.")
    project: str = column("As for a session.")
    logged_at: datetime = column("As stated, else the date in its id.")
    label: str | None = column("The rest of its heading.")
    summary: str = column("What was learned, or went wrong.")
    details: str | None = column("Its Details or Context.")
    error: str | None = column("The error's own text.")
    advice: str | None = column("Its Suggested Action or Suggested Fix.")
    resolution: str | None = column("As stated.")
    mode: str | None = column("An error's failure mode, by cue phrases.")
    status: str | None = column("As stated.")
    priority: str | None = column("As stated.")
    area: str | None = column("As stated.")
    tags: list[str] = column("As stated.")
    pattern_key: str | None = column("As stated.")
    recurrences: int = column("Its Recurrence-Count, else 1.", between=(1, None))
    path: str = column("The file.")
    line: int = column("The line of its heading.", between=COUNT)

    @property
    def is_set_aside(self) -> bool:
        """Its author has dropped it, or has put it where the agent reads it anyway."""
        return (self.status or "").startswith(("promoted", "wont_fix", "won_t_fix"))
