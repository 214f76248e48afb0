"""The command that removes a session."""

from typing import TYPE_CHECKING, Annotated

import typer

from retro_pipeline.cli.options import AllProjects, Json, Offline, Project
from retro_pipeline.cli.running import execute
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.text import listed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store.opening import require_store

if TYPE_CHECKING:
    from retro_pipeline.api.forgetting import Forgetting
    from retro_pipeline.engine.run import Run


def forget(
    identifier: Annotated[str, typer.Argument(metavar="ID", help="A session's id, or the start of it.")],
    undo: Annotated[bool, typer.Option("--undo", help="Read it again, if its files still exist.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Remove a session and all that was derived from it, and never read it again.

    Dagster's record of the runs since that session goes too, as it has previews of rows. Your own files stay.

    Example: retro forget 3f2a9c1e
    """
    workspace = Workspace.locate(project, all_projects)
    require_store(workspace)
    if undo:
        _read_again(workspace, identifier.strip(), offline, as_json)
        return
    plan = _forget(workspace, identifier.strip(), offline)
    if as_json:
        staying = {"input_files": plan.input_files, "decided_proposals": plan.decided_proposals}
        print_json({"session_id": plan.session_id, "forgotten": True, **staying})
        return
    say(f"Session {plan.session_id} is removed with what was derived from it, and will not be read again.")
    if plan.input_files:
        say("Inputs are never changed, so these still tell of it:")
    for path in plan.input_files:
        say(str(path), indent=2, wrap=False)
    if plan.decided_proposals:
        say(f"Your decisions stay in the journal, and it was among the evidence for {listed(plan.decided_proposals)}.")


def _forget(workspace: Workspace, identifier: str, offline: bool) -> "Forgetting":
    from retro_pipeline.api import forgetting
    from retro_pipeline.orchestration.retention import drop_free_pages, erase_runs
    from retro_pipeline.store.opening import open_store

    plans = []

    def remove(run: "Run") -> None:
        plans.append(plan := forgetting.plan_forgetting(run, identifier))
        if plan.began_at:
            erase_runs(workspace, since=plan.began_at if plan.began_at < run.now else None)
        forgetting.forget(run, plan.session_id)

    execute(workspace, offline, remove, asks_model=False)
    with open_store(workspace) as store:
        store.empty_log()
    drop_free_pages(workspace)
    return plans[0]


def _read_again(workspace: Workspace, identifier: str, offline: bool, as_json: bool) -> None:
    from retro_pipeline.api.forgetting import read_again
    from retro_pipeline.records.history import Session
    from retro_pipeline.store.opening import open_store

    ids: list[str] = []
    execute(workspace, offline, lambda run: ids.append(read_again(run, identifier)), asks_model=False)
    with open_store(workspace) as store:
        is_back = bool(store.first(Session, session_id=ids[0]))
    if as_json:
        print_json({"session_id": ids[0], "forgotten": False, "is_back": is_back})
    else:
        say(f"Session {ids[0]} is back." if is_back else f"No file tells of {ids[0]} now. One that does will be read.")
