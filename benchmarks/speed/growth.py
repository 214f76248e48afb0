"""How the cost of a first run, of five more sessions and of a sensor's tick grows with the history."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from unittest.mock import patch

import dagster as dg

from benchmarks.results import Table
from benchmarks.speed.commands import Cost, cost_of, retro_run, scratch_homes
from benchmarks.speed.varied import write_retrospections
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.orchestration.resource import RetroProject
from retro_pipeline.orchestration.sensor import build_sensor

_SIZES = (1_000, 10_000, 100_000)
_ROUNDS, _MORE = 5, 5
_RELEASE = "2342c6d"


def _unpack_release(folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", _RELEASE, "retro_pipeline"], cwd=Path(__file__).parents[2])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def _run_with(project: Path, numbers: range, release: Path | None = None) -> Cost:
    write_retrospections(project, numbers)
    if release:
        command = [sys.executable, "-P", "-m", "retro_pipeline", "run", "--json", "--project", str(project)]
        cost = cost_of(command, os.environ | scratch_homes(project.parent) | {"PYTHONPATH": str(release)})
    else:
        cost = retro_run(project)
    if (new := json.loads(cost.output)["new_sessions"]) != len(numbers):
        raise RuntimeError(f"{len(numbers)} retrospections gave {new} sessions")
    return cost


def _seconds_of_a_tick(project: Path) -> float:
    variables = scratch_homes(project.parent) | {"RETRO_PROJECT": str(project)}
    with patch.dict(os.environ, variables), dg.DagsterInstance.ephemeral() as instance:
        began = time.perf_counter()
        answer = build_sensor(RetroProject())(dg.build_sensor_context(instance=instance))
        if not (isinstance(answer, dg.SkipReason) and "new sessions so far" in str(answer.skip_message)):
            raise RuntimeError(answer)
        return time.perf_counter() - began


def measure() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as folder:
        projects = {size: Path(folder) / f"project-{size}" for size in _SIZES}
        first = {size: _run_with(project, range(size)) for size, project in projects.items()}
        release, largest, released = _unpack_release(Path(folder) / "release"), _SIZES[-1], Path(folder) / "released"
        first_then, more_then = _run_with(released, range(largest), release), []
        more: dict[int, list[float]] = {size: [] for size in _SIZES}
        for start in range(0, _ROUNDS * _MORE, _MORE):
            for size, project in projects.items():
                more[size].append(_run_with(project, range(size + start, size + start + _MORE)).seconds)
            more_then.append(_run_with(released, range(largest + start, largest + start + _MORE), release).seconds)
        rows = [
            [
                f"{size:,}",
                f"{first[size].seconds:,.0f} s",
                first[size].seconds / first[_SIZES[1]].seconds,
                f"{first[size].processor_seconds:,.0f} s",
                first[size].processor_seconds / first[_SIZES[1]].processor_seconds,
                f"{first[size].peak_mb:,.0f} MB",
                f"{median(more[size]):.1f} s",
                median(more[size]) / median(more[_SIZES[0]]),
                f"{_seconds_of_a_tick(project):.2f} s",
                f"{Workspace(project).page.stat().st_size / 1000:,.0f} kB",
            ]
            for size, project in projects.items()
        ]
    of_the_first_run = ["First run", "Ratio", "Processor time", "Ratio", "Peak memory"]
    header = ["Sessions", *of_the_first_run, "Five more", "Ratio", "Sensor tick", "HTML page"]
    yield Table(f"Growth: synthetic retrospections; five more is the median of {_ROUNDS}", header, rows)
    compared = {
        "First run, seconds": (first_then.seconds, first[largest].seconds),
        "Its processor time, seconds": (first_then.processor_seconds, first[largest].processor_seconds),
        "Its peak memory, MB": (first_then.peak_mb, first[largest].peak_mb),
        "Five more, seconds": (median(more_then), median(more[largest])),
    }
    beside = [[name, f"{then:,.1f}", f"{now:,.1f}", now / then] for name, (then, now) in compared.items()]
    yield Table(f"{largest:,} retrospections, beside release {_RELEASE}", ["", "Release", "Now", "Ratio"], beside)
