"""Runs many `retro` commands in one process, since starting one costs more than most of them do."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
PROGRAMS = Path(sys.executable).parent


def path_with_our_programs():
    return f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"


def outputs(project, commands):
    """What each command prints; None for one that fails. Only for those that start no run."""
    result = subprocess.run(
        [sys.executable, "-P", __file__],
        input=json.dumps(commands),
        env=os.environ | {"RETRO_PROJECT": str(project.root)},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    print(result.stderr, file=sys.stderr)  # pytest shows the cause beside a failure
    return json.loads(result.stdout)


def documented_tables():
    return re.findall(r"^## (\w+)$", (DOCS / "tables.md").read_text("utf-8"), re.MULTILINE)


def exports(project, tables):
    printed = dict(zip(tables, outputs(project, [["export", table] for table in tables]), strict=True))
    assert [table for table, text in printed.items() if text is None] == [], "these tables cannot be exported"
    return {table: json.loads(text) for table, text in printed.items()}


def _output(arguments):
    from retro_pipeline.cli.app import main

    sys.argv = ["retro", *arguments]
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as errors:
        try:
            main()
            code = 0
        except SystemExit as exit_:
            code = exit_.code
    if code:
        print(*sys.argv, errors.getvalue(), file=sys.stderr)
    return None if code else printed.getvalue()


if __name__ == "__main__":
    print(json.dumps([_output(arguments) for arguments in json.load(sys.stdin)]))
