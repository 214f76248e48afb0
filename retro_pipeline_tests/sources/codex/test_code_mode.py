"""The tool calls inside Codex's scripts."""

import json

import pytest

from retro_pipeline.sources import transcripts
from retro_pipeline.sources.agents.codex.javascript import tool_calls_in
from retro_pipeline.sources.base import ReadContext
from retro_pipeline_tests.helpers.rollouts import Rollout, command_item, events_of, exited, script_output

PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"
APPLY = f"await tools.apply_patch({json.dumps(PATCH)});"
STALE = "apply_patch verification failed: Failed to find expected lines in cart.py"


def run(*commands):
    return "".join(f"text(await tools.exec_command({{cmd: {json.dumps(one)}}}));" for one in commands)


def whole(exit_code, output=""):
    return {"chunk_id": "1", "exit_code": exit_code, "output": output}


def endings(rollout):
    return [(call.target or call.tool, call.status, call.exit_code) for call in events_of(rollout).calls]


@pytest.fixture
def with_items(project):
    return Rollout(project, history_mode="paginated").turn("Fix the cart", sandbox={"type": "read-only"})


@pytest.fixture
def without_items(project):
    return Rollout(project).turn("Fix the cart")


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("tools.a({cmd: 'it\\'s\\n\\u00e9\\ud83d\\ude00', \"n\": 3})", [{"cmd": "it's\né😀", "n": 3}]),
        ("const dir = 'src', x = 1; const cmd = `ls ${dir} ${other}`; tools.a({cmd})", [{"cmd": "ls src ${other}"}]),
        ("const p = String.raw`a\\n` + ['b', 'c'].join('-'); tools.a(p)", ["a\\nb-c"]),
        ("Promise.all(['x', 'y'].map(cmd => tools.a(cmd))); tools.a('z')", ["x", "y", "z"]),
        ("const all = [['n', 'x'], ['m', 'y']]; for (const [name, cmd] of all) { tools.a(cmd) }", ["x", "y"]),
        ("const all = [{cmd: 'x'}]; all.map(async ({cmd}) => tools.a(cmd)); all.map(o => tools.a(o.cmd))", ["x", "x"]),
        ("for (const cmd of load('list')) await tools.a(cmd); tools.a(f('x')); tools.a('x' + y)", [None] * 3),
        ("// tools.a(1)\n/* tools.a(2) */ text('tools.a(3)')", []),
    ],
)
def test_the_calls_in_a_scripts_text(source, arguments):
    assert tool_calls_in(source) == [("a", argument) for argument in arguments]


@pytest.mark.parametrize(
    "source",
    ["[" * 50_000, "for (const a of b)" * 5000, "const a = 'xx';" + "const a = a + a;" * 99, "[].join(" * 5000],
    ids=["brackets", "loops", "doubling", "joins"],
)
def test_a_script_that_nests_or_multiplies_without_end_is_still_read(source):
    assert tool_calls_in(f"tools.first(1); {source}") == [("first", 1)]


def test_each_item_is_a_call_of_its_own(with_items, project):
    changes = {str(project.root / "cart.py"): {"type": "update", "unified_diff": "@@ -1 +1 @@\n--- a\n+b\n"}}
    items = [
        {"type": "FileChange", "status": "completed", "changes": changes},
        command_item("pytest", 1, "1 failed"),
        command_item("ruff check"),
        command_item("sed -i s/a/b/ tax.py", cwd=(project.root / "my lib").as_uri()),
        command_item("ls"),
    ]
    source = "await tools.apply_patch(load('p'));" + run("ruff check", "pytest") + "x().map(c => tools.exec_command(c))"
    events = events_of(with_items.script(source, items=items))
    assert [(call.tool, call.target, call.status, call.exit_code, call.output) for call in events.calls] == [
        ("apply_patch", "cart.py", "ok", None, ""),
        ("exec_command", "ruff check", "ok", 0, ""),
        ("exec_command", "pytest", "error", 1, "1 failed"),
        ("exec_command", "sed -i s/a/b/ tax.py", "ok", 0, ""),
        ("exec_command", "ls", "ok", 0, ""),
    ]
    edited = [(edit.file, edit.added, edit.removed) for edit in events.edits]
    assert edited == [("cart.py", "b", "-- a"), ("my lib/tax.py", "", "")]


def test_an_item_without_lines_still_names_its_file(with_items):
    item = {"type": "FileChange", "status": "completed", "changes": {"cart.py": {"type": "update"}}}
    with_items.script("await tools.apply_patch(load('p'))", items=[item]).script(APPLY, items=[item])
    assert [(edit.file, edit.lines_added) for edit in events_of(with_items).edits] == [
        ("cart.py", None),
        ("cart.py", 1),
    ]


def test_a_failure_without_an_item_goes_to_the_call_that_raised_it(with_items):
    source = run("pytest") + APPLY + run("ls")
    with_items.script(source, whole(1), f"Script error:\n{STALE}", items=[command_item("pytest", 1)], ending="failed")
    with_items.script(run("git push"), "Script error:\nCommand blocked by PreToolUse hook: No", ending="failed")
    with_items.script(f"try {{ {APPLY} }} catch (error) {{ text(error) }}", STALE)
    with_items.script(run("ls") + "(", "Script error:\nSyntaxError: Unexpected end of input", ending="failed")
    assert endings(with_items.script("text(1 + 1)", "2")) == [
        ("pytest", "error", 1),
        ("cart.py", "error", None),
        ("ls", "cancelled", None),
        ("git push", "denied", None),
        ("cart.py", "error", None),
        ("ls", "cancelled", None),
        ("exec", "error", None),
        ("exec", "ok", None),
    ]
    assert events_of(with_items).edits == []


