"""Fifty enforced rules of all six shapes, a session of 2,000 calls, and the events that are timed after it."""

import json
from pathlib import Path

from benchmarks.quality.common import START, Record
from retro_pipeline.core.diagnosis.project_tasks import read_project_tasks
from retro_pipeline.core.rule_checks.definition import validated
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.hooks.enforcement.decisions import Enforcer
from retro_pipeline.hooks.enforcement.index import read_index
from retro_pipeline.rules.enforced import EnforcedRule
from retro_pipeline.rules.enforcement_index import publish

_RULES, _CALLS = 50, 2000
_RUNS = (["test"], ["lint"], ["make test"], ["test", "lint"], ["build"], ["npm run check"], ["format"], ["typecheck"])
_SOURCE = "".join(f"def total_{number}(price):\n    return price * {number}\n\n" for number in range(200))
_PASSING = "".join(f"tests/test_{number}.py ........ [{number}%]\n" for number in range(100)) + "800 passed in 9.1s"
_FAILING = _PASSING.replace("800 passed", "FAILED tests/test_7.py::test_total - assert 1 == 2\n1 failed, 799 passed")
_PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-    return price * 7\n+    return price * 8\n*** End Patch"


def _check(number: int) -> Record:
    """Checks of one shape differ, so that none gains from what was worked out for another."""
    own = number // 6
    return [
        {"shape": "forbidden_command", "commands": [f"git push --force{own or ''}", f"tool{own} run"]},
        {"shape": "required_option", "commands": [f"git tag{own}"], "options": ["-s"]},
        {"shape": "required_runs", "runs": _RUNS[own % len(_RUNS)], "before": ["commit", "finish"]},
        {"shape": "protected_path", "files": [f"generated{own}/", f"*.lock{own}"]},
        {"shape": "action_order", "first": "read", "then": "edit", "files": [f"src/part{own}/"]},
        {"shape": "added_text", "must_not_have": [f"console.log{own}("], "files": ["*.py"]},
    ][number % 6]


def enforce_rules(workspace: Workspace) -> int:
    scripts = {f"task{number}": f"node scripts/{number}.js" for number in range(60)} | {"check": "eslint . && tsc"}
    (workspace.root / "package.json").write_text(json.dumps({"scripts": scripts}))
    (workspace.root / "Makefile").write_text("test:\n\tpytest -q\n\nlint:\n\truff check .\n")
    (workspace.root / "cart.py").write_text(_SOURCE)
    rules = [
        EnforcedRule(f"rule-{one}", f"IMP-{one}", validated(_check(one)), "refuse", "Do so.", f"CLAUDE.md:{one}", START)
        for one in range(_RULES)
    ]
    publish(workspace, rules, read_project_tasks(workspace.root))
    return len(rules)


def _shell(command: str, output: str = "") -> Record:
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": output}}


def _edit(file: Path) -> Record:
    arguments = {"file_path": str(file), "old_string": "price * 7\n", "new_string": "price * 8\n"}
    hunks = [{"lines": ["-    return price * 7", "+    return price * 8"]}]
    return {"tool_name": "Edit", "tool_input": arguments, "tool_response": {"structuredPatch": hunks}}


def _before(call: Record) -> Record:
    return {name: call[name] for name in call if name != "tool_response"} | {"hook_event_name": "PreToolUse"}


def _after(call: Record) -> Record:
    return call | {"hook_event_name": "PostToolUse"}


def long_session(workspace: Workspace) -> tuple[str, int]:
    """Returns the hooks' state after the calls, of which the last is an edit, and their number."""
    state: Record = {}
    enforcer = Enforcer(read_index(str(workspace.enforcement_index)), state, str(workspace.root))
    for number in range(_CALLS):
        file = workspace.root / f"src/part{number % 9}/module_{number // 2}.py"
        reading = {"tool_name": "Read", "tool_input": {"file_path": str(file)}}
        call = [_shell("make test", _PASSING), _shell(f"grep -n total {file}"), reading, _edit(file)][number % 4]
        for event in (_before(call), _after(call)):
            enforcer.decide(event | {"tool_use_id": f"call-{number}", "cwd": str(workspace.root)})
    return json.dumps(state, separators=(",", ":")), _CALLS


def events(root: Path) -> dict[str, Record]:
    reading = {"tool_name": "Read", "tool_input": {"file_path": str(root / "cart.py")}}
    failed = _before(_shell("pytest -q")) | {"hook_event_name": "PostToolUseFailure"}
    of_codex = {"turn_id": "1"}
    named = {
        "Before a reading": _before(reading),
        "Before an edit": _before(_edit(root / "cart.py")),
        "After an edit": _after(_edit(root / "cart.py")),
        "Before a search": _before(_shell("grep -rn total src | head -20")),
        "Before a commit, refused": _before(_shell('git add -A && git commit -m "Fix the total"')),
        "Before tests and a commit": _before(_shell('make test && git commit -am "Fix the total"')),
        "After passing tests": _after(_shell("make test", _PASSING)),
        "After tests behind a pipe": _after(_shell("pytest -q 2>&1 | tail -200", _PASSING)),
        "After failing tests": failed | {"error": f"Exit code 1\n{_FAILING}"},
        "Stop, sent back": {"hook_event_name": "Stop", "last_assistant_message": "Done."},
        "Codex, before a patch": _before(_shell(_PATCH)) | of_codex | {"tool_name": "apply_patch"},
        "Codex, before tests": _before(_shell("make test")) | of_codex,
        "Codex, after tests": _after(_shell("make test")) | of_codex | {"tool_response": _PASSING},
    }
    return {name: event | {"tool_use_id": "timed", "cwd": str(root)} for name, event in named.items()}
