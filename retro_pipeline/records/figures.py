"""Tables of what the analyses found, most with one row per batch."""

from datetime import datetime
from typing import Literal

from retro_pipeline.records.meta_retrospection import MetaRetrospection
from retro_pipeline.records.results import (
    AlertKind,
    MeasureResult,
    PatternState,
    Rate,
    StrayLearning,
    TopicShift,
    TrendResult,
)
from retro_pipeline.records.schema import COUNT, SHARE, Row, column, table

_BATCH = "batch_plan.batch_number"


@table("trends")
class Trend(Row):
    """One row per batch: each measure in it, and its trend over the sessions up to it."""

    batch_number: int = column("The batch.", key=True, references=_BATCH)
    success_rate: float | None = column("Successes over the batch's sessions with a known outcome.", between=SHARE)
    success: TrendResult = column("The trend of success.")
    friction: TrendResult = column("The trend of errors, rejections and interrupts per step.")
    measures: dict[str, MeasureResult] = column(
        "Each measure that those sessions have: the batch's figure, and its trend."
    )

    @property
    def trends(self) -> dict[str, TrendResult]:
        """Returns the trends by their measures' names.

        A row of an earlier release has only success and friction until the next run.
        """
        own = {"success": self.success, "friction": self.friction}
        return {name: one.trend for name, one in self.measures.items()} or {k: v for k, v in own.items() if v.sessions}


@table("drift_scores")
class Drift(Row):
    """One row per batch: how many of its learnings have left the person's intent."""

    batch_number: int = column("The batch.", key=True, references=_BATCH)
    learnings: int = column("Learnings in the batch.", between=COUNT)
    drift_score: float = column("The share of them that drifted; 0 with none.", between=SHARE)
    raw_drift: float | None = column("Baseline: 1 minus the mean cosine of intent and learning.", between=(0, 2))
    strays: list[StrayLearning] = column("The learnings behind the score.")
    unjudged: int = column("Learnings whose bearing the model could not judge.", default=0, between=COUNT)
    topic_shift: TopicShift | None = column("Set if the work has moved to other topics.", default=None)


@table("application_rates")
class Application(Row):
    """One row per batch: whether earlier learnings were applied when they were due."""

    batch_number: int = column("The batch.", key=True, references=_BATCH)
    learning_application_rate: float | None = column("Of the due sessions, the share that applied one.", between=SHARE)
    recent: Rate = column("The application rate over the latest due sessions up to the batch's end.")
    recorded_sessions: int = column("Sessions whose source records application.", between=COUNT)
    applied_in: list[str] = column("Due sessions that applied an earlier learning.")
    missed_in: dict[str, str] = column("Due sessions that applied none, each with the key of the best match.")
    other_citing_sessions: int = column("Sessions that cited a learning though none was due.", between=COUNT)
    unknown_citations: list[str] = column("Cited ids that no earlier learning has.")
    learnings_total: int = column("Learnings written up to the batch's end.", between=COUNT)
    learnings_applied: int = column("How many of them had been applied by then.", between=COUNT)
    pool_citations: int = column("Citations so far.", between=COUNT)
    pool_size_sum: int = column("Earlier learnings, summed over the recording sessions so far.", between=COUNT)

    @property
    def pool_application_rate(self) -> float | None:
        return round(self.pool_citations / self.pool_size_sum, 4) if self.pool_size_sum else None


@table("citations")
class Citation(Row):
    """One row per earlier learning that a session says it applied."""

    session_id: str = column("The citing session.", key=True)
    learning_key: str = column("The learning.", key=True, index=True, references="learnings.learning_key")
    batch_number: int = column("The citing session's batch.", index=True, references=_BATCH)


