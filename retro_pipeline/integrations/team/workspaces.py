"""A team's workspaces, and which of them have work waiting."""

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.team import EVERYONE, PEOPLE, PROJECTS, Team, folders_in
from retro_pipeline.core.text import listed
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.records.loose import shown


def workspaces_of(team: Team) -> list[Workspace]:
    """Returns the team's workspaces, the one for everyone first, since it takes longest.

    One whose inbox was emptied stays.
    """
    senders = team.senders()
    projects = {one.project for one in senders} | {path.name for path in folders_in(team.root / PROJECTS)}
    people = {one.person for one in senders} | {path.name for path in folders_in(team.root / PEOPLE)}
    places = [(PROJECTS, name) for name in sorted(projects)] + [(PEOPLE, name) for name in sorted(people)]
    return [Workspace.in_team(team, *place) for place in [(EVERYONE,), *places]] if places else []


def label_of(workspace: Workspace) -> str:
    return "/".join(workspace.place)


def chosen_workspaces(team: Team, labels: list[str]) -> list[Workspace]:
    """Returns the named workspaces, or all of them if none is named."""
    if not (found := {label_of(one): one for one in workspaces_of(team)}):
        _ = team.settings  # a folder that is no team's has no inbox either
        raise RetroError(f"The inbox is empty. In a project, run `retro team share {team.inbox / 'YOUR_NAME'}`.")
    wanted = dict.fromkeys(label.rstrip("/") for label in labels)
    if unknown := [label for label in wanted if label not in found]:
        raise RetroError(f"The team has no workspace {shown(unknown[0])}. It has {listed(list(found))}.")
    return [found[label] for label in wanted or found]
