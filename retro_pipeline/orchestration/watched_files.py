"""The places in which a change can call for a run of one project, found without importing a step.

They err on the wide side: where a file has changed that no step reads, the steps are asked, and find no work. A step
that looks anywhere else tells `note_consulted` of it.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from retro_pipeline.core import locations
from retro_pipeline.core.checkouts import WorkTree
from retro_pipeline.core.file_stamps import files_stamp
from retro_pipeline.core.git import read_git
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import Workspace, claude_projects, codex_folders
from retro_pipeline.metrics.kept_code.git_history import history_stamp

# These are read even where git ignores them.
_IGNORED_INPUTS = (".claude", ".learnings", "work")
_HOLD_NO_INPUT = ("node_modules", ".git", ".venv", "__pycache__", "worktrees")


def inputs_stamp(workspace: Workspace) -> str | None:
    """Returns a hash of the state of the input files, or None if there are too many to check.

    Take it before a run, so that what changes meanwhile counts as new.
    """
    root, tree = workspace.root, workspace.checkout
    written = {
        *map(str, (workspace.state, root / locations.STATE, workspace.meta_retrospections, workspace.shared_lessons))
    }
    stamps = (
        files_stamp(_project_files(root, tree), written, _HOLD_NO_INPUT),
        files_stamp(_logs_and_settings(workspace), written),
        # Other projects' sessions grow there too. Those that are this project's are noted when they are found.
        files_stamp([claude_projects(), *codex_folders()], names_only=True),
    )
    variables = sorted((name, value) for name, value in os.environ.items() if name.startswith(("RETRO_", "TZ")))
    return digest(stamps, tree and history_stamp(tree), variables) if all(stamps) else None


def outputs_stamp(workspace: Workspace) -> str | None:
    """Returns a hash of the state of the files that a run writes, so that a deleted report is written again.

    Take it after a run.
    """
    reports = (workspace.dashboard, workspace.page, workspace.charts, workspace.reports, workspace.graph_script)
    indexes = (workspace.index, workspace.enforcement_index, workspace.shared_lessons)
    stamp = files_stamp([*reports, *indexes, workspace.meta_retrospections])
    return stamp and digest(stamp, workspace.shown(workspace.dashboard))


def _project_files(root: Path, tree: WorkTree | None) -> Iterator[Path | str]:
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if not tree or (names := read_git(tree, "-C", str(root), *listing)) is None:
        yield root
        return
    yield from (Path(tree.git_folder, name) for name in ("HEAD", "index"))
    yield from (root / name for name in _IGNORED_INPUTS)
    for name in os.fsdecode(names).split("\0"):
        if name and name.partition("/")[0] not in _IGNORED_INPUTS:
            yield f"{root}/{name}"


def _logs_and_settings(workspace: Workspace) -> Iterator[Path]:
    named = [workspace.root / name for name in workspace.read_settings().transcript_folders]
    yield from (*named, *(folder.parent / "usage-data" for folder in (*named, claude_projects())))
    yield claude_projects().parent / "rules"
    yield from (workspace.spool, workspace.reflections, workspace.recorded, workspace.shared_lessons.parent)
    yield from (workspace.state / name for name in (locations.SETTINGS, locations.CONSENT, locations.RECEIPT))
