"""A call of each MCP tool, and a project that has something to say to each."""

import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

NEW_LESSON = "Refunds go through the ledger service"
EVERY_TOOL = {
    "get_learnings": {"query": "git show fails"},
    "get_failure_patterns": {},
    "get_success_factors": {"task_type": "bugfix"},
    "get_reflection_summary": {},
    "get_measures": {},
    "get_rules": {},
    "trigger_reflection": {"depth": "deep"},
    "record_retrospection": {
        "retrospection": {"outcome": "success", "learnings": [{"insight": NEW_LESSON, "confidence": 0.9}]}
    },
}


def fill(project):
    """Twenty bug fixes that meet one error. The tested ones succeed."""
    for number in range(0, 60, 3):
        transcript = project.stumble(number).call("Edit", f"{project.root}/cart.go")
        project.save(transcript.run_tests(True) if number % 2 else transcript)
        project.retrospect(number, task_type="bugfix", outcome="success" if number % 2 else "failure")
    project.run()


@asynccontextmanager
async def connected(project):
    program, *arguments = project.command("mcp")
    async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:
        yield client
