"""Prints how fast the product is, as ratios beside a baseline from the same run: `make bench`."""

import argparse
import os
from importlib import import_module

_PARTS = ("hooks", "mcp", "embedding", "first_run", "real_histories", "growth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=_PARTS, help="run just this part; repeatable")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled once
    for part in parser.parse_args().only or _PARTS:
        for table in import_module(f"benchmarks.speed.{part}").measure():
            print(table, flush=True)


if __name__ == "__main__":
    main()
