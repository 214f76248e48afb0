"""Tables of what happened: sessions, their learnings and failures, and the batches that they fall into."""

from datetime import datetime
from typing import Literal

from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.records.retrospection import Outcome, Scope
from retro_pipeline.records.schema import COUNT, SHARE, Row, column, joined, table
from retro_pipeline.records.session_record import Verification

LearningOrigin = Literal["reported", "reflection"]
_SESSION = "sessions.session_id"
_FAILURE = "failures.failure_id"
_BATCH = "batch_plan.batch_number"


@table("batch_members")
class BatchMember(Row):
    """One row per session that is in a batch."""

    session_id: str = column("The session.", key=True, references=_SESSION)
    batch_number: int = column("Its batch; null while it waits for one.", index=True, references=_BATCH)
    position: int = column("Its place in the order of analysis, from 1.", index=True)


@table("sessions")
class Session(Row):
    """One row per session. Sub-agents count toward their parent."""

    session_id: str = column("The agent's id for the session.", key=True)
    source: str = column("retrospection, tracer, crew, insights, claude-code or codex; several are joined with +.")
    project: str = column("The project's folder name; with --all-projects its git remote, folder or alias.")
    agent: str | None = column("The agent that wrote its transcript: claude-code or codex.", default=None)
    person: str | None = column(
        "The team member who shared it, else the user in its working directory, else this machine's.", default=None
    )
    branch: str | None = column("The git branch that it worked on last.", default=None)
    timestamp: datetime = column("The retrospection's time, else the session's start. UTC.", index=True)
    timestamp_is_file_time: bool = column("No time was stated, so the file's was taken.", default=False)
    has_retrospection: bool = column(
        "Whether it has one or an /insights facet, which can report failures.", default=False
    )
    intent: str | None = column("The stated goal, else the first request.", default=None)
    outcome: Outcome = column("How it ended.", default="unknown")
    outcome_source: Literal["reported", "evidence", "model"] | None = column(
        "Where the outcome comes from.", default=None
    )
    verification: Verification | None = column("The last test or build, relative to the last edit.", default=None)
    prompts: int | None = column("Messages that a person typed.", default=None, between=COUNT)
    follow_ups: int | None = column(
        "Those that came after the agent had begun, and the reasons given for refusals.", default=None, between=COUNT
    )
    pushbacks: int | None = column("The follow-ups that count as pushback.", default=None, between=COUNT)
    expected_pushbacks: float | None = column(
        "The sum of the follow-ups' chances of being pushback. Rates are made of this.", default=None, between=COUNT
    )
    claims: int | None = column(
        "Times that the agent said that tests, a build or a lint run pass.", default=None, between=COUNT
    )
    unbacked_claims: int | None = column("Those that the transcript contradicts.", default=None, between=COUNT)
    lines_written: int | None = joined(KeptCode, default=None)
    lines_kept: int | None = joined(KeptCode, default=None)
    tool_calls: int | None = column("Distinct tool calls.", default=None, between=COUNT)
    tool_errors: int | None = column(
        "Calls that failed, without rejections, denials, interrupts and cancellations.", default=None, between=COUNT
    )
    rejections: int | None = column("Calls that the user refused.", default=None, between=COUNT)
    denials: int | None = column(
        "Calls that a hook, a permission rule or a sandbox stopped.", default=None, between=COUNT
    )
    interrupts: int | None = column("Times that the user stopped the agent.", default=None, between=COUNT)
    input_tokens: int | None = column("Tokens that the model read, without the cache's.", default=None, between=COUNT)
    output_tokens: int | None = column("Tokens that the model wrote.", default=None, between=COUNT)
    cache_read_tokens: int | None = column("Tokens that it read from the cache.", default=None, between=COUNT)
    cache_write_tokens: int | None = column("Tokens that it wrote to the cache.", default=None, between=COUNT)
    cost_usd: float | None = column(
        "Their worth at list price; null if a model that used tokens has no known price.", default=None, between=COUNT
    )
    active_minutes: float | None = column(
        "Time between messages, each gap capped at 5 minutes; else the stated time.", default=None, between=COUNT
    )
    habits: dict[str, bool] | None = column("Ways of working that its transcript shows.", default=None)
    procedure: list[str] | None = column("The last commands that worked, without those that only look.", default=None)
    learnings_applied: list[str] | None = column("Ids that it cites; null if not recorded.", default=None)
    lessons_delivered: int | None = column(
        "Lessons that hooks gave it; null without hooks.", default=None, between=COUNT
    )
    task_id: str | None = column("The task id that the session's source states.", default=None)
    task_type: str | None = column("The task type that the session's source states.", default=None)
    domain: str | None = column("The domain that the session's source states.", default=None)
    inferred_task_type: str | None = column("The stated one in its standard form, else by the goal.", default=None)
    inferred_domain: str | None = column("The stated one in lower case, else by the files changed.", default=None)
    agent_id: str | None = column("The agent id that the session's source states.", default=None)
    model: str | None = column("The stated model, else the one that wrote most replies.", default=None)
    client_version: str | None = column("The agent client's version.", default=None)
    experiment_id: str | None = column("The tracer's experiment.", default=None, index=True)
    phase: int | None = column("The tracer's phase.", default=None)
    traced_success: bool | None = column("The tracer's verdict.", default=None)
    from_clone: bool = column("Whether a file that tells of it came with the clone.", default=False)
    ready_at: datetime | None = column("When it may join a batch; null for at once.", default=None)
    batch_number: int | None = joined(BatchMember, default=None)
    position: int | None = joined(BatchMember, default=None)
    path: str = column("The file that says most about it.")
    line: int = column("Where it starts in that file; in traces.db, the row.", between=COUNT)

    @property
    def succeeded(self) -> bool | None:
        """Tells whether the session succeeded, or is None if its outcome is unknown.

        A partial outcome is no success.
        """
        return None if self.outcome == "unknown" else self.outcome == "success"

    def is_ready(self, now: datetime) -> bool:
        """Tells whether the session is over, and so may join a batch."""
        return self.ready_at is None or self.ready_at <= now

    @property
    def is_a_crew_run(self) -> bool:
        return "crew" in self.source.split("+")

    @property
    def stops(self) -> int | None:
        """Counts the calls that the person refused and the times that they interrupted; None without a transcript."""
        return None if self.rejections is None else self.rejections + (self.interrupts or 0)

    @property
    def mishaps(self) -> int:
        return (self.tool_errors or 0) + (self.rejections or 0) + (self.interrupts or 0)

    @property
    def steps(self) -> int:
        """Returns the session's size, against which its mishaps are measured; 0 without a transcript."""
        return max((self.tool_calls or 0) + (self.prompts or 0), self.mishaps)

    @property
    def is_unverified_success(self) -> bool:
        claimed = self.outcome == "success" and self.outcome_source == "reported"
        return claimed and self.verification in ("failed", "changed_since")


