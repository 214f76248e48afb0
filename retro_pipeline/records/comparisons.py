"""Tables that compare groups of sessions. They describe the history as it stands, not one batch."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from retro_pipeline.records.results import Rate
from retro_pipeline.records.schema import COUNT, SHARE, Row, column, table

DifferenceVerdict = Literal[
    "better", "perhaps better", "no clear difference", "perhaps worse", "worse", "too few sessions"
]
Imbalance = Literal["person", "project", "agent", "time", "size"]


@dataclass(frozen=True)
class Group:
    name: str
    sessions: int
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class Difference:
    """One measure in two groups."""

    measure: str
    baseline: Rate
    figure: Rate
    # With "perhaps", the interval leaves out 0, but one of this many measures often does so by chance.
    verdict: DifferenceVerdict
    # Whether the gap was taken within each person and project. It can then differ from that of the two figures.
    is_like_for_like: bool = False
    gap: float | None = None  # the group's figure minus the baseline's
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    baseline: Group
    group: Group
    differences: list[Difference]
    imbalances: list[Imbalance]  # what else the groups differ in


@table("model_changes")
class ModelChange(Row):
    """One row per time that a model took over from another in one agent."""

    change_id: str = column("Derived from the first session with the new model.", key=True)
    project: str | None = column("The project; null for the whole history.")
    agent: str | None = column("The agent; null for sessions without a transcript.")
    old_model: str = column("The model that most sessions used before.")
    new_model: str = column("The one that most used afterwards.")
    changed_at: datetime = column("The time of the first session of the new model's stretch.")
    clear_at: datetime = column("The time from which it had been used often enough to count as a change.")
    comparison: Comparison = column("The new model beside the old one, on every measure.")


@table("phase_comparisons")
class PhaseComparison(Row):
    """One row per phase of an experiment, beside the experiment's first phase."""

    experiment_id: str = column("The tracer's experiment.", key=True)
    phase: int = column("The phase.", key=True)
    baseline_phase: int = column("The first phase.")
    rate: Rate = column("Success in the phase.")
    baseline: Rate = column("Success in the first phase.")
    paired_tasks: int = column("Tasks that the test pairs; 0 where it compares whole phases.", between=COUNT)
    tasks_better: int = column("Paired tasks that went better.", between=COUNT)
    tasks_worse: int = column("Paired tasks that went worse.", between=COUNT)
    p_value: float = column("Two-sided, multiplied by the experiment's number of comparisons.", between=SHARE)
    verdict: Literal["better", "worse", "no clear difference"] = column(
        "How the phase compares with the first, at the 5% significance level."
    )


@table("success_factors")
class SuccessFactor(Row):
    """One row per habit or model that enough sessions had, and enough lacked, to compare them."""

    factor: str = column("What the sessions had in common.", key=True)
    with_factor: Rate = column("Success in the sessions that had it.")
    without_factor: Rate = column("Success in the sessions without the factor.")
    strength: float = column("The first rate minus the second.", between=(-1, 1))
    strength_low: float = column("Lower end of its 95% interval.", between=(-1, 1))
    strength_high: float = column("Upper end of its 95% interval.", between=(-1, 1))
    q_value: float = column("False-discovery rate at which it would be reported.", between=SHARE)
    is_associated: bool = column("Whether it passes at a false-discovery rate of 5%. That shows no cause.")


@table("expertise")
class Expertise(Row):
    """One row per agent or model and domain."""

    agent: str = column("The agent's id, else its model.", key=True)
    domain: str = column("The stated domain or task type, else the inferred domain, else the project.", key=True)
    observed: Rate = column("The agent's observed success rate in the domain.")
    estimate: float = column("The success rate, shrunk toward the overall one.", between=SHARE)
    low: float = column("Lower end of the estimate's 95% interval.", between=SHARE)
    high: float = column("Upper end of the estimate's interval.", between=SHARE)
    performance_delta: float = column("How far the latest task moved the estimate.", between=(-1, 1))
