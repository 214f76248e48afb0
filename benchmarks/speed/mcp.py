"""`get_learnings` over 10,000 synthetic lessons through a real MCP client, beside the server's start-up."""

import asyncio
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters

from benchmarks.quality.common import Record, scratch
from benchmarks.results import Table
from benchmarks.speed.histories import many_lessons
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.lessons.hook_index import published

_STARTS, _ROUNDS = 3, 20
_START_UP = "Start-up, until the tools are listed"


def _questions(text: str, session_id: str) -> dict[str, Record]:
    words = text.split()
    return {
        "No arguments": {},
        "A query of 10 words, new each time": {"query": " ".join(words[:10])},
        "A query and a session's id, logged": {"query": " ".join(words[10:20]), "session_id": session_id},
        "A query and a task type that no lesson has": {"query": " ".join(words[5:15]), "task_type": "security"},
    }


async def _serve_once(workspace: Workspace, texts: Sequence[str], times: dict[str, list[float]]) -> None:
    program = str(Path(sys.executable).with_name("retro"))
    server = StdioServerParameters(command=program, args=["mcp"], env=os.environ | workspace.environment())
    began = time.perf_counter()
    async with Client(server) as client:
        await client.list_tools()
        times[_START_UP].append(time.perf_counter() - began)
        calls = [("The first call, which loads the lessons", {"query": "database"})]
        calls += [call for text in texts for call in _questions(text, f"b-{text.split()[-1]}").items()]
        for name, arguments in calls:
            began = time.perf_counter()
            result = await client.call_tool("get_learnings", arguments)
            times[name].append(time.perf_counter() - began)
            if result.is_error:
                raise RuntimeError(result.content)


def measure() -> Iterator[Table]:
    history = many_lessons(random.Random(0))
    texts = [record["learnings"][0]["insight"] for record in history]
    times: dict[str, list[float]] = defaultdict(list)
    with scratch("experiments.holdout_rate: 0.3\n") as project:
        project.analyse(history)
        with published(project.workspace) as current:
            lessons = len(current.lessons)
        for start in range(0, _STARTS * _ROUNDS, _ROUNDS):
            asyncio.run(_serve_once(project.workspace, texts[start : start + _ROUNDS], times))
    start_up = median(times[_START_UP])
    rows = [
        [name, f"{median(own) * 1000:,.0f} ms", f"{median(own) / start_up:.3f}", f"{max(own) / start_up:.3f}"]
        for name, own in times.items()
    ]
    title = f"MCP: {lessons:,} lessons, {_STARTS} starts, {_STARTS * _ROUNDS} warm calls of each kind"
    yield Table(title, ["Call", "Median", "Ratio", "Ratio of the slowest"], rows)
