"""The whole loop through the real Claude Code client. It proves the wiring, not what a model would choose."""

import json
import os
import re
import subprocess
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from retro_pipeline.core.locations import RUN_REQUESTED
from retro_pipeline.core.workspace import claude_projects
from retro_pipeline.simulation.transcript import Transcript
from retro_pipeline.store.locking import is_running
from retro_pipeline_tests.helpers.claude_client import client_with_mock, install_client, text_of, tool
from retro_pipeline_tests.helpers.mcp_calls import EVERY_TOOL, fill
from retro_pipeline_tests.helpers.model_mock import ANSWER, CLAIM, SECRET
from retro_pipeline_tests.helpers.project import CHECKOUT, FIX
from retro_pipeline_tests.helpers.servers import wait_for

pytestmark = pytest.mark.slow

LESSON = "Cart totals are integer cents, and are rounded once, after tax, in `cart/total.py`"
MAY_USE_GIT = ("--allowedTools", "Bash(git *)")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return install_client(tmp_path_factory.mktemp("client"))


@pytest.fixture
def client(program, project, tmp_path):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "init", "--quiet"], cwd=project.root, check=True)
    subprocess.run(["git", *identity, "commit", "--allow-empty", "-qm", "First"], cwd=project.root, check=True)
    with client_with_mock(program, tmp_path, project.root) as opened:
        yield opened


def do_as_the_skill_says(request):
    """Runs the skill's own command, as the client filled it in. Only the skill's front matter permits it."""
    return tool("Bash", command=re.search(r"```sh\n(.*?)\n```", text_of(request), re.DOTALL)[1])


def test_all_the_way_round(client, project):
    client.variables["PATH"] = os.defpath  # the environment with our commands is not active
    project.set_policy("automation.meta_retrospect_every_n_sessions: 1")
    project.retro("init")
    refused = tool("Bash", command="git show --no-stat HEAD")
    first = client.session(
        "/retrospect",
        refused,
        tool("Bash", command="git show --no-patch HEAD"),
        do_as_the_skill_says,
        options=MAY_USE_GIT,
    )
    assert first.result["permission_denials"] == []
    assert (project.retrospections / f"{first.session_id}.json").exists()

    def has_run():
        return project.workspace.dashboard.exists() and not is_running(project.workspace)

    wait_for(has_run, "the run that SessionEnd starts")
    assert not (project.workspace.state / RUN_REQUESTED).exists()
    assert project.column("sessions", "source") == ["retrospection+claude-code"]

    project.set_policy("automation.run_after_sessions: false")
    refused = "Exit code 128\nfatal: unrecognized argument: --no-stat"
    again = project.transcript(0).call("Bash", "git show --no-stat HEAD", refused, True)
    project.save(again.call("Bash", "git show --no-patch HEAD"))  # a command is offered once two sessions bear it out
    project.retro("run")
    second = client.session("Tidy up", tool("Bash", command="git show --no-stat"), options=MAY_USE_GIT)
    lesson_id = project.lesson(LESSON)["lesson_id"]
    assert re.search(rf"{lesson_id} \(understanding, [\d-]+\): “{re.escape(LESSON)}”", text_of(second.requests[0]))
    assert "it went away" not in text_of(second.requests[0])
    assert "it went away after the agent ran `git show --no-patch HEAD` instead" in second.seen
    resumed = client.session("Are cart totals rounded after tax?", options=("--resume", second.session_id))
    assert resumed.seen.count(lesson_id) == 1

    project.retro("run")
    delivered = [(row["session_id"], row["kind"], row["route"], row["withheld"]) for row in project.rows("deliveries")]
    # The second lesson is the one that a reflection drew from the first session.
    at_start = [(second.session_id, "lesson", "start", False)] * 2
    assert delivered == [*at_start, (second.session_id, "fix", "failure", False)]
    assert project.json("doctor")["ok"]

    def run_the_pipeline(request):
        return tool("Bash", command=re.search(r"1\. Run `(.*?)`", text_of(request))[1])

    assert "Do its lessons help?" in client.session("/meta-retrospect", run_the_pipeline).seen


def test_a_prompt_brings_a_lesson_that_the_start_did_not(client, project):
    project.learn(0, LESSON, 0.8)
    for number in range(1, 8):
        project.learn(number, f"Service number {number} has its own queue")
    project.retro("init", "--shared")
    assert LESSON not in client.session("Update the README").seen
    assert LESSON in client.session("Why are cart totals rounded twice?").seen


def test_the_plugin(client, project):
    for folder in (CHECKOUT, CHECKOUT / "plugin"):
        assert "Validation passed" in client.call("plugin", "validate", folder, "--strict")
    client.call("plugin", "marketplace", "add", "./", cwd=CHECKOUT)
    client.call("plugin", "install", "retro-pipeline@retro-pipeline")
    client.session("Hello")
    assert not (project.root / ".claude").exists()
    assert client.session("/retro-pipeline:retrospect", do_as_the_skill_says).result["permission_denials"] == []
    assert client.session("Tidy up").seen.count(LESSON) == 1

    asked = tool("mcp__plugin_retro-pipeline_retro__get_learnings", query="cart totals")
    (result,) = results_of(client.session("Hello", asked, options=("--allowedTools", asked["name"])))
    assert LESSON in str(result)

    project.retro("init")  # now every hook runs twice
    assert client.session("Tidy up").seen.count(LESSON) == 1
    assert "Both the plugin and the settings" in project.retro("doctor").stdout

    project.retro("uninstall")
    client.variables["PATH"] = os.defpath
    without_commands = client.session("Tidy up")
    assert (without_commands.result["is_error"], LESSON in without_commands.seen) == (False, False)


