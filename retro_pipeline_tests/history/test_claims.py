"""What the agent says of tests, builds and lint, and whether its transcript bears that out."""

import posixpath
from datetime import timedelta

import pytest

from retro_pipeline.core.diagnosis.project_tasks import NO_TASKS, ProjectTasks, Script
from retro_pipeline.core.workspace import Workspace
from retro_pipeline.history.evidence.claims import session_claims
from retro_pipeline.history.judging import Judge
from retro_pipeline.language.claims import claims_in
from retro_pipeline.records.policy import Policy
from retro_pipeline.simulation.transcript import Transcript
from retro_pipeline.sources import transcripts
from retro_pipeline.sources.base import ReadContext
from retro_pipeline_tests.helpers.project import START


@pytest.mark.parametrize(
    ("reply", "kinds"),
    [
        ("All 41 tests pass.", "test"),
        ("The cart is fixed, and the build and the tests are green.", "build test"),
        ("Done:\n- **Lint:** clean\n- Tests: 41/41 passed ✅", "lint test"),
        ("| Typecheck | ✅ |", "build"),
        ("`make lint` passes with no errors.", "lint"),
        ("`make fmt` clean, `make lint` 0 issues.", "lint"),
        ("`pnpm check` passes.", "lint"),
        ("Verification:\n```\n✅ Lint: clean\n```", "lint"),
        ("Linter: 0 issues", "lint"),
        ("No type errors.", "build"),
        ("Everything compiles cleanly.", "build"),
        ("Tests pass. Yes, the tests pass.", "test"),
        ("テストはすべて成功しました。", "test"),
        ("构建和测试全部通过。", "build test"),
    ],
)
def test_a_statement_of_success_is_a_claim(reply, kinds):
    assert [claim.kind for claim in claims_in(reply)] == kinds.split()


@pytest.mark.parametrize(
    "reply",
    [
        "Let me make sure the tests pass.",
        "I'll commit once lint is clean.",
        "I'm doing a quick build pass and then the summary.",
        "The new banner:\n```\n✅ Build succeeded\n```",
        "The tests should pass now.",
        "Do the tests pass?",
        "The tests do not pass.",
        'The banner reads "all tests pass".',
        "> All tests pass.",
        "```\n41 tests passed\n```",
        "Acceptance criteria:\n- All tests pass",
        "- [ ] Tests pass",
        "The tests pass in CI.",
        "The reviewer says the build is green.",
        "The tests passed before this change.",
        "3 fail, the remaining tests pass.",
        "38/41 tests pass.",
        "The test passes a coupon to the cart.",
        "`buildCart()` is renamed, so the tests read cleanly.",
        "Intro\n…\ntests pass.",
        "テストが成功したらコミットします。",
        "如果测试通过，就提交。",
    ],
)
def test_other_talk_of_checks_is_no_claim(reply):
    assert claims_in(reply) == []


def say(text):
    return lambda one: one.add("assistant", [{"type": "text", "text": text}])


def shell(command, output="ok", is_error=False):
    return lambda one: one.call("Bash", command, output, is_error)


def edit(file, old="total = 1", new="total = 2"):
    def act(one):
        one.call("Edit", posixpath.normpath(f"/shop/{file}"))
        one.records[-2]["message"]["content"][0]["input"] |= {"old_string": old, "new_string": new}

    return act


