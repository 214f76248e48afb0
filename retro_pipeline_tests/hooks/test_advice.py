"""What the hooks say comes in time, and is about the matter at hand."""

import subprocess
from collections import Counter

import pytest

from retro_pipeline_tests.helpers.project import quoted, run_with_higher_versions
from retro_pipeline_tests.helpers.talks import talk

FINDINGS = {
    "errcheck": "cart/cart.go:12:3: Error return value of `f.Close` is not checked (errcheck)",
    "wrapcheck": "cart/tax.go:40:9: error returned from external package is unwrapped (wrapcheck)",
    "G304": "cart/cart.go:9:2: G304: Potential file inclusion via variable (gosec)",
    "G306": "cart/cart.go:9:2: G306: Expect WriteFile permissions to be 0600 or less (gosec)",
    "noctx": "cart/cart_test.go:5:2: os/exec.Command must not be called (noctx)",
    "dupl": "cart/cart.go:3: 3-30 lines are duplicate of `cart/tax.go:3-30` (dupl)",
}
LINT = "golangci-lint run"
REJECTED = "Exit code 1\n ! [rejected] {0} -> {0} (fetch first)\nerror: failed to push some refs to 'origin'"


def lint_output(rule):
    return f"Exit code 1\n{FINDINGS[rule]}\n1 issues:\n* {FINDINGS[rule].rpartition('(')[2][:-1]}: 1"


def rules_in(context):
    return [text.split("`")[1] for text in quoted(context)]


def failing(project, session_id, command, error):
    return project.hook(
        "PostToolUseFailure", session_id, tool_name="Bash", tool_input={"command": command}, error=error
    )


def about_to(project, tool, name, session_id="now", **fields):
    given = {"file_path": f"{project.root}/{name}"}
    return project.hook("PreToolUse", session_id, tool_name=tool, tool_input=given, **fields)


def break_rules(project, rules, first=0, command=LINT):
    """One session for each rule, which breaks it and mends that; for None, one whose lint run passes."""
    for number, rule in enumerate(rules, first):
        file = f"{project.root}/{FINDINGS[rule or 'errcheck'].partition(':')[0]}"
        transcript = project.transcript(3 * number).edit(file, "x := 1")
        if rule:
            transcript.call("Bash", command, lint_output(rule), True).edit(file, "y := 2")
        project.save(transcript.call("Bash", command, "0 issues."))


def only_read(project, numbers):
    for number in numbers:
        project.save(project.transcript(3 * number).call("Read", f"{project.root}/cart/cart.go"))


@pytest.fixture
def linted(project):
    break_rules(project, ["errcheck"] * 3 + ["wrapcheck"] * 4)
    project.run()
    return project


def test_conventions_come_once_with_the_first_file_of_their_kind(linted):
    def reading(name):
        return about_to(linted, "Read", name)

    assert (linted.hook("SessionStart"), reading("README.md")) == ("", "")
    assert (rules_in(reading("shop/main.go")), reading("shop/other.go")) == (["wrapcheck", "errcheck"], "")
    patch = {"command": "*** Begin Patch\n*** Update File: shop/main.go\n+x\n*** End Patch"}
    assert len(quoted(linted.hook("PreToolUse", "codex", tool_name="apply_patch", tool_input=patch))) == 2
    linted.run()
    assert set(linted.column("deliveries", "route")) == {"file"}


def test_a_reading_brings_them_only_where_an_edit_is_likely_to_follow(linted):
    planning = about_to(linted, "Read", "a.go", permission_mode="plan")
    assert (planning, about_to(linted, "Read", "a.go", agent_type="Explore")) == ("", "")
    assert about_to(linted, "Edit", "../another-repository/a.go") == ""
    only_read(linted, range(7, 12))
    linted.run()
    assert (about_to(linted, "Read", "a.go"), len(quoted(about_to(linted, "Edit", "a.go")))) == ("", 2)


def test_tests_have_conventions_of_their_own_and_a_rare_rule_is_no_message_by_itself(project):
    break_rules(project, ["wrapcheck", "noctx"] * 4)
    project.run()
    assert rules_in(about_to(project, "Edit", "shop/tax_test.go")) == ["noctx"]
    only_read(project, range(8, 58))
    break_rules(project, ["dupl"] * 3, first=58)
    project.run()
    assert rules_in(about_to(project, "Edit", "tax.go", "one")) == ["wrapcheck", "dupl"]
    project.retro("retire", next(row["lesson_id"] for row in project.rows("lessons") if "wrapcheck" in row["text"]))
    assert about_to(project, "Edit", "tax.go", "other") == ""


def test_a_repeated_ask_comes_with_the_first_edit_and_ends_when_it_is_a_rule(project):
    for number in range(6):
        project.save(talk(project, 3 * number, ("You forgot to run the tests, and now they fail", "Sorry.")))
    project.run()
    assert (project.hook("SessionStart"), about_to(project, "Edit", "notes.md")) == ("", "")
    assert about_to(project, "Edit", "tax.py").endswith("done, without being asked.” Here that is `pytest`.")
    (proposal,) = project.proposals()
    project.decide("approve", proposal["id"])
    project.run()
    assert (project.column("lessons", "state"), about_to(project, "Edit", "tax.py", "later")) == (["rule"], "")


