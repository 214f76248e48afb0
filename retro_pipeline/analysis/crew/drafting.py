"""All that one run gives cause to propose. The post-mortem and the pipeline both draft through this."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from retro_pipeline.analysis.crew.improvements import improvement_drafts
from retro_pipeline.analysis.crew.lessons import from_note, from_shape, signatures
from retro_pipeline.analysis.proposals.drafts import Draft
from retro_pipeline.records.crew import CrewRun, CrewSettings

Mode = Literal["full", "light"]
EARLIER_RUNS = 50


def drafts_of(
    run: CrewRun, earlier: Sequence[CrewRun], mode: Mode, settings: CrewSettings, editable: Collection[str]
) -> Iterator[Draft]:
    if mode == "full":
        yield from improvement_drafts(run, earlier, settings, editable)
        yield from signatures(run, earlier)
    yield from from_shape(run, earlier)
    yield from (from_note(note, run, earlier) for note in run.notes)
