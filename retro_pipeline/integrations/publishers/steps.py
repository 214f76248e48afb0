"""The two steps that publish. Each is off until the policy turns it on."""

from collections.abc import Callable

from retro_pipeline.core.files import replacing
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step, step
from retro_pipeline.integrations.publishers.cypher import statements
from retro_pipeline.integrations.publishers.graph import GRAPH
from retro_pipeline.integrations.publishers.qdrant import connect, local_folder
from retro_pipeline.integrations.publishers.qdrant_points import Points, collection_name
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.policy import LOCAL_QDRANT


@step(
    version=1,
    reads=(*GRAPH, StoredVector),
    settings=lambda policy: (policy.publishing.qdrant, policy.publishing.qdrant_collection, policy.embedding),
    watches=lambda run: local_folder(),
)
def qdrant_vectors(run: Run, checkpoint: Checkpoint) -> int:
    """One point in Qdrant per session's goal, reflection, learning, lesson and pattern, if `publishing.qdrant` is set.
    Only what has changed is sent, and what the store no longer has is removed."""
    if not (place := run.policy.publishing.qdrant):
        return 0

    def publish() -> int:
        with connect(place, run.options.offline) as client:
            return Points(run, client).bring_up_to_date()

    folder = local_folder() / "collection" / collection_name(run.policy)
    return _unless_current(checkpoint, publish, is_lost=place == LOCAL_QDRANT and not folder.exists())


@step(version=1, reads=GRAPH, settings=lambda policy: policy.publishing.cypher)
def cypher_graph(run: Run, checkpoint: Checkpoint) -> int:
    """The links among agents, sessions, reflections, learnings, lessons and patterns as a Cypher script for Neo4j, if
    `publishing.cypher` is on."""
    path = run.workspace.graph_script
    if not run.policy.publishing.cypher:
        path.unlink(missing_ok=True)  # it would go on holding sessions that are forgotten later
        return 0

    def publish() -> int:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{statement}\n" for statement in statements(run.store, run.options.run_id))
        return 1

    return _unless_current(checkpoint, publish, is_lost=not path.exists())


PUBLISHERS = (qdrant_vectors, cypher_graph)


def destination(publisher: Step, run: Run) -> str | None:
    """Returns where the publisher writes, or None if it is off."""
    settings = run.policy.publishing
    if publisher is cypher_graph:
        return str(run.workspace.graph_script) if settings.cypher else None
    place = local_folder() if settings.qdrant == LOCAL_QDRANT else settings.qdrant
    return f"{collection_name(run.policy)} at {place}" if place else None


def _unless_current(checkpoint: Checkpoint, publish: Callable[[], int], is_lost: bool) -> int:
    if checkpoint.is_current and not is_lost:
        return 0
    with checkpoint.store.transaction():
        checkpoint.invalidate()
    return publish()
