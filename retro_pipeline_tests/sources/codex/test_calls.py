"""Codex's direct tool calls."""

import pytest

from retro_pipeline.sources.agents.codex.results import read_result
from retro_pipeline_tests.helpers.rollouts import Rollout, command_item, events_of, exited, running

PATCH = """*** Begin Patch
*** Update File: cart.py
@@ def total():
-    return 1
+    return 2
     # kept
*** Add File: docs/tax.md
+Tax
+--- is due
*** Delete File: old.py
*** Update File: a.py
*** Move to: b.py
@@
+import os
*** End Patch"""
SANDBOX = {"type": "workspace-write", "network_access": False}


def not_started(reason):
    return f'exec_command failed: CreateProcess {{ message: "Rejected(\\"{reason}\\")" }}'


def endings(rollout):
    return [(call.target, call.status, call.exit_code, call.output) for call in events_of(rollout).calls]


def edits(rollout):
    return [(one.file, one.lines_added, one.lines_removed, one.added, one.removed) for one in events_of(rollout).edits]


@pytest.mark.parametrize(
    ("output", "status", "text"),
    [
        (exited(0, "Process exited with code 1"), "ok", "Process exited with code 1"),
        (exited(0, "Command blocked by PreToolUse hook"), "ok", "Command blocked by PreToolUse hook"),
        ("Exit code: 3\nWall time: 1 seconds\nOutput:\nboom", "error", "boom"),
        ('{"output": "boom", "metadata": {"exit_code": 1}}', "error", "boom"),
        ("apply_patch verification failed: Failed to find expected lines", "error", None),
        (f"Command: cat <<E\nOutput:\nE\n{exited(2, 'boom')}", "error", "boom"),
        (not_started("Failed to create unified exec process: No such file or directory"), "error", None),
        ("2 tests failed last week", "ok", None),
        ('{"status": "the review failed"}', "ok", None),
        ("Wall time: 2 seconds\naborted by user", "interrupted", None),
        (not_started("rejected by user"), "rejected", None),
        ("patch rejected by user", "rejected", None),
    ],
)
def test_how_a_call_ended(output, status, text):
    assert (read_result(output).status, read_result(output).text) == (status, text or output)


@pytest.mark.parametrize(
    ("output", "denier"),
    [
        ("Command blocked by PreToolUse hook: Use the task runner", "hook"),
        (not_started("`/bin/bash -c 'git push'` rejected: No pushing"), "permission"),
        (not_started("approval request failed"), "permission"),
        (not_started("This action was rejected due to unacceptable risk."), "permission"),
        ("approval policy is Never; reject command", "permission"),
        ("patch rejected: writing outside of the project; rejected by user approval settings", "permission"),
        ("exec_command failed for `sh -c 'a\nb'`: SandboxDenied { message: \"no\" }", "sandbox"),
        ('exec_command failed for `ps`: CreateProcess { message: "Codex(Sandbox(Denied { output: 1 }))" }', "sandbox"),
    ],
)
def test_a_denial_is_no_error(output, denier):
    assert (read_result(output).status, read_result(output).denied_by) == ("denied", denier)


@pytest.mark.parametrize(
    ("sandbox", "code", "output", "arguments", "status"),
    [
        (SANDBOX, 1, "touch: cannot touch '/opt/x': Read-only file system", {}, "denied"),
        (SANDBOX, 1, "PermissionError: [Errno 1] Operation not permitted", {}, "denied"),
        (SANDBOX, 128, "fatal: Unable to create '/shop/.git/index.lock': Permission denied", {}, "denied"),
        (SANDBOX, 6, "curl: (6) Could not resolve host: example.invalid", {}, "denied"),
        (SANDBOX | {"network_access": True}, 6, "curl: (6) Could not resolve host: example.invalid", {}, "error"),
        ({"type": "danger-full-access"}, 1, "rm: x: Operation not permitted", {}, "error"),
        (SANDBOX, 1, "rm: x: Operation not permitted", {"sandbox_permissions": "require_escalated"}, "error"),
        (SANDBOX, 0, "find: x: Operation not permitted", {}, "ok"),
        (SANDBOX, 126, "bash: ./run.sh: Permission denied", {}, "error"),
        (SANDBOX, 1, "AssertionError: Permission denied", {}, "error"),
        (SANDBOX, 1, "warning: cannot write the cache: Operation not permitted\n3 issues", {}, "error"),
    ],
)
def test_a_failure_is_the_sandboxs_only_inside_it(sandbox, code, output, arguments, status, project):
    rollout = Rollout(project).turn("Build it", sandbox=sandbox)
    (call,) = events_of(rollout.call("exec_command", exited(code, output), cmd="make", **arguments)).calls
    assert (call.status, call.denied_by, call.exit_code) == (status, "sandbox" if status == "denied" else None, code)


def test_a_patch_gives_the_lines_of_each_file(project):
    rollout = Rollout(project).turn("Fix the cart").call("apply_patch", "Success.", input=PATCH)
    rollout.call("apply_patch", "apply_patch verification failed: Failed to find expected lines", input=PATCH)
    by_shell = "cd lib && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: c.py\n+c\n*** End Patch\nEOF"
    assert edits(rollout.call("shell", exited(0), command=["bash", "-lc", by_shell])) == [
        ("cart.py", 1, 1, "    return 2", "    return 1"),
        ("docs/tax.md", 2, 0, "Tax\n--- is due", ""),
        ("old.py", 0, None, "", ""),
        ("a.py", 0, 0, "", ""),
        ("b.py", 1, 0, "import os", ""),
        ("lib/c.py", 1, 0, "c", ""),
    ]


