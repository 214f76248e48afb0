"""The hooks that enforce rules, called in this process with the events that the clients send."""

import io
import json
import os
import subprocess
import sys
import uuid

import pytest

from retro_pipeline.cli.rules import enforce
from retro_pipeline.core.diagnosis.project_tasks import NO_TASKS
from retro_pipeline.core.locations import RULE_STATES
from retro_pipeline.core.rule_checks.definition import SHAPES, validated
from retro_pipeline.hooks import OFF_SWITCH, entry
from retro_pipeline.rules.enforced import EnforcedRule
from retro_pipeline.rules.enforcement_index import publish
from retro_pipeline_tests.helpers.git import commit_all
from retro_pipeline_tests.helpers.project import HOOK, START, up_to

TESTED = {"shape": "required_runs", "runs": ["test"], "before": ["commit", "finish"]}
NO_FORCE = {"shape": "forbidden_command", "commands": ["git push --force"]}
READ_FIRST = {"shape": "action_order", "first": "read", "then": "edit"}
PASSED, FAILED = "3 passed in 0.1s", "FAILED test_cart.py::test_total - assert 1 == 2\n1 failed in 0.1s"
PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-TOTAL = 1\n+TOTAL = 2\n*** End Patch"
OF_CODEX = {"turn_id": "1"}


def shell(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def edit(file="cart.py", new="TOTAL = 2"):
    return {"tool_name": "Edit", "tool_input": {"file_path": file, "old_string": "TOTAL = 1", "new_string": new}}


COMMIT, FORCE, TEST = shell("git commit -am Fix"), shell("git push --force"), shell("pytest -q")


class Session:
    def __init__(self, project, monkeypatch, capsys):
        self.project, self._monkeypatch, self._capsys = project, monkeypatch, capsys
        self.id, self.errors = "now", ""

    def enforce(self, *checks, mode="refuse"):
        rules = [
            EnforcedRule(f"rule-{n}", f"IMP-00{n}", validated(check), mode, "Do so.", f"CLAUDE.md:{n}", START)
            for n, check in enumerate(checks, 1)
        ]
        publish(self.project.workspace, rules, NO_TASKS)

    def send_bytes(self, given):
        """Returns the answer. Whatever the input, the exit code is 0 and no permission is given."""
        codes = []
        with self._monkeypatch.context() as patch:
            patch.setattr(os, "_exit", codes.append)
            patch.setattr(os, "umask", lambda _: 0)
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
            entry.main()
        output, self.errors = self._capsys.readouterr()
        answer = json.loads(output or "{}")
        own = answer.get("hookSpecificOutput", {})
        assert (codes, own.get("permissionDecision", "deny"), answer.get("decision", "block")) == ([0], "deny", "block")
        assert "updatedInput" not in own
        return answer

    def event(self, name, **fields):
        known = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.project.root)}
        return json.dumps(known | {"tool_use_id": uuid.uuid4().hex} | fields).encode()

    def send(self, name, **fields):
        answer = self.send_bytes(self.event(name, **fields))
        assert self.errors == ""
        return answer

    def refusal(self, call, **fields):
        own = self.send("PreToolUse", **call, **fields).get("hookSpecificOutput", {})
        return own.get("permissionDecisionReason", "")

    def did(self, call, stdout="", **details):
        assert self.send("PostToolUse", **call, tool_response={"stdout": stdout, **details}) == {}

    def failed(self, call, error, **fields):
        assert self.send("PostToolUseFailure", **call, error=error, **fields) == {}

    def finish(self, reply="Done.", **fields):
        return self.send("Stop", last_assistant_message=reply, **fields)


@pytest.fixture
def session(project, monkeypatch, capsys):
    project.workspace.prepare()
    for name in ("cart.py", "generated/api.py"):
        project.put(name, "TOTAL = 1\n")
    monkeypatch.chdir(project.root)
    return Session(project, monkeypatch, capsys)


@pytest.fixture
def untested(session):
    session.enforce(TESTED)
    session.did(edit())
    return session


