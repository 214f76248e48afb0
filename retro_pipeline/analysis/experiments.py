"""Compares each phase of an experiment with its first."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from retro_pipeline.analysis.rates import chance_of_at_least, fisher_p_value, rate_of
from retro_pipeline.records.comparisons import PhaseComparison
from retro_pipeline.records.history import Session


def compare_phases(sessions: Sequence[Session]) -> list[PhaseComparison]:
    """Compares each phase with the first.

    Where most tasks repeat it uses the sign test over tasks (McNemar's exact test, with one try each), else Fisher's
    exact test.
    """
    experiments: dict[str, dict[int, list[Session]]] = defaultdict(lambda: defaultdict(list))
    for session in sessions:
        if session.experiment_id is not None and session.phase is not None and _verdict(session) is not None:
            experiments[session.experiment_id][session.phase].append(session)
    return [
        _compare(experiment_id, phases, min(phases), phase)
        for experiment_id, phases in sorted(experiments.items())
        for phase in sorted(phases)[1:]
    ]


def _verdict(session: Session) -> bool | None:
    # The experiment's own judge outranks what the agent says of itself.
    return session.succeeded if session.traced_success is None else session.traced_success


def _by_task(sessions: Sequence[Session]) -> dict[str, float]:
    tries = defaultdict(list)
    for session in sessions:
        tries[session.task_id or session.session_id].append(bool(_verdict(session)))
    return {task: sum(results) / len(results) for task, results in tries.items()}


def _compare(experiment_id: str, phases: dict[int, list[Session]], first: int, phase: int) -> PhaseComparison:
    baseline, rate = (rate_of(map(_verdict, phases[number])) for number in (first, phase))
    before, after = _by_task(phases[first]), _by_task(phases[phase])
    shared = before.keys() & after.keys()
    # One task tried many times in each phase is a single pair, which shows nothing; its tries can be compared.
    if 2 * len(shared) < min(len(before), len(after)) or len(before | after) == 1:
        shared = set()
    better, worse = sum(after[t] > before[t] for t in shared), sum(after[t] < before[t] for t in shared)
    if shared:
        p_value, has_risen = 2 * chance_of_at_least(max(better, worse), better + worse, 0.5), better > worse
    else:
        p_value = fisher_p_value(baseline, rate)
        has_risen = (rate.value or 0) > (baseline.value or 0)
    p_value = min(1, p_value * (len(phases) - 1))
    direction: Literal["better", "worse"] = "better" if has_risen else "worse"
    return PhaseComparison(
        experiment_id=experiment_id,
        phase=phase,
        baseline_phase=first,
        rate=rate,
        baseline=baseline,
        paired_tasks=len(shared),
        tasks_better=better,
        tasks_worse=worse,
        p_value=float(f"{p_value:.3g}"),
        verdict=direction if p_value < 0.05 else "no clear difference",
    )
