"""Every file that can call for a run of one project, found without importing a step.

It errs on the wide side: where a file has changed that no step reads, the steps are asked, and find no work.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from retro_pipeline.core import locations
from retro_pipeline.core.checkouts import WorkTree, work_tree_around
from retro_pipeline.core.file_stamps import files_stamp
from retro_pipeline.core.git import read_git
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import Workspace, claude_projects, codex_folders, codex_home
from retro_pipeline.metrics.kept_code.git_history import history_stamp

# These are read even where git ignores them.
_IGNORED_INPUTS = (".claude", ".learnings", "work")
_VENDORED = ("node_modules", ".git", ".venv", "__pycache__", "worktrees")


def inputs_stamp(workspace: Workspace) -> str | None:
    """Take it before a run, so that what changes meanwhile counts as new. None if there are too many files to ask."""
    root, state, tree = workspace.root, workspace.state, work_tree_around(str(workspace.root))
    if tree and root.is_relative_to(tree.common_folder):
        tree = None  # the demo lies in git's own folder
    written = (state, root / locations.STATE, workspace.meta_retrospections, workspace.shared_lessons)
    in_the_project = files_stamp(_project_files(workspace, tree), {*map(str, written)}, _VENDORED)
    elsewhere = files_stamp(_histories_and_settings(workspace), {*map(str, written)})
    variables = sorted((name, value) for name, value in os.environ.items() if name.startswith(("RETRO_", "TZ")))
    return in_the_project and elsewhere and digest(in_the_project, elsewhere, tree and history_stamp(tree), variables)


def outputs_stamp(workspace: Workspace, others: Iterable[str]) -> str | None:
    """Take it after a run. `others` are the files that only the run could name, such as a rule file's imports."""
    reports = (workspace.dashboard, workspace.page, workspace.charts, workspace.reports, workspace.graph_script)
    indexes = (workspace.index, workspace.enforcement_index, workspace.shared_lessons)
    stamp = files_stamp([*reports, *indexes, workspace.meta_retrospections, *others])
    return stamp and digest(stamp, workspace.shown(workspace.dashboard))


def _project_files(workspace: Workspace, tree: WorkTree | None) -> Iterator[Path | str]:
    root = workspace.root
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if not tree or (names := read_git(tree, *listing)) is None:
        yield root
        return
    yield from (Path(tree.git_folder, name) for name in ("HEAD", "index"))
    yield from (path for path in sorted(root.iterdir()) if path.name in _IGNORED_INPUTS or not path.is_dir())
    paths = (os.path.join(tree.top, name) for name in os.fsdecode(names).split("\0") if name)  # noqa: PTH118
    walked = tuple(f"{root / name}{os.sep}" for name in _IGNORED_INPUTS)
    yield from (path for path in map(os.path.normpath, paths) if not path.startswith(walked))


def _histories_and_settings(workspace: Workspace) -> Iterator[Path]:
    claude = claude_projects().parent
    named = [workspace.root / name for name in workspace.read_settings().transcript_folders]
    yield from (*named, *(folder.parent / "usage-data" for folder in named))
    yield from (claude / name for name in ("projects", "usage-data", "CLAUDE.md", "rules"))
    yield from (*codex_folders(), codex_home() / "AGENTS.md", codex_home() / "AGENTS.override.md")
    yield from (workspace.spool, workspace.reflections, workspace.recorded, workspace.shared_lessons.parent)
    yield from (workspace.state / name for name in (locations.SETTINGS, locations.CONSENT, locations.RECEIPT))