# For each shape: a check, a call that breaks it after an edit of cart.py, what is found, and a call that keeps it.
EXAMPLES = {
    "forbidden_command": (NO_FORCE, FORCE, "`git push --force`", shell("git push && echo 'git push --force'")),
    "required_option": (
        {"commands": "git commit", "options": "-s"},
        COMMIT,
        "`git commit -am Fix`",
        shell("git commit -s -m Fix"),
    ),
    "required_runs": (TESTED, COMMIT, "the tests did not run", shell("pytest && git commit -am Fix")),
    "protected_path": ({"files": "generated/"}, edit("generated/api.py"), "`generated/api.py`", edit()),
    "action_order": (READ_FIRST, edit("generated/api.py"), "`generated/api.py`", edit()),
    "added_text": ({"must_not_have": "print("}, edit(new="print(1)"), "`print(", edit()),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_breach_of_each_shape_is_refused_with_the_rule_and_the_way_out(shape, session):
    check, breaking, found, keeping = EXAMPLES[shape]
    assert session.refusal(breaking) == ""
    session.enforce(check | {"shape": shape})
    session.did(edit())
    reason = session.refusal(breaking)
    assert "CLAUDE.md:1: “Do so.” Found: " in reason
    assert found in reason.partition("Found: ")[2]
    assert "`retro undo IMP-001`" in reason
    assert session.send("PreToolUse", **keeping) == {}


def test_with_nothing_enforced_nothing_is_answered_or_kept(session):
    before = set(session.project.workspace.state.rglob("*"))
    session.did(edit())
    assert (session.send("PreToolUse", **COMMIT), session.finish()) == ({}, {})
    assert set(session.project.workspace.state.rglob("*")) == before


def test_a_commit_needs_tests_that_passed_since_the_last_edit_in_its_own_session(untested):
    untested.failed(TEST, f"Exit code 1\n{FAILED}")
    assert "the tests failed" in untested.refusal(COMMIT)
    untested.did(shell("pytest -q | tail"), FAILED)
    assert "the tests failed" in untested.refusal(COMMIT)
    untested.did(TEST, PASSED)
    assert untested.refusal(COMMIT) == ""
    untested.did(edit())
    assert "the tests did not run" in untested.refusal(COMMIT)
    assert untested.refusal(COMMIT, session_id="another") == ""


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("PostToolUse", TEST | {"tool_response": {"stdout": "", "backgroundTaskId": "b1"}}),
        ("PostToolUse", shell("pytest -q | head -1") | {"tool_response": {"stdout": "..."}}),
        ("PostToolUse", {"tool_name": "Bash", "tool_input": {"rerun": "b1"}, "tool_response": {"stdout": PASSED}}),
        ("PostToolUseFailure", TEST | {"error": "Exit code 130", "is_interrupt": True}),
        ("PostToolUseFailure", TEST | {"error": "Exit code 127\npytest: command not found"}),
        ("PostToolUseFailure", TEST | {"error": f"Exit code 1\n{FAILED}\n<sandbox_violations>bind"}),
        ("PostToolUse", TEST | OF_CODEX | {"tool_response": f"[Errno 1] Operation not permitted\n{FAILED}"}),
        ("PreToolUse", TEST | OF_CODEX),  # it is still running
    ],
)
def test_a_run_whose_result_is_unknown_lets_the_commit_through(name, fields, untested):
    assert untested.refusal(COMMIT)
    untested.send(name, **fields)
    assert untested.refusal(COMMIT) == ""


def test_codex_is_followed_by_its_patches_and_its_outputs(session):
    session.enforce(TESTED)
    patch = {"tool_name": "apply_patch", "tool_input": {"command": PATCH}}
    session.send("PostToolUse", **patch, **OF_CODEX, tool_response="Success.")
    session.send("PostToolUse", **shell("pytest && git commit -am Fix"), **OF_CODEX, tool_response=FAILED)
    assert "the tests failed" in session.refusal(COMMIT, **OF_CODEX)
    session.send("PostToolUse", **TEST, **OF_CODEX, tool_response=PASSED)
    assert session.refusal(COMMIT, **OF_CODEX) == ""


def test_a_file_that_the_prompt_mentions_has_been_read(session):
    session.enforce(READ_FIRST)
    assert session.send("UserPromptSubmit", prompt="Mend @cart.py, but not generated/api.py") == {}
    assert (session.refusal(edit()), bool(session.refusal(edit("generated/api.py")))) == ("", True)


def test_an_untested_ending_is_sent_back_once_for_each_edit(untested):
    assert untested.finish("Shall I run the tests?") == {}
    assert untested.finish(agent_id="helper") == {}
    assert "the tests did not run" in untested.finish()["reason"]
    assert untested.finish() == {}
    untested.did(edit())
    assert untested.finish()["decision"] == "block"
    untested.did(edit())
    assert untested.finish(stop_hook_active=True) == {}


def test_a_reminder_refuses_nothing_and_comes_once_to_each_agent(session):
    session.enforce(NO_FORCE, mode="remind")
    own = session.send("PreToolUse", **FORCE)["hookSpecificOutput"]
    assert (set(own), "“Do so.”" in own["additionalContext"]) == ({"hookEventName", "additionalContext"}, True)
    assert session.send("PreToolUse", **FORCE) == {}
    assert session.send("PreToolUse", **FORCE, agent_id="helper") == {"hookSpecificOutput": own}


@pytest.mark.parametrize(("fields", "keys"), [({}, {"hookSpecificOutput"}), (OF_CODEX, {"decision", "reason"})])
def test_a_reminder_at_the_end_takes_the_form_that_the_client_has(fields, keys, session):
    session.enforce(TESTED, mode="remind")
    session.did(edit())
    answer = session.finish(**fields)
    assert (set(answer), "Nothing was refused" in str(answer)) == (keys, True)


