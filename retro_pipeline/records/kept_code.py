"""The table of what became of the code that sessions wrote."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, model_validator

from retro_pipeline.records.schema import COUNT, Row, column, table


@table("kept_code")
class KeptCode(Row):
    """One row per session that wrote code: where its lines were seven days after it ended."""

    session_id: str = column("The session.", key=True, references="sessions.session_id")
    lines_written: int = column(
        "The lines that it wrote and left standing, without trivial ones. Once it is judged, also without those that "
        "git shows to be older, ignored or outside the repository, which may leave none.",
        between=COUNT,
    )
    lines_committed: int | None = column("Those that reached a commit on any branch.", default=None, between=COUNT)
    lines_kept: int | None = column(
        "Those on the default branch after the seven days; null if that is not known.", default=None, between=COUNT
    )
    lines_rewritten: int | None = column(
        "Those that landed on the default branch and were gone again by then.", default=None, between=COUNT
    )
    lines_on_branch: int | None = column(
        "Those that were committed, and had not landed by then.", default=None, between=COUNT
    )
    lost_by_file: dict[str, int] | None = column("The files that lost most lines, and how many.", default=None)
    judged_at_commit: str | None = column("The default branch's commit after the seven days.", default=None)
    note: str | None = column("Why the figures are missing or incomplete.", default=None)
    first_edit_at: datetime | None = column("When it first changed a file.", default=None)
    due_at: datetime | None = column("When the seven days are up.", default=None)
    cache_key: str | None = column(
        "Hash of the commits that it was judged by. It is judged again when that changes.", default=None
    )


class KeptCounts(BaseModel):
    """The counts of a row of `kept_code`, which a team gets without the names of files and commits."""

    lines_written: int
    lines_committed: int | None = None
    lines_kept: int | None = None
    lines_rewritten: int | None = None
    lines_on_branch: int | None = None

    @model_validator(mode="after")
    def _are_parts_of_the_whole(self) -> Self:
        if any(count > self.lines_written for count in vars(self).values() if count):
            raise ValueError("no count of kept code can exceed lines_written")
        return self
