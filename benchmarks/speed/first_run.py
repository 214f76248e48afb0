"""`retro run` on real histories in their repositories, beside `agentsview sync` on the same files."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.results import Table
from benchmarks.speed.commands import Cost, cost_of, program, retro_run, scratch_homes
from benchmarks.speed.histories import copy_transcripts
from retro_pipeline.core.workspace import Workspace

_CORPORA, _ROUNDS, _QUICK_ROUNDS, _COPIES = ("cli", "lightfast"), 3, 5, 10
_IMPORTS = "import sqlalchemy, pydantic"
_NOTABLE = 0.02  # of a run
_TIME_THE_STEPS = """
import atexit, json, sys, time
began, seconds = time.perf_counter(), {}
from retro_pipeline.cli.app import main
from retro_pipeline.engine.graph import Graph

def timed(graph, step, run, run_step=Graph.run_step):
    start = time.perf_counter()
    seconds.setdefault("Starting, while other processes read", start - began)
    try:
        return run_step(graph, step, run)
    finally:
        seconds[f"`{step.name}`"] = time.perf_counter() - start

Graph.run_step = timed
atexit.register(lambda: print(json.dumps([time.perf_counter() - began, seconds])))
main()
"""


class _Copy:
    """A corpus in a scratch folder, where the peer finds it as one project's transcripts."""

    def __init__(self, corpus: Path, folder: Path) -> None:
        self.name, self._corpus, self._folder = corpus.name, corpus, folder
        self.project, self.transcripts = folder / "project", folder / "projects" / corpus.name
        shutil.copytree(corpus / "transcripts", self.transcripts)
        self._environment = os.environ | scratch_homes(folder)

    def start_over(self) -> None:
        for folder in (self.project, self._folder / "peer"):
            shutil.rmtree(folder, ignore_errors=True)
        (self._folder / "peer").mkdir()
        without_our_state = shutil.ignore_patterns("retro", "retro-pipeline")
        shutil.copytree(self._corpus / "project", self.project, symlinks=True, ignore=without_our_state)

    def run(self) -> Cost:
        cost = retro_run(self.project, "--transcripts", self.transcripts)
        if not json.loads(cost.output)["sessions"]:
            raise RuntimeError(f"{self.transcripts} gave no session")
        return cost

    def sync(self) -> Cost:
        quiet = {"NO_DAEMON": "1", "TELEMETRY_ENABLED": "0", "DISABLE_UPDATE_CHECK": "1"}
        places = {"HOME": self._folder / "peer", "CLAUDE_PROJECTS_DIR": self.transcripts.parent}
        variables = {f"AGENTSVIEW_{name}": value for name, value in quiet.items()} | {"PATH": os.environ["PATH"]}
        return cost_of([program("agentsview"), "sync"], variables | {name: str(path) for name, path in places.items()})

    def command(self, *arguments: str) -> Cost:
        return cost_of([program("retro"), *arguments, "--project", self.project], self._environment)

    def seconds_by_step(self) -> tuple[float, dict[str, float]]:
        arguments = ["run", "--project", self.project, "--transcripts", self.transcripts]
        output = subprocess.check_output(
            [sys.executable, "-c", _TIME_THE_STEPS, *arguments], env=self._environment, stderr=subprocess.DEVNULL
        )
        total, seconds = json.loads(output.splitlines()[-1])
        return total, seconds


def _first_run(copy: _Copy) -> tuple[list[object], float]:
    peer, ours = [], []
    for _ in range(_ROUNDS):
        copy.start_over()
        peer.append(copy.sync().seconds)
        ours.append(copy.run())
    seconds, memory = median(one.seconds for one in ours), max(one.peak_mb for one in ours)
    return [copy.name, median(peer), seconds, seconds / median(peer), f"{memory:,.0f} MB"], seconds


def _by_step(copy: _Copy) -> Table:
    copy.start_over()
    total, seconds = copy.seconds_by_step()
    notable = {name: own for name, own in seconds.items() if own >= _NOTABLE * total}
    rest = {"The other steps": sum(seconds.values()) - sum(notable.values()), "Dagster": total - sum(seconds.values())}
    rows = [[name, own, f"{own / total:.0%}"] for name, own in (notable | rest).items()]
    return Table(f"A first run on {copy.name}, by step", ["", "Seconds", "Share"], rows)


def _later(copy: _Copy) -> Table:
    """The new sessions are real ones of middling size, which the first run is not given."""
    by_size = sorted(copy.transcripts.glob("*.jsonl"), key=lambda path: path.stat().st_size)
    typical, *later = by_size[len(by_size) // 2 :][: _QUICK_ROUNDS + 1]
    held_back, costs = {path: path.read_bytes() for path in later}, defaultdict[str, list[Cost]](list)
    for path in held_back:
        path.unlink()
    readers = {"sessions": (), "show": (typical.stem,), "rules": (), "compare": ()}
    copy.start_over()
    copy.run()
    copy.sync()
    for path, content in held_back.items():
        costs["`agentsview sync`, nothing new"].append(copy.sync())
        costs["`retro run`, nothing new"].append(copy.run())
        (copy.project / "notes.txt").write_text(path.name)
        costs["The same after an edit to a file that no step reads"].append(copy.run())
        (Workspace(copy.project).dagster_home / "last-complete-run").unlink()
        costs["The same through Dagster"].append(copy.run())
        path.write_bytes(content)
        costs["`retro run`, one new session"].append(copy.run())
        copy.sync()
        costs[f"`{_IMPORTS}`"].append(cost_of([sys.executable, "-c", _IMPORTS], os.environ))
        for reader, arguments in readers.items():
            costs[f"`retro {reader}`"].append(copy.command(reader, *arguments))
    names, seconds = list(costs), [median(one.seconds for one in own) for own in costs.values()]
    baselines = [None, 0, 0, None, 3, None, *[5] * len(readers)]
    rows = [
        [name, own, "Baseline" if baseline is None else own / seconds[baseline]]
        for name, own, baseline in zip(names, seconds, baselines, strict=True)
    ]
    return Table(f"Later commands on {copy.name}; medians of {_QUICK_ROUNDS}", ["", "Seconds", "Ratio"], rows)


def _ten_times_as_much(copy: _Copy, source: Path, seconds_of_one: float) -> Table:
    copy.start_over()
    shutil.rmtree(copy.transcripts)
    paths = copy_transcripts(source, copy.transcripts, _COPIES)
    cost = copy.run()
    row = [f"{len(paths):,}", cost.seconds, cost.seconds / seconds_of_one, f"{cost.peak_mb:,.0f} MB"]
    return Table(f"{_COPIES} varied copies of {copy.name}", ["Transcripts", "Seconds", "Ratio", "Peak memory"], [row])


def measure() -> Iterator[Table]:
    folder = Path(os.environ.get("RETRO_CORPORA") or os.devnull)
    if not all((folder / name / "project").is_dir() for name in _CORPORA):
        print("Skipping the first run: set RETRO_CORPORA to the real histories' folder.\n", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as scratch:
        largest, *_ = copies = [_Copy(folder / name, Path(scratch) / name) for name in _CORPORA]
        by_step = _by_step(largest)  # first, since it also downloads the model and compiles the code
        rows, seconds = zip(*map(_first_run, copies), strict=True)
        header = ["History", "`agentsview sync`, seconds", "`retro run`, seconds", "Times as long", "Peak memory"]
        yield Table(f"A first run; medians of {_ROUNDS}", header, list(rows))
        yield by_step
        yield _later(largest)
        yield _ten_times_as_much(largest, folder / largest.name / "transcripts", seconds[0])
