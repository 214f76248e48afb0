"""What one source says of one session. Every reader in `sources` produces these, masked."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from retro_pipeline.records.claims import ClaimRecord
from retro_pipeline.records.costs import CostRecord
from retro_pipeline.records.crew import CrewRun
from retro_pipeline.records.events import CheckKind, CheckVerdict
from retro_pipeline.records.kept_code import KeptCounts
from retro_pipeline.records.loose import StorableTime
from retro_pipeline.records.preferences import SignalRecord
from retro_pipeline.records.pushback import FollowUpRecord
from retro_pipeline.records.reflections import ReflectionResult
from retro_pipeline.records.retrospection import Outcome, Scope
from retro_pipeline.records.rules import Enforcement

RecordKind = Literal[
    "retrospection", "trace", "crew", "insight", "transcript", "reflection", "subagent", "hooks", "entry"
]
EntryKind = Literal["learning", "error"]
DrawKind = Literal["lesson", "fix"]
Verification = Literal["passed", "failed", "changed_since", "not_run", "unknown"]


class LearningRecord(BaseModel):
    id: str
    insight: str
    category: str | None = None
    confidence: float | None = None
    applied: bool = False
    scope: Scope | None = None
    from_tool_output: bool = False
    line: int
    file: str | None = None  # where the source is a folder


class FailureRecord(BaseModel):
    description: str
    line: int
    mode: str | None = None
    root_cause: str | None = None
    prevention: str | None = None
    from_tool_output: bool = False
    file: str | None = None  # where the source is a folder
    # The rest is known only of failures that a transcript shows.
    occurred_at: AwareDatetime | None = None
    signature: str | None = None
    title: str | None = None
    advice: str | None = None
    recovery: str | None = None
    details: list[str] = []
    retries: int | None = None
    minutes: float | None = None
    cost_usd: float | None = None
    is_pushback: bool = False  # then the description is a person's words
    is_quotable: bool = True


class CheckRecord(BaseModel):
    """A test, lint or build run in a transcript's call."""

    number: int
    line: int
    kind: CheckKind
    name: str
    verdict: CheckVerdict


class DrawRecord(BaseModel):
    """A lesson or fix that a hook chose for the session."""

    id: str = Field(pattern=r"^[\w-]{1,60}$")
    kind: DrawKind
    route: str = Field(pattern=r"^\w{1,20}$")
    at: StorableTime
    withheld: bool
    probability: float = Field(ge=0, le=1)
    holdout_rate: float = Field(ge=0, le=1)
    is_control: bool
    line: int


class InterventionRecord(BaseModel):
    """A refusal or a reminder that a hook gave for an enforced rule."""

    rule_id: str = Field(pattern=r"^[\w.:-]{1,100}$")
    mode: Enforcement
    at: StorableTime


class EntryRecord(BaseModel):
    """An entry of a `.learnings` folder."""

    kind: EntryKind
    label: str | None
    summary: str
    details: str | None
    error: str | None
    advice: str | None
    resolution: str | None
    status: str | None
    priority: str | None
    area: str | None
    tags: list[str]
    pattern_key: str | None
    recurrences: int


class Activity(BaseModel):
    """What a transcript counts."""

    prompts: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    rejections: int = 0
    interrupts: int = 0
    output_tokens: int = 0
    active_minutes: float = 0
    # Null in a record from before events were stored.
    denials: int | None = None
    follow_ups: int | None = None
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    pushbacks: int | None = None
    expected_pushbacks: float | None = None
    claims: int | None = None
    unbacked_claims: int | None = None
    cost_usd: float | None = None


class SessionRecord(BaseModel):
    session_id: str
    kind: RecordKind
    source: str
    line: int
    timestamp: AwareDatetime
    timestamp_is_file_time: bool = False
    # Set while more may come: the session counts as over once this is long enough ago.
    last_active_at: AwareDatetime | None = None
    ended_at: AwareDatetime | None = None
    project_root: str | None = None
    project: str | None = None
    intent: str | None = None
    outcome: Outcome = "unknown"
    verification: Verification | None = None
    verification_line: int | None = None
    activity: Activity | None = None
    habits: dict[str, bool] = {}
    learnings: list[LearningRecord] = []
    failures: list[FailureRecord] = []
    checks: list[CheckRecord] = []
    follow_ups: list[FollowUpRecord] = []
    claims: list[ClaimRecord] = []  # the unbacked ones
    costs: list[CostRecord] = []
    signals: list[SignalRecord] = []
    procedure: list[str] = []
    entry: EntryRecord | None = None
    crew: CrewRun | None = None
    reflection: ReflectionResult | None = None
    draws: list[DrawRecord] = []
    interventions: list[InterventionRecord] = []
    learnings_applied: list[str] | None = None
    time_spent_minutes: float | None = None
    task_id: str | None = None
    task_type: str | None = None
    domain: str | None = None
    inferred_domain: str | None = None
    agent_id: str | None = None
    model: str | None = None
    client_version: str | None = None
    experiment_id: str | None = None
    phase: int | None = None
    branch: str | None = None
    person: str | None = None
    from_clone: bool = False  # git tracked its file when that was read
    may_be_misread: bool = False  # the transcript is of a form that its adapter may not understand
    has_lost_texts: bool = False  # by the policy's limit on keeping them
    kept_code: KeptCounts | None = None  # as the sender's clone told it, for a team, which has none

    def without_quotes(self) -> "SessionRecord":
        """Returns a copy in which asks and claims have no words. Counts, common asks and preference signals stay."""
        failures = [
            one.model_copy(update={"description": one.title, "details": [], "is_quotable": False})
            if one.is_pushback
            else one
            for one in self.failures
            if one.title or not one.is_pushback
        ]
        claims = [one.model_copy(update={"text": "", "evidence": None}) for one in self.claims]
        return self.model_copy(update={"failures": failures, "claims": claims})

    @property
    def is_of_a_transcript(self) -> bool:
        return self.kind in ("transcript", "subagent")

    @property
    def awaits_judging(self) -> bool:
        """Tells whether the record is a transcript's whose conclusions have yet to be drawn from its events."""
        return self.is_of_a_transcript and self.activity is None