@table("applied_learnings")
class AppliedLearning(Row):
    """One row per learning that a later session cites."""

    learning_key: str = column("The learning.", key=True, references="learnings.learning_key")
    applied: bool = column("Stated as applied, or cited by a later session.", default=True)


@table("learnings")
class Learning(Row):
    """One row per learning, as written. An export adds those of `entries`, with no session."""

    learning_key: str = column("Unique, which authors' ids are not.", key=True)
    id: str = column("The author's id, else derived from the insight.", index=True)
    session_id: str = column("The session that wrote it.", index=True, references=_SESSION)
    ordinal: int = column("Order within the session.")
    origin: LearningOrigin = column("Who wrote it: the session's author, or a reflection.", default="reported")
    worded_by_model: bool = column("Whether it is a reflection's, in a model's words.", default=False)
    category: str | None = column("The category that its author gave the learning.", default=None)
    insight: str = column("What was learned.")
    confidence: float | None = column(
        "The author's stated confidence, or a reflection's, which follows from its evidence.",
        default=None,
        between=SHARE,
    )
    applied: bool = joined(AppliedLearning, default=False, fallback="stated_applied")
    stated_applied: bool = column("Whether its author said that it was applied.", default=False)
    scope: Scope | None = column("The scope that its author gave the learning.", default=None)
    from_tool_output: bool = column("Whether its words were found in a tool's output.", default=False)
    file_kinds: list[str] | None = column("The kinds of file whose editing it is about.", default=None)
    own_lesson_id: str = column("Hash of its text: the id of the lesson if it is the first.", default="", index=True)
    path: str = column("The file.")
    line: int = column("The line in that file.", between=COUNT)


