"""What real tools printed for tiny synthetic projects that were sound, wrong, untidy or broken."""

import json
from pathlib import Path

RUNS = [json.loads(line) for line in Path(__file__).with_name("recorded_runs.jsonl").read_text("utf-8").splitlines()]


def printed(command, verdict):
    return next(run["output"] for run in RUNS if (run["command"], run["verdict"]) == (command, verdict))
