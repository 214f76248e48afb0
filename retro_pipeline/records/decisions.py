"""Tables of what a person decided. Nothing derives them, so a rebuild leaves them alone."""

from datetime import datetime
from typing import Literal

from retro_pipeline.records.schema import Row, column, table


@table("mutes")
class Mute(Row):
    """One row per recurring issue that a person has silenced."""

    subject: str = column("The pattern's id, or the failure mode.", key=True)
    given_id: str = column("The id that the person gave, such as that of an alert which the mute then removed.")
    history_ended_at: datetime = column("The newest session then. Getting worse after it ends the silence.")
    muted_at: datetime = column("When the person did so.")


@table("lesson_decisions")
class LessonDecision(Row):
    """One row per lesson that a person has kept or retired."""

    lesson_id: str = column("The lesson's id at the time.", key=True)
    text: str | None = column("Its text then, by which it is known if its id changes; null if it is private.")
    decision: Literal["kept", "retired"] = column("Deliver it, or never deliver it.")
    reason: str | None = column("The person's own words.", default=None)
    decided_at: datetime = column("When.")