def test_a_patchs_item_shows_what_it_deleted(project):
    changes = {str(project.root / "old.py"): {"type": "delete", "content": "x\ny\n"}}
    item = {"type": "FileChange", "status": "completed", "changes": changes}
    rollout = Rollout(project, history_mode="paginated").turn("Tidy up")
    rollout.call("apply_patch", exited(0), item, input="*** Begin Patch\n*** Delete File: old.py\n*** End Patch")
    assert edits(rollout) == [("old.py", 0, 2, "", "x\ny")]


def test_a_poll_brings_the_result_of_its_command(project):
    rollout = Rollout(project).turn("Run them").call("exec_command", running(7, "a\n"), cmd="pytest")
    rollout.call("write_stdin", running(7, "b\n"), session_id=7).call("write_stdin", exited(1, "c\n"), session_id=7)
    rollout.call("exec_command", running(8), cmd="serve").call("write_stdin", exited(1), session_id=8, chars="\x03")
    assert endings(rollout.call("exec_command", running(9, "up\n"), cmd="watch")) == [
        ("pytest", "error", 1, "a\nb\nc\n"),
        ("", "ok", None, ""),
        ("", "ok", None, ""),
        ("serve", "cancelled", None, ""),
        ("", "ok", None, ""),
        ("watch", "pending", None, "up\n"),
    ]


@pytest.mark.parametrize("recorded", ["a\nb\n", "b\n"])
def test_an_item_ends_a_command_that_outlived_its_call(recorded, project):
    rollout = Rollout(project, history_mode="paginated").turn("Run them")
    rollout.call("exec_command", running(7, "a\n"), cmd="pytest")
    rollout.call(
        "write_stdin", exited(1, "b\n"), command_item("pytest", 1, recorded, id=rollout.last_call), session_id=7
    )
    rollout.call("exec_command", running(8), cmd="serve").item(**command_item("serve", -1, id=rollout.last_call))
    rollout.item(**command_item("whoami", source="user_shell"))
    assert endings(rollout) == [
        ("pytest", "error", 1, "a\nb\n"),
        ("", "ok", None, ""),
        ("serve", "cancelled", None, ""),
    ]


def test_a_refusal_that_ends_the_turn_is_no_interrupt_as_well(project):
    rollout = Rollout(project, history_mode="paginated").turn("Tidy up")
    rollout.call("exec_command", "aborted by user", command_item("rm x", None, status="declined"), cmd="rm x")
    rollout.add("event_msg", type="turn_aborted", reason="interrupted").turn("Wait")
    rollout.call("exec_command", "aborted by user", cmd="sleep 9").add("event_msg", type="turn_aborted")
    events = events_of(rollout)
    assert [call.status for call in events.calls] == ["rejected", "interrupted"]
    assert [turn.kind for turn in events.turns] == ["prompt", "prompt", "interrupt"]


def test_tools_other_than_the_shell(project):
    failed = {"type": "McpToolCall", "server": "docs", "tool": "find", "status": "failed"}
    rollout = Rollout(project).turn("Look it up").call("mcp__docs__find", "No such page", failed)
    rollout.add("response_item", type="web_search_call", status="completed").call("update_plan", "Plan updated")
    rollout.call("shell", exited(0), command=["C:\\bin\\pwsh.exe", "-NoProfile", "-Command", "dotnet test"])
    rollout.call("shell", exited(0), command=["python", "-c", "print(1)"])
    assert [(call.tool, call.action, call.target, call.status) for call in events_of(rollout).calls] == [
        ("mcp__docs__find", "other", "", "error"),
        ("web_search", "other", "", "ok"),
        ("update_plan", "plan", "", "ok"),
        ("shell", "shell", "dotnet test", "ok"),
        ("shell", "shell", "python -c 'print(1)'", "ok"),
    ]


def test_sandbox_denials_are_one_pattern_with_a_fix_and_no_tool_errors(project):
    refusals = {
        "go test ./...": "open /cache/go-build/a1: operation not permitted",
        "git commit -m Tax": "fatal: Unable to create '.git/index.lock': Operation not permitted",
        "make serve": "listen tcp :80: bind: operation not permitted",
    }
    for number, (command, refusal) in enumerate(refusals.items()):
        rollout = Rollout(project, f"00000000-0000-7000-8000-00000000000{number}").turn("Build it", sandbox=SANDBOX)
        rollout.call("exec_command", exited(1, f"Setup failed once\n{refusal}\nDone"), cmd=command).save()
    (issue,) = project.run().issues
    assert (issue.pattern.title, issue.pattern.session_count) == ("Is stopped by its sandbox", 3)
    assert "Let the sandbox reach" in issue.pattern.suggested_fix
    assert {text.partition("`: ")[2] for text in project.column("failures", "description")} == {*refusals.values()}
    assert project.column("sessions", "tool_errors") == [0, 0, 0]
