"""Each hook over 10,000 synthetic lessons or 50 enforced rules, beside a Python that only imports json and sqlite3."""

import compileall
import json
import os
import random
import resource
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

import retro_pipeline
from benchmarks.quality.common import START, Record, scratch
from benchmarks.results import Table
from benchmarks.speed import enforced_session
from benchmarks.speed.histories import many_lessons
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.hooks.enforcement.session_state import state_path
from retro_pipeline.hooks.index import Index
from retro_pipeline.lessons.hook_index import published
from retro_pipeline.simulation.transcript import Transcript

_ROUNDS = 60
_HOOK = [str(Path(sys.executable).with_name("retro-hook"))]
_BASELINE = [sys.executable, "-c", "import json, sqlite3"]
_POLICY = "experiments.holdout_rate: 0.3\nautomation.meta_retrospect_every_n_sessions: 1000\n"
_REFUSED = "Exit code 128\nfatal: unrecognized argument: --no-stat"
_PROSE_ERROR = "sqlite3.OperationalError: no such column: orders.discount_code"


def _failure(command: str, error: str) -> Record:
    fields = {"tool_name": "Bash", "tool_input": {"command": command}, "error": error}
    return {"hook_event_name": "PostToolUseFailure", **fields}


class _Call(NamedTuple):
    seconds: float
    cpu_seconds: float
    has_answered: bool


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _timed(command: list[str], given: bytes, folder: Path) -> _Call:
    variables = os.environ | {"CLAUDE_PROJECT_DIR": str(folder)}
    began, used = time.perf_counter(), _cpu_seconds()
    result = subprocess.run(command, input=given, capture_output=True, check=True, env=variables)
    return _Call(time.perf_counter() - began, _cpu_seconds() - used, bool(result.stdout))


def _table(title: str, calls: dict[str, list[_Call]]) -> Table:
    wall = {name: median(one.seconds for one in own) for name, own in calls.items()}
    cpu = {name: median(one.cpu_seconds for one in own) for name, own in calls.items()}
    rows = [
        [name, f"{wall[name] * 1000:.1f} ms", wall[name] / wall["Baseline"], cpu[name] / cpu["Baseline"], answers]
        for name, own in calls.items()
        for answers in [sum(one.has_answered for one in own)]
    ]
    header = ["Call", "Time", "Ratio", "Ratio of CPU time", "Calls that answered"]
    return Table(f"{title}, median of {_ROUNDS} calls", header, rows)


def _with_index(root: Path, name: str, content: bytes | None) -> Path:
    workspace = Workspace(root / name)
    workspace.prepare()
    if content is not None:
        workspace.index.write_bytes(content)
    return workspace.root


def measure() -> Iterator[Table]:
    # As pip does when it installs; an editable install may not have done so.
    compileall.compile_dir(Path(retro_pipeline.__file__).parent, quiet=1)
    yield for_lessons()
    yield for_rules()


def for_lessons() -> Table:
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
        times: dict[str, list[_Call]] = {name: [] for name in ("Baseline", *cases)}
        with closing(sqlite3.connect(Workspace(locked).index)) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            for number in range(_ROUNDS):  # in turn, so that a busy moment slows all alike
                times["Baseline"].append(_timed(_BASELINE, b"", root))
                for place, (name, (event, folder)) in enumerate(cases.items()):
                    given = json.dumps(event | {"session_id": f"b-{number}-{place}"}).encode() if event else b"\xff{["
                    times[name].append(_timed(_HOOK, given, folder))
    return _table(f"Hooks: {lessons:,} lessons, hold-out 0.3", times)


def for_rules() -> Table:
    with scratch() as project:
        workspace, root = project.workspace, project.workspace.root
        project.analyse(many_lessons(random.Random(0))[:100])
        with published(workspace):  # a failed call is looked up among the lessons too, as in any real project
            rules = enforced_session.enforce_rules(workspace)
        state, calls = enforced_session.long_session(workspace)
        cases = {name: (event, root) for name, event in enforced_session.events(root).items()}
        cases["Nothing enforced"] = (cases["Before a commit, refused"][0], _with_index(root, "free", None))
        times: dict[str, list[_Call]] = {name: [] for name in ("Baseline", *cases)}
        (path := Path(state_path(str(workspace.state), "long"))).parent.mkdir(parents=True)
        for _ in range(_ROUNDS):
            times["Baseline"].append(_timed(_BASELINE, b"", root))
            for name, (event, folder) in cases.items():
                path.write_text(state)
                times[name].append(_timed(_HOOK, json.dumps(event | {"session_id": "long"}).encode(), folder))
    return _table(f"Hooks: {rules} rules enforced, after {calls:,} calls ({len(state) / 1000:.0f} KB of state)", times)
