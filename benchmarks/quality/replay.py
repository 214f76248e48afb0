"""What the hooks would have said: learned from the earlier two thirds of each corpus, and replayed on the rest.

It needs a `retro run` in each `RETRO_CORPORA/NAME/project`, which tells the failures that came. With
`RETRO_REPLAY_LOG=FILE`, each thing that is said goes into that file with its moment, for a reader to judge.
"""

import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.quality.common import Record, corpus_stores, out_of
from benchmarks.quality.hook_events import Sent, of_claude_code, of_codex
from benchmarks.results import Table
from retro_pipeline.core.diagnosis.known_errors import SLIPS
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.engine.run import RunOptions, open_run
from retro_pipeline.hooks.events import answer
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.records.history import Failure, Session
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.store.opening import store_or_empty
from retro_pipeline.store.store import Between

_HELD_OUT = ("cee", "code-insights", "lock-code-manager")
_CHARACTERS_A_TOKEN = 4


class Said(NamedTuple):
    session: Session
    sent: Sent
    text: str
    request: str  # the person's latest

    @property
    def items(self) -> list[str]:
        return self.text.splitlines()[1:]


class Replay(NamedTuple):
    sessions: int
    said: list[Said]
    foreseen: list[bool]  # for each repeated failure or ask, whether a lesson about it was in context
    foreseen_but_slips: list[bool]


def measure(data: Path | None, split: str) -> Iterator[Table]:
    names = [name for name, store in corpus_stores() if store.count(Session)]
    replays = {
        name: replay(Path(os.environ["RETRO_CORPORA"], name, "project"))
        for name in names
        if split == "test" or name not in _HELD_OUT
    }
    if not replays:
        print("Skipping the replay of lessons: it needs a run in each project of RETRO_CORPORA.\n", file=sys.stderr)
        return
    if log := os.environ.get("RETRO_REPLAY_LOG"):
        moments = (_moment(name, said) for name, found in replays.items() for said in found.said)
        Path(log).write_text("".join(json.dumps(one, ensure_ascii=False) + "\n" for one in moments), "utf-8")
    sessions, *lists = zip(*replays.values(), strict=True)
    replays["All"] = Replay(sum(sessions), *([*chain.from_iterable(own)] for own in lists))
    header = ["History", "Sessions", "Said at the start", "On a prompt", "On a file", "On an error", "Tokens a session"]
    header += ["Repeated failures and asks whose lesson was in context", "The same without slips"]
    yield Table("The hooks, replayed", header, [[name, *_figures(found)] for name, found in replays.items()])


def _figures(found: Replay) -> list[object]:
    counts = Counter(one.sent.event["hook_event_name"] for one in found.said)
    tokens = sum(len(one.text) for one in found.said) / _CHARACTERS_A_TOKEN / max(1, found.sessions)
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUseFailure")
    shares = out_of(found.foreseen), out_of(found.foreseen_but_slips)
    return [found.sessions, *(counts[name] for name in events), round(tokens), *shares]


def replay(project: Path) -> Replay:
    with store_or_empty(Workspace(project)) as store:
        sessions = store.select(Session, agent=Between(), order_by="timestamp")
        failures = store.select(Failure)
    earlier, later = sessions[: 2 * len(sessions) // 3], sessions[2 * len(sessions) // 3 :]
    with TemporaryDirectory() as scratch, patch.dict(os.environ, _away_from_home(scratch)):
        workspace = _trained(project, earlier, Path(scratch))
        said = [one for session in later for one in _said_in(session, workspace)]
        with store_or_empty(workspace) as store:
            lessons = {one.lesson_id: one for one in store.select(Lesson)}
            known = set(store.values(Failure, "pattern_id"))
    replayed = {one.session_id for one in later}
    repeated = [one for one in failures if one.pattern_id in known and one.session_id in replayed]
    foreseen = [
        any(
            _is_about(lessons.get(item.split()[1]), failure)
            for one in said
            if one.session.session_id == failure.session_id and one.sent.line < failure.line
            for item in one.items
        )
        for failure in repeated
    ]
    but_slips = [is_foreseen for one, is_foreseen in zip(repeated, foreseen, strict=True) if not _is_a_slip(one)]
    return Replay(len(later), said, foreseen, but_slips)


def _is_a_slip(failure: Failure) -> bool:
    return str(failure.signature).partition("|")[0] in SLIPS


def _is_about(lesson: Lesson | None, failure: Failure) -> bool:
    """A lesson about one lint rule or missing file foresees no other."""
    if lesson and failure.details and failure.origin == "evidence":
        return any(f"{name.rpartition('/')[2]}`" in lesson.text for name in failure.details)
    return bool(lesson and failure.pattern_id in lesson.pattern_ids)


def _away_from_home(scratch: str) -> dict[str, str]:
    return {name: f"{scratch}/{name}" for name in ("RETRO_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")}


def _trained(project: Path, sessions: Sequence[Session], scratch: Path) -> Workspace:
    """Returns a copy of the project whose hooks have learned from these sessions alone."""
    shutil.copytree(project, scratch / "project", symlinks=True, ignore=shutil.ignore_patterns(".git", "retro"))
    (transcripts := scratch / "transcripts").mkdir()
    for session in sessions:
        shutil.copy2(session.path, transcripts)
    workspace = Workspace(scratch / "project")
    workspace.remember_transcripts([transcripts])
    needed = {*PIPELINE.ancestors[PIPELINE["lesson_index"]], PIPELINE["lesson_index"]}
    with open_run(workspace, RunOptions()) as run:
        PIPELINE.run_steps(run, [step for step in PIPELINE.steps if step in needed])
    return workspace


def _said_in(session: Session, workspace: Workspace) -> Iterator[Said]:
    path = Path(session.path)
    events = of_codex(path) if session.agent == "codex" else of_claude_code(path)
    request = ""
    for sent in (Sent(0, 0, {"hook_event_name": "SessionStart", "source": "startup"}), *events):
        request = sent.event.get("prompt", request)
        if text := answer(_moved(sent.event, str(workspace.root)) | {"session_id": session.session_id}):
            yield Said(session, sent, text, request)


def _moved(event: Record, root: str) -> Record:
    """Returns the event as if the session had run in the copy of the project."""
    given = event.get("tool_input", {})
    if (path := given.get("file_path")) and event.get("cwd") and path.startswith(event["cwd"]):
        event = event | {"tool_input": given | {"file_path": root + path.removeprefix(event["cwd"])}}
    return event | {"cwd": root}


def _moment(corpus: str, said: Said) -> Record:
    event = {key: str(value)[:1500] for key, value in said.sent.event.items() if key != "tool_response"}
    place = {"corpus": corpus, "transcript": said.session.path, "line": said.sent.line, "task": said.session.intent}
    return place | {"latest_request": said.request[:1500], "event": event, "said": said.text}