def test_a_failure_with_an_item_counts_once(with_items):
    declined = command_item("rm x", None, status="declined", process_id=None)
    with_items.script(run("rm x", "ls"), "Script error:\nrejected by user", items=[declined], ending="failed")
    with_items.script(run("sleep 9", "pwd"), ending="aborted by user after 1s").item(**command_item("sleep 9", -1))
    assert [status for _, status, _ in endings(with_items)] == ["rejected", "cancelled", "interrupted", "cancelled"]


def test_the_sandbox_leaves_no_item(with_items):
    refusal = "touch: cannot touch 'x': Read-only file system\n"
    with_items.script(run("touch x"), whole(1, refusal)).script(run("touch x"), refusal)
    calls = events_of(with_items).calls
    assert [(call.status, call.denied_by, call.exit_code) for call in calls] == [
        ("denied", "sandbox", 1),
        ("denied", "sandbox", None),
    ]


def test_a_command_or_a_script_may_outlive_its_call(with_items):
    with_items.script(run("pytest"), "..").script(run("ls"), items=[command_item("pytest", 1), command_item("ls")])
    with_items.script(run("make"), ending="running with cell ID 4")
    with_items.call("wait", script_output(whole(2)), command_item("make", 2, id="exec-make"), cell_id="4")
    assert endings(with_items) == [("pytest", "error", 1), ("ls", "ok", 0), ("make", "error", 2), ("wait", "ok", None)]


@pytest.mark.parametrize(
    "printed",
    [
        [whole(0, "clean"), whole(1, "1 failed")],
        [[whole(0, "clean"), whole(1, "1 failed")]],
        [{"status": "fulfilled", "value": whole(0, "clean")}, f"tests: {json.dumps(whole(1, '1 failed'))}"],
        [exited(0, "clean"), exited(1, "1 failed")],
        ["clean", "exit=0", "1 failed", "exit=1"],
    ],
)
def test_without_items_the_results_are_what_was_printed(printed, without_items):
    events = events_of(without_items.script(APPLY + run("ruff check", "pytest") + "r.exit_code", "{}", *printed))
    assert [(call.target, call.status, call.exit_code, call.output.split("\n")[0]) for call in events.calls] == [
        ("cart.py", "ok", None, ""),
        ("ruff check", "ok", 0, "clean"),
        ("pytest", "error", 1, "1 failed"),
    ]
    assert [(edit.file, edit.added, edit.removed) for edit in events.edits] == [("cart.py", "b", "a")]


def test_without_items_an_exit_code_that_was_not_printed_is_unknown(project):
    migrated = Rollout(project, history_mode="paginated")
    migrated.item(type="UserMessage", id="item-1", content=[{"type": "text", "text": "Fix the cart"}])
    (call,) = events_of(migrated.script(run("pytest"), "1 failed\nexit=1")).calls
    assert (call.status, call.exit_code, call.output) == ("ok", None, "1 failed\nexit=1")


def test_without_items_polls_and_loops_are_followed(without_items):
    started = {"session_id": 7, "output": "a"}
    without_items.script(run("pytest"), started).script("text(await tools.write_stdin({session_id: 7}))", whole(1))
    until_done = run("make") + "while (r.session_id) text(r = await tools.write_stdin({session_id: r.session_id}))"
    without_items.script(until_done, started, started, whole(2))
    without_items.script("for (let n = 0; n < 2; n++) " + run("ls"), whole(0), whole(1))
    forbidden = "Script error:\nCommand blocked by PreToolUse hook: No. Command: git push"
    assert endings(without_items.script(run("git add .", "git push", "ls"), forbidden, ending="failed")) == [
        ("pytest", "error", 1),
        ("write_stdin", "ok", None),
        ("make", "error", 2),
        ("write_stdin", "ok", None),
        ("ls", "ok", 0),
        ("ls", "error", 1),
        ("git add .", "ok", None),
        ("git push", "denied", None),
        ("ls", "cancelled", None),
    ]


def test_the_cursor_holds_no_secret_of_an_unfinished_script(with_items):
    secret = "password=" + "hunter2hunter2"
    source = run(f"deploy {secret}") + APPLY.replace("+b", f"+{secret}")
    with_items.script(source, {"session_id": 7, "output": secret}, ending="running with cell ID 1")
    cursor = transcripts.read(with_items.save(), ReadContext()).conversation.cursor
    assert "deploy password=" in cursor
    assert "hunter2" not in cursor


@pytest.mark.parametrize(
    "source",
    [
        "const a = await tools.exec_command({cmd: 'pytest'}); const b = await tools.exec_command({cmd: 'ls'});",
        "const [a, b] = await Promise.all([tools.exec_command({cmd: 'pytest'}), tools.exec_command({cmd: 'ls'})]);",
    ],
)
def test_results_that_are_printed_in_another_order_reach_their_own_commands(project, source):
    printed = [{"exit_code": code, "wall_time_seconds": 1, "output": text} for code, text in ((0, "a.py"), (1, "F"))]
    rollout = Rollout(project).turn("Check").script(f"{source} text(b); text(a)", *printed)
    assert [(call.target, call.exit_code) for call in events_of(rollout).calls] == [("pytest", 1), ("ls", 0)]
