"""The steps that compare groups of sessions."""

from retro_pipeline.analysis.experiments import compare_phases
from retro_pipeline.analysis.expertise import estimate_expertise
from retro_pipeline.analysis.factors import find_success_factors
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import across_sessions
from retro_pipeline.history.loading import latest_sessions
from retro_pipeline.history.session_steps import sessions
from retro_pipeline.integrations.crew.steps import crew_tasks, with_tasks
from retro_pipeline.records.comparisons import Expertise, PhaseComparison, SuccessFactor
from retro_pipeline.records.history import Session
from retro_pipeline.store.store import Between


def _latest(run: Run) -> list[Session]:
    return with_tasks(run.store, latest_sessions(run.store))


@across_sessions(sessions, table=PhaseComparison)
def phase_comparisons(run: Run) -> list[PhaseComparison]:
    """One row per phase of a traced experiment, beside its first phase, paired by task where tasks repeat."""
    return compare_phases(run.store.select(Session, experiment_id=Between()))


@across_sessions(sessions, crew_tasks, table=SuccessFactor)
def success_factors(run: Run) -> list[SuccessFactor]:
    """One row per habit or model, with how success differs with and without it, under false-discovery control."""
    return find_success_factors(_latest(run))


@across_sessions(sessions, crew_tasks, table=Expertise)
def expertise(run: Run) -> list[Expertise]:
    """One row per agent or model and domain: its success rate, shrunk toward the overall one."""
    return estimate_expertise(_latest(run))
