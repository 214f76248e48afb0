"""The table of what became of the code that sessions wrote."""

from retro_pipeline.records.schema import COUNT, Row, column, table


@table("kept_code")
class KeptCode(Row):
    """One row per session that wrote code: where its lines were seven days after it ended."""

    session_id: str = column("The session.", key=True, references="sessions.session_id")
    lines_written: int = column("The lines that it wrote and left standing, without trivial ones.", between=COUNT)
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
