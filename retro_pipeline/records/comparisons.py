"""Tables that compare groups of sessions. They describe the history as it stands, not one batch."""

from typing import Literal

from retro_pipeline.records.results import Rate
from retro_pipeline.records.schema import COUNT, SHARE, Row, column, table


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
