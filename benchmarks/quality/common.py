"""What the benchmarks share: their data, a scratch project, and tables."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from retro_pipeline.core.workspace import RETROSPECTIONS, Settings, Workspace
from retro_pipeline.engine.run import open_run
from retro_pipeline.orchestration.steps import PIPELINE, TABLE_STEPS
from retro_pipeline.reports.export import export_rows
from retro_pipeline.store.opening import store_or_empty
from retro_pipeline.store.store import Store

Record = dict[str, Any]
START = datetime(2026, 1, 5, tzinfo=UTC)


def data_folder() -> Path | None:
    data = Path(os.environ.get("RETRO_DATA") or Path(__file__).parents[3] / "shared" / "data").resolve()
    if not data.is_dir():
        print("Skipping what needs the public data sets: set RETRO_DATA to their folder.\n", file=sys.stderr)
    return data if data.is_dir() else None


def corpus_stores() -> Iterator[tuple[str, Store]]:
    """Yields the name and the store of each corpus in `RETRO_CORPORA`. A store is open until the next is asked for."""
    corpora = os.environ.get("RETRO_CORPORA")
    for project in sorted(Path(corpora).glob("*/project")) if corpora else ():
        with store_or_empty(Workspace(project)) as store:
            yield project.parent.name, store


def percent(flags: Sequence[object]) -> str:
    return f"{sum(map(bool, flags)) / len(flags):.1%}"


def out_of(flags: Sequence[object]) -> str:
    return f"{percent(flags)} ({sum(map(bool, flags))} of {len(flags)})"


def read_lines(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def labelled(data: Path, name: str, split: str) -> list[Record]:
    return [row for row in read_lines(data / "labelled" / name) if row["split"] == split]


def retrospections(data: Path, folder: str) -> list[Record]:
    records = (json.loads(path.read_bytes()) for path in (data / "retrospections" / folder).glob("*.json"))
    return sorted(records, key=lambda record: datetime.fromisoformat(record["timestamp"]))


def unrelated_titles(data: Path, split: str) -> list[str]:
    """Bug titles that their triagers linked to no other."""
    return [row["text"] for row in labelled(data, "gitbugs/titles.jsonl", split) if row["group_size"] == 1]


class Scratch:
    """A project on which the real pipeline runs. Each history replaces the last, so vectors are computed once."""

    def __init__(self, root: Path) -> None:
        self.workspace = Workspace(root)
        self.workspace.write_settings(Settings(synthetic=True))  # keeps the machine's own transcripts out
        (root / RETROSPECTIONS).mkdir(parents=True)

    def analyse(self, history: Sequence[Record], *tables: str) -> list[list[Record]]:
        lines = (
            json.dumps(record | {"session_id": f"s{index:05d}", "timestamp": str(START + timedelta(hours=index))})
            for index, record in enumerate(history)
        )
        (self.workspace.root / RETROSPECTIONS / "history.jsonl").write_text("\n".join(lines))
        with open_run(self.workspace) as run:
            PIPELINE.run_steps(run, TABLE_STEPS)
            return [export_rows(run.store, table) for table in tables]


@contextmanager
def scratch(policy: str = "") -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory() as folder:
        project = Scratch(Path(folder))
        project.workspace.policy.parent.mkdir(parents=True)
        project.workspace.policy.write_text(policy)
        yield project
