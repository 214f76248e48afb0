"""The steps that collect the user's corrections and instructions, and add them up to preferences."""

from collections.abc import Mapping, Sequence

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.incremental import all_at_once, per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import whole_policy
from retro_pipeline.history.loading import RECORDS, load_reflections, load_session_records
from retro_pipeline.history.merging import merge_signals
from retro_pipeline.proposals.journal import DECISIONS, decisions_in_force
from retro_pipeline.proposals.memory_mcp import memory_of
from retro_pipeline.proposals.preferences.counter import PriorState, describe_preference
from retro_pipeline.proposals.preferences.topics import Topics, statement_of
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.history import Session
from retro_pipeline.records.preferences import Preference, PreferenceState, Signal, SignalTopic
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.records.schema import part_of
from retro_pipeline.store.store import Store


@per_session(version=1, reads=(*RECORDS, Reflection), writes=(Signal,))
def preference_signals(run: Run, session_ids: list[str]) -> None:
    """One row per correction, afterthought, refusal or instruction of the user's: from a retrospection, from the
    transcript by form and position, or from a model where the policy names one."""
    store, reflected = run.store, load_reflections(run.store, session_ids)
    merged = [
        merge_signals(own, reflected.get(own[0].record.session_id)) for own in load_session_records(store, session_ids)
    ]
    store.delete(Signal, session_id=session_ids)
    store.insert(signals := [row for rows in merged for row in rows])
    run.embed_ahead(map(statement_of, signals))


@all_at_once(
    version=2,
    reads=(Signal, Session, *DECISIONS, StoredVector),
    writes=(Preference, SignalTopic),
    settings=whole_policy,
    watches=lambda run: (run.resource(memory_of).pending, run.resource(memory_of).preferences),
)
def preferences(run: Run) -> int:
    """One row per topic on which the user has corrected the agent or repeated an instruction, with its counter. From
    3.0 it is a candidate, unless the guardrail blocks it."""
    store = run.store
    signals, sessions = stored_signals(store)
    found = count_preferences(run, signals, sessions)
    store.delete(SignalTopic)
    store.insert([part_of(signal, SignalTopic) for signal in signals if signal.preference])
    store.delete(Preference)
    store.insert(found)
    return len(signals)


def stored_signals(store: Store) -> tuple[list[Signal], dict[str, Session]]:
    signals = store.select(Signal)
    sessions = {one.session_id: one for one in store.select(Session, session_id={s.session_id for s in signals})}
    return [one for one in signals if one.session_id in sessions], sessions


def count_preferences(run: Run, signals: Sequence[Signal], sessions: Mapping[str, Session]) -> list[Preference]:
    """Adds the signals up to preferences, and gives each signal its topic."""
    priors = _prior_states(run)
    signals = sorted(signals, key=lambda one: (sessions[one.session_id].timestamp, one.session_id, one.ordinal))
    run.models.expect(map(statement_of, signals))
    topics = Topics(run.models, {name: one.statement for name, one in priors.items()})
    for signal in signals:
        topics.place(signal)
    by_topic = grouped_by([one for one in signals if one.preference], "preference")
    found = [
        describe_preference(name, by_topic[name], sessions, priors.get(name), run.objection_to)
        for name in {**by_topic, **priors}
    ]
    # An instruction that was given once is no topic yet.
    return [
        one
        for one in found
        if one.counter or not all(s.needs_an_earlier_one for s in by_topic[one.name]) or one.name in priors
    ]


def _prior_states(run: Run) -> dict[str, PriorState]:
    memory = run.resource(memory_of)
    priors = {
        name: PriorState("pending", name.rpartition(":")[2].replace("_", " ").capitalize(), counter)
        for name, counter in memory.pending.items()
    }
    priors |= {name: PriorState("approved", statement) for name, statement in memory.preferences.items()}
    for entry in (one for one in decisions_in_force(run.store) if one.proposal.type == "preference"):
        proposal = entry.proposal
        name, existing = proposal.subject_ids[0], proposal.details.get("existing")
        state: PreferenceState = (
            "rejected" if entry.action == "reject" else "approved" if proposal.text else "deprecated"
        )
        if existing and entry.action == "reject":
            priors[name] = PriorState("approved", existing, since=entry.history_ended_at)
        else:
            priors[name] = PriorState(state, proposal.text or existing or "", since=entry.history_ended_at)
    return priors
