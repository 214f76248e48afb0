"""Reads the user's Memory MCP file for a run."""

import logging
import os

from retro_pipeline.core.file_stamps import note_consulted
from retro_pipeline.engine.run import Run
from retro_pipeline.sources.memory_mcp import Memory, read_memory

log = logging.getLogger(__name__)


def memory_of(run: Run) -> Memory:
    """Reads the Memory MCP file. Ask for it as `run.resource(memory_of)`, so that a run reads the file once."""
    if not (name := run.policy.proposals.memory_file):
        return Memory()
    note_consulted(path := run.workspace.root / os.path.expanduser(name))  # noqa: PTH111
    memory = read_memory(path)
    for problem in memory.problems[:3]:
        log.warning("proposals.memory_file: %s", problem)
    return memory
