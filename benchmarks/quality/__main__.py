"""Prints how well each analysis does, beside baselines and peers: `make bench-quality`."""

import argparse
from importlib import import_module

from benchmarks.quality.common import data_folder

_PARTS = (
    "trends",
    "measures",
    "drift",
    "recurring",
    "states",
    "grouping",
    "modes",
    "application",
    "ledger",
    "masking",
    "retrieval",
    "trials",
    "signals",
    "pushback",
    "enforcement",
    "replay",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=_PARTS, help="run just this part; repeatable")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="tune on dev, report test")
    arguments = parser.parse_args()
    data = data_folder()
    for part in arguments.only or _PARTS:
        for table in import_module(f"benchmarks.quality.{part}").measure(data, arguments.split):
            print(table, flush=True)


if __name__ == "__main__":
    main()
