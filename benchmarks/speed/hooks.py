"""Each hook over 10,000 synthetic lessons, beside a Python that only imports json and sqlite3."""

import compileall
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import retro_pipeline
from benchmarks.quality.common import START, Record, Table, scratch
from benchmarks.speed.histories import many_lessons
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.hooks.index import Index
from retro_pipeline.lessons.hook_index import published
from retro_pipeline.simulation.transcript import Transcript

_ROUNDS = 60
_POLICY = "experiments.holdout_rate: 0.3\nautomation.meta_retrospect_every_n_sessions: 1000\n"
_REFUSED = "Exit code 128\nfatal: unrecognized argument: --no-stat"
_PROSE_ERROR = "sqlite3.OperationalError: no such column: orders.discount_code"


def _failure(command: str, error: str) -> Record:
    fields = {"tool_name": "Bash", "tool_input": {"command": command}, "error": error}
    return {"hook_event_name": "PostToolUseFailure", **fields}


def _timed(command: list[str], given: bytes, folder: Path) -> tuple[float, bool]:
    began = time.perf_counter()
    result = subprocess.run(
        command, input=given, capture_output=True, check=True, env=os.environ | {"CLAUDE_PROJECT_DIR": str(folder)}
    )
    return time.perf_counter() - began, bool(result.stdout)


def _with_index(root: Path, name: str, content: bytes | None) -> Path:
    workspace = Workspace(root / name)
    workspace.prepare()
    if content is not None:
        workspace.index.write_bytes(content)
    return workspace.root


def measure() -> Iterator[Table]:
    # As pip does when it installs; an editable install may not have done so.
    compileall.compile_dir(Path(retro_pipeline.__file__).parent, quiet=1)
    hook, baseline = [str(Path(sys.executable).with_name("retro-hook"))], [sys.executable, "-c", "import json, sqlite3"]
    history = many_lessons(random.Random(0))
    history[-1]["failures"] = [{"description": _PROSE_ERROR, "prevention": "Run `make migrate` first"}]
    with scratch(_POLICY) as project:
        workspace, root = project.workspace, project.workspace.root
        transcript = Transcript("t", START).prompt("Show the commit").call("Bash", "git show --no-stat", _REFUSED, True)
        workspace.remember_transcripts([transcript.call("Bash", "git show").write(root / "transcripts").parent])
        project.analyse(history)
        with published(workspace), closing(Index(str(workspace.index))) as index:
            lessons = index.lessons
        texts = [record["learnings"][0]["insight"] for record in history]
        start, prompt = {"hook_event_name": "SessionStart"}, {"hook_event_name": "UserPromptSubmit"}
        long_log = "Exit code 1\n" + "building target, step 12 of 400 ... ok\n" * 700 + "error: linker gave up"
        content = workspace.index.read_bytes()
        locked = _with_index(root, "locked", content)
        cases = {
            "SessionStart": (start, root),
            "UserPromptSubmit, 10 words": (prompt | {"prompt": " ".join(texts[7].split()[:10])}, root),
            "UserPromptSubmit, 2,000 words": (prompt | {"prompt": " ".join(texts[:87])}, root),
            "UserPromptSubmit, Japanese": (prompt | {"prompt": "カートの合計金額の丸め処理を修正してください"}, root),
            "Failed call, known signature": (_failure("git show --no-stat", _REFUSED), root),
            "Failed call, known from a retrospection": (_failure("./shop sync", f"Exit code 1\n{_PROSE_ERROR}"), root),
            "Failed call, unknown, 27 KB of output": (_failure("cd web && ./build.sh | tail", long_log), root),
            "SessionEnd": ({"hook_event_name": "SessionEnd"}, root),
            "Missing index": (start, _with_index(root, "missing", None)),
            "Corrupt index": (start, _with_index(root, "corrupt", content[:5000] + os.urandom(50_000))),
            "Locked index": (start, locked),
            "Garbage on standard input": (None, root),
        }
        times: dict[str, list[tuple[float, bool]]] = {name: [] for name in ("Baseline", *cases)}
        with closing(sqlite3.connect(Workspace(locked).index)) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            for number in range(_ROUNDS):  # in turn, so that a busy moment slows all alike
                times["Baseline"].append(_timed(baseline, b"", root))
                for place, (name, (event, folder)) in enumerate(cases.items()):
                    given = json.dumps(event | {"session_id": f"b-{number}-{place}"}).encode() if event else b"\xff{["
                    times[name].append(_timed(hook, given, folder))
    middles = {name: median(seconds for seconds, _ in own) for name, own in times.items()}
    rows = [
        [name, f"{middle * 1000:.1f} ms", middle / middles["Baseline"], sum(spoke for _, spoke in times[name])]
        for name, middle in middles.items()
    ]
    title = f"Hooks: {lessons:,} lessons, hold-out 0.3, median of {_ROUNDS} calls"
    yield Table(title, ["Call", "Time", "Ratio", "Calls that delivered"], rows)
