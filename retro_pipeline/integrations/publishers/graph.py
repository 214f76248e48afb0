"""The store as nodes with their outgoing links, read a page at a time. Both publishers publish these."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from retro_pipeline.core.text import digest
from retro_pipeline.records.bookkeeping import PolicyVersion
from retro_pipeline.records.figures import Citation, Pattern
from retro_pipeline.records.history import AppliedLearning, ClusteredFailure, Failure, Learning, Session
from retro_pipeline.records.lessons import Lesson, LessonSource, TrialVerdict
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.records.schema import Row, RowT
from retro_pipeline.store.store import Between, Store

PAGE = 500  # rows
# What the nodes and links are read from.
GRAPH = (
    *(PolicyVersion, Session, Reflection, Learning, AppliedLearning, Citation, Failure, ClusteredFailure, Pattern),
    *(Lesson, LessonSource, TrialVerdict),
)
Value = str | int | float | bool | None
Relation = tuple[str, str]  # its type, and the label of the node that it leads to


@dataclass(frozen=True)
class Node:
    id: str
    text: str | None  # what it is found by
    properties: dict[str, Value]
    links: dict[Relation, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class NodeKind:
    label: str
    pages: Callable[[Store], Iterator[list[Node]]]


def store_id(store: Store) -> str:
    """Returns an id that tells this store's nodes from all others.

    Its first moment survives a move and a rebuild, and unlike a folder's name, a path or a key of the policy, it is not
    the same on a teammate's machine.
    """
    first = store.first(PolicyVersion, order_by="first_used_at")
    return digest(first and first.first_used_at.isoformat(), length=12)


def _pages(store: Store, table: type[RowT], key: str) -> Iterator[list[RowT]]:
    rows = store.select(table, limit=PAGE)
    while rows:
        yield rows
        rows = store.select(table, limit=PAGE + 1, **{key: Between(getattr(rows[-1], key))})[1:]  # type: ignore[arg-type]


def _of_table(label: str, table: type[Row], nodes: Callable[[Store, list[Any]], Iterator[Node]]) -> NodeKind:
    (key,) = (column.name for column in table.columns if column.key)
    return NodeKind(label, lambda store: (list(nodes(store, rows)) for rows in _pages(store, table, key)))


def _columns(row: Row, names: str) -> dict[str, Value]:
    values = {name: getattr(row, name) for name in names.split()}
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in values.items()}


def _targets(store: Store, table: type[Row], columns: str, **filters: Any) -> dict[str, list[str]]:
    """Maps each value of the first column to its values in the second."""
    found = defaultdict(list)
    for source, target in sorted(store.values(table, columns, **filters)):
        found[source].append(target)
    return found


def _projects(store: Store, rows: Sequence[Learning | Reflection]) -> dict[str, str]:
    return dict(store.values(Session, "session_id project", session_id=[row.session_id for row in rows]))


def _agents(store: Store) -> Iterator[list[Node]]:
    names = sorted({agent or model for agent, model in store.values(Session, "agent_id model") if agent or model})
    for start in range(0, len(names), PAGE):
        yield [Node(name, None, {}) for name in names[start : start + PAGE]]


def _patterns(store: Store, rows: list[Pattern]) -> Iterator[Node]:
    for row in rows:
        yield Node(row.pattern_id, row.title, _columns(row, "mode state session_count suggested_fix last_seen"))


def _lessons(store: Store, rows: list[Lesson]) -> Iterator[Node]:
    for row in rows:
        properties = _columns(row, "project state verdict scope held confidence session_count")
        yield Node(row.lesson_id, row.text, properties, {("PREVENTS", "Pattern"): row.pattern_ids})


def _learnings(store: Store, rows: list[Learning]) -> Iterator[Node]:
    projects = _projects(store, rows)
    lessons = _targets(store, LessonSource, "learning_key lesson_id", learning_key=[row.learning_key for row in rows])
    for row in rows:
        properties = {"project": projects.get(row.session_id)} | _columns(row, "session_id origin category confidence")
        yield Node(row.learning_key, row.insight, properties, {("SUPPORTS", "Lesson"): lessons[row.learning_key]})


def _sessions(store: Store, rows: list[Session]) -> Iterator[Node]:
    ids = [row.session_id for row in rows]
    met = _targets(store, Failure, "session_id pattern_id", session_id=ids, pattern_id=Between())
    learned = _targets(store, Learning, "session_id learning_key", session_id=ids)
    applied = _targets(store, Citation, "session_id learning_key", session_id=ids)
    for row in rows:
        work: dict[str, Value] = {"task_type": row.inferred_task_type, "domain": row.inferred_domain}
        links: dict[Relation, Sequence[str]] = {
            ("RUN_BY", "Agent"): [agent] if (agent := row.agent_id or row.model) else [],
            ("MET", "Pattern"): met[row.session_id],
            ("LEARNED", "Learning"): learned[row.session_id],
            ("APPLIED", "Learning"): applied[row.session_id],
        }
        yield Node(row.session_id, row.intent, _columns(row, "project timestamp outcome") | work, links)


def _reflections(store: Store, rows: list[Reflection]) -> Iterator[Node]:
    projects, ids = _projects(store, rows), [row.session_id for row in rows]
    extracted = _targets(store, Learning, "session_id learning_key", session_id=ids, origin="reflection")
    for row in rows:
        properties = _columns(row, "session_id timestamp task_type depth analyst")
        links: dict[Relation, Sequence[str]] = {
            ("REFLECTS_ON", "Session"): [row.session_id],
            ("EXTRACTED", "Learning"): extracted[row.session_id],
        }
        yield Node(row.reflection_id, row.document.gist, {"project": projects.get(row.session_id)} | properties, links)


# Links lead only to earlier kinds, so one pass can write nodes and links.
KINDS = (
    NodeKind("Agent", _agents),
    _of_table("Pattern", Pattern, _patterns),
    _of_table("Lesson", Lesson, _lessons),
    _of_table("Learning", Learning, _learnings),
    _of_table("Session", Session, _sessions),
    _of_table("Reflection", Reflection, _reflections),
)