@table("patterns")
class Pattern(Row):
    """One row per group of failures that are the same."""

    pattern_id: str = column("Derived from the first member.", key=True)
    title: str = column("What goes wrong.")
    session_count: int = column("Distinct sessions that met it.", between=(1, None), index=True)
    state: PatternState = column("new until it has recurred for a while; then ongoing, resolved or regressed.")
    mode: str = column("The most common failure mode.")
    failure_count: int = column("Failures in it.", between=(1, None))
    retries: int | None = column("Tool calls that it cost, where transcripts tell.", between=COUNT)
    minutes: float | None = column("Active minutes that it cost, where transcripts tell.", between=COUNT)
    cost_usd: float | None = column("The list price of the replies that it cost.", default=None, between=COUNT)
    turns: int = column("Turns that a person spent on it. Only a repeated ask has any.", default=0, between=COUNT)
    cost: float = column(
        "The rank: sessions, plus half of the turns, plus a tenth of retries, of minutes and of dollars.", between=COUNT
    )
    is_slip: bool = column(
        "Whether the agent mends it by itself, and nothing in this project is known to cause it.", default=False
    )
    suggested_fix: str = column("From the authors' words, or from what made the error go away.")
    first_seen: datetime = column("The time of its first session.")
    last_seen: datetime = column("The time of its last session.")
    last_position: int = column("The position of its last session.", index=True)
    is_convincing: bool = column("Whether it has recurred in a way that chance does not explain.")


@table("pattern_merges")
class PatternMerge(Row):
    """One row per pattern that turned out to be the same as an older one. Its id still leads there."""

    merged_id: str = column("The id that it had.", key=True)
    into_id: str = column("The older pattern.")
    batch_number: int = column("The batch whose failure showed it.", index=True, references=_BATCH)


@table("recurring_issues")
class RecurringIssue(Row):
    """One row per batch and issue that recurs in it: a pattern, or a failure mode."""

    batch_number: int = column("The batch.", key=True, references=_BATCH)
    subject: str = column("The pattern's id, or the mode.", key=True, index=True)
    pattern_id: str | None = column("The pattern; null where only a failure mode recurs.")
    failure_mode: str = column("The most common failure mode.")
    title: str = column("What goes wrong.")
    count: int = column("Sessions: in the look-back for a pattern, in the batch for a mode.", between=(1, None))
    sessions: list[str] = column("The ids of the sessions that met the issue.")
    failure_ids: list[str] = column("The batch's own failures that belong to it.")
    suggested_fix: str = column("What to do about it.")
    is_convincing: bool = column("False where chance alone could have brought its failures together.")
    change: Literal["crossed", "regressed", "worse"] | None = column("Why it deserves an alert now, if it does.")


@table("recurring_issue_rates")
class Recurrence(Row):
    """One row per batch: the share of its failures that belong to a recurring issue."""

    batch_number: int = column("The batch.", key=True, references=_BATCH)
    recurring_issue_rate: float = column("0 with no failures.", between=SHARE)
    failures: int = column("Failures in the batch.", between=COUNT)
    occurrences: dict[str, int] = column("For each convincing issue, the batch's sessions that met it.")
    other_occurrences: int = column(
        "The batch's sessions that met a pattern, summed over all other patterns.", between=COUNT
    )


@table("alerts")
class Alert(Row):
    """One row per batch and finding that needs a person. Only the latest batches' are shown."""

    alert_id: str = column("Derived from batch, kind and subject.", key=True)
    batch_number: int = column("The batch.", index=True, references=_BATCH)
    kind: AlertKind = column("What sort of finding it is.")
    subject: str = column("The measure, pattern or mode.")
    message: str = column("The finding with its counts.")
    action: str = column("What to do.")
    session_ids: list[str] = column("The sessions behind it.")
    failure_ids: list[str] = column("The failures behind it.")
    learning_keys: list[str] = column("The learnings behind it.")

    @property
    def finding(self) -> tuple[object, ...]:
        """Returns a key that is equal for alerts of different batches that say the same thing."""
        is_about_the_batch = self.kind in ("drift", "unverified_success")
        return self.kind, self.subject, self.batch_number if is_about_the_batch else None

    @property
    def gist(self) -> str:
        """Returns the message without the details that follow a drift's or a trend's first sentence."""
        first, stop, _ = self.message.partition(". ")
        return first + stop.rstrip() if self.kind in ("drift", "trend") else self.message


@table("meta_retrospections")
class StoredMeta(Row):
    """One row per batch: its finished analysis, as written to its JSON file."""

    batch_number: int = column("The batch.", key=True, references=_BATCH)
    document: MetaRetrospection = column("The meta-retrospection.")
    run_id: str = column("The Dagster run that wrote it.")
