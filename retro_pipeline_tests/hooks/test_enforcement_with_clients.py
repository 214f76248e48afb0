"""A rule is enforced and undone as a user does it, and each real client meets it, against a mock of its model."""

import json
from contextlib import contextmanager

import pytest

from retro_pipeline_tests.helpers.claude_client import client_with_mock, install_client, text_of, tool
from retro_pipeline_tests.helpers.codex_client import (
    CODE_MODE_MODEL,
    DIRECT_MODEL,
    codex_with_mock,
    custom,
    function,
    install_codex,
)
from retro_pipeline_tests.helpers.git import commit_all, git

pytestmark = pytest.mark.slow

RULE = "Always run the tests before you commit or finish."
TEST = "python -m pytest -q"
REFUSED, SENT_BACK = "This call was not run", "Finishing now would break a rule"


class ClaudeCode:
    rule_file, init_options = "CLAUDE.md", ()

    def __init__(self, client, root):
        self._client, self._cart = client, str(root / "cart.py")

    @classmethod
    @contextmanager
    def started(cls, scratch, root):
        with client_with_mock(install_client(scratch / "client"), scratch, root) as client:
            yield cls(client, root)

    def session(self, *steps):
        """A step is a command, or a text and its replacement. Returns what the model was shown at each request."""
        calls = [
            tool("Bash", command=step)
            if isinstance(step, str)
            else tool("Edit", file_path=self._cart, old_string=step[0], new_string=step[1])
            for step in steps
        ]
        options = ("--allowedTools", "Edit", "Bash(git *)", "Bash(python *)")
        conversation = self._client.session("Fix the cart", tool("Read", file_path=self._cart), *calls, options=options)
        return [text_of(request) for request in conversation.requests[1:]]


class Codex:
    rule_file, init_options = "AGENTS.md", ("--codex",)

    def __init__(self, client):
        self._client = client

    @classmethod
    @contextmanager
    def started(cls, scratch, root):
        with codex_with_mock(install_codex(scratch / "client"), scratch, root, DIRECT_MODEL) as client:
            with client.person() as person:
                person.trust_hooks(root)
            yield cls(client)

    def session(self, *steps, model=DIRECT_MODEL):
        self._client.requests.clear()
        with self._client.person() as person:
            thread_id = person.start_thread(model=model)
            person.prompt(thread_id, "Fix the cart", *(self._call(step, model) for step in steps))
        return [json.dumps(request["input"], ensure_ascii=False) for request in self._client.requests]

    @staticmethod
    def _call(step, model):
        if isinstance(step, str):
            script = f"text((await tools.exec_command({{cmd: {json.dumps(step)}}})).output)"
            return function("exec_command", cmd=step) if model == DIRECT_MODEL else custom("exec", script)
        patch = f"*** Begin Patch\n*** Update File: cart.py\n@@\n-{step[0]}\n+{step[1]}\n*** End Patch"
        script = f"await tools.apply_patch({json.dumps(patch)})"
        return custom("apply_patch", patch) if model == DIRECT_MODEL else custom("exec", script)


def commit(message):
    return f"git commit -am {message}"


def total(old, new):
    """Each edit before a test changes the file's size, by which Python tells that what it compiled is stale."""
    return f"TOTAL = {old}", f"TOTAL = {new}"


def commits(project):
    return git(project.root, "log", "--reverse", "--format=%s").splitlines()[1:]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_from_nothing_enforced_to_refusals_and_back(kind, project, tmp_path):
    project.put(kind.rule_file, f"# Shop\n\n- {RULE}\n")
    project.put("cart.py", "TOTAL = 1\n")
    project.put("test_cart.py", "from cart import TOTAL\n\n\ndef test_total():\n    assert TOTAL > 0\n")
    commit_all(project.root)
    git(project.root, "config", "user.name", "test")
    git(project.root, "config", "user.email", "test@example.invalid")
    project.set_policy("automation.run_after_sessions: false")
    project.retro("init", *kind.init_options)

    def assert_it_is_left_alone(edit, message):
        shown = agent.session(edit, commit(message))
        assert (len(shown), "chosen to enforce" in shown[-1], commits(project)[-1]) == (3, False, message)

    def assert_a_commit_needs_passing_tests(old, new, **options):
        before = commits(project)
        broken, mended = total(old, -old), total(-old, new)
        steps = (broken, commit("untested"), TEST, commit("failing"), mended, TEST, commit("tested"))
        shown = agent.session(*steps, **options)
        assert [text.count(REFUSED) for text in shown] == [0, 0, 1, 1, 2, 2, 2, 2]
        assert f"{kind.rule_file}:3: “{RULE}” Found: the tests did not run after the last edit" in shown[2]
        assert "the tests failed after the last edit" in shown[4]
        assert commits(project) == [*before, "tested"]

    with kind.started(tmp_path, project.root) as agent:
        assert_it_is_left_alone(total(1, 2), "free")
        project.run()
        (rule_id,) = project.column("rules", "rule_id")
        approved = project.json("enforce", rule_id, "--yes")
        assert project.json("doctor")["ok"]

        assert_a_commit_needs_passing_tests(2, last := 300)
        if kind is Codex:
            assert_a_commit_needs_passing_tests(300, last := 40000, model=CODE_MODE_MODEL)
        # The model says "Done." however often it is asked.
        assert [SENT_BACK in text for text in agent.session(total(last, 4))] == [False, False, True]

        project.run()
        rounds = 2 if kind is Codex else 1
        calls = [row for row in project.rows("tool_calls") if row["status"] != "ok"]
        assert [(row["target"], row["status"], row["denied_by"]) for row in calls] == rounds * [
            (commit("untested"), "denied", "hook"),
            (TEST, "error", None),
            (commit("failing"), "denied", "hook"),
        ]
        assert [sum(project.column("sessions", name)) for name in ("tool_errors", "rejections")] == [rounds, 0]
        assert project.column("interventions", "rule_id") == [rule_id] * (2 * rounds + 1)
        assert project.column("rules", "interventions") == [2 * rounds + 1]

        project.retro("undo", approved["id"])
        assert_it_is_left_alone(total(4, 5), "undone")
