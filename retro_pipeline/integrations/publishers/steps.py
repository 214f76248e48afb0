"""The two steps that publish. Each is off until the policy turns it on."""

from collections.abc import Callable
from pathlib import Path

from retro_pipeline.core.files import replacing
from retro_pipeline.core.text import digest
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step, step
from retro_pipeline.integrations.publishers.cypher import statements
from retro_pipeline.integrations.publishers.points import Points, collection_name
from retro_pipeline.integrations.publishers.qdrant import connect, local_folder
from retro_pipeline.lessons.steps import lesson_effects
from retro_pipeline.metrics.patterns import patterns
from retro_pipeline.orchestration.steps import STEPS
from retro_pipeline.records.bookkeeping import Progress
from retro_pipeline.records.history import Session
from retro_pipeline.records.policy import LOCAL_QDRANT
from retro_pipeline.reflection.steps import reflections


@step(lesson_effects, patterns, reflections)
def qdrant_vectors(run: Run) -> int:
    """One point in Qdrant per session's goal, reflection, learning, lesson and pattern, if `publishing.qdrant` is set.
    Only what has changed is sent, and what the store no longer has is removed."""
    if not (place := run.policy.publishing.qdrant):
        return 0

    def publish() -> int:
        with connect(place, run.options.offline) as client:
            return Points(run, client).bring_up_to_date()

    folder = local_folder() / "collection" / collection_name(run.policy)
    return _unless_current(run, qdrant_vectors, publish, is_lost=place == LOCAL_QDRANT and not folder.exists())


@step(lesson_effects, patterns, reflections)
def cypher_graph(run: Run) -> int:
    """The links among agents, sessions, reflections, learnings, lessons and patterns as a Cypher script for Neo4j, if
    `publishing.cypher` is on."""
    path = _script(run)
    if not run.policy.publishing.cypher:
        path.unlink(missing_ok=True)  # it would go on holding sessions that are forgotten later
        return 0

    def publish() -> int:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{statement}\n" for statement in statements(run.store, run.options.run_id))
        return 1

    return _unless_current(run, cypher_graph, publish, is_lost=not path.exists())


PUBLISHERS = (qdrant_vectors, cypher_graph)


def destination(publisher: Step, run: Run) -> str | None:
    """None if it is off."""
    settings = run.policy.publishing
    if publisher is cypher_graph:
        return str(_script(run)) if settings.cypher else None
    place = local_folder() if settings.qdrant == LOCAL_QDRANT else settings.qdrant
    return f"{collection_name(run.policy)} at {place}" if place else None


def idle_publishers(run: Run) -> list[Step]:
    """Those with nothing to do or to clear away. A command leaves them out, and saves Dagster's bookkeeping."""
    idle = [publisher for publisher in PUBLISHERS if not destination(publisher, run)]
    return [publisher for publisher in idle if not (publisher is cypher_graph and _script(run).exists())]


def _script(run: Run) -> Path:
    return run.workspace.state / "graph.cypher"


def _unless_current(run: Run, publisher: Step, publish: Callable[[], int], is_lost: bool) -> int:
    """The rows that are published change only together with a mark of the steps that write them."""
    store = run.store
    marks = store.select(Progress, step=[one.name for one in STEPS])
    basis = digest(destination(publisher, run), marks, store.count(Session), length=24)
    mark = Progress(step=publisher.name, unit="store", done=0, basis=basis)
    if not is_lost and store.first(Progress, step=publisher.name) == mark:
        return 0
    with store.transaction():
        store.delete(Progress, step=publisher.name)
    worked_on = publish()
    with store.transaction():
        store.save([mark])
    return worked_on
