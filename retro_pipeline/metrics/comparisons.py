"""The steps that compare groups of sessions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from retro_pipeline.analysis.experiments import compare_phases
from retro_pipeline.analysis.expertise import estimate_expertise
from retro_pipeline.analysis.success_factors import find_success_factors
from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step, Tables
from retro_pipeline.history.loading import latest_sessions
from retro_pipeline.records.comparisons import Expertise, PhaseComparison, SuccessFactor
from retro_pipeline.records.history import Session
from retro_pipeline.records.schema import Row
from retro_pipeline.store.store import Between, Store


@dataclass(frozen=True)
class Subtasks:
    """How an integration's sessions are compared: task by task, not as wholes."""

    reads: Tables
    expand: Callable[[Store, Sequence[Session]], list[Session]]


def _replace(run: Run, table: type[Row], rows: Sequence[Row]) -> int:
    run.store.delete(table)
    run.store.insert(rows)
    return len(rows)


@all_at_once(version=1, reads=(Session,), writes=(PhaseComparison,))
def phase_comparisons(run: Run) -> int:
    """One row per phase of a traced experiment, beside its first phase, paired by task where tasks repeat."""
    return _replace(run, PhaseComparison, compare_phases(run.store.select(Session, experiment_id=Between())))


def group_comparison_steps(subtasks: Subtasks) -> tuple[Step, Step]:
    def latest(run: Run) -> list[Session]:
        return subtasks.expand(run.store, latest_sessions(run.store))

    @all_at_once(version=1, reads=(Session, *subtasks.reads), writes=(SuccessFactor,))
    def success_factors(run: Run) -> int:
        """One row per habit or model, with how success differs with and without it, under false-discovery control."""
        return _replace(run, SuccessFactor, find_success_factors(latest(run)))

    @all_at_once(version=1, reads=(Session, *subtasks.reads), writes=(Expertise,))
    def expertise(run: Run) -> int:
        """One row per agent or model and domain: its success rate, shrunk toward the overall one."""
        return _replace(run, Expertise, estimate_expertise(latest(run)))

    return success_factors, expertise
