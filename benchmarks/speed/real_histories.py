"""The store's size beside each real history's, and what one more line of a large transcript costs."""

import json
import os
import sys
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmarks.results import Table
from benchmarks.speed.commands import Cost, retro_run
from benchmarks.speed.histories import with_fresh_ids
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.simulation.transcript import Transcript

_LARGE, _ROUNDS = 40 * 10**6, 3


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


def _write_large(source: Path, path: Path, start: datetime, copy: int) -> None:
    """Real sessions one after another as a single one."""
    sessions = cycle(sorted(source.rglob("*.jsonl")))
    with path.open("wb") as file:
        while file.tell() < _LARGE:
            for line in with_fresh_ids(next(sessions).read_bytes(), 2 * (file.tell() % 0x7FFF) + copy).splitlines():
                try:
                    record = json.loads(line) | {"timestamp": start.isoformat()}
                except ValueError:
                    continue
                file.write(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
                start += timedelta(seconds=1)


def _one_more_line(transcripts: Path, project: Path, folder: Path) -> Table:
    folder.mkdir()
    day = datetime.now(UTC) - timedelta(days=2)
    ended, active = folder / "ended.jsonl", folder / "active.jsonl"
    for copy, large in enumerate((ended, active)):
        _write_large(transcripts, large, day, copy)
    retro_run(project, "--transcripts", folder)
    costs: dict[str, list[Cost]] = defaultdict(list)

    def add_line(large: Path, at: datetime) -> Cost:
        record = Transcript(str(uuid.uuid4()), at).call("Bash", "git status").records[0]
        with large.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
        return retro_run(project)

    def add_session(at: datetime) -> Cost:
        small = Transcript(str(uuid.uuid4()), at).prompt(f"Fix the cart as of {at}").call("Edit", "/shop/cart.py")
        small.run_tests(passed=True).write(folder)
        return retro_run(project)

    for number in range(_ROUNDS):
        costs["One more line, and it is over"].append(add_line(ended, day + timedelta(hours=12, minutes=number)))
        costs["One small new session"].append(add_session(day + timedelta(hours=13 + number)))
        costs["One more line, and it goes on"].append(add_line(active, datetime.now(UTC)))
    seconds = {name: median(one.seconds for one in own) for name, own in costs.items()}
    rows = [[name, own, own / seconds["One small new session"]] for name, own in seconds.items()]
    title = f"A run on {project.name} with transcripts of {large.stat().st_size / 1e6:.0f} MB; medians of {_ROUNDS}"
    return Table(title, ["After", "Seconds", "Ratio"], rows)
