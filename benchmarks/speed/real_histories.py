"""The store's size beside each real history's, and what one more line of a large transcript costs."""

import json
import os
import sys
import tempfile
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmarks.quality.common import Table
from benchmarks.speed.commands import Cost, retro_run
from benchmarks.speed.histories import with_fresh_ids
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.simulation.transcript import Transcript

_LARGE, _ROUNDS = 40 * 10**6, 7


def measure() -> Iterator[Table]:
    folder = os.environ.get("RETRO_CORPORA")
    if not (corpora := sorted(Path(folder).glob("*/transcripts")) if folder else []):
        print("Skipping the real histories: set RETRO_CORPORA to their folder.\n", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as scratch:
        rows = [_size(transcripts, Path(scratch) / transcripts.parent.name) for transcripts in corpora]
        yield Table("The store's size", ["History", "Transcripts", "Store", "Share"], rows)
        largest = max(corpora, key=_bytes_in)
        yield _one_more_line(largest, Path(scratch) / largest.parent.name, Path(scratch) / "more")


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.jsonl"))


def _size(transcripts: Path, project: Path) -> list[str]:
    retro_run(project, "--transcripts", transcripts)
    read, stored = _bytes_in(transcripts), Workspace(project).database.stat().st_size
    return [project.name, f"{read / 1e6:,.0f} MB", f"{stored / 1e6:.1f} MB", f"{stored / read:.1%}"]


def _write_large(source: Path, path: Path, start: datetime) -> None:
    """Real sessions one after another as a single one, which is then the history's newest."""
    sessions = cycle(sorted(source.rglob("*.jsonl")))
    with path.open("wb") as file:
        while file.tell() < _LARGE:
            for line in with_fresh_ids(next(sessions).read_bytes(), file.tell() % 0xFFFF).splitlines():
                try:
                    record = json.loads(line) | {"timestamp": start.isoformat()}
                except ValueError:
                    continue
                file.write(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
                start += timedelta(seconds=1)


def _one_more_line(transcripts: Path, project: Path, folder: Path) -> Table:
    folder.mkdir()
    day = datetime.now(UTC) - timedelta(days=2)
    _write_large(transcripts, large := folder / "large.jsonl", day)
    retro_run(project, "--transcripts", folder)
    costs: dict[str, list[Cost]] = {"Nothing new": [], "One small new session": [], "One more line": []}
    for number in range(_ROUNDS):
        costs["Nothing new"].append(retro_run(project))
        with large.open("a", encoding="utf-8") as file:
            line = Transcript(str(uuid.uuid4()), day + timedelta(hours=12, minutes=number)).add("assistant", "Done.")
            file.write(json.dumps(line.records[0]) + "\n")
        costs["One more line"].append(retro_run(project))
        small = Transcript(str(uuid.uuid4()), day + timedelta(hours=13 + number)).prompt(f"Fix the cart, part {number}")
        small.call("Edit", "/shop/cart.py").run_tests(passed=True).write(folder)
        costs["One small new session"].append(retro_run(project))
    seconds = {name: median(one.seconds for one in own) for name, own in costs.items()}
    rows = [[name, own, own / seconds["One small new session"]] for name, own in seconds.items()]
    title = f"A run on {project.name} with a transcript of {large.stat().st_size / 1e6:.0f} MB; medians of {_ROUNDS}"
    return Table(title, ["After", "Seconds", "Ratio"], rows)
