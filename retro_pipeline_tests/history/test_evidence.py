"""What a transcript's tool calls show."""

import pytest

from retro_pipeline.core.diagnosis.client_messages.claude_code import ERROR_MESSAGES
from retro_pipeline.core.diagnosis.signatures import diagnose
from retro_pipeline.records.policy import Policy
from retro_pipeline.simulation.transcript import UNREAD, Transcript
from retro_pipeline_tests.core.diagnosis.recorded import printed
from retro_pipeline_tests.helpers.project import START
from retro_pipeline_tests.helpers.transcripts import judged

LINT_OUTPUT = "Exit code 1\nsrc/a.py:3:1: F401 `os` imported but unused\nFound 1 error."
CLIPPY = "cargo clippy -- -D warnings"
ACTIONS = {
    "edit": lambda one: one.call("Edit", "/shop/a.py"),
    "docs": lambda one: one.call("Edit", "/shop/README.md"),
    "read": lambda one: one.call("Read", "/shop/a.py"),
    "unread": lambda one: one.call("Edit", "/shop/a.py", UNREAD, is_error=True),
    "pass": lambda one: one.run_tests(passed=True),
    "fail": lambda one: one.run_tests(passed=False),
    "piped-fail": lambda one: one.call("Bash", "pytest | tail -3", "1 failed, 3 passed"),
    "commit": lambda one: one.call("Bash", "git commit -m x", "[main 1a2b3c4] x"),
    "lint-fail": lambda one: one.call("Bash", "uv run ruff check", LINT_OUTPUT, is_error=True),
    "lint-pass": lambda one: one.call("Bash", "uv run ruff check", "All checks passed!"),
    "old-lint": lambda one: one.call("Bash", "ruff check", LINT_OUTPUT.replace("a.py", "old.py"), is_error=True),
    "other-pass": lambda one: one.call("Bash", "pytest tests/test_other.py", "3 passed"),
    "same-pass": lambda one: one.call("Bash", "pytest tests/test_shop.py", "3 passed"),
    "sed": lambda one: one.call("Bash", "sed -i 's/a/b/' src/cart.py"),
    "build": lambda one: one.call("Bash", "go build ./..."),
    "sed-fail": lambda one: one.call("Bash", "sed -Ei s/a/b/ a.py && pytest", "1 failed", is_error=True),
    "sed-docs": lambda one: one.call("Bash", "sed -i.bak s/a/b/ README.md; git diff | tee changes.diff"),
    "scratch": lambda one: one.call("Bash", "cat > /tmp/try.py <<E\nprint()\nE"),
    "no-match": lambda one: one.call("Bash", "grep -r needle src | head", "Exit code 1", is_error=True),
    "hidden": lambda one: one.call("Bash", "pytest | grep -c cart", "3"),
    "two-suites": lambda one: one.call("Bash", "pytest a; echo e=$?; pytest b; echo e=$?", "e=1\ne=0"),
    "stashed": lambda one: one.call("Bash", "git stash; pytest; echo e=$?; git stash pop; pytest", "e=1"),
    "slow": lambda one: one.call("Bash", "pytest", "Exit code 143\nCommand timed out after 2m 0s", is_error=True),
    "missing": lambda one: one.call("Bash", "pytest 2>&1 | tail", "zsh: command not found: pytest"),
    "offline": lambda one: one.call("Bash", "cargo clippy", failure("cargo clippy", "could_not_run"), is_error=True),
    "clippy": lambda one: one.call(
        "Bash", CLIPPY, failure(CLIPPY, "lint_findings").replace("lib.rs", "a.py"), is_error=True
    ),
    "no-compile": lambda one: one.call("Bash", "mvn -o test | tail -40", printed("mvn -o test", "compile_error")),
    "patch": lambda one: one.call("Bash", "git apply fix.patch"),
    "guess": lambda one: one.call("Read", "/shop/setup.cfg", "File does not exist.", is_error=True),
}


def failure(command, verdict):
    return f"Exit code 101\n{printed(command, verdict)}"


@pytest.fixture
def record_of(tmp_path):
    def read(story):
        transcript = Transcript("s", START).prompt("Fix the cart")
        for action in story.split():
            ACTIONS[action](transcript)
        return judged(transcript.write(tmp_path))

    return read


