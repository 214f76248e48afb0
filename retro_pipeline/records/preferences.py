"""Signs of how the user wants the agent to work, and the preferences that they add up to."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from retro_pipeline.records.schema import COUNT, Row, column, joined, table

SignalKind = Literal["course_correction", "afterthought", "rejection", "repeated_specification"]
Cluster = Literal["vocabulary", "defaults", "avoid", "judgment", "communication", "task_scope"]
PreferenceState = Literal["pending", "candidate", "blocked", "approved", "rejected", "deprecated"]
UpdateKind = Literal["replace", "make_conditional", "deprecate"]


class SignalRecord(BaseModel):
    kind: SignalKind
    statement: str
    line: int
    cluster: Cluster | None = None
    topic: str | None = None
    explicit: bool = False
    temporary: bool = False
    contradicts: bool = False


@table("signal_topics")
class SignalTopic(Row):
    """One row per preference signal that names a subject, with its topic."""

    signal_id: str = column("The signal.", key=True, references="preference_signals.signal_id")
    preference: str = column("The name of its topic; null if it names no subject.", index=True)
    opposes: bool = column("Whether it goes against that topic's first statement.")


@table("preference_signals")
class Signal(Row):
    """One row per correction or instruction of the user's."""

    signal_id: str = column("Derived from the session and the order.", key=True)
    session_id: str = column("The session.", index=True, references="sessions.session_id")
    ordinal: int = column("Order within the session.")
    origin: Literal["reported", "transcript", "model"] = column(
        "Whether it comes from a retrospection, the detector or a model."
    )
    kind: SignalKind = column("A transcript's repeated_specification counts only once another session has given it.")
    statement: str = column("What the user wants, or said.")
    cluster: Cluster | None = column("The cluster that the signal's source states.", default=None)
    topic: str | None = column("The topic that the signal's source states.", default=None)
    explicit: bool = column("Whether it is a declaration, such as with always or never.", default=False)
    temporary: bool = column("Whether it is an exception for one time.", default=False)
    contradicts: bool = column("Whether its source marks the signal as a contradiction.", default=False)
    preference: str | None = joined(SignalTopic, default=None)
    opposes: bool = joined(SignalTopic, default=False)
    path: str = column("The file.")
    line: int = column("The line in that file.", between=COUNT)

    @property
    def needs_an_earlier_one(self) -> bool:
        return self.origin == "transcript" and self.kind == "repeated_specification" and not self.explicit


@table("preferences")
class Preference(Row):
    """One row per topic on which the user has shown a preference."""

    name: str = column("lp:CLUSTER:TOPIC.", key=True)
    counter: float = column("The signals' weights, by the counter's rules.", between=COUNT)
    state: PreferenceState = column("pending below 3.0; from there a candidate, or blocked by the guardrail.")
    statement: str = column("What the agent should do, without file names, ids and times.")
    reason: str = column("The evidence, or what blocks it.")
    scope: str = column("The tasks that it holds for.")
    session_ids: list[str] = column("The sessions that have a signal on it.")
    reinforcements: int = column("Independent sessions that agreed since it was approved.", default=0, between=COUNT)
    opposition: float = column("The counter of the signals against it since then.", default=0, between=COUNT)
    update: UpdateKind | None = column(
        "The update that the opposing signals call for, once their counter reaches 3.0.", default=None
    )
    updated_statement: str | None = column("The statement after that update.", default=None)
    last_seen: datetime | None = column("The time of its last session.", default=None)
