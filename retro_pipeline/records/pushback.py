"""A person's follow-up turns, and whether they were spent because the agent fell short."""

from typing import Literal

from pydantic import BaseModel, Field

from retro_pipeline.records.schema import COUNT, SHARE, Row, column, table

PushbackKind = Literal["correction", "failure_report", "omission", "review_finding"]
Theme = Literal["bug", "complexity", "incomplete", "instruction", "misread", "overreach", "workflow", "wrong_claim"]


class FollowUpRecord(BaseModel):
    """Its fields are those of `Pushback`. It holds no text, so it outlives the transcript's and may be shared."""

    line: int
    probability: float = Field(ge=0, le=1)
    is_pushback: bool = False
    is_quotable: bool = False
    kind: PushbackKind | None = None
    theme: Theme | None = None
    tool_calls: int = 0
    minutes: float = 0
    cost_usd: float | None = None

    @property
    def is_likely(self) -> bool:
        """Tells whether it is more likely pushback than not, as it must be before its words count toward anything."""
        return self.probability >= 0.5


@table("pushback")
class Pushback(Row):
    """One row per turn that a person typed after the agent had begun, a refusal's reason included."""

    session_id: str = column("The session.", key=True, references="sessions.session_id")
    ordinal: int = column("Order within the session.", key=True)
    probability: float = column("The estimated chance that it was spent because the agent fell short.", between=SHARE)
    is_pushback: bool = column("Whether that chance is high enough to count it as such.")
    is_quotable: bool = column("Whether it is near certain. Reports quote no other turn.")
    kind: PushbackKind | None = column("The likeliest kind, if it is pushback.")
    theme: Theme | None = column("The likeliest theme, if it is pushback.")
    tool_calls: int = column("The agent's calls from this turn to the person's next.", between=COUNT)
    minutes: float = column("The active minutes of that stretch.", between=COUNT)
    cost_usd: float | None = column("The list price of that stretch's replies.", between=COUNT)
    path: str = column("The transcript.")
    line: int = column("The turn's line.", between=COUNT)
