"""The meta-retrospection: one batch's analysis, as other programs read it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from retro_pipeline.records.results import MeasureResult, TopicShift, TrendResult


class IssueSummary(BaseModel):
    """An issue that recurs in the batch."""

    failure_mode: str
    count: int = Field(description="Distinct sessions.")
    sessions: list[str]
    suggested_fix: str
    pattern_id: str | None = Field(None, description="Null where only the failure mode recurs.")
    title: str | None = None


class MetaRetrospection(BaseModel):
    """One batch's analysis."""

    batch_id: str
    timestamp: datetime = Field(description="The time of the batch's newest session.")
    policy_version: str = "1.0"
    policy_id: str | None = Field(None, description="Hash of the policy's content.")
    is_full: bool = Field(True, description="False for the open batch, which later runs fill.")
    sessions_analyzed: list[str]
    success_rate: float | None = Field(ge=0, le=1, description="Null where no outcome is known.")
    success_trend: Literal["improving", "stable", "degrading"] = Field(
        description="Also stable where `trend` says insufficient_data."
    )
    trend: TrendResult | None = Field(None, description="The verdict on success, and its evidence.")
    friction_trend: TrendResult | None = None
    recurring_issues: list[IssueSummary] = Field([], description="Most frequent first.")
    recurring_issue_rate: float = Field(0, ge=0, le=1)
    learning_application_rate: float | None = Field(None, ge=0, le=1, description="Null where it was not recorded.")
    pool_application_rate: float | None = Field(None, description="Baseline: citations over the summed pool size.")
    learnings_total: int = Field(0, description="Learnings written up to the batch's end.")
    learnings_applied: int = Field(0, description="How many of them had been applied by then.")
    drift_score: float = Field(0, ge=0, le=1)
    raw_drift: float | None = Field(None, description="Baseline: 1 minus the mean cosine of intent and learning.")
    drift_details: str = ""
    topic_shift: TopicShift | None = Field(None, description="Set if the work has moved on, which is not drift.")
    recommendations: list[str] = []
    measures: dict[str, MeasureResult] = Field({}, description="By name: the batch's figure, and the trend up to it.")
