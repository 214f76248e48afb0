"""The reflection: a retrospection that the product writes itself, from a transcript. And its table."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from retro_pipeline.core.text import digest
from retro_pipeline.records.loose import StorableTime
from retro_pipeline.records.preferences import SignalRecord
from retro_pipeline.records.retrospection import Outcome, Scope
from retro_pipeline.records.schema import Row, column, table

Depth = Literal["quick", "standard", "deep"]
AnalystName = Literal["evidence", "claude-code", "api"]


class Insight(BaseModel):
    """Something about this session that its events show together."""

    content: str
    confidence: float = Field(ge=0, le=1)


class ExtractedLearning(BaseModel):
    """Something that would have saved time, had it been known at the start."""

    content: str = Field(min_length=1)
    confidence: float = Field(ge=0, le=1, description="Follows from the kind of evidence. No model supplies it.")
    domain: str | None = None
    scope: Scope = "context"
    category: str | None = None
    path: str | None = Field(None, description="The transcript.")
    lines: list[int] = Field([], description="The lines in it that support this.")
    from_tool_output: bool = Field(False, description="It quotes a tool, so it waits for a person.")
    worded_by_model: bool = False
    file_kinds: list[str] = Field([], description="It holds for editing such files, as in `go` or `go test`.")


class PatternSeen(BaseModel):
    """A failure of this session that other sessions have met too."""

    pattern_id: str
    title: str
    other_sessions: int = Field(
        description="How many other sessions had met the pattern at the time of the reflection."
    )


class BeliefUpdate(BaseModel):
    """A learning that is sure enough to become a belief, unless the ledger holds it back."""

    content: str
    confidence: float


class ExpertiseUpdate(BaseModel):
    agent_id: str
    domain: str
    performance_delta: float = Field(description="How far this task moved the estimate of its success rate.")
    estimate: float | None = None


class Cause(BaseModel):
    """A model's account of why a call failed."""

    path: str
    line: int
    cause: str


class ReflectionResult(BaseModel):
    reflection_id: str = Field(min_length=1)
    task_id: str = Field(min_length=1, description="The session's task id, else its own id.")
    session_id: str | None = Field(None, description="Default: the task id.")
    timestamp: StorableTime = Field(description="The last moment of the session that it covers.")
    description: str | None = None
    task_type: str | None = None
    domain: str | None = None
    outcome: Outcome = "unknown"
    depth: Depth = "standard"
    analyst: AnalystName = Field("evidence", description="evidence, unless a model's reply was used.")
    note: str | None = Field(None, description="Why the configured model added less than it might have, or nothing.")
    what_worked: list[str] = []
    what_didnt_work: list[str] = []
    key_insights: list[Insight] = []
    patterns_identified: list[PatternSeen] = []
    learnings_extracted: list[ExtractedLearning] = []
    beliefs_to_update: list[BeliefUpdate] = []
    expertise_updates: list[ExpertiseUpdate] = []
    future_recommendations: list[str] = []
    causes: list[Cause] = []
    preference_signals: list[SignalRecord] = Field([], description="The preference signals that a model found.")
    transcript_mark: str | None = Field(None, description="Changes when the session grows, which outdates this.")

    @property
    def subject(self) -> str:
        """Returns the id of the session that the reflection is about."""
        return self.session_id or self.task_id

    @property
    def gist(self) -> str:
        """Returns the text by which the reflection is searched."""
        learned = [one.content for one in self.learnings_extracted]
        insights = [one.content for one in self.key_insights]
        parts = [self.description, *learned, *self.what_didnt_work, *self.what_worked, *insights]
        return " ".join(filter(None, parts))[:1200] or self.task_id


def reflection_id_of(session_id: str) -> str:
    return f"ref-{digest(session_id)}"


@table("reflections")
class Reflection(Row):
    """One row per session that was reflected on. Its learnings are in `learnings`, with the origin `reflection`."""

    session_id: str = column("The session.", key=True, references="sessions.session_id")
    reflection_id: str = column("Derived from the session.", index=True)
    timestamp: datetime = column("The last moment of the session that it covers.", index=True)
    task_type: str | None = column("The stated task type, else the inferred one.")
    depth: Depth = column("How closely the session was read.")
    analyst: AnalystName = column("evidence, unless a model's reply was used.")
    reason: str = column("Why the session qualified.")
    note: str | None = column("Why the configured model added less than it might have, or nothing.")
    ask_again_at: datetime | None = column("From when a run asks the model again, if it will.", index=True)
    basis: str = column("Hash of what it was made from; it is made again when that changes.")
    document: ReflectionResult = column("The reflection.")
