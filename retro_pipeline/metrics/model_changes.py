"""The step that finds each change of model, and compares the old model with the new."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from retro_pipeline.analysis.comparison import compare
from retro_pipeline.analysis.look_back import LOOK_BACK
from retro_pipeline.analysis.model_switches import FEWEST_A_SIDE, switches
from retro_pipeline.core.sequences import grouped_by
from retro_pipeline.core.text import digest
from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.records.comparisons import ModelChange
from retro_pipeline.records.history import Session
from retro_pipeline.records.kept_code import KeptCode
from retro_pipeline.store.store import Between, Store


class _Use(NamedTuple):
    timestamp: datetime
    session_id: str
    project: str
    agent: str | None
    model: str


@all_at_once(version=2, reads=(Session, KeptCode), writes=(ModelChange,), runs_on_demand=True)
def model_changes(run: Run) -> int:
    """One row per time that a model took over from another in one agent, with both side by side on every measure."""
    # A session that no person prompted, such as an automatic review, has its model chosen for it.
    automatic = set(run.store.values(Session, "session_id", prompts=0))
    found = map(_Use._make, run.store.values(Session, " ".join(_Use._fields), model=Between()))
    uses = sorted(one for one in found if one.session_id not in automatic)
    by_project: dict[str | None, list[_Use]] = defaultdict(list, {None: uses})
    if len(own := grouped_by(uses, "project")) > 1:
        by_project |= own
    rows = [
        change
        for project, of_a_project in by_project.items()
        for of_an_agent in grouped_by(of_a_project, "agent").values()
        for change in _changes(run.store, project, of_an_agent)
    ]
    run.store.delete(ModelChange)
    run.store.insert(rows)
    return len(rows)


def _changes(store: Store, project: str | None, uses: Sequence[_Use]) -> Iterator[ModelChange]:
    for old, new, start, at, end in switches([one.model for one in uses]):
        # Sessions that still used the old model afterwards count for it: they are the best ones to compare with.
        near = uses[max(start, at - LOOK_BACK) : min(end, at + LOOK_BACK)]
        sessions = grouped_by(store.select(Session, session_id=[one.session_id for one in near]), "model")
        if sessions[old] and sessions[new]:
            yield ModelChange(
                change_id=f"model-{digest(project, uses[at].session_id, old, new, length=8)}",
                project=project,
                agent=uses[at].agent,
                old_model=old,
                new_model=new,
                changed_at=uses[at].timestamp,
                clear_at=[one for one in uses[at:end] if one.model == new][FEWEST_A_SIDE - 1].timestamp,
                comparison=compare(old, sessions[old], new, sessions[new], split_by="model"),
            )