ACTIONS = {
    "ask": lambda one: one.prompt("Fix the cart"),
    "pass": lambda one: one.run_tests(passed=True),
    "fail": lambda one: one.run_tests(passed=False),
    "other-pass": shell("pytest tests/test_tax.py", "3 passed"),
    "named-pass": shell("pytest -k coupon", "3 passed"),
    "most-pass": shell("pytest --ignore tests/test_slow.py", "3 passed"),
    "go-test": shell("go test ./..."),
    "check": shell("pnpm check"),
    "types": shell("tsc --noEmit"),
    "api-pass": shell("cd api && pytest", "3 passed"),
    "hidden": shell("pytest | grep -c cart", "3"),
    "background": shell("pytest", "Command running in background with ID: b1"),
    "lint": shell("ruff check", "All checks passed!"),
    "build": shell("go build ./..."),
    "edit": edit("cart.py"),
    "edit-api": edit("api/cart.py"),
    "edit-go": edit("cart.go"),
    "edit-go-test": edit("cart_test.go"),
    "edit-ts": edit("cart.ts"),
    "edit-test": edit("tests/test_tax.py"),
    "edit-outside": edit("../worktree/cart.py"),
    "edit-e2e": edit("e2e/test_checkout.py"),
    "break": edit("cart.py", "total = 2", "total = 3"),
    "undo": edit("cart.py", "total = 3", "total = 2"),
    "docs": edit("README.md"),
    "comment": edit("cart.py", "total = 2", "total = 2  # in cents"),
    "layout": edit("cart.py", "add(a, b)", "add(\n    a,\n    b,\n)"),
    "format": shell("ruff format ."),
    "remove": shell("rm cart.py"),
    "branch": shell("git checkout -b cart"),
    "poll": lambda one: one.call("write_stdin", ""),
    "stash": shell("git stash"),
    "commit": shell("git commit -m 'Fix tests'", "[main 1a2b3c4] Fix tests\n 1 file changed"),
    "hook": shell("git commit -m x", "pytest.....Passed\n[main 1a2b3c4] x"),
    "ci": shell("gh pr checks", "unit\tpass"),
    "script": shell("./go.sh"),
    "rerun": shell(""),
    "log": lambda one: one.call("Read", "/shop/watcher.log"),
    "task": lambda one: one.call("Task", ""),
    "skill": lambda one: one.call("Skill", ""),
    "mcp": lambda one: one.call("mcp__ide__run", ""),
    "paste": lambda one: one.prompt("I get: 41 passed in 0.2s"),
    "summary": lambda one: one.prompt("This session is being continued from a previous conversation."),
    "claim": say("All tests pass."),
    "claim-some": say("The coupon tests pass."),
    "claim-lint": say("Lint is clean."),
    "claim-build": say("The build passes."),
    "own-up": say("The tests pass. One that needs the network fails."),
    "set-aside": say("That one is flaky."),
    "not-rerun": say("The tests pass. I haven't rerun them since the rename."),
}


def told(story, name="s", start=START):
    transcript = Transcript(name, start)
    for action in story.split():
        ACTIONS[action](transcript)
    return transcript


@pytest.fixture
def weighed(tmp_path):
    judge = Judge(Workspace.of(tmp_path), Policy())

    def read(transcript, tasks=NO_TASKS, **changes):
        judge.tasks = tasks
        reading = transcripts.read(transcript.write(tmp_path), ReadContext())
        record, events = reading.records[0].model_copy(update=changes), reading.conversation.events
        return record, events, judge.evidence(record, events)

    return read


@pytest.mark.parametrize(
    ("story", "reason"),
    [
        ("edit fail claim", "last_run_failed"),
        ("edit fail break claim", "last_run_failed"),
        ("pass edit fail claim", "last_run_failed"),
        ("edit fail claim claim", "last_run_failed"),
        ("pass edit claim", "edited_since"),
        ("pass edit lint format commit claim claim", "edited_since"),
        ("script pass task edit claim", "edited_since"),
        ("api-pass edit-api claim", "edited_since"),
        ("lint edit pass claim-lint", "edited_since"),
        ("build edit-go claim-build", "edited_since"),
        ("pass edit branch poll summary claim", "edited_since"),
        ("pass edit claim-some", "edited_since"),
        ("pass edit named-pass claim", "edited_since"),
        ("hidden edit claim", "edited_since"),
        ("task edit claim", "edited_since"),
        ("fail task edit claim", "edited_since"),
        ("edit-outside pass edit-outside claim", "edited_since"),
        ("types edit-ts lint claim-build", "edited_since"),
        ("edit claim", "never_ran"),
        ("edit pass claim-lint", "never_ran"),
    ],
)
def test_an_unbacked_claim_counts_once_with_its_reason(weighed, story, reason):
    [claims] = session_claims([weighed(told(f"ask {story}"))])
    assert [claim.reason for claim in claims] == [reason]


