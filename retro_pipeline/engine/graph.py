"""The graph that the steps' declarations make, and running one step within it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from retro_pipeline.core.text import digest
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import Step
from retro_pipeline.records.bookkeeping import PolicyInForce, Progress
from retro_pipeline.records.policy import Policy
from retro_pipeline.records.schema import Row
from retro_pipeline.store.store import Store

_MUCH_TO_DO = 10  # files or sessions. After fewer, the later steps come too soon for a head start to pay


@dataclass(frozen=True)
class StepResult:
    worked_on: int = 0
    # If any, the step did nothing: these steps before it are out of date.
    waiting_for: Sequence[Step] = ()
    ran_on_demand: Sequence[Step] = ()


class Graph:
    def __init__(self, steps: Sequence[Step]) -> None:
        """`steps` are in an order in which they can run."""
        self.steps = tuple(steps)
        self.writers: dict[type[Row], Step] = {}
        for step in steps:
            for table in step.writes:
                if (other := self.writers.setdefault(table, step)) is not step:
                    raise ValueError(f"{other.name} and {step.name} both write {table.table_name}.")
        self.parents: dict[Step, list[Step]] = {}
        self.ancestors: dict[Step, list[Step]] = {}
        for step in steps:
            tables = [*step.reads, *([PolicyInForce] if step.settings else [])]
            parents = {self.writers[table] for table in tables if table in self.writers} - {step}
            if later := [one.name for one in parents if one not in self.parents]:
                raise ValueError(f"{step.name} is listed before {later[0]}, whose table it reads.")
            ancestors = parents.union(*(self.ancestors[one] for one in parents))
            self.parents[step] = [one for one in steps if one in parents]
            self.ancestors[step] = [one for one in steps if one in ancestors]

    def __getitem__(self, name: str) -> Step:
        return {step.name: step for step in self.steps}[name]

    def out_of_date(self, steps: Iterable[Step], store: Store, policy: Policy | None = None) -> list[Step]:
        """Returns the steps whose code, tables or part of this policy have changed since they last finished."""
        progress, versions = _progress(store), store.versions()
        return [
            step
            for step in steps
            if not (own := progress.get(step.name))
            or own.fingerprint != self._fingerprint(step, progress, versions)
            or (policy and own.settings != _settings(step, policy))
        ]

    def data_version(self, step: Step, store: Store) -> str:
        """Returns a version that changes when the step's results do.

        For a step that writes files, it changes with what they are made from.
        """
        own, versions = store.first(Progress, step=step.name) or Progress(step=step.name, unit=None), store.versions()
        if not step.writes:
            return digest(own.fingerprint, own.settings, own.watched)
        return digest(own.cache_key, [versions.get(table.table_name) for table in step.writes])

    def table_version(self, table: type[Row], store: Store) -> str:
        """Returns the data version of a table that is an asset of its own."""
        return digest(store.versions().get(table.table_name))

    def run_step(self, step: Step, run: Run) -> StepResult:
        """Runs one step, unless an earlier one is out of date.

        It then keeps its old results, since new ones would mix two states.
        """
        store = run.store
        waiting_for = self.out_of_date(self.ancestors[step], store, run.policy)
        on_demand = waiting_for if all(one.runs_on_demand for one in waiting_for) else []
        if on_demand:
            self.run_steps(run, on_demand)
            waiting_for = self.out_of_date(self.ancestors[step], store, run.policy)
        if waiting_for:
            return StepResult(waiting_for=waiting_for, ran_on_demand=on_demand)
        with self._begun(step, run) as (checkpoint, watched):
            worked_on = step.compute(run, checkpoint)
        stored = _progress(store)
        fingerprint = self._fingerprint(step, stored | {step.name: checkpoint.progress}, store.versions())
        own = replace(
            checkpoint.progress, fingerprint=fingerprint, settings=_settings(step, run.policy), watched=watched
        )
        if own != stored.get(step.name):
            with store.transaction():
                store.save([own])
        for later in self.steps if worked_on >= _MUCH_TO_DO else ():
            if later.head_start and later.head_start.after in step.writes:
                self.give_head_start(later, run)
        return StepResult(int(worked_on), ran_on_demand=on_demand)

    def give_head_start(self, step: Step, run: Run) -> None:
        if step.head_start:
            with run.store.joining_only({*step.reads, *step.writes}):
                step.head_start.begin(run)

    def is_current(self, step: Step, run: Run) -> bool:
        """Tells whether nothing that the step reads or watches has changed since it last finished."""
        with self._begun(step, run) as (checkpoint, _):
            return checkpoint.is_current

    def finds_no_work(self, step: Step, run: Run) -> bool:
        """Tells whether a step is current and finds no work of its own, such as from time passing.

        A step that is not current is not run.
        """
        with self._begun(step, run) as (checkpoint, _):
            return checkpoint.is_current and not step.compute(run, checkpoint)

    @contextmanager
    def _begun(self, step: Step, run: Run) -> Iterator[tuple[Checkpoint, str | None]]:
        """Gives the step's checkpoint, and a hash of what it watches."""
        with run.store.joining_only({*step.reads, *step.writes, *step.feedback}):
            watched = digest(step.watches(run)) if step.watches else None
            yield self._checkpoint(step, run, watched), watched

    def run_steps(self, run: Run, steps: Iterable[Step] | None = None) -> dict[str, StepResult]:
        """Runs these steps, by default all, without Dagster."""
        return {step.name: self.run_step(step, run) for step in (self.steps if steps is None else steps)}

    def _checkpoint(self, step: Step, run: Run, watched: str | None) -> Checkpoint:
        progress = _progress(run.store)
        stored, cache_key = progress.get(step.name), self._cache_key(step, run, progress)
        if stored and (stored.unit, stored.cache_key) == (step.unit, cache_key):
            own, is_current = stored, stored.watched == watched and not self.out_of_date([step], run.store, run.policy)
        else:
            own, is_current = Progress(step=step.name, unit=step.unit, cache_key=cache_key), False
        children = [one.name for one in self.steps if step in self.parents[one]]
        return Checkpoint(run.store, own, children, is_first=not stored, is_current=is_current)

    def _cache_key(self, step: Step, run: Run, progress: Mapping[str, Progress]) -> str:
        """Returns the key on whose change the step starts over.

        A step that writes tables also starts over whenever one of its parents has.
        """
        if not step.unit:
            return ""
        inherited = digest(_settings(step, run.policy), [progress[one.name].cache_key for one in self.parents[step]])
        parts = (f"v{step.version}", inherited if step.writes else "", step.cache_key(run) if step.cache_key else "")
        return " ".join(filter(None, parts))

    def _fingerprint(self, step: Step, progress: Mapping[str, Progress], versions: Mapping[str, str]) -> str:
        return digest(
            step.version,
            progress[step.name].watermark,
            [versions.get(table.table_name) for table in (*step.reads, *step.writes)],
            [one.name in progress and progress[one.name].cache_key for one in self.parents[step]],
        )


def _progress(store: Store) -> dict[str, Progress]:
    return {row.step: row for row in store.select(Progress)}


def _settings(step: Step, policy: Policy) -> str | None:
    return digest(step.settings(policy)) if step.settings else None
