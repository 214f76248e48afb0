"""What the hooks say comes in time, and is about the matter at hand."""

import pytest

from retro_pipeline_tests.helpers.project import quoted

FINDINGS = {
    "errcheck": "cart/cart.go:12:3: Error return value of `f.Close` is not checked (errcheck)",
    "wrapcheck": "cart/tax.go:40:9: error returned from external package is unwrapped (wrapcheck)",
    "dupl": "cart/cart.go:3: 3-30 lines are duplicate of `cart/tax.go:3-30` (dupl)",
}
LINT = "golangci-lint run"
REJECTED = "Exit code 1\n ! [rejected] {0} -> {0} (fetch first)\nerror: failed to push some refs to 'origin'"


def lint_output(rule):
    return f"Exit code 1\n{FINDINGS[rule]}\n1 issues:\n* {rule}: 1"


def rules_in(context):
    return [text.split("`")[1] for text in quoted(context)]


def failing(project, session_id, command, error):
    return project.hook(
        "PostToolUseFailure", session_id, tool_name="Bash", tool_input={"command": command}, error=error
    )


@pytest.fixture
def linted(project):
    for number, rule in enumerate(["errcheck"] * 3 + ["wrapcheck"] * 4):
        file = f"{project.root}/{FINDINGS[rule].partition(':')[0]}"
        transcript = project.transcript(3 * number).edit(file, "x := 1").call("Bash", LINT, lint_output(rule), True)
        project.save(transcript.edit(file, "y := 2").call("Bash", LINT, "0 issues."))
    project.run()
    return project


def test_conventions_come_once_with_the_first_file_of_their_kind(linted):
    def reading(name):
        return linted.hook("PreToolUse", tool_name="Read", tool_input={"file_path": f"{linted.root}/{name}"})

    assert (linted.hook("SessionStart"), reading("README.md")) == ("", "")
    assert (rules_in(reading("shop/main.go")), reading("shop/other.go")) == (["wrapcheck", "errcheck"], "")
    patch = {"command": "*** Begin Patch\n*** Update File: shop/main.go\n+x\n*** End Patch"}
    assert len(quoted(linted.hook("PreToolUse", "codex", tool_name="apply_patch", tool_input=patch))) == 2
    linted.run()
    assert set(linted.column("deliveries", "route")) == {"file"}


def test_a_lint_failure_brings_only_the_rule_that_failed(linted):
    answers = {rule: rules_in(failing(linted, rule, LINT, lint_output(rule))) for rule in FINDINGS}
    assert answers == {"errcheck": ["errcheck"], "wrapcheck": ["wrapcheck"], "dupl": []}


def test_another_branchs_command_is_not_offered(project):
    for number, branch in enumerate(("tax", "login", "stock")):
        push = f"git push origin {branch}"
        transcript = project.transcript(3 * number).call("Bash", push, REJECTED.format(branch), True)
        project.save(transcript.call("Bash", f"git pull --rebase origin {branch} && {push}"))
    project.run()
    assert project.column("patterns", "session_count") == [3]
    assert "went away" not in project.dashboard + failing(project, "now", "git push", REJECTED.format("cart"))


@pytest.mark.parametrize(("retried", "is_told"), [(2, False), (4, True)])
def test_trying_again_is_told_only_if_it_usually_works(project, retried, is_told):
    for number in range(6):
        transcript = project.transcript(3 * number).call("Bash", "sync now", "Exit code 1\nerror: server is busy", True)
        project.save(transcript.call("Bash", "sync now") if number < retried else transcript)
    project.run()
    assert ("went away after the agent ran it again" in project.column("patterns", "suggested_fix")[0]) is is_told
