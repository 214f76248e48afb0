"""Reads the user's Memory MCP file for a run."""

import logging
import os

from retro_pipeline.engine.run import Run
from retro_pipeline.sources.memory_mcp import Memory, read_memory

log = logging.getLogger(__name__)


def memory_of(run: Run) -> Memory:
    """Reads the Memory MCP file. Ask for it as `run.resource(memory_of)`, so that a run reads the file once."""
    name = run.policy.proposals.memory_file
    memory = read_memory(run.workspace.root / os.path.expanduser(name)) if name else Memory()  # noqa: PTH111
    for problem in memory.problems[:3]:
        log.warning("proposals.memory_file: %s", problem)
    return memory
