"""A team's workspaces, and which of them have work waiting."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.team import EVERYONE, PEOPLE, PROJECTS, Team, folders_in
from retro_pipeline.core.text import digest, listed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.pipeline.backlog import has_unfinished_run
from retro_pipeline.pipeline.discovery import Discovery
from retro_pipeline.records.bookkeeping import PolicyVersion, Source
from retro_pipeline.records.history import Session
from retro_pipeline.records.loose import shown
from retro_pipeline.sources.formats import FORMATS
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.locking import is_running
from retro_pipeline.store.opening import store_or_empty
from retro_pipeline.store.store import Between


@dataclass(frozen=True)
class Standing:
    workspace: str
    sessions: int
    state: str
    dashboard: Path | None


def workspaces_of(team: Team) -> list[Workspace]:
    """Everyone's comes first, since it takes longest. One whose inbox was emptied stays."""
    senders = team.senders()
    projects = {one.project for one in senders} | {path.name for path in folders_in(team.root / PROJECTS)}
    people = {one.person for one in senders} | {path.name for path in folders_in(team.root / PEOPLE)}
    places = [(PROJECTS, name) for name in sorted(projects)] + [(PEOPLE, name) for name in sorted(people)]
    return [Workspace.in_team(team, *place) for place in [(EVERYONE,), *places]] if places else []


def label_of(workspace: Workspace) -> str:
    return "/".join(workspace.place)


def chosen_workspaces(team: Team, labels: list[str]) -> list[Workspace]:
    """All of them, if none is named."""
    if not (found := {label_of(one): one for one in workspaces_of(team)}):
        _ = team.settings  # a folder that is no team's has no inbox either
        raise RetroError(f"The inbox is empty. In a project, run `retro team share {team.inbox / 'YOUR_NAME'}`.")
    wanted = dict.fromkeys(label.rstrip("/") for label in labels)
    if unknown := [label for label in wanted if label not in found]:
        raise RetroError(f"The team has no workspace {shown(unknown[0])}. It has {listed(list(found))}.")
    return [found[label] for label in wanted or found]


def standing_of(workspace: Workspace) -> Standing:
    with store_or_empty(workspace) as store:
        sessions = store.count(Session)
    state = "running" if is_running(workspace) else "work waiting" if waiting_work(workspace) else "up to date"
    return Standing(label_of(workspace), sessions, state, workspace.dashboard if workspace.dashboard.exists() else None)


def waiting_work(workspace: Workspace) -> str | None:
    """A hash of what a run would have to do, if anything. It reads no input file."""
    try:
        policy = read_policy(workspace.policy).policy
    except RetroError as error:
        return digest(error)  # the run names the cause
    with store_or_empty(workspace) as store:
        discovery = Discovery(workspace, store, policy.timezone)
        changed = [(file.source_id, file.fingerprint) for one in FORMATS for file in discovery.changed_files(one)]
        reported = set(store.values(Source, "source_id", present=True, problem=Between()))
        changed += [(one, "") for one in sorted({*map(discovery.source_id, discovery.unreadable)} - reported)]
        ready = store.count(Session, batch_number=None, ready_at=Between(None, datetime.now(UTC)))
        is_new_policy = not store.first(PolicyVersion, policy_id=policy.policy_id)
        if changed or ready or is_new_policy or has_unfinished_run(store):
            return digest(changed, ready, policy.policy_id)
    return None
