"""A first `retro run` over real transcripts, beside `agentsview sync` and a bare parse of the same files."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.quality.common import Table, data_folder
from benchmarks.speed.commands import Cost, cost_of, program, retro_run, scratch_homes
from benchmarks.speed.histories import copy_transcripts

_COPIES, _ROUNDS = 10, 3
_TIME_THE_INGEST = """
import gc, os, sys, time
from pathlib import Path
from retro_pipeline.cli import SELDOM
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import open_run
from retro_pipeline.orchestration.steps import GROUPS, PIPELINE

gc.set_threshold(*SELDOM)
with open_run(workspace := Workspace(Path(sys.argv[1]))) as run:
    workspace.remember_transcripts([Path(sys.argv[2])])
    began = time.perf_counter()
    PIPELINE.run_steps(run, GROUPS["inputs"])
    print(time.perf_counter() - began)
"""


def _agentsview(home: Path, transcripts: Path) -> Cost:
    home.mkdir()
    quiet = {"AGENTSVIEW_NO_DAEMON": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}
    places = {"HOME": str(home), "CLAUDE_PROJECTS_DIR": str(transcripts), "PATH": os.environ["PATH"]}
    return cost_of([program("agentsview"), "sync"], quiet | places)


def _seconds_to_parse(paths: Sequence[Path]) -> float:
    began = time.perf_counter()
    for path in paths:
        with path.open("rb") as file:
            for line in file:
                try:  # noqa: SIM105, since `suppress` would make the baseline slower
                    json.loads(line)
                except ValueError:
                    pass
    return time.perf_counter() - began


def _seconds_to_ingest(project: Path, transcripts: Path) -> float:
    project.mkdir()
    command = [sys.executable, "-c", _TIME_THE_INGEST, project, transcripts]
    return float(subprocess.check_output(command, env=os.environ | scratch_homes(project.parent)))


def _all_read(cost: Cost, paths: Sequence[Path]) -> Cost:
    if (sessions := json.loads(cost.output)["sessions"]) != len(paths):
        raise RuntimeError(f"{len(paths)} transcripts gave {sessions} sessions")
    return cost


def _size(paths: Sequence[Path]) -> str:
    return f"{len(paths):,} transcripts, {sum(path.stat().st_size for path in paths) / 1e6:,.0f} MB"


def _beside_the_peer(source: Path, folder: Path) -> Table:
    paths = copy_transcripts(source, transcripts := folder / "transcripts", _COPIES)
    retro_run(folder / "warm-up", "--transcripts", transcripts / "copy-0")  # downloads the model, compiles the code
    peer, ours, parse, ingest = [], [], [], []
    for turn in range(_ROUNDS):
        peer.append(_agentsview(folder / f"peer-{turn}", transcripts).seconds)
        ours.append(_all_read(retro_run(folder / f"run-{turn}", "--transcripts", transcripts), paths).seconds)
        parse.append(_seconds_to_parse(paths))
        ingest.append(_seconds_to_ingest(folder / f"ingest-{turn}", transcripts))
    rows = [
        ["`agentsview sync`", median(peer), ""],
        ["`retro run`", median(ours), f"{median(peer) / median(ours):.2f} times as fast"],
        ["`json.loads` of every line", median(parse), ""],
        ["The ingest step", median(ingest), f"{median(ingest) / median(parse):.2f} times as long"],
    ]
    return Table(f"First run: {_size(paths)}, medians of {_ROUNDS}", ["", "Seconds", "Ratio"], rows)


def _ten_times_as_much(source: Path, folder: Path) -> Table:
    paths = copy_transcripts(source, transcripts := folder / "transcripts", 10 * _COPIES)
    costs = {
        "`agentsview sync`": _agentsview(folder / "peer", transcripts),
        "`retro run`": _all_read(retro_run(folder / "run", "--transcripts", transcripts), paths),
    }
    rows = [[name, cost.seconds, f"{cost.peak_mb:,.0f}"] for name, cost in costs.items()]
    return Table(f"First run: {_size(paths)}", ["", "Seconds", "Peak memory, MB"], rows)


def measure() -> Iterator[Table]:
    if data := data_folder():
        for part in (_beside_the_peer, _ten_times_as_much):
            with tempfile.TemporaryDirectory() as folder:
                yield part(data / "transcripts" / "claude-one-project", Path(folder))
