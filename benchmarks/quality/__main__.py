"""Prints how well each analysis does, beside baselines and peers: `make bench-quality`."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

_PARTS = (
    "trends",
    "drift",
    "recurring",
    "grouping",
    "modes",
    "application",
    "ledger",
    "retrieval",
    "trials",
    "signals",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=_PARTS, help="run just this part; repeatable")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="tune on dev, report test")
    arguments = parser.parse_args()
    data = Path(os.environ.get("RETRO_DATA") or Path(__file__).parents[3] / "shared" / "data").resolve()
    if not data.is_dir():
        print("Skipping what needs the public data sets: set RETRO_DATA to their folder.\n", file=sys.stderr)
    for part in arguments.only or _PARTS:
        for table in import_module(f"benchmarks.quality.{part}").measure(
            data if data.is_dir() else None, arguments.split
        ):
            print(table, flush=True)


if __name__ == "__main__":
    main()
