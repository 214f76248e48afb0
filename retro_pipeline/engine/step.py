"""A step of the pipeline, and the ways in which steps avoid doing work twice.

A step per session redoes the sessions whose records changed. A step per batch redoes the batches from the earliest
that changed. Both commit their rows together with how far they have come, so a killed run loses and repeats nothing.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from retro_pipeline.core.text import digest
from retro_pipeline.engine.run import Run
from retro_pipeline.records.bookkeeping import Progress, SessionChange
from retro_pipeline.records.history import Batch, Session
from retro_pipeline.records.schema import Row
from retro_pipeline.store.store import Between, Store

# Raise this when an analysis gives other results: every stored figure is then derived again.
METHOD_VERSION = 5
_SESSIONS_PER_TRANSACTION = 1000
_BATCHES_PER_TRANSACTION = 200

Unit = Literal["revision", "batch"]


@dataclass(frozen=True)
class Step:
    name: str
    description: str
    needs: tuple["Step", ...]
    tables: tuple[type[Row], ...]  # the first is the one that it is about
    compute: Callable[[Run], int]  # returns how many files, sessions or batches it worked on
    unit: Unit | None = None


def step(*needs: Step, tables: tuple[type[Row], ...] = (), unit: Unit | None = None) -> Callable[..., Step]:
    """Make a step of a function. Its name and docstring become the asset's."""

    def declare(compute: Callable[[Run], int]) -> Step:
        return Step(compute.__name__, _description(compute), needs, tables, compute, unit)

    return declare


def per_session(
    *needs: Step, tables: tuple[type[Row], ...], basis: Callable[[Run], object] = lambda run: ""
) -> Callable[..., Step]:
    """A step that derives rows of the given session ids. It starts over when its `basis` changes."""

    def declare(derive: Callable[[Run, list[str]], None]) -> Step:
        name = derive.__name__

        def compute(run: Run) -> int:
            store, current = run.store, f"{METHOD_VERSION} {basis(run)}".strip()
            done = done_by(store, name, current)
            last = min([store.highest(SessionChange, "revision"), *_done_upstream(store, needs, "revision")])
            changes = store.select(SessionChange, revision=Between(done + 1, last), order_by="revision")
            for chunk in run.in_chunks(changes, _SESSIONS_PER_TRANSACTION, name.replace("_", " ")):
                ids = [change.session_id for change in chunk]
                with store.transaction():
                    batches = store.values(Session, "batch_number", session_id=ids, batch_number=Between())
                    if batches:
                        rewind(store, min(batches))
                    derive(run, ids)
                    store.save([Progress(step=name, unit="revision", done=chunk[-1].revision, basis=current)])
            return len(changes)

        return Step(name, _description(derive), needs, tables, compute, "revision")

    return declare


def per_batch(
    *needs: Step, tables: tuple[type[Row], ...], finish: Callable[[Run], None] = lambda run: None
) -> Callable[..., Step]:
    """A step that derives rows of consecutive batches, from those batches and what came before."""

    def declare(derive: Callable[[Run, Sequence[Batch]], None]) -> Step:
        name = derive.__name__

        def compute(run: Run) -> int:
            store, pending = run.store, pending_batches(run.store, name, needs)
            with store.transaction():
                for table in tables:
                    if any(column.name == "batch_number" for column in table.columns):
                        store.delete(table, batch_number=Between(done_by(store, name) + 1))
            for chunk in run.in_chunks(pending, _BATCHES_PER_TRANSACTION, name.replace("_", " ")):
                with store.transaction():
                    derive(run, chunk)
                    mark_done(store, name, chunk[-1].batch_number)
            with store.transaction():
                finish(run)
            return len(pending)

        return Step(name, _description(derive), needs, tables, compute, "batch")

    return declare


def all_at_once(*needs: Step, tables: tuple[type[Row], ...], basis: Callable[[Run], object]) -> Callable[..., Step]:
    """A step that describes the history as it stands. It is redone when a batch or its `basis` changes."""

    def declare(derive: Callable[[Run], int]) -> Step:
        name = derive.__name__

        def compute(run: Run) -> int:
            store = run.store
            done = min(_done_upstream(store, needs, "batch"))
            mark = Progress(step=name, unit="batch", done=done, basis=digest(METHOD_VERSION, basis(run)))
            if store.first(Progress, step=name) == mark:
                return 0
            with store.transaction():
                worked_on = derive(run)
                store.save([mark])
            return worked_on

        return Step(name, _description(derive), needs, tables, compute, "batch")

    return declare


def across_sessions(*needs: Step, table: type[Row]) -> Callable[..., Step]:
    """A step that compares sessions, in a batch or not. Its table is replaced when the last of its needs moves on."""

    def declare(derive: Callable[[Run], Sequence[Row]]) -> Step:
        name = derive.__name__

        def compute(run: Run) -> int:
            store = run.store
            upstream = store.first(Progress, step=needs[-1].name)
            if not upstream or store.first(Progress, step=name) == (mark := replace(upstream, step=name)):
                return 0
            with store.transaction():
                store.delete(table)
                store.insert(rows := derive(run))
                store.save([mark])
            return len(rows)

        return Step(name, _description(derive), needs, (table,), compute)

    return declare


def pending_batches(store: Store, name: str, needs: Sequence[Step]) -> list[Batch]:
    """One asset can be materialised alone, so a step goes no further than those it needs have come."""
    last = min(_done_upstream(store, needs, "batch"))
    return store.select(Batch, batch_number=Between(done_by(store, name) + 1, last))


def done_by(store: Store, name: str, basis: str = "") -> int:
    progress = store.first(Progress, step=name)
    return progress.done if progress and progress.basis == basis else 0


def done_by_each(store: Store) -> Counter[str]:
    """By the step's name, whatever its basis; 0 for one that has not begun."""
    return Counter(dict(store.values(Progress, "step done")))


def basis_of(store: Store, need: Step) -> str:
    """For a step that must start over whenever the one that it needs has."""
    progress = store.first(Progress, step=need.name)
    return progress.basis if progress else ""


def mark_done(store: Store, name: str, batch_number: int) -> None:
    store.save([Progress(step=name, unit="batch", done=batch_number, basis="")])


def rewind(store: Store, batch_number: int) -> None:
    """Have every figure from this batch on derived again."""
    store.update(Progress, {"done": batch_number - 1}, unit="batch", done=Between(batch_number))


def _done_upstream(store: Store, needs: Sequence[Step], unit: Unit) -> list[int]:
    done = done_by_each(store)
    return [done[need.name] for need in needs if need.unit == unit]


def _description(function: Callable[..., object]) -> str:
    return " ".join((function.__doc__ or "").split())


def forget_batches(store: Store) -> None:
    """Each step replaces its own rows when it starts over. Records, vectors, policies and decisions stay."""
    with store.transaction():
        store.update(Session, {"batch_number": None, "position": None})
        store.delete(Batch)
        store.delete(Progress)
