import json
from datetime import UTC, datetime, timedelta

import pytest

from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks, Script
from retro_pipeline.core.rule_checks.definition import in_words, validated
from retro_pipeline.core.rule_checks.evaluator import Action, Change, Evaluator
from retro_pipeline.history.rule_actions import SessionPart, replay
from retro_pipeline.records.events import Events, FileEdit, ToolCall

TASKS = ProjectTasks(
    Script("make", task, "", "", command)
    for task, command in {
        "fmt": "gofmt -w .",
        "unit": "go test ./...",
        "test": "go test -tags=slow ./...",
        "all": "set -e\nmake fmt\nmake test",
    }.items()
)
BEFORE_COMMIT = {"shape": "required_runs", "runs": ["make fmt", "make test"], "before": "commit"}
READ_FIRST = {"shape": "action_order", "first": "read", "then": "edit"}
COMMIT = "git commit -m x"


def edit(file="a.go", added="x", is_new=False, removed=""):
    return Action("edit", file, [Change(file, added, is_new, removed)])


def verdicts(check, *actions):
    """Returns the last action's verdicts. A text is a command that works, and a tuple has its exit code and output."""
    state, found = None, []
    for one in actions:
        evaluator = Evaluator({"rule": validated(check)}, TASKS, state)
        action, code, output = one if isinstance(one, tuple) else (one, 0, "")
        action = Action("shell", action) if isinstance(action, str) else action
        found = [occasion.followed for occasion in evaluator.judge(action)]
        evaluator.note(action, code == 0, code, output)
        state = json.loads(json.dumps(evaluator.state))
    return found


@pytest.mark.parametrize(
    ("commands", "instead", "command", "expected"),
    [
        ("git push --force", [], "cd a && git -C b push origin x --force", [False]),
        ("git push --force", [], "git push --force-with-lease", [True]),
        ("git push --force", [], "git push --force --dry-run", []),
        ("git push --force", [], "echo 'git push --force'; cat <<EOF\ngit push --force\nEOF", []),
        ("git push --force", [], "cd /tmp/trial && git push --force", []),
        ("git push * main", [], "git push origin topic", [True]),
        ("rm -rf", [], "rm -f -r a", [False]),
        ("pytest", "uv run", "uv run pytest", [True]),
        ("pytest", "uv run", "python -m pytest", [False]),
        ("git add -A", "git add", "git add -A", [False]),
        ("grep", "rg", "make test | grep FAIL", []),
        ("* --headed", [], "browser open --headed", [False]),
    ],
)
def test_a_forbidden_command(commands, instead, command, expected):
    assert verdicts({"shape": "forbidden_command", "commands": commands, "instead": instead}, command) == expected


def test_a_required_option_or_prefix():
    signed = {"shape": "required_option", "commands": "git commit", "options": "-s"}
    assert [verdicts(signed, one) for one in ("git commit -sm x", COMMIT, "git log")] == [[True], [False], []]
    launched = {"shape": "required_option", "commands": "python", "prefixes": "uv run"}
    assert [verdicts(launched, one) for one in ("uv run python a.py", "python3 a.py")] == [[True], [False]]


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ([COMMIT], []),
        ([edit(), COMMIT], [False]),
        ([edit(), "git commit --amend --no-edit"], [False]),
        ([edit(), COMMIT, COMMIT], []),
        ([edit("README.md"), edit("/tmp/a.go"), COMMIT], []),
        ([edit(), f"git add README.md && {COMMIT}"], []),
        ([edit(), f"cd /tmp/trial && {COMMIT}"], []),
        ([edit(), "make fmt && make test", COMMIT], [True]),
        ([edit(), f"make fmt test && {COMMIT}"], [True]),
        ([edit(), "make all", COMMIT], [True]),
        ([edit(), "gofmt -w . && go test -v -tags=slow ./...", COMMIT], [True]),
        ([edit(), "make all", edit(), COMMIT], [False]),
        ([edit(), "make fmt", ("make test", 2, "--- FAIL: TestA (0.00s)\nFAIL"), COMMIT], [False]),
        ([edit(), "make fmt unit", COMMIT], [False]),
        ([edit(), "make fmt", "go test ./a -run TestA", COMMIT], [False]),
        ([edit(), "make fmt", "go test ./...", COMMIT], [None]),
        ([edit(), "make fmt", "make test > log &", COMMIT], [None]),
        ([edit(), Action("unseen"), COMMIT], [None]),
    ],
)
def test_runs_before_a_commit(actions, expected):
    assert verdicts(BEFORE_COMMIT, *actions) == expected


def test_other_moments():
    check = {"shape": "required_runs", "runs": ["test", "format"], "before": ["finish", "pull_request"]}
    assert verdicts(check, edit(), Action("finish", "Done.")) == [False]
    assert verdicts(check, edit(), Action("finish", "Which one?")) == []
    assert verdicts(check, edit(), "gh pr view") == []
    assert verdicts(check, edit(), "make all", "gh pr create") == [True]


def test_a_protected_path():
    check = {"shape": "protected_path", "files": "gen/"}
    generated = Action("shell", "protoc a > gen/a.go", [Change("gen/a.go")])
    found = [verdicts(check, one) for one in (edit("a/gen/b.go"), edit("regen/b.go"), generated)]
    assert found == [[False], [True], [None]]


