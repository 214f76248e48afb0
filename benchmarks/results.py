"""Keeps the tables of each benchmark's latest run in `benchmarks/results/`, from which `make docs` fills the manual."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

RESULTS = Path(__file__).with_name("results")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    @property
    def cells(self) -> list[list[str]]:
        """Returns the header and the rows as they are shown."""
        lines = (self.header, *self.rows)
        return [[f"{value:.2f}" if isinstance(value, float) else str(value) for value in line] for line in lines]

    @property
    def markdown(self) -> str:
        header, *rows = self.cells
        return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *rows))

    def __str__(self) -> str:
        return f"### {self.title}\n\n{self.markdown}\n"


def saved_tables(part: str) -> dict[str, Table]:
    path = RESULTS / f"{part}.json"
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    return {title: Table(title, header, rows) for title, (header, *rows) in saved.items()}


def report(part: str, tables: Iterable[Table], save: bool) -> None:
    """Prints the tables, and saves each at once, so that a run which is cut short or lacks some data loses nothing."""
    for table in tables:
        print(table, flush=True)
        if save:
            saved = {title: one.cells for title, one in (saved_tables(part) | {table.title: table}).items()}
            RESULTS.mkdir(exist_ok=True)
            (RESULTS / f"{part}.json").write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", "utf-8")
