"""Each real client runs one scripted session against a mock of its model, and `retro run` reads back exactly that.

The session has an edit, a failing test, a denied command and a second prompt.
"""

import json
import subprocess

import pytest

from retro_pipeline_tests.helpers.claude_client import client_with_mock, install_client, tool
from retro_pipeline_tests.helpers.codex_client import (
    CODE_MODE_MODEL,
    DIRECT_MODEL,
    codex_with_mock,
    custom,
    function,
    install_codex,
    say,
)

pytestmark = pytest.mark.slow

FIRST, SECOND = "Fix the cart total", "Now explain the failure"
OLD, NEW = "    return price - tax", "    return price * tax"
PATCH = f"*** Begin Patch\n*** Update File: cart.py\n@@\n-{OLD}\n+{NEW}\n*** End Patch"
TEST, PUSH = "python -m pytest -q", "git push"
TOKENS = ("model", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
CALL = ("tool", "action", "target", "status", "denied_by", "exit_code")


@pytest.fixture(scope="module")
def codex_program(tmp_path_factory):
    return install_codex(tmp_path_factory.mktemp("codex"))


@pytest.fixture
def shop(project):
    project.put("cart.py", f"def total(price, tax):\n{OLD}\n")
    project.put("test_cart.py", "from cart import total\n\n\ndef test_total():\n    assert total(10, 2) == 12\n")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q", "-b", "fix-cart"], ["add", "."], [*identity, "commit", "-qm", "First"]):
        subprocess.run(["git", *command], cwd=project.root, check=True)
    return project


def exported(project, table, *names):
    return [tuple(row[name] for name in names) for row in project.rows(table)]


def assert_the_session(project, means, **session):
    """What is the same for every client."""
    edits = exported(project, "file_edits", "file", "means", "lines_added", "lines_removed", "added", "removed")
    assert edits == [("cart.py", means, 1, 1, NEW, OLD)]
    assert "assert 20 == 12" in dict(exported(project, "tool_calls", "target", "output"))[TEST]
    session |= {"branch": "fix-cart", "tool_errors": 1, "rejections": 0, "interrupts": 0, "verification": "failed"}
    assert exported(project, "sessions", *session) == [tuple(session.values())]
    assert project.run().skipped == []


def direct_calls():
    return [custom("apply_patch", PATCH), function("exec_command", cmd=TEST), function("exec_command", cmd=PUSH)]


def scripts():
    """The first prints no exit code, so only the client's items tell that the test failed."""
    test, push = (f"await tools.exec_command({{cmd: {json.dumps(command)}}})" for command in (TEST, PUSH))
    return [
        custom("exec", f"await tools.apply_patch({json.dumps(PATCH)}); text(({test}).output)"),
        custom("exec", push),
    ]


@pytest.mark.parametrize(("model", "steps"), [(DIRECT_MODEL, direct_calls()), (CODE_MODE_MODEL, scripts())])
def test_codex(model, steps, codex_program, shop, tmp_path):
    with codex_with_mock(codex_program, tmp_path, shop.root, model) as codex:
        (codex.home / "rules").mkdir()
        (codex.home / "rules/default.rules").write_text('prefix_rule(pattern=["git", "push"], decision="forbidden")')
        with codex.person() as person:
            thread_id = person.start_thread()
            person.prompt(thread_id, FIRST, *steps, say("One test fails."))
            person.prompt(thread_id, SECOND, say("It multiplies."))
    shop.retro("run")
    context, *turns = exported(shop, "turns", "author", "kind", "text")
    assert (*context[:2], context[2].split()[0]) == ("program", "notice", "<environment_context>")
    assert turns == [
        ("person", "prompt", FIRST),
        ("agent", "reply", "One test fails."),
        ("person", "prompt", SECOND),
        ("agent", "reply", "It multiplies."),
    ]
    assert exported(shop, "tool_calls", *CALL) == [
        ("apply_patch", "edit", "cart.py", "ok", None, None),
        ("exec_command", "shell", TEST, "error", None, 1),
        ("exec_command", "shell", PUSH, "denied", "permission", None),
    ]
    replies = len(steps) + 2
    assert exported(shop, "model_usage", *TOKENS) == [(model, 25, 10, 60, 15)] * replies
    counts = {"prompts": 2, "tool_calls": 3, "output_tokens": 10 * replies}
    assert_the_session(shop, "patch", session_id=thread_id, agent="codex", model=model, intent=FIRST, **counts)


def test_codex_without_a_person(codex_program, shop, tmp_path):
    """A headless run that is resumed and forked, and a review."""
    with codex_with_mock(codex_program, tmp_path, shop.root, CODE_MODE_MODEL) as codex:
        thread_id = json.loads(codex.call("exec", "--json", FIRST).splitlines()[0])["thread_id"]
        codex.call("exec", "resume", thread_id, SECOND)
        codex.call("exec", "fork", thread_id, "Try another way")
        look = custom("exec", "await tools.exec_command({cmd: 'git status'})")
        codex.call("exec", "review", "--uncommitted", script=[look])
    shop.retro("run")
    turns = exported(shop, "turns", "session_id", "author", "kind", "text")
    assert {author for _, author, _, _ in turns} == {"program", "agent"}
    assert [text for session, _, kind, text in turns if (session, kind) == (thread_id, "prompt")] == [FIRST, SECOND]
    assert exported(shop, "sessions", "prompts", "tool_calls", "output_tokens") == [(0, 0, 20), (0, 0, 10), (0, 1, 20)]


def test_claude_code(shop, tmp_path):
    cart, model = str(shop.root / "cart.py"), "claude-sonnet-4-5"
    steps = [
        tool("Read", file_path=cart),
        tool("Edit", file_path=cart, old_string=OLD, new_string=NEW),
        tool("Bash", command=TEST),
        tool("Bash", command=PUSH),
        {"type": "text", "text": "One test fails."},
    ]
    rules = ("--model", model, "--allowedTools", "Edit", "Bash(python *)", "--disallowedTools", "Bash(git push*)")
    with client_with_mock(install_client(tmp_path / "client"), tmp_path, shop.root) as client:
        session_id = client.session(FIRST, *steps, options=rules).session_id
        client.session(SECOND, {"type": "text", "text": "It multiplies."}, options=("--resume", session_id, *rules))
    shop.retro("run")
    assert exported(shop, "turns", "author", "kind", "text") == [
        ("program", "prompt", FIRST),  # `claude -p` is a headless run
        ("agent", "reply", "One test fails."),
        ("program", "prompt", SECOND),
        ("agent", "reply", "It multiplies."),
    ]
    assert exported(shop, "tool_calls", *CALL) == [
        ("Read", "read", "cart.py", "ok", None, None),
        ("Edit", "edit", "cart.py", "ok", None, None),
        ("Bash", "shell", TEST, "error", None, 1),
        ("Bash", "shell", PUSH, "denied", "permission", None),
    ]
    assert exported(shop, "model_usage", *TOKENS) == [(model, 10, 10, 0, 0)] * 6
    counts = {"prompts": 0, "tool_calls": 4, "output_tokens": 60}
    assert_the_session(shop, "tool", session_id=session_id, agent="claude-code", model=model, **counts)
