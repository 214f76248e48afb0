"""claude-crew's runs in the pipeline: their tasks, and their drafts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from retro_pipeline.engine.incremental import per_session
from retro_pipeline.engine.run import Run
from retro_pipeline.history.loading import RECORDS, load_records
from retro_pipeline.integrations.crew.drafting import EARLIER_RUNS, drafts_of
from retro_pipeline.integrations.crew.improvements import Setup
from retro_pipeline.integrations.crew.parsing.settings import CONFIG, LOCAL_CONFIG, read_settings
from retro_pipeline.integrations.crew.tasks import as_sessions, task_rows
from retro_pipeline.metrics.comparisons import Subtasks
from retro_pipeline.proposals.drafting.drafter import ExtraDrafts
from retro_pipeline.proposals.drafting.drafts import Draft
from retro_pipeline.proposals.journal import approvals_in_force
from retro_pipeline.records.crew import CrewTask
from retro_pipeline.records.history import Session
from retro_pipeline.store.store import Store

_RUNS_UNTIL_IT_IS_OVER = 5


@per_session(version=2, reads=(*RECORDS, Session), writes=(CrewTask,))
def crew_tasks(run: Run, session_ids: list[str]) -> None:
    """One row per task of a claude-crew run, with its persona, model, outcome and failure patterns."""
    records = {one.record.session_id: one.record.crew for one in load_records(run.store, session_ids, "crew")}
    run.store.delete(CrewTask, session_id=session_ids)
    run.store.insert([row for session_id, crew in records.items() if crew for row in task_rows(session_id, crew)])


def with_tasks(store: Store, latest: Sequence[Session]) -> list[Session]:
    """Returns the sessions, with each crew run replaced by its tasks."""
    runs = {one.session_id: one for one in latest if one.is_a_crew_run}
    tasks = as_sessions(store.select(CrewTask, session_id=list(runs)), runs)
    return sorted([*(one for one in latest if not one.is_a_crew_run), *tasks], key=lambda one: one.timestamp)


def crew_setup(run: Run, work: Path | None = None) -> Setup:
    """Reads the set-up of the crew whose runs are in the folder `work`, by default the project's own."""
    work = work or run.workspace.root / "work"
    root = work.parent
    files = (root / CONFIG, root / LOCAL_CONFIG, *root.glob("templates/*.md"), *root.glob("personas/*.md"))
    editable = [path.relative_to(root).as_posix() for path in files if root == run.workspace.root and path.is_file()]
    return Setup(work, read_settings(root), sorted(editable), approvals_in_force(run.store))


def crew_drafts(run: Run, latest: Sequence[Session]) -> Iterator[Draft]:
    """Yields the drafts of the crew runs. Where two runs draft the same change, the later one's stands."""
    if not (ids := [one.session_id for one in latest if one.is_a_crew_run][-EARLIER_RUNS:]):
        return
    found = {one.record.session_id: one.record.crew for one in load_records(run.store, ids, "crew")}
    runs = [crew for id_ in ids if (crew := found.get(id_)) and not crew.is_under_way]
    for age, draft in drafts_of(runs, "full", crew_setup(run), first=0):
        if age >= _RUNS_UNTIL_IT_IS_OVER and draft.proposal.type == "improvement":
            draft.doubt = f"The last {age} runs have not had it."
        yield draft


CREW_SUBTASKS = Subtasks(reads=(CrewTask,), expand=with_tasks)
CREW_DRAFTS = ExtraDrafts(
    reads=(*RECORDS, CrewTask),
    watches=lambda run: crew_setup(run) if run.store.first(CrewTask) else None,
    draft=crew_drafts,
)
