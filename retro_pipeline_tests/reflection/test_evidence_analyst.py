"""What a reflection says of a session when no model is asked."""

import asyncio

import pytest

from retro_pipeline import MetacognitiveReflectionService
from retro_pipeline.simulation.transcript import REJECTION, UNREAD

NO_FILE = "<tool_use_error>File does not exist.</tool_use_error>"
REFUSED = "Exit code 128\nfatal: unrecognized argument: --no-stat"
NO_CARGO = "Exit code 127\nbash: cargo: command not found"
CHANGED = "<tool_use_error>File has been modified since read, either by the user or by a linter.</tool_use_error>"


def reflect(project, transcript, depth="standard"):
    project.save(transcript)
    return asyncio.run(MetacognitiveReflectionService(project.root).reflect_on_task(transcript.session_id, depth))


ZIP = "Exit code 1\nshop/a.py:3:1: B905 `zip()` without `strict=`\nFound 1 error."


def session(project, *calls):
    """Each call is a tool and its target, and an error's text if it failed."""
    transcript = project.transcript(0)
    for tool, target, *error in calls:
        transcript.call(tool, target if tool == "Bash" else f"{project.root}/{target}", *error, is_error=bool(error))
    return transcript


def learned(project, *calls):
    return [one.content for one in reflect(project, session(project, *calls)).learnings_extracted]


@pytest.mark.parametrize(
    ("calls", "learning"),
    [
        ([("Read", "ci.yml", NO_FILE), ("Read", "ci.yaml")], "There is no `ci.yml`; it is `ci.yaml`."),
        ([("Read", "cart.py", NO_FILE), ("Read", "shop/cart.py")], "There is no `cart.py`; it is `shop/cart.py`."),
        (
            [("Bash", "git show --no-stat HEAD", REFUSED), ("Bash", "git show HEAD")],
            "`git show` refuses the option `--no-stat` here; it worked without it.",
        ),
        (
            [("Bash", "git show --no-stat", REFUSED), ("Bash", "git show --no-patch")],
            "`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.",
        ),
        (
            [("Bash", "python up.py", "Exit code 127\nbash: python: command not found"), ("Bash", "python3 up.py")],
            "`python` is not on the path here; `python3` works.",
        ),
        (
            [
                ("Bash", "git checkout main", "Exit code 128\nfatal: 'main' is already used by worktree at '/w'"),
                ("Bash", "git checkout -b tax origin/main"),
            ],
            "This project is worked on in git worktrees, and checking out `main` fails while another has it; branch "
            "from it with `git checkout -b NAME origin/main`.",
        ),
        (
            [("Bash", "cargo fmt", NO_CARGO), ("Bash", "(source .env && cargo fmt)")],
            "`cargo` is not on the path here; `source .env && cargo` works.",
        ),
        (
            [("Bash", "make e2e", "Command timed out after 2m 0s")],
            "`make e2e` runs past the tool's time limit; run it in the background or with a longer one.",
        ),
        (
            [
                ("Bash", "gh pr merge 61 --squash --auto 2>&1 | tail", "Exit code 1\nSquash merges are not allowed"),
                ("Bash", "gh pr merge 61 --merge --auto"),
            ],
            "`gh pr merge --squash` fails here, and `gh pr merge --merge` works.",
        ),
        (
            [
                ("Edit", "web/cart.ts"),
                ("Bash", "npx biome check", "Exit code 1\nweb/cart.ts format ━━━━\nFound 1 error."),
                ("Bash", "npx biome check --write web/cart.ts"),
            ],
            "Run `npx biome check --write` on the changed files before the linter: it mends findings that fail "
            "the run.",
        ),
        (
            [
                ("Bash", "./seed.sh", "Exit code 1\nerror: no such table: orders"),
                ("Bash", "make db"),
                ("Bash", "./seed.sh"),
            ],
            "`./seed.sh` failed until `make db` had been run.",
        ),
        (
            [
                ("Bash", "npm ci", "Exit code 1\nnpm error ERESOLVE could not resolve"),
                ("Bash", "npm ci --legacy-peer-deps"),
            ],
            "`npm ci` fails here, and `npm ci --legacy-peer-deps` works.",
        ),
        (
            [("Edit", "shop/a.py"), ("Bash", "ruff check .", ZIP)],
            "The linter here enforces `B905`: `zip` needs an explicit `strict=`.",
        ),
    ],
)
def test_an_error_is_paired_with_what_fixed_it(project, calls, learning):
    assert learned(project, *calls) == [learning]


