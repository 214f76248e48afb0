"""The step that finds dead references."""

import os
from pathlib import Path

from retro_pipeline.core.checkouts import work_tree_around
from retro_pipeline.core.file_stamps import note_consulted
from retro_pipeline.core.git import read_git
from retro_pipeline.core.text import digest
from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.history.judging import judge_of
from retro_pipeline.records.rules import DeadReference, WrittenRule
from retro_pipeline.rules.references.citations import citations_of, named_places
from retro_pipeline.rules.references.detection import Detector
from retro_pipeline.rules.references.failed_searches import SEARCHES, failed_searches
from retro_pipeline.rules.references.project_files import ProjectFiles


def _outside_the_store(run: Run) -> object:
    """Returns what the step watches outside the store, without reading a statement.

    Git lists the tracked files, and others are looked for where they are named.
    """
    root = run.workspace.root
    if not (paths := sorted(run.store.values(WrittenRule, "path", origin="project", until=None))):
        return None
    watched = [root / name for name in (*paths, ".gitignore", ".claude/commands", ".claude/skills")]
    places = sorted({place for path in paths for place in named_places(root, path)})
    for place in places:
        note_consulted(f"{root}/{place}")
    return (
        [_changed_at(path) for path in watched],
        (tree := work_tree_around(str(root))) and digest(read_git(tree, "ls-files", "-z")),
        [place for place in places if os.path.lexists(f"{root}/{place}")],
        [(one.runner, one.task) for one in run.resource(judge_of).tasks.scripts],
    )


def _changed_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


@all_at_once(
    version=1,
    reads=(WrittenRule, *SEARCHES),
    writes=(DeadReference,),
    watches=_outside_the_store,
    runs_on_demand=True,
)
def dead_references(run: Run) -> int:
    """One row per path, command, script or skill that a standing statement names and that does not exist, with the
    failures that this caused and the likely right name."""
    store, found = run.store, {}
    standing = store.select(WrittenRule, origin="project", until=None) if run.workspace.is_a_project else []
    if citations := list(citations_of(run.workspace.root, standing)):
        detector = Detector(ProjectFiles(run.workspace.root), run.resource(judge_of).tasks, failed_searches(store))
        found = {(one.rule_id, one.name): one for one in detector.dead_among(citations)}
    if found != {(one.rule_id, one.name): one for one in store.select(DeadReference)}:
        store.delete(DeadReference)
        store.insert(list(found.values()))
    return len(citations)
