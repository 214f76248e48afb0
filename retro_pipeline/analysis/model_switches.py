"""Tells when one model, client or policy took over from another. Trying one out, or using two, is no switch."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from retro_pipeline.analysis.time_buckets import TimeBucket

_FEWEST_A_SIDE, _WANTED_A_SIDE = 3, 10  # sessions
_CLEAR_MAJORITY = 0.7
_SESSIONS_PER_EXCEPTION = 20
_LONGEST_OVERLAP = 3  # time buckets in which both may be in use


def clear_switch(early: Counter[str], late: Counter[str]) -> tuple[str, str] | None:
    """The value that held early and the one that took over, if each held clearly."""
    if min(early.total(), late.total()) < _FEWEST_A_SIDE:
        return None
    (old, old_count), (new, new_count) = early.most_common(1)[0], late.most_common(1)[0]
    held_clearly = old_count >= _CLEAR_MAJORITY * early.total() and new_count >= _CLEAR_MAJORITY * late.total()
    allowed = max(1, (early.total() + late.total()) // _SESSIONS_PER_EXCEPTION)
    return (old, new) if held_clearly and early[new] + late[old] <= allowed else None


def model_switches(buckets: Sequence[TimeBucket]) -> Iterator[tuple[date, str, str]]:
    """The day on which each new model was first used, the old one and the new."""
    named = [bucket for bucket in buckets if bucket.models]
    found = None
    for index in range(1, len(named)):
        if len(named[index].models | named[index - 1].models) == 1:
            continue
        early = _nearest(reversed(named[:index]))
        lates = (_nearest(named[index + overlap :]) for overlap in range(_LONGEST_OVERLAP + 1))
        switch = next(filter(None, (clear_switch(early, late) for late in lates)), None)
        if switch and switch != found and switch[1] in named[index].models:
            found = switch
            yield named[index].first_use[switch[1]], *switch


def _nearest(buckets: Iterable[TimeBucket]) -> Counter[str]:
    models: Counter[str] = Counter()
    for bucket in buckets:
        models.update(bucket.models)
        if models.total() >= _WANTED_A_SIDE:
            break
    return models
