"""The step that adds up what the user has shown of their preferences."""

from collections.abc import Mapping, Sequence

from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import all_at_once
from retro_pipeline.history.loading import history_end
from retro_pipeline.history.text_steps import embeddings, preference_signals
from retro_pipeline.metrics.batches import batches
from retro_pipeline.proposals.journal import decisions_in_force
from retro_pipeline.proposals.preferences.counter import Standing, describe_preference
from retro_pipeline.proposals.preferences.topics import Topics, statement_of
from retro_pipeline.records.bookkeeping import Progress
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.history import Session
from retro_pipeline.records.preferences import Preference, PreferenceState, Signal
from retro_pipeline.store.store import Store


def _circumstances(run: Run) -> object:
    read = run.store.select(Progress, step=[preference_signals.name, embeddings.name])
    memory = run.memory
    return run.policy.policy_id, read, run.store.highest(JournalEntry, "number"), memory.pending, memory.preferences


@all_at_once(preference_signals, embeddings, batches, tables=(Preference,), basis=_circumstances)
def preferences(run: Run) -> int:
    """One row per topic on which the user has corrected the agent or repeated an instruction, with its counter. From
    3.0 it is a candidate, unless the guardrail blocks it."""
    store = run.store
    # The run that follows a decision is the first to have read every session before it.
    for entry in store.select(JournalEntry, history_ended_at=None):
        store.update(JournalEntry, {"history_ended_at": history_end(run, entry.decided_at)}, number=entry.number)
    signals, sessions = stored_signals(store)
    found = count_preferences(run, signals, sessions)
    store.update_columns(signals, "preference opposes")
    store.delete(Preference)
    store.insert(found)
    return len(signals)


def stored_signals(store: Store) -> tuple[list[Signal], dict[str, Session]]:
    signals = store.select(Signal)
    sessions = {one.session_id: one for one in store.select(Session, session_id={s.session_id for s in signals})}
    return [one for one in signals if one.session_id in sessions], sessions


def count_preferences(run: Run, signals: Sequence[Signal], sessions: Mapping[str, Session]) -> list[Preference]:
    """It also gives each signal its topic."""
    standings = _standings(run)
    signals = sorted(signals, key=lambda one: (sessions[one.session_id].timestamp, one.session_id, one.ordinal))
    run.models.expect(map(statement_of, signals))
    topics = Topics(run.models, {name: one.statement for name, one in standings.items()})
    for signal in signals:
        topics.place(signal)
    by_topic = grouped_by([one for one in signals if one.preference], "preference")
    found = [
        describe_preference(name, by_topic[name], sessions, standings.get(name), run.objection_to)
        for name in {**by_topic, **standings}
    ]
    # An instruction that was given once is no topic yet.
    return [
        one
        for one in found
        if one.counter or not all(s.needs_an_earlier_one for s in by_topic[one.name]) or one.name in standings
    ]


def _standings(run: Run) -> dict[str, Standing]:
    memory = run.memory
    standings = {
        name: Standing("pending", name.rpartition(":")[2].replace("_", " ").capitalize(), counter)
        for name, counter in memory.pending.items()
    }
    standings |= {name: Standing("approved", statement) for name, statement in memory.preferences.items()}
    for entry in (one for one in decisions_in_force(run.store) if one.proposal.type == "preference"):
        proposal = entry.proposal
        name, existing = proposal.subject_ids[0], proposal.details.get("existing")
        state: PreferenceState = (
            "rejected" if entry.action == "reject" else "approved" if proposal.text else "deprecated"
        )
        if existing and entry.action == "reject":
            standings[name] = Standing("approved", existing, since=entry.history_ended_at)
        else:
            standings[name] = Standing(state, proposal.text or existing or "", since=entry.history_ended_at)
    return standings
