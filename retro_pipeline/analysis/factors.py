"""What goes with success: habits and models, and each agent's record in each domain."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from retro_pipeline.analysis.rates import difference, false_discovery_rates, fisher_p_value, success_rate
from retro_pipeline.records.comparisons import Expertise, SuccessFactor
from retro_pipeline.records.history import Session
from retro_pipeline.records.reflections import ExpertiseUpdate

_SMALLEST_GROUP = 8
_FALSE_DISCOVERY_RATE = 0.05
_PRIOR_SESSIONS = 10  # the overall rate weighs as much as this many of an agent's own

_HasFactor = Callable[[Session], bool | None]


def find_success_factors(sessions: Sequence[Session]) -> list[SuccessFactor]:
    """Fisher's exact test for each factor, under the false-discovery control of Benjamini and Hochberg (1995)."""
    judged = [session for session in sessions if session.succeeded is not None]
    compared = {}
    for name, has_it in factors_of(judged).items():
        rates = [success_rate(session for session in judged if has_it(session) is side) for side in (True, False)]
        if min(one.total for one in rates) >= _SMALLEST_GROUP and (gap := difference(*rates)):
            compared[name] = (rates, gap)
    if not compared:
        return []

    q_values = false_discovery_rates([fisher_p_value(*rates) for rates, _ in compared.values()])
    return [
        SuccessFactor(
            factor=name,
            with_factor=rates[0],
            without_factor=rates[1],
            strength=gap[0],
            strength_low=gap[1],
            strength_high=gap[2],
            q_value=float(f"{q_value:.3g}"),
            is_associated=bool(q_value <= _FALSE_DISCOVERY_RATE),
        )
        for (name, (rates, gap)), q_value in zip(compared.items(), q_values, strict=True)
    ]


def factors_of(sessions: Sequence[Session]) -> dict[str, _HasFactor]:
    def habit(name: str) -> _HasFactor:
        return lambda session: (session.habits or {}).get(name)

    def model(name: str) -> _HasFactor:
        return lambda session: session.model == name if session.model else None

    models = [name for name, _ in Counter(session.model for session in sessions if session.model).most_common()]
    return {
        "ran tests before finishing": _ran_tests_last,
        "were given a lesson": lambda session: (
            None if session.lessons_delivered is None else session.lessons_delivered > 0
        ),
        **{name: habit(name) for name in sorted({name for session in sessions for name in session.habits or ()})},
        # With two models, the second comparison would be the first one turned round.
        **{f"used {name}": model(name) for name in (models[:1] if len(models) == 2 else models)},
    }


def _ran_tests_last(session: Session) -> bool | None:
    # An outcome that was inferred from the test run would only be compared with itself.
    if session.outcome_source == "evidence" or session.verification is None:
        return None
    return session.verification in ("passed", "failed")


def _field_of(session: Session) -> tuple[str, str] | None:
    """The agent and the domain."""
    agent = session.agent_id or session.model
    return (agent, session.domain or session.task_type or session.inferred_domain or session.project) if agent else None


def _prior_successes(successes: int, total: int) -> float:
    return _PRIOR_SESSIONS * (successes + 1) / (total + 2)


def expertise_updates(sessions: Sequence[Session]) -> dict[str, ExpertiseUpdate]:
    """By session id: how far each moved `estimate_expertise`, as it stood then. `sessions` are in time order."""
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
    """A beta posterior per agent and domain, whose prior is the overall rate. `sessions` are in time order."""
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
