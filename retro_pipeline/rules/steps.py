"""The step that reads the project's written instructions."""

import logging
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from retro_pipeline.core.files import read_text
from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import Run
from retro_pipeline.engine.step import RULE_FILES, step
from retro_pipeline.history.loading import history_end
from retro_pipeline.records.history import Session
from retro_pipeline.records.proposals import Instruction
from retro_pipeline.rules.parsing import instruction_files, parse_instructions
from retro_pipeline.sources.base import file_time

log = logging.getLogger(__name__)


@step(version=1, inputs=(RULE_FILES,), reads=(Session,), writes=(Instruction,))
def instructions(run: Run, checkpoint: Checkpoint) -> int:
    """One row per sentence in CLAUDE.md, AGENTS.md and .claude/rules, with the time from which sessions had it."""
    store = run.store
    stored = {one.instruction_id: one for one in store.select(Instruction)}
    has_looked = not checkpoint.is_first
    files = [] if run.workspace.all_projects else instruction_files(run.workspace.root)
    found = {one.instruction_id: one for path in files for one in _read(run, path, stored, has_looked)}
    if found == stored:
        return 0
    with store.transaction():
        store.delete(Instruction)
        store.insert(list(found.values()))
    return len(files)


def _read(run: Run, path: Path, stored: dict[str, Instruction], has_looked: bool) -> list[Instruction]:
    name = run.workspace.short_path(path)
    try:
        found = parse_instructions(read_text(path), name)
    except (OSError, ValueError) as error:
        log.warning("%s cannot be read, so its rules are as they were: %s", path, getattr(error, "strerror", error))
        return [one for one in stored.values() if one.path == name]
    committed = _commit_times(path) if any(one.instruction_id not in stored for one in found) else {}
    for one in found:
        if old := stored.get(one.instruction_id):
            one.in_force_after = old.in_force_after
        # At the first look, a file's time may be that of a clone or of an edit elsewhere in it.
        elif written := file_time(path) if has_looked and one.line not in committed else committed.get(one.line):
            one.in_force_after = history_end(run, written)
    return found


def _commit_times(path: Path) -> dict[int, datetime]:
    """Returns when each line was committed, according to git blame. The result is empty without git."""
    command = ["git", "-c", "core.fsmonitor=false", "blame", "--no-textconv", "-w", "-M", "--line-porcelain", "--"]
    try:
        result = subprocess.run([*command, path.name], cwd=path.parent, capture_output=True, timeout=20, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return {}
    # A `boundary` is the first commit that a clone has; in a shallow one, its date says nothing of the line.
    is_shallow = any((folder / ".git" / "shallow").exists() for folder in path.parents)
    entries = re.findall(rb"(?ms)^([0-9a-f]{40,64}) \d+ (\d+).*?^author-time (\d+)$(.*?)^\t", result.stdout)
    return {
        int(line): datetime.fromtimestamp(int(seconds), UTC)
        for commit, line, seconds, rest in entries
        if commit.strip(b"0") and not (is_shallow and b"\nboundary\n" in rest)
    }
