"""The command by which a person consents to the files that came with a clone."""

from typing import Annotated

import typer

from retro_pipeline.cli.options import AllProjects, Json, Offline, Project, one_project
from retro_pipeline.cli.running import execute
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.text import counted


def trust(
    undo: Annotated[bool, typer.Option("--undo", help="Take your consent back.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Trust the retrospections, .learnings and policy that git tracks in this project, now and after a pull.

    Their lessons then reach the agent here, and the policy may ask a model or send data. `retro lessons --waiting` and
    `retro doctor` show what waits.

    Example: retro trust
    """
    from retro_pipeline.lessons.current import open_lessons
    from retro_pipeline.sources.policy_file import read_policy

    workspace = one_project("trust", project, all_projects)
    workspace.prepare()
    workspace.set_trust(not undo)
    policy_file = read_policy(workspace)
    execute(workspace, offline, lambda _: None, asks_model=False)
    with open_lessons(workspace) as current:
        theirs = [one for one in current.lessons if one.from_clone and one.state != "retired"]
    delivered, held = sum(one.is_delivered for one in theirs), sum(bool(one.held) for one in theirs)
    if as_json:
        lessons = {"from_clone": len(theirs), "delivered": delivered, "held": held}
        print_json({"trusted": not undo, "lessons": lessons, "settings": policy_file.needing_consent})
        return
    say(f"You {'no longer' if undo else 'now'} trust the files that git tracks in {workspace.root}.")
    if theirs:
        say(f"Of their {counted(len(theirs), 'lesson')}, hooks deliver {delivered:,}, in this project alone.")
    if held and not undo:
        say(f"{counted(held, 'is', 'are')} held for another reason, which `retro lessons --waiting` gives.")
    if policy_file.needing_consent:
        say(f"These settings {'have no effect' if undo else 'apply'} from now on:")
    for setting in policy_file.needing_consent:
        say(setting, indent=2)
