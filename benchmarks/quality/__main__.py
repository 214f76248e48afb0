"""Prints how well each analysis does, beside baselines and peers: `make bench-quality`."""

import argparse
from importlib import import_module

from benchmarks.quality.common import data_folder
from benchmarks.results import report

_PARTS = (
    "findings",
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
    parser.add_argument("--save", action="store_true", help="keep the figures, for `make docs` to put into the manual")
    arguments = parser.parse_args()
    if arguments.save and arguments.split != "test":
        parser.error("only the figures of the test split go into the manual")
    data = data_folder()
    for part in arguments.only or _PARTS:
        report(part, import_module(f"benchmarks.quality.{part}").measure(data, arguments.split), arguments.save)


if __name__ == "__main__":
    main()
