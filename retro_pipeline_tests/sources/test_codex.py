"""Codex rollouts."""

import pytest

from retro_pipeline.core.workspace import codex_folders
from retro_pipeline.sources.agents.codex.results import read_result
from retro_pipeline_tests.helpers.rollouts import CHILD, GRANDCHILD, PARENT, Rollout, exited

PATCH = "*** Begin Patch\n*** Update File: README.md\n+x\n*** Update File: cart.py\n+y\n*** End Patch"


def counts(project, *names):
    return [tuple(row[name] for name in names) for row in project.rows("sessions")]


def test_a_rollout_gives_counts_failures_and_an_outcome(project):
    rollout = Rollout(project).turn("# Files mentioned:\n\n## My request for Codex:\nFix the cart, token=abcd1234efgh")
    rollout.call("exec_command", exited(2, "sed: src/old.py: No such file or directory"), cmd="sed -n 1p src/old.py")
    rollout.tokens(None).tokens(40).tokens(40).call("apply_patch", "Success.", input=PATCH)
    rollout.call("exec_command", "Process running with session ID 7\nOutput:\n", cmd="pytest")
    rollout.call("write_stdin", exited(1, "FAILED test_cart.py::test_total\n1 failed"), session_id=7).tokens(100)
    rollout.call("shell", "exec command rejected by user", command=["bash", "-lc", "rm x"])
    rollout.add("event_msg", type="turn_aborted", reason="interrupted").add("compacted", replacement_history=[{}])
    path = rollout.tokens(30).save()
    Rollout(project, CHILD, cwd="/elsewhere").turn("Another project's").save()
    project.run()
    names = ("source", "prompts", "tool_calls", "tool_errors", "rejections", "interrupts", "output_tokens", "outcome")
    assert counts(project, *names) == [("codex", 1, 5, 2, 1, 1, 130, "failure")]
    assert counts(project, "intent", "model") == [("Fix the cart, token=***API_KEY***", "example-model")]
    guessed, abandoned = project.rows("failures")
    assert (guessed["title"], guessed["details"]) == ("Guesses a path that does not exist", ["old.py"])
    assert "test_total" in path.read_text().splitlines()[abandoned["line"] - 1]


def spawned_by(parent, depth):
    return {"subagent": {"thread_spawn": {"parent_thread_id": parent, "depth": depth}}}


@pytest.mark.parametrize("is_subagent", [True, False])
def test_a_fork_counts_only_what_follows_its_replay(is_subagent, project):
    parent = Rollout(project).turn("Fix the cart").call("exec_command", exited(0), cmd="ls").tokens(50)
    parent.save()
    fork = Rollout(project, CHILD, forked_from_id=PARENT, source=spawned_by(PARENT, 1) if is_subagent else "cli")
    fork.records += parent.records
    fork.turn("Review it", "019d0004-0000-7000-8000-000000000000").call("exec_command", exited(0), cmd="ls").tokens(70)
    fork.save()
    Rollout(project, GRANDCHILD, source=spawned_by(CHILD, 2)).turn("Look").call("read_file", "text").save()
    project.run()
    expected = [(PARENT, 1, 3, 70)] if is_subagent else [(PARENT, 1, 1, 50), (CHILD, 1, 2, 20)]
    assert counts(project, "session_id", "prompts", "tool_calls", "output_tokens") == expected


def test_damage_and_orphans_are_listed(project):
    Rollout(project, CHILD, source={"subagent": "review"}, parent_thread_id="gone").turn("Review").tokens(5).save()
    path = Rollout(project).turn("Fix the cart").add("event_msg", type=[], info=3).call("shell", None, command=7).save()
    path.write_text(path.read_text() + '{"type": "event_msg", "payload": {"ty')
    findings = project.run()
    assert findings.session_count == 1
    assert [one.reason[:25] for one in findings.skipped] == ["1 line is not valid JSON ", "a sub-agent whose session"]


@pytest.mark.parametrize(
    ("output", "status", "text"),
    [
        (exited(0, "Process exited with code 1"), "ok", "Process exited with code 1"),
        ("Exit code: 3\nWall time: 1 seconds\nOutput:\nboom", "error", "boom"),
        ('{"output": "boom", "metadata": {"exit_code": 1}}', "error", "boom"),
        ("apply_patch verification failed: Failed to find expected lines", "error", None),
        (f"Command: cat <<E\nOutput:\nE\n{exited(2, 'boom')}", "error", "boom"),
        ("2 tests failed last week", "ok", None),
        ('{"status": "the review failed"}', "ok", None),
        ("Wall time: 2 seconds\naborted by user", "interrupted", None),
    ],
)
def test_how_a_call_ended(output, status, text):
    assert (read_result(output).status, read_result(output).text) == (status, text or output)


def test_a_copy_counts_once_also_when_one_of_them_grows(project):
    rollout = Rollout(project).turn("Fix the cart").call("exec_command", exited(0), cmd="ls").tokens(50)
    path, archive = rollout.save(), codex_folders()[1]
    archive.mkdir()
    (archive / path.name).write_bytes(path.read_bytes())
    project.run()
    assert counts(project, "prompts", "tool_calls", "output_tokens") == [(1, 1, 50)]
    rollout.turn("And the tax").tokens(80).save()
    project.run()
    assert counts(project, "prompts", "tool_calls", "output_tokens") == [(2, 1, 80)]