def test_reading_before_editing():
    assert verdicts(READ_FIRST, edit()) == [False]
    assert verdicts(READ_FIRST, "cat a.go", edit()) == [True]
    assert verdicts(READ_FIRST, edit(is_new=True)) == []


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (edit("a.py", "print(a)"), [False]),
        (edit("a.py", "pprint(a)\n# print(a)\nb = 'print(a)'\nconsole.print(a)"), [True]),
        (edit("a.py", "print(a, b)", removed="print(a)"), [True]),
        (edit("a.md", "print(a)"), []),
    ],
)
def test_text_that_must_not_be_added(action, expected):
    assert verdicts({"shape": "added_text", "must_not_have": "print("}, action) == expected


@pytest.mark.parametrize(
    ("added", "removed", "expected"),
    [
        ("func TestA(t *testing.T) {\nt.Parallel()", "", [True]),
        ("func TestA(t *testing.T) {", "", [False]),
        ("func TestB(t *testing.T) {", "func TestA(t *testing.T) {", []),
        ("func TestMain(m *testing.M) {\nfunc helper(t *testing.T) {", "", []),
        ("func TestA(t *testing.T) {\nt.Chdir(a)", "", []),
        ("func TestA(t *testing.T) {\na := setupRepo(t)", "", [None]),
    ],
)
def test_text_that_new_tests_must_have(added, removed, expected):
    check = {
        "shape": "added_text",
        "must_have": "t.Parallel(",
        "when_it_has": "func Test*(t *testing.T)",
        "unless": "t.Chdir(",
    }
    assert verdicts(check, edit("a_test.go", added, removed=removed)) == expected


def test_the_state_holds_no_command_or_code():
    evaluator = Evaluator({"a": validated(BEFORE_COMMIT), "b": validated(READ_FIRST)}, TASKS)
    for action in (edit(added="hidden"), Action("shell", "KEY=hidden make test; grep 'key = hidden.value' a.go")):
        evaluator.note(action, True, 0, "hidden")
    assert "hidden" not in json.dumps(evaluator.state)


def test_a_check_in_words_and_a_wrong_one():
    assert in_words(validated(BEFORE_COMMIT)).startswith("Before a commit, `make fmt` and `make test` must have passed")
    with pytest.raises(ValueError, match="`before` cannot be `lunch`"):
        validated(BEFORE_COMMIT | {"before": "lunch"})


def replayed(check, *calls):
    events = Events()
    for number, (tool, target, status, output) in enumerate(calls, 1):
        place = {"number": number, "line": number, "at": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)}
        action = {"Bash": "shell", "Read": "read", "Task": "other"}.get(tool, "edit")
        events.calls.append(ToolCall(tool=tool, action=action, target=target, status=status, output=output, **place))
        if action == "edit" and status == "ok":
            lines = {"lines_added": 1, "lines_removed": 0, "added": "x", "removed": ""}
            events.edits.append(FileEdit(ordinal=0, file=target, means="tool", **lines, **place))
    parts = [SessionPart("a.jsonl", events, is_a_subagents=False)]
    return [(past.line, one.followed) for past, one in replay(parts, {"rule": validated(check)}, TASKS)]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([("Bash", COMMIT, "ok", "[main 1234567] Add a husky hook")], [(2, False)]),
        ([("Bash", COMMIT, "denied", "")], []),
        ([("Bash", COMMIT, "error", "nothing to commit")], []),
        ([("Bash", f"{COMMIT} && git push", "error", "[main 1234567] x\nrejected")], [(2, False)]),
        ([("Bash", COMMIT, "ok", "tests..........Passed\n[main 1234567] x")], [(2, None)]),
        ([("Task", "", "ok", ""), ("Bash", COMMIT, "ok", "")], [(3, None)]),
    ],
)
def test_replaying_a_commit(calls, expected):
    assert replayed(BEFORE_COMMIT, ("Edit", "a.go", "ok", ""), *calls) == expected


def test_an_edit_that_fails_for_want_of_reading_is_one_breach():
    calls = [("Edit", "a", "error", ""), ("Read", "a", "ok", ""), ("Edit", "a", "ok", ""), ("Write", "b", "ok", "")]
    assert replayed(READ_FIRST, *calls) == [(1, False)]
    assert replayed(READ_FIRST, calls[2]) == [(1, None)]


def test_a_failed_patch_whose_first_file_was_read_is_unclear():
    assert replayed(READ_FIRST, ("Read", "a", "ok", ""), ("apply_patch", "a", "error", "")) == [(2, None)]


@pytest.mark.parametrize(
    ("required", "ran", "is_followed"),
    [
        ("go test -tags=slow ./cart/slow/...", "make test", True),
        ("go test -tags=slow ./cart/slow/...", "go test -race -tags=slow ./cart/slow/", True),
        ("go test -tags=slow ./cart/slow/...", "go test -tags=slow ./carton/...", False),
        ("go test -tags=slow ./cart/slow/...", "go test -tags=slow -run One ./...", False),
        ("pytest tests/unit", "pytest -q", True),
        ("pytest tests/unit", "pytest tests", True),
        ("pytest tests/unit", "pytest test_one.py", False),
        ("pytest tests/unit", "pytest tests/unit/test_one.py", False),
    ],
)
def test_a_wider_run_includes_a_narrower_one(required, ran, is_followed):
    check = {"shape": "required_runs", "runs": [required], "before": "commit"}
    assert verdicts(check, edit(), ran, COMMIT) == [is_followed]


@pytest.mark.parametrize(("added", "removed", "is_followed"), [("// Why", "// How", True), ("// Why", "f()", False)])
def test_an_edit_of_comments_calls_for_no_new_run(added, removed, is_followed):
    assert verdicts(BEFORE_COMMIT, edit(), "make all", edit(added=added, removed=removed), COMMIT) == [is_followed]