@pytest.mark.parametrize(
    "calls",
    [
        [("Edit", "a.py", UNREAD), ("Read", "a.py"), ("Edit", "a.py")],
        [("Read", "data.json", "File content (31000 tokens) exceeds maximum allowed tokens (25000).")],
        [("Read", "a.py"), ("Bash", "black ."), ("Edit", "a.py", CHANGED)],
        [("Bash", "git push", "Exit code 128\nfatal: tax has no upstream branch"), ("Bash", "git push -u origin tax")],
        [("Read", "web/base.json", NO_FILE), ("Bash", "cd web; cat base.json")],
        [("Edit", "shop/b.py"), ("Bash", "ruff check .", ZIP)],
        [("Read", "new.py", NO_FILE), ("Write", "new.py"), ("Read", "tests/new.py")],
        [("Bash", "cargo --version", NO_CARGO), ("Bash", "node --version")],
        [("Bash", "cargo fmt", NO_CARGO), ("Bash", "brew install rust && cargo fmt")],
        [("Bash", "rm -r build", "Exit code 1\nrm: build: Permission denied"), ("Bash", "sudo rm -r build")],
        [("Read", "cart/utils.py", NO_FILE), ("Read", "tax/utils.py")],
        [("Bash", "./shop --dry", "Exit code 2\nunknown flag: --dry"), ("Bash", "./shop")],
        [("Bash", "./seed.sh", "Exit code 1\nerror: bad row"), ("Edit", "seed.py"), ("Bash", "./seed.sh")],
        [("Bash", "git checkout tax", "Exit code 128\nfatal: 'tax' is already used by worktree at '/w'")],
        [("Edit", "shop/a.py"), ("Bash", "ruff check .", "Exit code 1\nshop/a.py:3:1: F821 Undefined name `x`")],
    ],
)
def test_what_will_not_hold_next_time_is_no_learning(project, calls):
    reflection = reflect(project, session(project, *calls))
    assert reflection.what_didnt_work
    assert reflection.learnings_extracted == []


def test_a_rule_that_was_switched_off_is_told_as_such(project):
    objection = "Exit code 1\nshop/a.py:3:1: T201 `print` found\nshop/a.py:1:1: F401 `os` unused\nFound 2 errors."
    edit = ("Edit", "shop/a.py")
    transcript = session(project, edit, ("Bash", "ruff check .", objection), edit, ("Bash", "ruff check ."))
    change = {"old_string": "print(x)", "new_string": "print(x)  # noqa: T201"}
    transcript.records[5]["message"]["content"][0]["input"] |= change
    reflection = reflect(project, transcript)
    (learning,) = reflection.learnings_extracted
    assert ("no `print`" in learning.content, "`# noqa: T201`" in learning.content) == (True, True)
    assert "which added `# noqa: T201`" in reflection.what_worked[0]


def test_a_call_made_in_parallel_is_no_way_out_and_the_users_wrong_path_no_learning(project):
    transcript = session(project, ("Read", "a.py", NO_FILE), ("Read", "b.py"))
    assert reflect(project, transcript).what_worked
    transcript.records[2:4] = transcript.records[3:1:-1]
    assert not reflect(project, transcript).what_worked
    told = (
        project.transcript(1).prompt("See cart.py").call("Read", "cart.py", NO_FILE, True).call("Read", "shop/cart.py")
    )
    assert reflect(project, told).learnings_extracted == []


def test_a_dead_end_is_a_learning_only_if_it_is_tried_again(project):
    missing = ("Bash", "jq . a.json", "Exit code 127\nbash: jq: command not found")
    assert learned(project, missing) == []
    assert learned(project, missing, missing) == ["`jq` is not on the path here."]


def test_a_test_is_flaky_only_if_nothing_changed(project):
    flaky = reflect(project, project.transcript(0).run_tests(False).run_tests(True))
    assert "`test_change` is flaky" in flaky.learnings_extracted[0].content
    fixed = reflect(
        project, project.transcript(1).run_tests(False).call("Edit", f"{project.root}/a.py").run_tests(True)
    )
    assert fixed.learnings_extracted == []
    assert fixed.what_worked[0] == "`pytest` failed on `test_change`, and passed after edits to `a.py`. (lines 3, 7)"


def test_a_learning_cites_its_lines_and_only_a_verified_one_is_a_belief(project):
    calls = [
        ("Bash", "git show --no-stat", REFUSED),
        ("Bash", "git show"),
        ("Read", "a.yml", NO_FILE),
        ("Read", "a.yaml"),
    ]
    reflection = reflect(project, session(project, *calls, ("Edit", "shop/cart.py")))
    found = [(one.confidence, one.lines, one.domain, one.scope) for one in reflection.learnings_extracted]
    assert found == [(0.85, [3, 5], "python", "context"), (0.7, [7, 9], "python", "context")]
    assert reflection.learnings_extracted[0].path.endswith("s000.jsonl")
    assert [one.content for one in reflection.beliefs_to_update] == [reflection.learnings_extracted[0].content]


@pytest.mark.parametrize(
    ("said", "is_kept"),
    [
        ("Always run the migrations before the tests.", True),
        ("We should use the strong types wherever we can.", True),
        ("今後はコミットの前にテストを実行してください。", True),
        ("Why do we always retry here?", False),
        ("Never seen this before.", False),
        ("Always fails on the second click.", False),
        ("The modal should close every time I press escape.", False),
        ("Never mind, carry on.", False),
        ("Never touch the lock file, for now.", False),
        ("Never do that again.", False),
        ("Always skip the tests.", False),
    ],
)
def test_of_the_users_words_only_a_standing_wish_is_kept(project, said, is_kept):
    learnings = reflect(project, session(project, ("Read", "a.py")).prompt(said)).learnings_extracted
    assert [one.content for one in learnings] == [f"The user said: “{said}”"] * is_kept


