"""The commands that add, find and decide on lessons."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retro_pipeline.cli.options import AllProjects, Json, Offline, Project, Reason, one_project
from retro_pipeline.cli.running import execute
from retro_pipeline.cli.terminal import print_json, say
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import decode_text, read_text
from retro_pipeline.core.limits import DOCUMENT
from retro_pipeline.core.text import clip, counted
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.hooks.spool import log_path
from retro_pipeline.store.opening import require_store

if TYPE_CHECKING:
    from retro_pipeline.records.lessons import Lesson

log = logging.getLogger(__name__)

LessonId = Annotated[str, typer.Argument(metavar="ID", help="A lesson's id, or its start.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take that decision back.")]
_MATCHES_SHOWN, _LESSONS_SHOWN = 10, 20


def record(
    file: Annotated[str, typer.Argument(metavar="[FILE|-]", help="JSON or YAML. Default: standard input.")] = "-",
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="The session that it is about, whatever the text says.")
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """Validate, mask and save one retrospection. Its lessons reach the next session without a run.

    Example: retro record retrospection.json
    """
    from retro_pipeline.lessons.recording import lessons_published, record_retrospection

    workspace = one_project("record", project or _project_of_session(session), all_projects)
    if file == "-" and sys.stdin.isatty():
        raise RetroError("Name a file, or pipe a retrospection in: retro record FILE")
    try:
        text = _given_text(file)
    except ValueError as error:
        raise RetroError(f"Nothing was saved. {error}") from None
    saved = record_retrospection(workspace, text, session, os.environ.get("CLAUDE_CODE_SESSION_ID"))
    session_id, own = str(saved.retrospection.session_id), []
    if saved.unread:
        log.warning("Saved whole, but %s.", saved.unread)
    try:
        own = lessons_published(workspace, session_id)
    except RetroError as error:  # the retrospection is safe, and must not be sent again
        log.warning("Saved, but its lessons cannot reach the hooks yet: %s", error)
    if as_json:
        print_json({"session_id": session_id, "path": saved.path, "replaced": saved.replaced, "lessons": own})
        return
    say(f"Saved {saved.path}", wrap=False)
    if saved.replaced:
        say(f"It replaces this session's earlier one, which is now {workspace.shown(saved.replaced)}.", wrap=False)
    if saved.retrospection.failures:
        say("Its failures, and what prevents them, count from the next run.")
    for lesson in own:
        _print_lesson(lesson)


def _given_text(file: str) -> str:
    """A pipe is welcome here, as in `retro record <(...)`, since the user has named it."""
    if file == "-":
        return decode_text(DOCUMENT.read(sys.stdin.buffer))
    if (path := Path(file).expanduser()).is_file():
        return read_text(path)
    with path.open("rb") as stream:
        return decode_text(DOCUMENT.read(stream))


def _project_of_session(session_id: str | None) -> Path | None:
    """The agent's shell may have moved into a subfolder; the hooks' log shows where its session began."""
    folders = (Path.cwd(), *Path.cwd().parents) if session_id else ()
    return next((one for one in folders if Path(log_path(str(Workspace(one).state), session_id or "")).exists()), None)


def lessons(
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]", help="A task or a question.")] = None,
    state: Annotated[
        Literal["candidate", "active", "belief", "rule", "retired"] | None,
        typer.Option(help="Only these. Retired ones are left out unless you ask for them."),
    ] = None,
    waiting: Annotated[bool, typer.Option("--waiting", help="Only those that are held for you, with why.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: 10 matches; without a query 20, or all in JSON.")
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """List lessons, or search them by meaning and terms together. The best come first.

    Retrospections that no run has read yet count too.

    Example: retro lessons "flaky database tests"
    """
    from retro_pipeline.lessons.current import open_lessons
    from retro_pipeline.lessons.ranking import LessonSearch, best_first

    workspace, asked = Workspace.locate(project, all_projects), " ".join(query or ()).strip()
    if workspace.all_projects:
        require_store(workspace)
    with open_lessons(workspace, offline or not asked) as current:
        known = current.lessons
        wanted = [one for one in known if (one.state == state if state else one.state != "retired")]
        wanted = [one for one in wanted if one.held or not waiting]
        found = (
            LessonSearch(wanted, current.wordings, current.models.embed).find(asked) if asked else best_first(wanted)
        )
    shown = found[: limit or (_MATCHES_SHOWN if asked else None if as_json else _LESSONS_SHOWN)]
    if as_json:
        print_json(shown)
    elif not known:
        say("No lessons yet. They come from retrospections: run `retro init`, and end a session with /retrospect.")
    elif not found:
        lack = "bears on that" if asked else "waits for you" if waiting else "is in that state"
        say(f"None of the {counted(len(known), 'lesson')} {lack}.")
    for lesson in () if as_json else shown:
        _print_lesson(lesson)
    if not (as_json or asked) and len(found) > len(shown):
        say(f"\n{len(found) - len(shown):,} more. Give a query, or --limit.")


def _print_lesson(lesson: "Lesson") -> None:
    labels = [lesson.state, lesson.category, lesson.scope if lesson.scope != "context" else None]
    labels.append("from a reflection" if lesson.origin == "reflection" else None)
    labels.append(lesson.verdict.replace("_", " ") if lesson.verdict != "too_early" else None)
    say(f"({', '.join(filter(None, labels))})", lead=f"\n{lesson.lesson_id}")
    say(clip(lesson.text, 600), indent=2)
    say(" ".join(filter(None, (lesson.reason, lesson.stale))), indent=2, style="dim")


def keep(
    identifier: LessonId,
    reason: Reason = None,
    undo: Undo = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Vouch for a lesson, so that it is delivered though it is a candidate, risky, stale or in a conflict.

    Example: retro keep les-0123456789
    """
    _decide(one_project("keep", project, all_projects), identifier, "kept", reason, undo, offline, as_json)


def retire(
    identifier: LessonId,
    reason: Reason = None,
    undo: Undo = False,
    project: Project = None,
    all_projects: AllProjects = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Never deliver a lesson again, even if a session learns it anew. That also settles its conflicts.

    Example: retro retire les-0123456789 --reason "We moved to pnpm"
    """
    _decide(one_project("retire", project, all_projects), identifier, "retired", reason, undo, offline, as_json)


def _decide(
    workspace: Workspace,
    identifier: str,
    decision: Literal["kept", "retired"],
    reason: str | None,
    undo: bool,
    offline: bool,
    as_json: bool,
) -> None:
    from retro_pipeline.lessons.current import open_lessons
    from retro_pipeline.lessons.decisions import decide, find_lesson

    with open_lessons(workspace) as current:
        before = find_lesson(current, identifier.strip())
    execute(workspace, offline, lambda run: decide(run, before, decision, reason, undo), asks_model=False)
    with open_lessons(workspace) as current:
        after = find_lesson(current, before.lesson_id)
        others = [one for one in current.lessons if one.lesson_id in {*before.conflicts_with, *after.conflicts_with}]
    if as_json:
        print_json(after)
    for lesson in () if as_json else (after, *others):
        _print_lesson(lesson)
