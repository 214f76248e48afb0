"""Tables of what a person decided. Nothing derives them, so a rebuild leaves them alone."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.proposals import Proposal
from retro_pipeline.records.schema import Row, column, joined, table


@table("mutes")
class Mute(Row):
    """One row per recurring issue that a person has silenced."""

    subject: str = column("The pattern's id, or the failure mode.", key=True)
    given_id: str = column("The id that the person gave, such as that of an alert which the mute then removed.")
    history_ended_at: datetime = column("The newest session then. Getting worse after it ends the silence.")
    muted_at: datetime = column("When the person muted it.")


@table("lesson_decisions")
class LessonDecision(Row):
    """One row per lesson that a person has kept or retired."""

    lesson_id: str = column("The lesson's id at the time.", key=True)
    text: str | None = column("Its text then, by which it is known if its id changes; null if it is private.")
    decision: Literal["kept", "retired"] = column("Deliver it, or never deliver it.")
    reason: str | None = column("The person's own words.", default=None)
    decided_at: datetime = column("When the person decided.")

    @classmethod
    def on(cls, lesson: Lesson, decision: Literal["kept", "retired"], reason: str | None, now: datetime) -> Self:
        text = None if lesson.scope == "private" else lesson.text
        return cls(lesson_id=lesson.lesson_id, text=text, decision=decision, reason=reason, decided_at=now)


@dataclass(frozen=True)
class Patch:
    """What an approval did to a file. It holds no copy of the rest, which may have secrets."""

    path: str
    offset: int
    removed: str
    added: str
    # Of the whole file; null where there was none.
    hash_before: str | None
    hash_after: str | None
    new_folders: list[str]


@table("decision_times")
class DecisionTime(Row):
    """One row per entry of the journal, with its place in the history. The first run after the decision fixes it."""

    number: int = column("The entry.", key=True, references="journal.number")
    history_ended_at: datetime = column("The newest session then; later ones show its effect.")


@table("journal")
class JournalEntry(Row):
    """One row per approval, rejection or undoing of a proposal. None is ever removed."""

    number: int = column("The entry's number in the journal, from 1.", key=True)
    proposal_id: str = column("The proposal.", index=True)
    action: Literal["approve", "reject", "undo"] = column("What was done.")
    who: str = column("Git's user.name, else the login.")
    decided_at: datetime = column("When the person decided.")
    reason: str | None = column("The person's own words.", default=None)
    whole_category: bool = column("Whether the rejection is of the proposal's category too.", default=False)
    history_ended_at: datetime | None = joined(DecisionTime, default=None)
    patches: list[Patch] = column("What was written.")
    proposal: Proposal = column("The proposal as it was decided on.")

    @property
    def category(self) -> str:
        return self.proposal.category

    @property
    def in_force_after(self) -> datetime:
        """Returns the time after which sessions show the decision's effect."""
        return self.history_ended_at or self.decided_at


@table("forgotten_sessions")
class Forgotten(Row):
    """One row per session that a person has had removed. No run reads it again."""

    session_id: str = column("The session.", key=True)
    forgotten_at: datetime = column("When the session was forgotten.")