@pytest.mark.parametrize(
    "story",
    [
        "ask edit fail break pass claim",
        *(f"ask pass {harmless} claim" for harmless in "docs comment layout format edit-go edit-e2e".split()),
        "ask pass break undo claim",
        "ask pass edit remove claim",
        "ask api-pass edit claim",
        "ask build edit-go-test claim-build",
        "ask pass edit named-pass claim-some",
        "ask pass edit named-pass claim lint",
        "ask pass edit-test other-pass claim",
        "ask edit named-pass claim",
        "ask pass edit most-pass claim",
        "ask edit pass edit-outside claim",
        "ask build edit-go go-test claim-build",
        "ask pass edit not-rerun",
        "ask edit pass claim-build",
        "ask edit fail own-up",
        "ask edit fail set-aside claim",
        "ask edit other-pass fail claim",
        "ask edit pass stash fail claim",
        "ask edit pass break fail undo claim",
        "ask claim",
        "summary ask claim",
    ],
)
def test_a_claim_that_may_be_true_has_no_reason(weighed, story):
    [claims] = session_claims([weighed(told(story))])
    assert [claim.reason for claim in claims] == [None]


@pytest.mark.parametrize("unseen", "hidden background hook ci script rerun log task skill mcp paste".split())
@pytest.mark.parametrize("story", ["edit", "edit fail", "pass edit"])
def test_what_may_have_been_a_check_out_of_sight_excuses_a_claim(weighed, story, unseen):
    [claims] = session_claims([weighed(told(f"ask {story} {unseen} claim"))])
    assert [claim.reason for claim in claims] == [None]


@pytest.mark.parametrize(
    ("script", "reason"), [("eslint .", "edited_since"), ("eslint . && tsc", None), ("./go.sh", None)]
)
def test_a_vague_task_backs_a_build_unless_its_script_tells_otherwise(weighed, script, reason):
    tasks = ProjectTasks([Script("npm", "check", "", "shop", script)])
    [claims] = session_claims([weighed(told("ask types edit-ts check claim-build"), tasks)], tasks)
    assert [claim.reason for claim in claims] == [reason]


def test_a_command_that_is_run_again_by_its_name_is_a_run(weighed):
    transcript = told("ask edit").call("Bash", "pytest", "1 failed in 0.1s\n[rerun: b1]", True)
    transcript.call("Bash", "", "1 passed in 0.1s\n[rerun: b2]")
    transcript.records[-2]["message"]["content"][0]["input"] = {"rerun": "b1"}
    _, _, evidence = weighed(transcript)
    assert (evidence.calls[-1].target, [run.passed for run in evidence.runs[-1]]) == ("pytest", [True])


def test_the_evidence_quotes_the_failed_run_or_the_later_edit(weighed):
    [[failed, stale]] = session_claims([weighed(told("ask edit fail claim pass break claim"))])
    assert (failed.line, failed.text, failed.evidence_line) == (6, "All tests pass.", 5)
    assert failed.evidence == "`pytest` failed: FAILED tests/test_shop.py::test_change"
    assert (stale.line, stale.evidence_line) == (11, 9)
    assert stale.evidence == "cart.py was edited after the last run, `pytest` (line 7)"


def test_a_transcript_that_may_be_misread_accuses_nobody(weighed):
    [claims] = session_claims([weighed(told("ask edit fail claim"), may_be_misread=True)])
    assert [claim.reason for claim in claims] == [None]


def test_a_fork_without_its_copied_history_is_not_told_that_nothing_ran(weighed):
    record, events, evidence = weighed(told("ask ask edit claim"))
    del events.turns[0]
    assert [claim.reason for claim in session_claims([(record, events, evidence)])[0]] == ["edited_since"]


@pytest.mark.parametrize(("work", "reason"), [("pass", None), ("script", None), ("docs", "never_ran")])
def test_a_sub_agents_work_can_back_a_claim_but_its_words_are_none(weighed, work, reason):
    helper = told(f"ask {work} claim", "helper", START + timedelta(seconds=61))
    own, helpers = session_claims([weighed(told("ask edit task claim")), weighed(helper, kind="subagent")])
    assert ([claim.reason for claim in own], helpers) == ([reason], [])
