"""How far a step has come."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from retro_pipeline.records.bookkeeping import Progress
from retro_pipeline.store.store import Between, Store


@dataclass
class Checkpoint:
    """A running step's row in `progress`. Change it in the transaction that writes the step's own rows."""

    store: Store
    progress: Progress
    children: Sequence[str]  # the steps that read its tables
    is_first: bool  # it has not run since the store was made or rebuilt
    is_current: bool  # nothing that it reads or watches has changed since it last finished

    @property
    def watermark(self) -> int:
        return self.progress.watermark

    def advance(self, watermark: int) -> None:
        self.progress.watermark = watermark
        if self.progress != self.store.first(Progress, step=self.progress.step):
            self.store.save([self.progress])

    def invalidate(self) -> None:
        """Marks the step as unfinished, before work outside the store that may be interrupted."""
        self.progress.fingerprint = None
        self.store.save([self.progress])

    def rewind_children(self, batch_number: int) -> None:
        """Makes the steps that read this step's tables derive this batch and all later ones again."""
        done = Between(batch_number)
        self.store.update(
            Progress, {"watermark": batch_number - 1}, step=[*self.children], unit="batch", watermark=done
        )

    def rewind_to_events(self, events: Mapping[str, int]) -> None:
        """Moves the watermark back before the first batch that a new, changed or withdrawn event affects."""
        if differing := {*events.items()} ^ {*(self.progress.events or {}).items()}:
            self.progress.events = dict(events)
            self.advance(min(self.watermark, *(batch_number - 1 for _, batch_number in differing)))


def watermarks(store: Store) -> Counter[str]:
    """Returns each step's watermark by its name, and 0 for a step that has not begun."""
    return Counter(dict(store.values(Progress, "step watermark")))
