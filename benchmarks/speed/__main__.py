"""Prints how fast the product is, as ratios beside a baseline from the same run: `make bench`."""

import argparse
import os
from importlib import import_module

from benchmarks.results import report

_PARTS = ("hooks", "mcp", "embedding", "first_run", "real_histories", "growth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=_PARTS, help="run just this part; repeatable")
    parser.add_argument("--save", action="store_true", help="keep the figures, for `make docs` to put into the manual")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled once
    for part in arguments.only or _PARTS:
        report(part, import_module(f"benchmarks.speed.{part}").measure(), arguments.save)


if __name__ == "__main__":
    main()
