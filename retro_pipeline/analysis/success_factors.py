"""Finds the habits and models that are associated with success."""

from collections import Counter
from collections.abc import Callable, Sequence

from retro_pipeline.analysis.rates import (
    FALSE_DISCOVERY_RATE,
    difference,
    false_discovery_rates,
    fisher_p_value,
    success_rate,
)
from retro_pipeline.records.comparisons import SuccessFactor
from retro_pipeline.records.history import Session

_SMALLEST_GROUP = 8

_HasFactor = Callable[[Session], bool | None]


def find_success_factors(sessions: Sequence[Session]) -> list[SuccessFactor]:
    """Runs Fisher's exact test on each factor, with the false-discovery control of Benjamini and Hochberg (1995)."""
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
            is_associated=bool(q_value <= FALSE_DISCOVERY_RATE),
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
    return session.verification in ("passed", "failed", "unknown")