@pytest.mark.parametrize(
    ("story", "outcome", "verification"),
    [
        ("read", "unknown", None),
        ("pass", "unknown", "passed"),
        ("edit", "unknown", "not_run"),
        ("edit commit", "success", "not_run"),
        ("edit fail edit pass", "success", "passed"),
        ("edit pass docs", "success", "passed"),
        ("edit pass edit", "unknown", "changed_since"),
        ("edit pass lint-fail", "partial", "passed"),
        ("edit pass old-lint", "success", "passed"),
        ("edit pass sed", "unknown", "changed_since"),
        ("edit fail edit build", "unknown", "changed_since"),
        ("edit pass edit build", "success", "changed_since"),
        ("edit fail build", "failure", "failed"),
        ("edit build", "success", "passed"),
        ("sed-fail", "failure", "failed"),
        ("edit pass sed-docs", "success", "passed"),
        ("edit pass scratch", "success", "passed"),
        ("lint-fail edit lint-pass", "success", "not_run"),
        ("edit fail other-pass", "failure", "failed"),
        ("edit fail edit same-pass", "success", "passed"),
        ("edit fail", "failure", "failed"),
        ("edit piped-fail", "failure", "failed"),
        ("edit pass hidden", "unknown", "unknown"),
        ("edit hidden build", "unknown", "unknown"),
        ("edit hidden commit", "success", "unknown"),
        ("edit hidden pass", "success", "passed"),
        ("edit fail hidden", "failure", "failed"),
        ("edit fail edit hidden commit", "unknown", "unknown"),
        ("edit two-suites", "failure", "failed"),
        ("edit stashed", "success", "passed"),
        ("edit build slow", "unknown", "unknown"),
        ("edit missing", "unknown", "not_run"),
        ("edit pass offline", "success", "passed"),
        ("edit pass patch", "unknown", "changed_since"),
    ],
)
def test_an_outcome_is_inferred_only_from_evidence(story, outcome, verification, record_of):
    record = record_of(story)
    assert (record.outcome, record.verification) == (outcome, verification)


@pytest.mark.parametrize(
    ("story", "signatures"),
    [
        ("fail edit fail edit pass", []),
        ("no-match", []),
        ("edit old-lint", []),
        ("lint-fail edit lint-fail edit lint-pass", []),
        ("edit lint-fail edit lint-pass", ["lint|ruff check"]),
        ("edit fail", ["abandoned_check"]),
        ("edit clippy", ["lint|cargo clippy"]),
        ("edit no-compile edit pass", ["broken_build"]),
        ("edit slow missing", ["command_timeout", "command_not_found|pytest"]),
        ("guess unread read edit", ["guessed_path", "edit_before_read"]),
    ],
)
def test_ordinary_work_is_no_failure(story, signatures, record_of):
    assert [failure.signature for failure in record_of(story).failures] == signatures


def test_a_failure_has_its_line_its_cost_and_what_ended_it(record_of):
    unread, lint, guess = record_of("unread read edit lint-fail guess").failures
    assert (unread.line, unread.retries, unread.recovery) == (3, 2, "read the file and made the edit again")
    assert (lint.details, guess.details) == (["F401"], ["setup.cfg"])


def test_habits_are_noted_where_there_was_an_edit(record_of):
    assert record_of("read").habits == {}
    assert record_of("read edit").habits == {"read before editing": True, "planned first": False}
    assert not record_of("unread read edit").habits["read before editing"]


def test_a_signature_drops_paths_numbers_and_hashes_but_not_the_command():
    def signature(command, output):
        return diagnose("Bash", command, output, ERROR_MESSAGES).signature

    one = signature("cd /a && deploy x", "Exit code 1\nError: cannot lock /a/b.lock after 30s (3fa9c01)")
    assert one == signature("deploy y", "Exit code 2\nError: cannot lock /c/d.lock after 5s (77be412)")
    assert one != signature("deploy y", "Exit code 1\nError: permission denied")
    assert signature("deploy", "Exit code 1") != signature("backup", "Exit code 1")


@pytest.mark.parametrize(
    "command",
    [
        "docker compose exec -T web pytest",
        "./scripts/test.sh",
        "make check",
        "python manage.py test shop",
        "node --test",
        "npx playwright test",
        "cd api && go test ./...",
    ],
)
def test_common_test_commands_are_known_also_in_a_project_under_tmp(command, tmp_path):
    transcript = Transcript("s", START, cwd="/tmp/shop").prompt("Fix the cart").call("Edit", "/tmp/shop/a.py")
    transcript.call("Bash", command, "Exit code 1\nAssertionError: 4 != 9\n1 failed", is_error=True)
    record = judged(transcript.write(tmp_path))
    assert (record.outcome, [failure.signature for failure in record.failures]) == ("failure", ["abandoned_check"])


def test_the_projects_scripts_and_its_policy_name_checks(tmp_path):
    path = Transcript("s", START).prompt("Fix it").call("Edit", "/shop/a.py").call("Bash", "make qa").write(tmp_path)
    assert judged(path).verification == "not_run"
    assert judged(path, policy=Policy(checks={"test": "make qa"})).verification == "passed"
    (tmp_path / "Makefile").write_text("qa:\n\tpytest\n")
    assert judged(path).verification == "passed"


@pytest.mark.parametrize(("command", "verification"), [("tsc", "passed"), ("tsc | head", "unknown")])
def test_an_unread_output_in_the_background_is_not_silence(command, verification, tmp_path):
    transcript = Transcript("s", START).prompt("Fix it").call("Edit", "/shop/a.ts")
    transcript.call("Bash", command, "Command running in background with ID: t7")
    transcript.prompt("<task-notification><task-id>t7</task-id><status>completed</status></task-notification>")
    assert judged(transcript.write(tmp_path)).verification == verification


@pytest.mark.parametrize(("between", "how"), [("sed", "changed the code and ran it again"), ("read", "ran it again")])
def test_an_edit_by_shell_counts_as_what_mended_a_check(record_of, between, how):
    assert [one.recovery for one in record_of(f"edit lint-fail {between} lint-pass").failures] == [how]
