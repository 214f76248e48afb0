"""Times a program from its start to its end, and follows the memory of all its processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SECONDS_BETWEEN_LOOKS = 0.5


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float  # less moved than the clock by a shared host's other guests
    peak_mb: float
    output: str


def program(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


def scratch_homes(folder: Path) -> dict[str, str]:
    """Variables under which we read nothing of the machine's own history."""
    return {name: str(folder / name.lower()) for name in ("RETRO_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")}


def cost_of(command: Sequence[str | Path], environment: Mapping[str, str]) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors, ThreadPoolExecutor(1) as pool:
        began, used, peak = time.perf_counter(), _childrens_seconds(), 0
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=errors)
        # A wait with a time limit polls, which would add up to 50 ms.
        ended = pool.submit(lambda: (process.wait(), time.perf_counter())[1])
        while not wait([ended], _SECONDS_BETWEEN_LOOKS).done:
            peak = max(peak, _memory(process.pid))
        seconds = ended.result() - began
        for file in (output, errors):
            file.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command[0]} failed: {errors.read()}")
        return Cost(seconds, _childrens_seconds() - used, peak / 2**20, output.read())


def retro_run(project: Path, *arguments: str | Path) -> Cost:
    project.mkdir(exist_ok=True)
    command = [program("retro"), "run", "--json", "--project", project, *arguments]
    return cost_of(command, os.environ | scratch_homes(project.parent))


def _childrens_seconds() -> float:
    return (times := os.times()).children_user + times.children_system


def _memory(pid: int) -> int:
    """Pages that forks share count once, where the system tells."""
    total = 0
    with suppress(psutil.Error):
        for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
            with suppress(psutil.Error):
                total += getattr(memory := process.memory_full_info(), "pss", memory.rss)
    return total
