"""Drafts all the proposals that a crew run calls for. The post-mortem and the pipeline both draft through this."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal

from retro_pipeline.integrations.crew.causes import cases_of
from retro_pipeline.integrations.crew.improvements import Setup, improvement_drafts
from retro_pipeline.integrations.crew.lessons import from_note, from_shape, signatures
from retro_pipeline.proposals.drafting.drafts import Draft
from retro_pipeline.records.crew import CrewRun

Mode = Literal["full", "light"]
EARLIER_RUNS = 50


def drafts_of(runs: Sequence[CrewRun], mode: Mode, setup: Setup, first: int = -1) -> Iterator[tuple[int, Draft]]:
    """Yields the drafts of each run from `first` on, each with the number of runs that came after it."""
    cases = [cases_of(one) if mode == "full" else [] for one in runs]
    for place in range(len(runs))[first:]:
        run, earlier, past = runs[place], runs[:place], [one for own in cases[:place] for one in own]
        drafts = chain(
            improvement_drafts(cases[place], past, [*earlier, run], setup),
            signatures(cases[place], past),
            from_shape(run, earlier),
            (from_note(note, run, earlier) for note in run.notes),
        )
        yield from ((len(runs) - 1 - place, draft) for draft in drafts)
