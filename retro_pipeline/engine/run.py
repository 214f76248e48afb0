"""What the steps of one run share: the store, the policy and the models. Results pass through the store alone."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import filterfalse
from typing import Any, TypeVar, cast

from retro_pipeline.core.files import remove_temporary_files
from retro_pipeline.core.full_disk import naming_a_full_disk
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.embedding.ahead import EmbedAhead
from retro_pipeline.engine.models import Models
from retro_pipeline.engine.processes import Background
from retro_pipeline.language.guardrail import guardrail_of
from retro_pipeline.records.bookkeeping import PolicyVersion, StoredVector
from retro_pipeline.records.policy import Policy
from retro_pipeline.sources.policy_file import PolicyFile, read_policy
from retro_pipeline.store.locking import sole_writer
from retro_pipeline.store.opening import open_store
from retro_pipeline.store.store import Store

Item = TypeVar("Item")
# It is called with the activity's name, the number of items done, and their total.
ReportProgress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class RunOptions:
    run_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    offline: bool = False
    # Also analyse the sessions that do not fill a batch.
    include_open: bool = True
    # A day of each period whose report is asked for, whether or not it is due.
    report_days: Sequence[date] = ()
    # If not, sessions that the policy would send to a model wait for the next run.
    asks_model: bool = True
    report_progress: ReportProgress = lambda activity, done, total: None


@dataclass
class Run:
    workspace: Workspace
    store: Store
    options: RunOptions
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    cleanup: ExitStack = field(default_factory=ExitStack)  # is closed when the run ends
    began_with_vectors: bool = True
    new_session_ids: set[str] = field(default_factory=set)
    _resources: dict[object, Any] = field(default_factory=dict)
    _in_background: dict[object, Background[Any]] = field(default_factory=dict)
    _is_in_parts: bool = False
    _policies: dict[str, Policy] = field(default_factory=dict)

    @cached_property
    def policy_file(self) -> PolicyFile:
        return read_policy(self.workspace)

    @property
    def policy(self) -> Policy:
        return self.policy_file.policy

    @cached_property
    def models(self) -> Models:
        """Returns the run's models.

        Ask for them only once the sessions' texts are stored: a history without prose needs no download.
        """
        return Models(self.store, self.policy.embedding, self.options.offline, ahead=self.resource(_embed_ahead))

    def embed_ahead(self, texts: Iterable[str]) -> None:
        """Announces prose that a later step will embed. A store that has vectors has most of those already."""
        if not self.began_with_vectors:
            self.resource(_embed_ahead).begin(texts)

    def without_long_queued(self, texts: Iterable[str]) -> set[str]:
        """Returns the texts without those that spare cores will take long to come to."""
        return set(filterfalse(self.resource(_embed_ahead).is_in_a_long_queue, texts))

    def load_model_ahead(self) -> None:
        """Announces new sessions. Only a store that has vectors is known to need the model."""
        if self.began_with_vectors:
            self.resource(_embed_ahead).load()

    def start_afresh(self) -> None:
        """Drops all that was worked out from the store, as after writes that were rolled back."""
        self._resources = {make: made for make, made in self._resources.items() if make is _embed_ahead}
        self.new_session_ids.clear()
        vars(self).pop("models", None)

    def resource(self, make: Callable[["Run"], Item]) -> Item:
        """Returns what `make` builds, such as a pool of readers. It is built once per run, on first use."""
        if make not in self._resources:
            self._resources[make] = make(self)
        return cast(Item, self._resources[make])

    def begin_in_background(self, function: Callable[..., object], *arguments: object) -> None:
        """Starts the function in another process, for a step that asks for its result later."""
        self._in_background[function] = task = Background(function, *arguments)
        self.cleanup.callback(task.stop)

    def from_background(self, function: Callable[..., Item]) -> Item | None:
        """Waits for the function's result. Returns None if it was not started, or has failed."""
        return task.take() if (task := self._in_background.pop(function, None)) else None

    def objection_to(self, advice: str) -> str | None:
        """Returns why the guardrail would hold this advice back, or None if it would not."""
        return guardrail_of(self.policy, self.models.contradicts)(advice)

    def policy_with_id(self, policy_id: str) -> Policy:
        if policy_id not in self._policies:
            self._policies[policy_id] = self.store.select(PolicyVersion, policy_id=policy_id)[0].content
        return self._policies[policy_id]

    def in_chunks(self, items: Sequence[Item], size: int, activity: str) -> Iterator[Sequence[Item]]:
        """Yields the items in chunks, and reports progress.

        A call nested in another's chunks reports none, since the progress would start over for each.
        """
        is_within, self._is_in_parts = self._is_in_parts, self._is_in_parts or len(items) > size
        try:
            for start in range(0, len(items), size):
                if not is_within:
                    self.options.report_progress(activity, start, len(items))
                yield items[start : start + size]
        finally:
            self._is_in_parts = is_within
        if items and not is_within:
            self.options.report_progress(activity, len(items), len(items))


def _embed_ahead(run: Run) -> EmbedAhead:
    run.cleanup.callback((ahead := EmbedAhead(run.policy.embedding, run.options.offline)).stop)
    return ahead


@contextmanager
def open_run(workspace: Workspace, options: RunOptions | None = None) -> Iterator[Run]:
    """Opens a run on the workspace's store, holding the lock that allows one writer at a time."""
    with naming_a_full_disk(workspace.state):
        workspace.prepare()
        with sole_writer(workspace), open_store(workspace) as store:
            for path in (workspace.dashboard, workspace.page):
                remove_temporary_files(path.parent, path.name)
            for folder in (workspace.reports, workspace.charts, workspace.meta_retrospections):
                remove_temporary_files(folder)
            run = Run(workspace, store, options or RunOptions(), began_with_vectors=bool(store.first(StoredVector)))
            with run.cleanup:
                yield run
