"""The commands that reflect on a session, and that let the agent ask what was learned."""

import asyncio
import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retro_pipeline.cli.options import AllProjects, Json, Offline, Project
from retro_pipeline.cli.running import execute
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.printed_commands import Commands
from retro_pipeline.core.text import counted
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.store.opening import has_store

if TYPE_CHECKING:
    from retro_pipeline.records.reflections import ExtractedLearning, ReflectionResult

log = logging.getLogger(__name__)


def reflect(
    session: Annotated[
        str | None,
        typer.Argument(metavar="[SESSION]", help="A session's id or its start, or a task's id. Default: the latest."),
    ] = None,
    depth: Annotated[
        Literal["quick", "standard", "deep"] | None, typer.Option(help="Default: by the task's type and outcome.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Ask the model even if its reply is cached.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Reflect on a session: what worked, what did not, and what it teaches.

    The reflection is printed and saved, and then the pipeline runs.

    Example: retro reflect --depth deep
    """
    from retro_pipeline.reflection import MetacognitiveReflectionService

    workspace = Workspace.locate(project, all_projects)
    service = MetacognitiveReflectionService(workspace, offline)
    if not has_store(workspace):
        asyncio.run(service.gather_task_context(session))  # a wrong id is told at once, and leaves nothing behind
        execute(workspace, offline, lambda _: None, asks_model=False)  # for what it shares with other sessions
    reflection = asyncio.run(service.reflect_on_task(session, depth, again))
    if reflection.note:
        log.warning("%s", reflection.note)
    if as_json:
        print_json(reflection)
    else:
        _print_reflection(reflection, Commands.from_this_shell(workspace))
    sys.stdout.flush()
    execute(workspace, offline, lambda _: None, asks_model=False)


def _print_reflection(reflection: "ReflectionResult", command: Commands) -> None:
    say(reflection.description or "No stated goal", lead=f"{reflection.subject}:")
    facts = [f"{reflection.timestamp:%Y-%m-%d}", reflection.task_type, reflection.domain]
    facts += [f"outcome {reflection.outcome}", f"{reflection.depth} reflection by the {reflection.analyst} analyst"]
    say(", ".join(filter(None, facts)), style="dim")
    sections = {
        "What worked": reflection.what_worked,
        "What did not": reflection.what_didnt_work,
        "Why": [f"{one.cause} (line {one.line})" for one in reflection.causes],
        "Turns and delays": [one.content for one in reflection.key_insights],
        "Seen before": [
            f"{one.title} ({counted(one.other_sessions, 'other session')}; {one.pattern_id})"
            for one in reflection.patterns_identified
        ],
        "Learnings": [_learning(one) for one in reflection.learnings_extracted] or ["None that will hold next time."],
        "Recommendations": reflection.future_recommendations,
        "Expertise": [
            f"{one.agent_id} in {one.domain} succeeds in an estimated {one.estimate:.0%} of tasks; this one moved that "
            f"by {one.performance_delta * 100:+.1f} points"
            for one in reflection.expertise_updates
            if one.estimate is not None
        ],
    }
    for heading, items in sections.items():
        if items:
            say(lead=f"\n{heading}")
        for item in items:
            say(f"- {item}", indent=2)
    say(f"\n{command('audit', reflection.subject)} names the transcript.", style="dim")


def _learning(learning: "ExtractedLearning") -> str:
    facts = [f"confidence {learning.confidence:g}"]
    facts += [f"line{'s' * (len(learning.lines) > 1)} {', '.join(map(str, learning.lines))}"] if learning.lines else []
    facts += ["quotes a tool, so it waits for `retro keep`"] if learning.from_tool_output else []
    return f"{learning.content} ({'; '.join(facts)})"


def mcp(project: Project = None, all_projects: AllProjects = False) -> None:
    """Serve lessons, patterns and reflections to an agent over MCP, on standard input and output.

    `retro init` registers it with Claude Code. Give any other client this command.

    Example: retro mcp --project ~/code/shop
    """
    from retro_pipeline.hooks.projects import project_with_state
    from retro_pipeline.mcp_server.server import build_server

    if not (project or os.environ.get("RETRO_PROJECT") or os.environ.get("RETRO_ALL_PROJECTS") == "1"):
        # The same project as the hooks'.
        found = project_with_state(os.environ.get("CLAUDE_PROJECT_DIR") or str(Path.cwd()))
        project = Path(found[0]) if found else None
    server = build_server(Workspace.locate(project, all_projects))
    if sys.stdin.isatty():
        log.warning("Waiting for an MCP client on standard input. Ctrl-D ends it.")
    server.run("stdio")
