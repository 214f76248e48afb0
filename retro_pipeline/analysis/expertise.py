"""Estimates each agent's success rate in each domain."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from retro_pipeline.analysis.rates import success_rate
from retro_pipeline.records.comparisons import Expertise
from retro_pipeline.records.history import Session
from retro_pipeline.records.reflections import ExpertiseUpdate

_PRIOR_SESSIONS = 10  # the overall rate weighs as much as this many of an agent's own


def _field_of(session: Session) -> tuple[str, str] | None:
    """Returns the session's agent (else its model) and its domain, or None if it names no agent and no model."""
    agent = session.agent_id or session.model
    return (agent, session.domain or session.task_type or session.inferred_domain or session.project) if agent else None


def _prior_successes(successes: int, total: int) -> float:
    return _PRIOR_SESSIONS * (successes + 1) / (total + 2)


def updates_by_session(sessions: Sequence[Session]) -> dict[str, ExpertiseUpdate]:
    """Returns, by session id, how far each session moved `estimate_expertise` as it stood then.

    `sessions` are in time order.
    """
    successes: Counter[object] = Counter()
    totals: Counter[object] = Counter()
    updates = {}
    for session in (one for one in sessions if one.succeeded is not None):
        field = _field_of(session)
        successes.update(["all", field] if session.succeeded else [])
        totals.update(["all", field])
        if field:
            won = _prior_successes(successes["all"], totals["all"]) + successes[field]
            total = _PRIOR_SESSIONS + totals[field]
            updates[session.session_id] = ExpertiseUpdate(
                agent_id=field[0],
                domain=field[1],
                estimate=round(won / total, 4),
                performance_delta=_move(won, total, session),
            )
    return updates


def _move(successes: float, total: int, latest: Session) -> float:
    return round(successes / total - (successes - bool(latest.succeeded)) / (total - 1), 4)


def estimate_expertise(sessions: Sequence[Session]) -> list[Expertise]:
    """Returns a beta posterior per agent and domain, whose prior is the overall rate. `sessions` are in time order."""
    judged = [session for session in sessions if session.succeeded is not None]
    groups: dict[tuple[str, str], list[Session]] = defaultdict(list)
    for session in judged:
        if field := _field_of(session):
            groups[field].append(session)
    if not groups:
        return []

    from scipy.special import betaincinv

    prior_successes = _prior_successes(success_rate(judged).count, len(judged))
    estimates = []
    for (agent, domain), own in sorted(groups.items()):
        observed = success_rate(own)
        successes, total = prior_successes + observed.count, _PRIOR_SESSIONS + observed.total
        low, high = betaincinv(successes, total - successes, [0.025, 0.975])
        estimates.append(
            Expertise(
                agent=agent,
                domain=domain,
                observed=observed,
                estimate=round(successes / total, 4),
                low=round(float(low), 4),
                high=round(float(high), 4),
                performance_delta=_move(successes, total, own[-1]),
            )
        )
    return estimates