@table("failure_modes")
class FailureMode(Row):
    """One row per failure, with its mode."""

    failure_id: str = column("The failure.", key=True, references=_FAILURE)
    session_id: str = column("Its session.", index=True)
    mode: str = column("The failure mode, or unclassified.")
    related_learning: str | None = column("A learning of the same session that speaks of it.")


@table("pattern_clusters")
class ClusteredFailure(Row):
    """One row per failure of a session that is in a batch, with its pattern."""

    failure_id: str = column("The failure.", key=True, references=_FAILURE)
    pattern_id: str = column("Its pattern, once its session is in a batch.", index=True)
    joined_pattern_id: str = column("The id that its pattern had when it joined.", index=True)
    likeness: float | None = column("How like its pattern's earlier members it is; null for the first.")
    position: int = column("Its session's position, once it has a pattern.", index=True)
    batch_number: int = column("Its session's batch.", index=True, references=_BATCH)


@table("failures")
class Failure(Row):
    """One row per failure that an author reported or a transcript shows. An export adds the errors of `entries`."""

    failure_id: str = column("Derived from the session and the order.", key=True)
    session_id: str = column("The session.", index=True, references=_SESSION)
    ordinal: int = column("Order within the session.")
    origin: Literal["reported", "evidence", "crew", "pushback"] = column(
        "Whether it comes from a retrospection, a transcript's calls, a crew run or a person's turn."
    )
    mode: str = joined(FailureMode, fallback="mode")
    mode_source: Literal["stated", "signature", "classified"] = column("Who chose the mode.", default="classified")
    description: str = column("The author's or person's words, or the call and the line that tells what went wrong.")
    pattern_id: str | None = joined(ClusteredFailure, default=None)
    own_pattern_id: str = column("Hash of its signature: the id of the pattern if it is the first member.", index=True)
    joined_pattern_id: str | None = joined(ClusteredFailure, default=None)
    likeness: float | None = joined(ClusteredFailure, default=None)
    position: int | None = joined(ClusteredFailure, default=None)
    occurred_at: datetime | None = column("When the call was made, if a transcript shows it.", default=None)
    signature: str | None = column("A tool error without its paths and numbers, or a common ask.", default=None)
    title: str | None = column("A name for this kind of error.", default=None)
    root_cause: str | None = column("The root cause that the failure's source states.", default=None)
    prevention: str | None = column("The prevention that the failure's source states.", default=None)
    from_tool_output: bool = column("Whether that was found in a tool's output.", default=False)
    advice: str | None = column("What prevents this kind of error.", default=None)
    recovery: str | None = column("What the agent did before the error went away.", default=None)
    related_learning: str | None = joined(FailureMode, default=None)
    details: list[str] | None = column(
        "The lint rules that it broke, the file that it guessed, or what a person's turn was about.", default=None
    )
    retries: int | None = column("Tool calls that it cost.", default=None, between=COUNT)
    minutes: float | None = column("Active minutes that it cost.", default=None, between=COUNT)
    cost_usd: float | None = column("The list price of the replies that it cost.", default=None, between=COUNT)
    is_quotable: bool = column("False for pushback that is not near certain.", default=True)
    path: str = column("The file.")
    line: int = column("The line in that file.", between=COUNT)


@table("batch_plan")
class Batch(Row):
    """One row per batch of consecutive sessions."""

    batch_number: int = column("The batch's number, from 1.", key=True)
    is_full: bool = column("A full batch keeps its members; the open one is filled by later runs.")
    first_position: int = column("The position of its first session.", between=COUNT)
    last_position: int = column("The position of its last session.", between=COUNT, index=True)
    timestamp: datetime = column("The time of its newest session.", index=True)
    policy_id: str = column("The policy that its figures use.", references="policies.policy_id")

    @property
    def batch_id(self) -> str:
        return batch_id(self.batch_number)


def batch_id(batch_number: int) -> str:
    return f"batch-{batch_number:04d}"
