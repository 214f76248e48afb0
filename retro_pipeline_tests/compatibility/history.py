"""Takes a project through a synthetic history, by the commands that a person would use."""

import json
import sqlite3
from contextlib import closing

from retro_pipeline import LocalTracer
from retro_pipeline_tests.compatibility.commands import documented_tables, exports
from retro_pipeline_tests.helpers.project import MIGRATE, hour

GONE, FORGOTTEN, UNREAD_LOG = "s003", "s009", "s066"
FORGOTTEN_WORD = "quokka"
RULES = ".claude/rules/retro.md"
RULES_BEFORE = "# Rules\n\n- Keep prices in the catalogue service.\n"
CENTS = "Cart totals are integer cents"
KEPT = "Refunds go through the ledger service"
RETIRED = "Build the storefront with webpack"

_POLICY = """\
version: "{}"
timezone: UTC
automation:
  run_after_sessions: false
experiments:
  holdout_rate: {}
proposals:
  max_improvements: 4
"""
_FAILURES = {
    2: ("The tests failed on a missing column", "The migration was not applied", MIGRATE),
    3: ("The browser tests could not start", "Port 8000 was in use", "Stop the dev server before `make e2e`"),
    4: ("The invoice PDF had empty boxes", "The fonts were not installed", "Run `make fonts` before rendering a PDF"),
}
_LEARNINGS = {0: (CENTS, 0.9), 1: (KEPT, 0.5), 2: (RETIRED, 0.9), 3: (f"The {FORGOTTEN_WORD} coupon is a test", 0.9)}
_ENTRY = """\
## [LRN-20260105-001] best_practice

**Logged**: 2026-01-05T08:00:00Z
**Status**: pending
**Area**: backend

### Summary
Tax rates are cached for an hour

### Suggested Action
Clear the tax cache after changing a rate
"""
_CREW_RUN = {
    "request.md": "# Request\n\nAdd discount codes to the shop\n",
    "plan.md": "# Plan\n\n## Tasks\n\n| # | Task | Persona | Model | Depends On | Output |\n|---|---|---|---|---|---|\n"
    "| 1 | Add the codes | worker_coder | sonnet | - | results/result_1.md |\n",
    "tasks/task_1.md": "# Task 1\n\n- Read the cart's code\n\n## Output\n\nresults/result_1.md\n",
    "results/result_1.md": "---\nstatus: partial\nquality: YELLOW\ncompleteness: 60\nerrors: []\ntask_id: 1\n---\n\n"
    "Expiry is not done.\n<!-- COMPLETE -->\n",
    "report.md": "---\nstatus: partial\nquality: YELLOW\ncompleteness: 60\ntask_count: 1\nfailed_tasks: []\n"
    "cmd_id: cmd_001\ndate: 2026-01-05\n---\n\nExpiry is not done.\n",
    "execution_log.yaml": 'cmd_id: cmd_001\nstarted: "2026-01-05 07:00:00"\nfinished: "2026-01-05 07:30:00"\n'
    "status: partial\ntasks:\n  - id: 1\n    role: worker_coder\n    task: task_1\n    model: sonnet\n"
    '    started: "2026-01-05 07:10:00"\n    finished: "2026-01-05 07:12:00"\n    status: partial\n',
}


def _session(project, index):
    number, is_tested = 3 * index, index % 2 == 1
    fields = {"intent": "Fix the rounding of cart totals", "task_type": "bugfix", "model": "example-model-1"}
    fields["outcome"] = "success" if is_tested else "failure"
    fields["failures"] = [
        dict(zip(("description", "root_cause", "prevention"), texts, strict=True))
        for every, texts in _FAILURES.items()
        if index % every == 0
    ]
    if index in _LEARNINGS:
        insight, confidence = _LEARNINGS[index]
        fields["learnings"] = [{"id": f"learn-{index}", "insight": insight, "confidence": confidence}]
    fields["learnings_applied"] = ["learn-0"] if index % 5 == 4 else []
    project.retrospect(number, **fields)
    if index in (1, 4, 7, 10, 13, 22):
        transcript = project.stumble(number).call("Edit", f"{project.root}/cart.py")
        if index == 4:
            transcript.prompt("From now on, keep commits small.")
        (transcript.run_tests(True) if is_tested else transcript).write(project.root / "transcripts")


def _other_inputs(project):
    project.put("CLAUDE.md", "- Use pnpm, not npm.\n")
    project.put("AGENTS.md", "- Use npm, not pnpm.\n")
    project.put(RULES, RULES_BEFORE)
    project.put(".learnings/LEARNINGS.md", _ENTRY)
    project.write("broken.json", '{"outcome": ')
    for name, text in _CREW_RUN.items():
        project.put(f"work/cmd_001/{name}", text)


def _experiment(project):
    """Its file is then removed, as only text is kept. The sessions stay in the store."""
    path = project.root / ".claude/cache/experiments/traces.db"
    tracer = LocalTracer(path)
    for phase in (1, 2):
        tracer.end_session(tracer.start_session("lessons", phase, "sort"), success=phase == 2)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE sessions SET started_at = ?1, completed_at = ?1", [hour(1).isoformat()])
    return path


def _id_of(rows, key, words):
    return next(row[key] for row in rows if words in json.dumps(row))


def live_through(project):
    """Returns the exports as they are at the end."""
    project.set_policy(_POLICY.format(1, 0))
    _other_inputs(project)
    traces = _experiment(project)
    project.retro("init", "--shared")
    for index in range(12):
        _session(project, index)
    project.retro("run", "--transcripts", project.root / "transcripts")

    project.set_policy(_POLICY.format(2, 0.3))
    for path in (*traces.parent.iterdir(), *project.root.rglob(f"{GONE}.json*")):
        path.unlink()
    project.retro("forget", FORGOTTEN)
    for index in range(12, 23):
        _session(project, index)
        if index < 18:
            project.hook("SessionStart", f"s{3 * index:03d}", source="startup")
            project.hook("SessionEnd", f"s{3 * index:03d}")
    project.retro("reflect", "s012", "--depth", "deep")

    found = exports(project, ["lessons", "patterns", "proposals"])
    project.retro("keep", _id_of(found["lessons"], "lesson_id", KEPT), "--reason", "It still holds")
    project.retro("retire", _id_of(found["lessons"], "lesson_id", RETIRED), "--reason", "We moved to Vite")
    improvements = [row for row in found["proposals"] if row["id"].startswith("IMP")]
    undone, rejected, approved = (_id_of(improvements, "id", words) for words in ("make fonts", "make e2e", MIGRATE))
    project.retro("approve", undone)
    project.retro("undo", undone, "--reason", "Too early")
    project.retro("reject", rejected, "--reason", "CI does that")
    project.retro("approve", approved, "--reason", "It cost us an hour")
    project.retro("mute", _id_of(found["patterns"], "pattern_id", "browser tests"))

    tables = exports(project, documented_tables())
    project.hook("SessionStart", UNREAD_LOG, source="startup")
    return tables