@pytest.mark.parametrize("fields", [{}, OF_CODEX])
def test_an_agent_that_keeps_trying_is_told_to_stop_and_may_then_finish(fields, untested):
    answers = [untested.send("PreToolUse", **COMMIT, **fields) for _ in range(5)]
    assert [one["hookSpecificOutput"]["permissionDecision"] for one in answers] == ["deny"] * 5
    assert ["Stop now" in str(one) for one in answers] == [False, False, True, True, True]
    assert [one.get("continue") for one in answers] == [*[None] * 4, None if fields else False]
    assert untested.finish(**fields) == {}


def test_the_off_switch(untested, monkeypatch):
    monkeypatch.setenv(OFF_SWITCH, "1")
    assert (untested.refusal(COMMIT), untested.finish()) == ("", {})
    monkeypatch.setenv(OFF_SWITCH, "0")
    assert untested.refusal(COMMIT)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:200],
        lambda text: "[]",
        lambda text: text.replace('"format": 1', '"format": 2'),
        lambda text: text.replace('"before"', '"after"'),
    ],
)
def test_a_damaged_index_lets_the_call_through(damage, untested):
    path = untested.project.workspace.enforcement_index
    path.write_text(damage(path.read_text()))
    untested.send_bytes(untested.event("PostToolUse", **edit()))
    assert untested.errors.startswith("retro-hook: ")
    assert untested.send_bytes(untested.event("PreToolUse", **COMMIT)) == {}


@pytest.mark.parametrize("content", [b"", b'{"runs": {"ru', b"\xff\xfe\0", b"[]", b'{"runs": 7}', b'{"calls": []}'])
def test_a_damaged_state_lets_the_call_through_and_is_begun_again(content, untested):
    (path,) = (untested.project.workspace.state / RULE_STATES).iterdir()
    path.write_bytes(content)
    assert untested.send_bytes(untested.event("PreToolUse", **COMMIT)) == {}
    untested.did(edit())
    assert untested.refusal(COMMIT)


def test_damaged_input_lets_the_call_through(untested):
    whole = untested.event("PreToolUse", **COMMIT)
    odd = ({"session_id": 7}, {"cwd": None}, {"tool_name": []}, {"tool_input": "x"}, {"tool_input": {"command": 7}})
    inputs = [b"", b"\xff{[", b"[]", whole[:-9], *(untested.event("PreToolUse", **COMMIT | one) for one in odd)]
    assert [untested.send_bytes(one) for one in inputs] == [{}] * len(inputs)
    assert untested.send_bytes(whole)


def test_what_the_hooks_keep_holds_no_command_code_or_file_name(session):
    session.enforce(TESTED, READ_FIRST)
    session.did(edit(new="TOTAL = 'hunter2'"))
    assert session.refusal(shell("git commit -am hunter2"))
    kept = [path.read_text() for path in session.project.workspace.spool.rglob("*") if path.is_file()]
    assert [any(word in text for word in ("hunter2", "cart")) for text in kept] == [False, False]


def test_each_intervention_becomes_one_row_though_the_hook_is_installed_twice(session):
    project, session.id = session.project, "s001"
    project.save(project.transcript(1).call("Bash", "git status"))
    session.enforce(NO_FORCE)
    assert all(session.refusal(FORCE, tool_use_id=call) for call in ("first", "first", "second"))
    project.run(up_to("interventions"))
    session.enforce(TESTED, NO_FORCE, mode="remind")
    session.send("PreToolUse", **FORCE)
    project.run(up_to("interventions"))
    rows = [(row["session_id"], row["rule_id"], row["mode"]) for row in project.rows("interventions")]
    assert rows == [*[("s001", "rule-1", "refuse")] * 2, ("s001", "rule-2", "remind")]


def test_a_new_rule_is_replayed_on_the_sessions_before_it(project, capsys):
    project.save(project.transcript(1).call("Bash", "git push --force").call("Bash", "git push"))
    project.put("CLAUDE.md", "- Never run `git push --force`.\n")
    commit_all(project.root)
    project.run()
    enforce(*project.column("rules", "rule_id"), project=project.root, offline=True)
    assert "would have stopped 1 of 2 such commands before the rule was written" in capsys.readouterr().out


def test_the_program_refuses_with_the_standard_library_alone(untested):
    command = [sys.executable, "-X", "importtime", *HOOK]
    result = subprocess.run(command, input=untested.event("PreToolUse", **COMMIT), capture_output=True, check=True)
    assert json.loads(result.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    names = [line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()]
    packages = {name.partition(".")[0] for name in names[names.index("site") + 1 :]}
    assert packages - sys.stdlib_module_names == {"retro_pipeline"}