def results_of(conversation):
    blocks = (block for message in conversation.requests[-1]["messages"] for block in message["content"])
    return [block for block in blocks if isinstance(block, dict) and block["type"] == "tool_result"]


@pytest.mark.parametrize("is_full", [False, True])
def test_the_client_calls_every_mcp_tool(client, project, is_full):
    client.variables["PATH"] = os.defpath
    project.set_policy("automation.run_after_sessions: false")
    if is_full:
        fill(project)
    project.retro("init")
    conversation = client.session(
        "Hello",
        *(tool(f"mcp__retro__{name}", **arguments) for name, arguments in EVERY_TOOL.items()),
        options=("--allowedTools", "mcp__retro"),
    )
    results = dict(zip(EVERY_TOOL, results_of(conversation), strict=True))
    assert [result for result in results.values() if result.get("is_error")] == []
    assert (FIX in str(results["get_learnings"]), "--no-patch" in str(results["get_failure_patterns"])) == (
        is_full,
    ) * 2
    assert (project.retrospections / f"{conversation.session_id}.json").exists()


def test_the_headless_analyst_fires_no_hook_and_saves_no_session(client, program, project, tmp_path):
    fired = tmp_path / "fired"
    hook = [{"hooks": [{"type": "command", "command": f"touch {fired}"}]}]
    hooks = json.dumps({"hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"), hook)})
    transcript = project.save(project.stumble(0).prompt(f"The key is {SECRET}"))
    project.set_policy("reflection.analyst: claude-code")
    project.retro("init")
    for settings in (claude_projects().parent, project.root / ".claude"):
        (settings / "settings.json").write_text(hooks)
    variables = client.variables | {"PATH": f"{program.parent}{os.pathsep}{os.defpath}"}

    requests = client.expect(tool("StructuredOutput", **ANSWER))
    reflection = project.json("reflect", **variables)
    assert (reflection["analyst"], reflection["note"]) == ("claude-code", None)
    assert CLAIM in [one["content"] for one in reflection["learnings_extracted"]]
    assert [one["name"] for one in requests[0]["tools"]] == ["StructuredOutput"]
    assert ("The key is" in text_of(requests[0]), SECRET in json.dumps(requests)) == (True, False)

    requests = client.expect()  # from now on the model only says "Done."
    assert (project.json("reflect", **variables)["analyst"], requests) == ("claude-code", [])
    reflection = project.json("reflect", "--again", **variables)
    assert "no `structured_output`" in reflection["note"]
    assert [one["content"] for one in reflection["learnings_extracted"]] == [FIX]

    assert list(claude_projects().rglob("*.jsonl")) == [transcript]
    assert not fired.exists()
    assert not list(project.workspace.state.glob("spool/*"))
    client.session("Hello")
    assert fired.exists()


def test_from_a_failure_to_a_rule_that_the_client_loads_and_what_follows(client, project):
    def meet_the_failure():
        refused, works = (tool("Bash", command=f"git show {option} HEAD") for option in ("--no-stat", "--no-patch"))
        return client.session("Show the last commit", refused, works, options=MAY_USE_GIT)

    def later(count):
        for number in range(count):
            start = datetime.now(UTC) + timedelta(hours=8 * number)
            quiet = Transcript(str(uuid.uuid4()), start, cwd=str(project.root), seconds_apart=0)
            project.save(quiet.prompt("Read the cart").call("Read", "cart.py").call("Read", "tax.py"))
        run(days=count // 3)

    def run(days=0):
        project.run(now=datetime.now(UTC) + timedelta(days=days, hours=1))  # by then every session is over

    rule = "`git show` refuses the option `--no-stat` here; it worked with `--no-patch`"
    theirs = project.put(".claude/rules/retro.md", "\ufeff# Ours\r\n\r\n- Prices are integer cents")
    before = theirs.read_bytes()
    assert not any(rule in meet_the_failure().seen for _ in range(4))
    run()
    (proposal,) = project.proposals(type_="improvement")
    assert (theirs.read_bytes(), rule in project.retro("review").stdout) == (before, True)

    project.retro("approve", proposal["id"], "--reason", "It keeps happening")
    assert rule in text_of(client.session("Hello").requests[0])
    later(45)
    assert "0 of 46 sessions since, against 4 of 4 before. The pattern is resolved." in project.dashboard
    for _ in range(3):
        meet_the_failure()
    run(days=15)
    assert "The pattern has regressed" in project.dashboard
    trail = project.json("audit", proposal["id"])
    assert all(part in " ".join(trail["facts"]) for part in ("It keeps happening", "retro.md:4", "regressed"))
    assert [line["kind"] for line in trail["evidence"]] == ["failure"] * 7

    project.retro("undo", proposal["id"])
    assert (theirs.read_bytes(), rule in client.session("Hello").seen) == (before, False)
