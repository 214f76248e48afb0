"""The step that finds dead references."""

import os
from pathlib import Path

from retro_pipeline.core.checkouts import work_tree_around
from retro_pipeline.engine.incremental import all_at_once
from retro_pipeline.engine.run import Run
from retro_pipeline.history.judging import judge_of
from retro_pipeline.records.rules import DeadReference, WrittenRule
from retro_pipeline.rules.references.citations import Citation, citations_of
from retro_pipeline.rules.references.detection import Detector
from retro_pipeline.rules.references.failed_searches import SEARCHES, failed_searches
from retro_pipeline.rules.references.project_files import ProjectFiles


def _citations(run: Run) -> list[Citation]:
    if not run.workspace.is_a_project:
        return []
    standing = run.store.select(WrittenRule, origin="project", until=None, order_by="path line")
    return list(citations_of(run.workspace.root, standing))


def _outside_the_store(run: Run) -> object:
    """Runs no git. Its index tells of tracked files, and the others are looked for where the statements put them."""
    if not (citations := _citations(run)):
        return None
    root, kinds = run.workspace.root, {one.mention.kind for one in citations}
    places = {place for one in citations if one.mention.kind == "path" for place in one.places}
    watched = [root / ".gitignore", *(root / ".claude" / name for name in ("commands", "skills") if "skill" in kinds)]
    if tree := work_tree_around(str(root)):
        watched.append(Path(tree.git_folder, "index"))
    return (
        [(one.line, one.line_text, one.folders) for one in citations],
        sorted(place for place in places if os.path.lexists(f"{root}/{place}")),
        [_changed_at(path) for path in watched],
        [one[:2] for one in run.resource(judge_of).tasks.scripts] if "script" in kinds else None,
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
    if citations := _citations(run):
        detector = Detector(ProjectFiles(run.workspace.root), run.resource(judge_of).tasks, failed_searches(store))
        found = {(one.rule_id, one.name): one for one in detector.dead_among(citations)}
    if found != {(one.rule_id, one.name): one for one in store.select(DeadReference)}:
        store.delete(DeadReference)
        store.insert(list(found.values()))
    return len(citations)
