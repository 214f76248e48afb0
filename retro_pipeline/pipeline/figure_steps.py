"""The steps that compute each batch's trends, drift and application rate."""

from collections.abc import Sequence

from retro_pipeline.analysis.application import LearningPool, Ledger, assess_application
from retro_pipeline.analysis.batching import LOOK_BACK
from retro_pipeline.analysis.drift import DriftJudge, SessionTexts
from retro_pipeline.analysis.rates import success_rate
from retro_pipeline.analysis.timeline import TREND_LOOK_BACK, Timeline
from retro_pipeline.analysis.topics import EARLIER_SESSIONS, find_topic_shift
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.pipeline.batch_steps import batches
from retro_pipeline.pipeline.history_steps import embeddings, learnings
from retro_pipeline.pipeline.loading import load_texts, numbers, positions, with_look_back
from retro_pipeline.pipeline.run import Run
from retro_pipeline.pipeline.step import per_batch
from retro_pipeline.records.figures import Application, Citation, Drift, Trend
from retro_pipeline.records.history import Batch, Learning, Session
from retro_pipeline.store.queries import latest_learnings, refresh_applied
from retro_pipeline.store.store import Between, Store


@per_batch(batches, tables=(Trend,))
def trends(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch: whether success or friction has changed, by a test that stays valid however often it is
    repeated, with when it changed and what else changed then."""
    sessions = run.store.select(Session, position=positions(chunk, TREND_LOOK_BACK))
    policies = {
        batch.batch_number: f"version {run.policy_with_id(batch.policy_id).version} ({batch.policy_id})"
        for batch in with_look_back(run.store, chunk, TREND_LOOK_BACK)
    }
    timeline = Timeline(sessions, lambda session: policies.get(session.batch_number or 0))
    members = grouped_by(sessions, "batch_number")
    rows = []
    for batch in chunk:
        success, friction = timeline.trends_at(batch.last_position)
        own = success_rate(members[batch.batch_number]).value
        rows.append(Trend(batch_number=batch.batch_number, success_rate=own, success=success, friction=friction))
    run.store.insert(rows)


def _between(loaded: Sequence[SessionTexts], first: int, last: int) -> list[SessionTexts]:
    return [texts for texts in loaded if first <= (texts.session.position or 0) <= last]


def _intents(loaded: Sequence[SessionTexts]) -> list[str]:
    return [texts.session.intent for texts in loaded if texts.session.intent]


@per_batch(batches, learnings, embeddings, tables=(Drift,))
def drift_scores(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch: the share of its learnings that bear neither on their session nor on the policy's goals, or
    that go against a constraint. A move to other topics is shown apart."""
    loaded, models = load_texts(run.store, position=positions(chunk, EARLIER_SESSIONS)), run.models
    rows = []
    for batch in chunk:
        own = _between(loaded, batch.first_position, batch.last_position)
        earlier = _between(loaded, batch.first_position - EARLIER_SESSIONS, batch.first_position - 1)
        intent = run.policy_with_id(batch.policy_id).intent
        drift = DriftJudge(intent, models.embed, models.contradicts, models.understands).score(batch.batch_number, own)
        drift.topic_shift = find_topic_shift(_intents(earlier), _intents(own), models.embed)
        rows.append(drift)
    run.store.insert(rows)


@per_batch(
    batches, learnings, embeddings, tables=(Application, Citation), finish=lambda run: refresh_applied(run.store)
)
def application_rates(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch: of the sessions for which an earlier learning was due, the share that applied one. Sessions
    whose source does not record application stay out."""
    store = run.store
    loaded = load_texts(store, position=positions(chunk))
    due: dict[str, Learning | None] = {}
    if recording := [texts for texts in loaded if texts.session.learnings_applied is not None]:
        first = chunk[0].first_position
        in_reach = [*load_texts(store, position=Between(first - LOOK_BACK, first - 1)), *loaded]
        for project in {texts.session.project for texts in recording}:
            pool = LearningPool([one for one in in_reach if one.session.project == project], run.models.embed)
            due |= {one.session.session_id: pool.due_for(one) for one in recording if one.session.project == project}
    ledger = _ledger(store, recording, chunk[0].first_position)
    in_view = with_look_back(store, chunk, LOOK_BACK)
    ends = {batch.batch_number: batch.last_position for batch in in_view}
    results = store.select(Application, batch_number=numbers(in_view))
    for batch in chunk:
        earlier = [one for one in results if ends[one.batch_number] >= batch.first_position - LOOK_BACK]
        own = _between(loaded, batch.first_position, batch.last_position)
        result, citations = assess_application(batch.batch_number, own, due, ledger, earlier)
        results = [*earlier, result]
        store.insert(citations)
        store.insert([result])


def _ledger(store: Store, recording: Sequence[SessionTexts], first_position: int) -> Ledger:
    cited = {(texts.session.project, id_) for texts in recording for id_ in texts.session.learnings_applied or ()}
    latest = latest_learnings(store, cited, first_position)
    keys = list(latest.values())
    applied = store.values(Citation, "learning_key", learning_key=keys)
    return Ledger(latest, {*applied, *store.values(Learning, "learning_key", learning_key=keys, stated_applied=True)})
