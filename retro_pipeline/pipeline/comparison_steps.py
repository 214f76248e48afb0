"""The steps that compare groups of sessions."""

from collections.abc import Callable, Sequence

from retro_pipeline.analysis.experiments import compare_phases
from retro_pipeline.analysis.factors import estimate_expertise, find_success_factors
from retro_pipeline.pipeline.crew_runs import crew_tasks, with_tasks
from retro_pipeline.pipeline.loading import latest_sessions
from retro_pipeline.pipeline.run import Run
from retro_pipeline.pipeline.session_steps import sessions
from retro_pipeline.pipeline.step import Step, step
from retro_pipeline.records.bookkeeping import Progress
from retro_pipeline.records.comparisons import Expertise, PhaseComparison, SuccessFactor
from retro_pipeline.records.history import Session
from retro_pipeline.records.schema import Row
from retro_pipeline.store.store import Between


def _when_sessions_change(
    run: Run, table: type[Row], derive: Callable[[], Sequence[Row]], after: Step = crew_tasks
) -> int:
    store = run.store
    upstream, own = (store.first(Progress, step=name) for name in (after.name, table.table_name))
    if not upstream or (own and (own.done, own.basis) == (upstream.done, upstream.basis)):
        return 0
    with store.transaction():
        store.delete(table)
        store.insert(rows := derive())
        store.save([Progress(step=table.table_name, unit="revision", done=upstream.done, basis=upstream.basis)])
    return len(rows)


def _latest(run: Run) -> list[Session]:
    return with_tasks(run.store, latest_sessions(run.store))


@step(sessions, tables=(PhaseComparison,))
def phase_comparisons(run: Run) -> int:
    """One row per phase of a traced experiment, beside its first phase, paired by task where tasks repeat."""
    return _when_sessions_change(
        run, PhaseComparison, lambda: compare_phases(run.store.select(Session, experiment_id=Between())), sessions
    )


@step(sessions, crew_tasks, tables=(SuccessFactor,))
def success_factors(run: Run) -> int:
    """One row per habit or model, with how success differs with and without it, under false-discovery control."""
    return _when_sessions_change(run, SuccessFactor, lambda: find_success_factors(_latest(run)))


@step(sessions, crew_tasks, tables=(Expertise,))
def expertise(run: Run) -> int:
    """One row per agent or model and domain: its success rate, shrunk toward the overall one."""
    return _when_sessions_change(run, Expertise, lambda: estimate_expertise(_latest(run)))