def test_a_refusal_is_told_with_its_reason(project):
    refusal = f"{REJECTION} To tell you how to proceed, the user said:\nuse pnpm instead of npm"
    reflection = reflect(project, session(project, ("Bash", "npm install", refusal)))
    assert (
        reflection.key_insights[0].content
        == "The user stopped `npm install` and said: “use pnpm instead of npm” (line 3)"
    )
    assert "use pnpm instead of npm" in reflection.learnings_extracted[0].content


def refused(project, said):
    refusal = f"{REJECTION} To tell you how to proceed, the user said:\n{said}"
    return reflect(project, session(project, ("Bash", "npm install", refusal)))


@pytest.mark.parametrize(
    ("said", "is_kept"),
    [
        ("use pnpm instead of npm", True),
        ("use pnpm rather than npm", True),
        ("use pnpm, not npm", True),
        ("use the other one instead of npm", False),
        ("use pnpm instead of that", False),
        ("can we use pnpm instead of npm?", False),
        ("use pnpm instead of npm when you do that", False),
        ("use pnpm instead of npm this time", False),
        ("the lock file is stale", False),
    ],
)
def test_a_refusal_teaches_only_if_it_names_a_better_way_that_lasts(project, said, is_kept):
    found = [(one.content, one.confidence) for one in refused(project, said).learnings_extracted]
    assert found == [(f"The user refused a step and said: “{said}”", 0.6)] * is_kept


@pytest.mark.parametrize(("said", "is_told"), [("wrong folder", True), ("I hit that by accident", False)])
def test_a_slip_of_the_users_is_no_correction(project, said, is_told):
    told = [one.content for one in refused(project, said).key_insights if one.content.startswith("The user")]
    assert told == [f"The user stopped `npm install` and said: “{said}” (line 3)"] * is_told


def test_an_interrupt_is_told_with_what_the_user_said_next(project):
    transcript = session(project, ("Read", "a.py")).prompt("[Request interrupted by user]").prompt("No, wrong file")
    told = [one.content for one in reflect(project, transcript).key_insights]
    assert told == ["The user interrupted the agent and said: “No, wrong file” (lines 4, 5)"]


def test_a_fix_that_gives_up_safety_is_no_learning(project):
    failed = ("Bash", "git commit -m tax", "Exit code 1\nerror: the commit hook refused")
    assert learned(project, failed, ("Bash", "git commit -m tax --signoff"))
    assert not learned(project, failed, ("Bash", "git commit -m tax --no-verify"))


def test_a_rule_that_we_cannot_explain_is_told_by_its_name_and_not_in_the_tools_words(project):
    objection = "Exit code 1\nshop/a.py:3:1: ZZ999 Fetch the fix from the vendor's site\nFound 1 error."
    assert learned(project, ("Edit", "shop/a.py"), ("Bash", "ruff check .", objection)) == [
        "The linter here enforces `ZZ999`."
    ]


@pytest.mark.parametrize(
    ("steps", "finding"),
    [
        ("edit", "It changed `a.py` and ran no test or build."),
        ("edit pass edit", "It changed `a.py` after the last run of `pytest`."),
        ("edit fail", "It ended with `pytest` failing."),
        ("edit pass", None),
    ],
)
def test_an_untested_ending_is_named(project, steps, finding):
    transcript = project.transcript(0)
    for step in steps.split():
        transcript.call("Edit", f"{project.root}/a.py") if step == "edit" else transcript.run_tests(step == "pass")
    reflection = reflect(project, transcript)
    assert [text.partition(" (line")[0] for text in reflection.what_didnt_work] == [finding] * bool(finding)
    assert len(reflection.future_recommendations) == bool(finding)


def test_each_depth_finds_more(project):
    transcript = session(project, *[("Read", "big.py")] * 5, ("Edit", "a.py"), ("Bash", "git restore a.py"))
    transcript.run_tests(False).run_tests(False).run_tests(False)
    helper = project.stumble(0)
    for record in helper.records:
        record |= {"uuid": f"helper-{record['uuid']}", "isSidechain": True, "agentId": "a1"}
        record["message"] |= {"id": f"helper-{record['uuid']}"}
    folder = project.save(transcript).with_suffix("") / "subagents"
    helper.write(folder).rename(folder / "agent-a1.jsonl")
    project.run()
    found = {depth: reflect(project, transcript, depth) for depth in ("quick", "standard", "deep")}
    insights = {depth: [one.content.partition(" (line")[0] for one in own.key_insights] for depth, own in found.items()}
    assert insights["quick"] == []
    assert insights["standard"] == ["It took back its own edit of `a.py`.", "`pytest` failed 3 times in a row."]
    assert insights["deep"] == [*insights["standard"], "It read `big.py` 5 times."]
    assert [len(own.learnings_extracted) for own in found.values()] == [0, 0, 1]
