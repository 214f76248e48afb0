"""A scratch project, with shorthands for writing its inputs and reading its results."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from retro_pipeline.core.workspace import RETROSPECTIONS, Workspace, claude_projects
from retro_pipeline.engine.graph import Graph
from retro_pipeline.engine.run import RunOptions, open_run
from retro_pipeline.metrics.batches import forget_batches
from retro_pipeline.orchestration.steps import PIPELINE
from retro_pipeline.proposals.approval import decisions
from retro_pipeline.records.reflections import Reflection
from retro_pipeline.reports.dashboard import findings_of
from retro_pipeline.reports.export import EXPORTS, export_rows
from retro_pipeline.simulation.transcript import Transcript
from retro_pipeline.store.opening import open_store

CHECKOUT = Path(__file__).parents[2]
HOOK = [str(Path(sys.executable).with_name("retro-hook"))]
START = datetime(2026, 1, 5, 9, tzinfo=UTC)
ALL_STEPS = PIPELINE.steps
# Their rows tell when or by which run something was first seen, so two ways to one history give different ones.
OF_THE_MOMENT = ("sources", "policies", "reflections", "proposals")
DERIVED_TABLES = tuple(name for name, row in EXPORTS.items() if row in PIPELINE.writers and name not in OF_THE_MOMENT)
MIGRATE = "Run `make migrate` after changing a model"
FIX = "`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place."


def up_to(*names):
    """The named steps, after all that they need."""
    wanted = {step for name in names for step in (*PIPELINE.ancestors[PIPELINE[name]], PIPELINE[name])}
    return tuple(step for step in ALL_STEPS if step in wanted)


def hour(number):
    return START + timedelta(hours=number)


def tables_in(store, without=()):
    """All that can be exported, less the columns that tell when and by which run."""
    left_out = {"run_id", "first_used_at", "fingerprint", "created_at", *without}
    return {
        table: [{name: row[name] for name in row if name not in left_out} for row in export_rows(store, table)]
        for table in EXPORTS
    }


class Project:
    def __init__(self, root, all_projects=False):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.workspace = Workspace(root, all_projects)
        self.retrospections = root / RETROSPECTIONS
        self.work_done = {}

    def write(self, name, content):
        self.retrospections.mkdir(parents=True, exist_ok=True)
        path = self.retrospections / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def retrospect(self, number, **fields):
        record = {"session_id": f"s{number:03d}", "timestamp": hour(number).isoformat(), "outcome": "success"} | fields
        return self.write(f"s{number:03d}.json", json.dumps(record, indent=2))

    def learn(self, number, insight, confidence=0.9, **fields):
        return self.retrospect(number, learnings=[{"insight": insight, "confidence": confidence}], **fields)

    def lesson(self, text):
        (row,) = (row for row in self.rows("lessons") if row["text"] == text)
        return row

    def hook(self, event, session_id="now", **fields):
        """Calls the real program as Claude Code does, and gives what it adds to the context."""
        given = json.dumps({"hook_event_name": event, "session_id": session_id, "cwd": str(self.root), **fields})
        result = subprocess.run(HOOK, input=given, capture_output=True, encoding="utf-8")
        assert (result.returncode, result.stderr) == (0, "")
        answer = json.loads(result.stdout)["hookSpecificOutput"] if result.stdout else {"hookEventName": event}
        assert answer["hookEventName"] == event
        return answer.get("additionalContext", "")

    def transcript(self, number):
        return Transcript(f"s{number:03d}", hour(number), cwd=str(self.root)).prompt(f"Do task number {number}")

    def stumble(self, number):
        """A session whose reflection learns FIX."""
        refused = "Exit code 128\nfatal: unrecognized argument: --no-stat"
        return (
            self.transcript(number)
            .call("Bash", "git show --no-stat", refused, True)
            .call("Bash", "git show --no-patch")
        )

    def miss_migration(self, numbers):
        """Independent sessions with one reported failure, which MIGRATE prevents."""
        failure = {
            "description": "The tests failed on a missing column",
            "root_cause": "The migration was not applied",
            "prevention": MIGRATE,
        }
        for number in numbers:
            self.retrospect(3 * number, failures=[failure])

    def save(self, transcript):
        return transcript.write(claude_projects() / "some-folder")

    def set_policy(self, text):
        self.workspace.policy.parent.mkdir(parents=True, exist_ok=True)
        self.workspace.policy.write_text(text, "utf-8")

    def run(self, steps=ALL_STEPS, now=None, **options):
        """The pipeline's steps without Dagster's bookkeeping, which the tests of the CLI and definitions cover."""
        with open_run(self.workspace, RunOptions(**options)) as run:
            run.now = now or run.now
            self.work_done = {name: result.worked_on for name, result in PIPELINE.run_steps(run, steps).items()}
            return findings_of(run)

    def put(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text.encode())
        return self.root / name

    def files(self):
        """Everything in the project but the pipeline's own state and cache."""
        paths = {path.relative_to(self.root).as_posix(): path for path in self.root.rglob("*")}
        ours = (".claude/retro/", ".claude/cache/")
        return {
            name: path.is_file() and path.read_bytes()
            for name, path in paths.items()
            if not f"{name}/".startswith(ours)
        }

    def proposals(self, state="open", type_=None):
        return [row for row in self.rows("proposals") if row["state"] == state and type_ in (None, row["type"])]

    def decide(self, action, proposal_id, text=None, **options):
        """As `retro approve`, `reject` and `undo` do, with the run that follows."""
        with open_run(self.workspace) as run:
            proposal = decisions.proposal_named(run.store, proposal_id)
            getattr(decisions, action)(run, decisions.reworded(proposal, text) if text else proposal, **options)
        self.run()

    def store(self):
        return open_store(self.workspace)

    def rows(self, table):
        with self.store() as store:
            return export_rows(store, table)

    def column(self, table, name):
        return [row[name] for row in self.rows(table)]

    def derived(self):
        return {table: self.rows(table) for table in DERIVED_TABLES}

    def tables(self, without=()):
        with self.store() as store:
            return tables_in(store, without)

    @property
    def dashboard(self):
        return self.workspace.dashboard.read_text("utf-8")

    def command(self, *arguments):
        return [sys.executable, "-m", "retro_pipeline", *map(str, arguments)]

    def retro(self, *arguments, code=0, **variables):
        environment = os.environ | self.workspace.environment() | variables
        result = subprocess.run(self.command(*arguments), env=environment, capture_output=True, encoding="utf-8")
        assert result.returncode == code, result.stderr
        assert "Traceback" not in result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self.retro(*arguments, "--json", **options).stdout)


def quoted(context):
    return [line.partition("“")[2][:-1] for line in context.splitlines()[1:]]


def run_with_higher_versions(project, names=None, offline=True):
    """As after an upgrade of the named steps; or of all, with a rebuild that has to make the reflections again too."""
    raised = [
        replace(one, version=f"{one.version}+") if one.name in (names or [one.name]) else one for one in ALL_STEPS
    ]
    with open_run(project.workspace, RunOptions(offline=offline)) as run:
        if not names:
            forget_batches(run.store)
            with run.store.transaction():
                run.store.delete(Reflection)
        Graph(raised).run_steps(run)
