"""The step that scores each batch's drift from the person's intent."""

from collections.abc import Sequence

from retro_pipeline.analysis.drift import DriftJudge
from retro_pipeline.analysis.session_texts import SessionTexts
from retro_pipeline.analysis.topic_shift import EARLIER_SESSIONS, find_topic_shift
from retro_pipeline.engine.incremental import per_batch
from retro_pipeline.engine.run import Run
from retro_pipeline.history.loading import TEXTS, at_positions, load_texts
from retro_pipeline.metrics.batches import positions
from retro_pipeline.records.bookkeeping import PolicyVersion, StoredVector
from retro_pipeline.records.figures import Drift
from retro_pipeline.records.history import Batch, BatchMember


def _intents(loaded: Sequence[SessionTexts]) -> list[str]:
    return [texts.session.intent for texts in loaded if texts.session.intent]


@per_batch(version=1, reads=(*TEXTS, BatchMember, PolicyVersion, StoredVector), writes=(Drift,))
def drift_scores(run: Run, chunk: Sequence[Batch]) -> None:
    """One row per batch: the share of its learnings that bear neither on their session nor on the policy's goals, or
    that go against a constraint. A move to other topics is shown apart."""
    loaded, models = load_texts(run.store, position=positions(chunk, EARLIER_SESSIONS)), run.models
    models.expect(text for texts in loaded for text in texts.prose)
    rows = []
    for batch in chunk:
        own = [texts.as_reported for texts in at_positions(loaded, batch.first_position, batch.last_position)]
        earlier = at_positions(loaded, batch.first_position - EARLIER_SESSIONS, batch.first_position - 1)
        intent = run.policy_with_id(batch.policy_id).intent
        drift = DriftJudge(intent, models.embed, models.contradicts, models.understands).score(batch.batch_number, own)
        drift.topic_shift = find_topic_shift(_intents(earlier), _intents(own), models.embed)
        rows.append(drift)
    run.store.insert(rows)
