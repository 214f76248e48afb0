"""Adds up one topic's signals, and says what state the topic is in."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from retro_pipeline.analysis.independence import independent_groups
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import counted, listed
from retro_pipeline.language.guardrail import Guardrail
from retro_pipeline.language.opposites import stances
from retro_pipeline.language.speech_acts import plain, stands_alone
from retro_pipeline.proposals.preferences.topics import statement_of
from retro_pipeline.records.history import Session
from retro_pipeline.records.preferences import Preference, PreferenceState, Signal, SignalKind, UpdateKind

THRESHOLD = 3.0
WEIGHTS: dict[SignalKind, float] = {
    "course_correction": 1.0,
    "afterthought": 0.7,
    "rejection": 1.0,
    "repeated_specification": 0.7,
}
_CONTRADICTION = 1.0
_CONDITION = re.compile(r"\b(?:when|if|unless|except|only (?:in|for))\b|場合|ときは|時は|以外|だけは")
_NO_LONGER = re.compile(r"\b(?:no longer|any ?more|no need|stop)\b|もう.*(?:ない|なくて|不要)")


@dataclass(frozen=True)
class PriorState:
    """Records what a person has decided on a topic, or what a Memory MCP file holds of it."""

    state: PreferenceState
    statement: str
    counter: float = 0
    # For an approved one: signals of later sessions reinforce or oppose it.
    since: datetime | None = None


@dataclass(frozen=True)
class Vote:
    """Holds the strongest signal of a session, or of a group of sessions that are not independent."""

    signal: Signal
    session: Session


def votes_of(signals: Sequence[Signal], sessions: Mapping[str, Session]) -> Iterator[Vote]:
    """Yields the votes in time order. Where signals contradict each other, there is none."""
    by_session = grouped_by([one for one in signals if not one.temporary], "session_id")
    sided = [sessions[id_] for id_, own in by_session.items() if len({one.opposes for one in own}) == 1]
    for number, group in enumerate(independent_groups(sided)):
        own = [one for session in group for one in by_session[session.session_id]]
        counting = [one for one in own if number or not one.needs_an_earlier_one]
        if counting and len({one.opposes for one in own}) == 1:
            best = max(counting, key=lambda one: (one.explicit, WEIGHTS[one.kind], one.origin != "transcript"))
            yield Vote(best, sessions[best.session_id])


def _moved(counter: float, signal: Signal, agrees: bool) -> float:
    if not agrees:
        return round(max(0, counter - _CONTRADICTION), 1)
    return max(counter, THRESHOLD) if signal.explicit else round(counter + WEIGHTS[signal.kind], 1)


def _counted(votes: Sequence[Vote], counter: float) -> tuple[float, list[Vote]]:
    """Returns the counter, and the votes that are behind it."""
    side, behind = False, list[Vote]()
    for vote in votes:
        if vote.signal.explicit and vote.signal.opposes != side:
            # A declaration of the opposite is the user's word from now on.
            side, counter, behind = vote.signal.opposes, 0, []
        counter = _moved(counter, vote.signal, vote.signal.opposes == side)
        behind += [vote] if vote.signal.opposes == side else []
    return counter, behind


def _best_statement(votes: Sequence[Vote]) -> str:
    signals = [vote.signal for vote in votes]
    times = Counter(map(statement_of, signals))

    def merit(signal: Signal) -> tuple[object, ...]:
        statement = statement_of(signal)
        is_worded = signal.origin != "transcript"
        return signal.explicit, is_worded, times[statement], stands_alone(signal.statement), -len(statement)

    return statement_of(max(signals, key=merit))


def _task_types(votes: Sequence[Vote]) -> set[str]:
    return {vote.session.inferred_task_type or "" for vote in votes}


def _evidence(votes: Sequence[Vote], earlier: float = 0) -> str:
    kinds = Counter("declaration" if one.signal.explicit else one.signal.kind.replace("_", " ") for one in votes)
    parts = [counted(count, kind) for kind, count in kinds.most_common()]
    what = "You stated it as a rule" if set(kinds) == {"declaration"} else listed(parts)
    told = [f"{what}, in {counted(len(votes), 'independent session')}."] if votes else []
    return (
        " ".join([*told, *([f"The Memory MCP file had it at {earlier:g}."] if earlier else [])]) or "No signal counts."
    )


def describe_preference(
    name: str,
    signals: Sequence[Signal],
    sessions: Mapping[str, Session],
    prior: PriorState | None,
    objection_to: Guardrail,
) -> Preference:
    votes, earlier = list(votes_of(signals, sessions)), prior.counter if prior else 0
    counter, behind = _counted(votes, earlier)
    if prior and prior.since and prior.state in ("rejected", "deprecated"):
        # The wish may come back once it was given up, and its opposite once it was turned down.
        anew, since = _counted([one for one in votes if one.session.timestamp > prior.since], 0)
        if anew >= THRESHOLD and since[0].signal.opposes == (prior.state == "rejected"):
            counter, behind, prior = anew, since, None
    types = _task_types(behind)
    preference = Preference(
        name=name,
        counter=counter,
        # A Memory MCP file's counter comes without the words of the wish.
        state="candidate" if counter >= THRESHOLD and behind else "pending",
        statement=_best_statement(behind) if behind else prior.statement if prior else statement_of(signals[0]),
        reason=_evidence(behind, earlier),
        scope=f"Seen only in {min(types)} tasks." if len(types) == 1 and behind[2:] and min(types) else "All tasks.",
        session_ids=list(dict.fromkeys(one.session_id for one in signals)),
        last_seen=max((sessions[one.session_id].timestamp for one in signals), default=None),
    )
    if prior and prior.state != "pending":
        preference.state, preference.statement = prior.state, prior.statement
        if prior.state == "approved":
            _follow(preference, [one for one in votes if not prior.since or one.session.timestamp > prior.since])
    elif preference.state == "candidate" and (objection := objection_to(preference.statement)):
        preference.state, preference.reason = "blocked", f"It {objection}."
    return preference


def _follow(preference: Preference, later: Sequence[Vote]) -> None:
    """Updates an approved preference with what sessions have said since its approval."""
    for vote in later:
        preference.opposition = _moved(preference.opposition, vote.signal, vote.signal.opposes)
    agreeing, opposing = ([one for one in later if one.signal.opposes is side] for side in (False, True))
    preference.reinforcements = len(agreeing)
    preference.counter = round(max(THRESHOLD, preference.counter), 1)
    if preference.opposition >= THRESHOLD:
        preference.update, preference.updated_statement = _update(preference.statement, agreeing, opposing)
        preference.reason = f"Against it since it was approved: {_evidence(opposing)}"


def _update(statement: str, agreeing: Sequence[Vote], opposing: Sequence[Vote]) -> tuple[UpdateKind, str | None]:
    wanted, theirs, ours = _best_statement(opposing), _task_types(opposing), _task_types(agreeing)
    if _CONDITION.search(plain(wanted)):
        return "make_conditional", f"{statement} Exception: {wanted}"
    if ours and theirs.isdisjoint(ours) and "" not in theirs | ours:
        return "make_conditional", f"{statement} Exception, in {listed(sorted(theirs))} tasks: {wanted}"
    was_for = stances(statement)
    names_another_way = any(is_for and not was_for.get(term) for term, is_for in stances(wanted).items())
    is_a_new_wish = names_another_way or any(one.signal.explicit for one in opposing)
    return ("replace", wanted) if is_a_new_wish and not _NO_LONGER.search(plain(wanted)) else ("deprecate", None)