@pytest.mark.parametrize(("others", "opens_a_session"), [(3, True), (20, False)])
def test_the_way_round_a_rare_error_waits_for_that_error(project, others, opens_a_session):
    only_read(project, range(others))
    missing = "Exit code 127\nbash: python: command not found"
    for number in range(others, others + 3):
        transcript = project.transcript(3 * number).call("Bash", "python up.py", missing, True)
        project.save(transcript.call("Bash", "python3 up.py"))
    project.run()
    assert ("`python3` works" in project.hook("SessionStart")) is opens_a_session
    assert "`python3` works" in failing(project, "other", "python down.py", missing)


def test_the_application_rate_comes_from_what_later_sessions_did(linted):
    # A lesson is due from its third session on: errcheck in four of these, and wrapcheck in the last.
    break_rules(linted, [None, "errcheck", None, "dupl", "errcheck"], first=7)
    only_read(linted, [12])
    linted.save(linted.transcript(39).edit(f"{linted.root}/cart/cart.go", "z := 3"))  # it never ran the linter
    linted.run()
    rule = {row["lesson_id"]: row["text"].split("`")[1] for row in linted.rows("lessons")}
    judged = Counter((rule[row["lesson_id"]], row["followed"]) for row in linted.rows("lesson_occasions"))
    assert judged == {("errcheck", True): 7, ("errcheck", False): 2, ("wrapcheck", True): 5, ("wrapcheck", False): 1}
    assert "67% (6 of 9;" in linted.dashboard
    assert "Missed in 2 of 9 sessions" in linted.dashboard
    break_rules(linted, [None], first=14)
    linted.run()
    in_steps = linted.rows("lesson_occasions")
    assert (linted.work_done["lesson_occasions"], len(in_steps)) == (1, judged.total() + 2)
    run_with_higher_versions(linted, ["lesson_occasions"])
    assert linted.rows("lesson_occasions") == in_steps


def test_a_lesson_with_a_check_is_judged_by_that(project):
    project.learn(0, "Use `pnpm`, never `npm`.")
    for number, command in enumerate(("pnpm install", "npm install", "ls"), 1):
        project.save(project.transcript(3 * number).call("Bash", command))
    project.run()
    judged = [(row["session_id"], row["followed"], row["judged_by"]) for row in project.rows("lesson_occasions")]
    assert sorted(judged) == [("s003", True, "check"), ("s006", False, "check")]


def test_one_check_of_a_linter_does_not_answer_another(project):
    break_rules(project, ["G304"] * 3)
    project.run()
    answers = [bool(failing(project, rule, LINT, lint_output(rule))) for rule in ("G304", "G306")]
    assert answers == [True, False]


def test_a_lint_failure_brings_only_the_rule_that_failed(linted):
    answers = {
        rule: rules_in(failing(linted, rule, LINT, lint_output(rule))) for rule in ("errcheck", "wrapcheck", "dupl")
    }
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


def test_a_rules_name_in_a_path_or_a_quoted_line_is_no_failure_of_it(linted):
    output = "Exit code 1\ncmd/wrapcheck.go:3:1: `teh` is a misspelling (misspell)\n\tf() //nolint:errcheck\n1 issues:"
    assert failing(linted, "now", LINT, output) == ""


def test_compaction_brings_back_the_conventions_that_the_session_had(linted):
    assert linted.hook("SessionStart", "other", source="compact") == ""
    about_to(linted, "Edit", "a.go")
    assert rules_in(linted.hook("SessionStart", source="compact")) == ["wrapcheck", "errcheck"]


def test_a_file_is_known_in_a_worktree_and_through_a_link(linted, tmp_path):
    (tmp_path / "link").symlink_to(linted.root)
    given = {"file_path": f"{tmp_path}/link/a.go"}
    assert len(quoted(linted.hook("PreToolUse", "linked", tool_name="Edit", tool_input=given))) == 2
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ("init -q", "commit -q --allow-empty -m Start", "worktree add -q .claude/worktrees/fix_test"):
        subprocess.run(["git", *identity, *command.split()], cwd=linted.root, check=True)
    linted.run()
    assert len(quoted(about_to(linted, "Edit", ".claude/worktrees/fix_test/a.go"))) == 2


def test_a_rejected_lint_rule_does_not_return_under_another_command(linted):
    (proposal,) = linted.proposals()
    linted.decide("reject", proposal["id"])
    break_rules(linted, ["errcheck", "dupl"] * 6, first=7, command="make lint")
    linted.run()
    assert (len(linted.rows("patterns")), linted.proposals(), linted.proposals("held")) == (2, [], [])


def test_conventions_wait_while_the_agent_only_looks_or_touches_up(linted):
    def editing(session_id, lines):
        given = {"file_path": f"{linted.root}/a.go", "old_string": "x", "new_string": "y\n" * lines}
        return linted.hook("PreToolUse", session_id, tool_name="Edit", tool_input=given)

    for session_id in ("one", "other"):
        linted.hook("UserPromptSubmit", session_id, prompt="Why is the cart so slow?")
        assert (about_to(linted, "Read", "a.go", session_id), editing(session_id, 2)) == ("", "")
    for prompt in ("Add a cache to it", "Go on"):
        linted.hook("UserPromptSubmit", "one", prompt=prompt)
    assert (len(quoted(about_to(linted, "Read", "a.go", "one"))), len(quoted(editing("other", 5)))) == (2, 2)
    linted.run()
    assert len(linted.rows("deliveries")) == 4
