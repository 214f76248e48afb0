"""From a rule file with a git history, and sessions before and since, to what a person is told."""

from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace

import pytest

from retro_pipeline.core.rule_checks.definition import MOMENTS, validated
from retro_pipeline.records.rules import AuditedRule, WrittenRule
from retro_pipeline.reports.queries.rules import sort_rules
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.rules.wording import describe_unloaded, occasions
from retro_pipeline_tests.helpers.git import git
from retro_pipeline_tests.helpers.project import hour, up_to
from retro_pipeline_tests.helpers.talks import talk

TESTS = "Run `pytest` before every commit."
VAGUE = "Keep the database tidy."
DRAFT = "{}:\n  shape: protected_path\n  files: ['db/**']\n"


def write_rules(project, number, text, name="CLAUDE.md"):
    project.put(name, text)
    git(project.root, "init", "--quiet")
    git(project.root, "add", name)
    git(project.root, "commit", "--quiet", "--message", "Rules", at=hour(number))


def work(project, number, is_tested, file="a.py"):
    transcript = project.transcript(number).edit(f"{project.root}/{file}", f"total = price * {number}")
    if is_tested:
        transcript.run_tests(True)
    project.save(transcript.call("Bash", "git commit -m change", "[main 1a2b3c4] change").reply("Done."))


def rule_of(project, text):
    return next(row for row in project.rows("rules") if row["text"] == text)


@pytest.fixture
def history(project):
    """Eight untested commits, then the rule, then twelve of which two are untested."""
    write_rules(project, -50, f"- {VAGUE}\n")
    write_rules(project, 50, f"- {VAGUE}\n- {TESTS}\n")
    for number in (*range(8), *range(60, 72)):
        work(project, number, is_tested=number > 61, file="db/schema.py" if number == 70 else "a.py")
    project.run()
    return project


def test_a_rule_is_judged_before_and_since_in_every_view(history):
    rule = rule_of(history, TESTS)
    figures = [rule[name] for name in ("verdict", "broken", "occasions", "broken_before", "occasions_before", "effect")]
    assert (figures, rule_of(history, VAGUE)["verdict"]) == (["broken", 2, 12, 8, 8, "helped"], "not_checkable")
    told = "2 of 12 commits since it was written (2026-01-07), by 2 of 12 sessions; before, broken in 8 of 8. It helped"
    listing, page = (
        history.retro("rules").stdout,
        history.workspace.dashboard.with_name("report.html").read_text("utf-8"),
    )
    assert [told in " ".join(text.split()) for text in (listing, history.dashboard, page)] == [True] * 3
    assert VAGUE not in listing
    audit = history.retro("audit", rule["rule_id"]).stdout
    assert [f"s{number:03d}.jsonl:4" in audit for number in (60, 61, 62)] == [True, True, False]
    (finding,) = history.rows("rule_findings")
    assert (finding["kind"], sorted(finding["session_ids"])) == ("broken", ["s060", "s061"])


def test_a_draft_is_replayed_and_counts_only_once_accepted(history, tmp_path):
    (draft := tmp_path / "draft.yaml").write_text(DRAFT.format(rule_of(history, VAGUE)["rule_id"]), "utf-8")
    before = history.files()
    shown = history.retro("rules", "--draft", draft).stdout
    assert ("s070.jsonl:2" in shown, "Nothing was changed" in shown, history.files() == before) == (True, True, True)
    history.retro("rules", "--draft", draft, "--yes")
    rule = rule_of(history, VAGUE)
    assert (rule["check_source"], rule["broken"], rule["occasions"]) == ("written", 1, 20)


def test_a_check_can_be_turned_off_and_a_bad_one_costs_no_other(history, caplog):
    tests, vague = (rule_of(history, text)["rule_id"] for text in (TESTS, VAGUE))
    history.put(".claude/meta/rule-checks.yaml", f"{tests}: none\n{vague}: {{shape: protected_path}}\nrule-1: none\n")
    history.run()
    assert history.column("rules", "verdict") == ["not_checkable"] * 2
    assert "protected_path needs `files`" in caplog.text and "no rule has the id rule-1." in caplog.text


def test_a_rule_that_starts_being_broken_raises_an_alert(project):
    write_rules(project, -50, TESTS)
    for number in range(15):
        work(project, number, is_tested=True)
    assert [one for one in project.run().alerts if TESTS in one.message] == []
    for number in range(15, 20):
        work(project, number, is_tested=False)
    (alert,) = (one for one in project.run().alerts if TESTS in one.message)
    assert {*alert.session_ids} <= {f"s{number:03d}" for number in range(15, 20)} and alert.session_ids


def test_a_file_that_the_agent_never_loads_is_a_finding_and_judges_no_session(project):
    write_rules(project, -50, "See AGENTS.md.")
    write_rules(project, -49, TESTS, "AGENTS.md")
    project.put("skills/react/SKILL.md", "A skill.")
    write_rules(project, -48, "Never use classes.", "skills/react/AGENTS.md")
    for number in range(3):
        work(project, number, is_tested=False)
    project.run()
    assert [(row["path"], row["not_loaded_by"], row["occasions"]) for row in project.rows("rules")] == [
        ("AGENTS.md", ["claude-code"], 0)
    ]
    assert "Add the line `@AGENTS.md` to CLAUDE.md" in project.dashboard


def test_the_first_screen_names_the_proposal_that_mends_a_dead_path(project):
    write_rules(project, -51, "linters: all\n", ".golangci.yaml")
    write_rules(project, -50, "Read `.golangci.yml` before writing Go.")
    for number in range(3):
        project.save(
            project.transcript(number).call("Read", f"{project.root}/.golangci.yml", "File does not exist.", True)
        )
    project.run()
    (proposal,) = project.proposals()
    assert f"Mend the line: `retro approve {proposal['id']}`" in project.dashboard


def test_sessions_between_a_rules_branch_and_its_merge_are_not_judged(project):
    write_rules(project, -50, f"- {VAGUE}\n")
    git(project.root, "switch", "--quiet", "--create", "rules")
    write_rules(project, 10, f"- {VAGUE}\n- {TESTS}\n")
    git(project.root, "switch", "--quiet", "-")
    git(project.root, "merge", "--quiet", "--no-ff", "--no-edit", "rules", at=hour(20))
    for number in (5, 15, 25):
        work(project, number, is_tested=False)
    project.run()
    assert [(row["session_id"], row["in_force"]) for row in project.rows("rule_checks")] == [
        ("s005", False),
        ("s025", True),
    ]
    assert datetime.fromisoformat(rule_of(project, TESTS)["since"]) == hour(10)


def test_each_moment_has_its_word():
    rules = (SimpleNamespace(check={"before": [moment]}) for moment in MOMENTS)
    assert [occasions(rule, 2) for rule in rules] == ["2 commits", "2 pushes", "2 pull requests", "2 endings"]


def test_codex_is_not_given_the_end_of_a_long_file(project):
    write_rules(project, -50, f"{VAGUE}\n\n```\n" + "filler\n" * 5000 + f"```\n\n{TESTS}\n", "AGENTS.md")
    project.run()
    with project.store() as store:
        readers = {one.text: one.wordings[-1].agents for one in store.select(WrittenRule)}
        rules = [replace(one, not_loaded_by=["codex"] * (one.text == TESTS)) for one in store.select(AuditedRule)]
    assert readers == {VAGUE: ["claude-code", "codex"], TESTS: ["claude-code"]}
    (unloaded,) = sort_rules(rules, []).unloaded
    assert describe_unloaded(*unloaded).endswith("first 32 KiB of AGENTS.md, and so misses 1 rule.")


def test_a_check_is_read_as_people_type_it():
    typed = {
        "shape": "Required-Runs",
        "runs": "cargo test, cargo clippy",
        "before": "Commit, push",
        "files": "src\\*.rs",
    }
    assert [*validated(typed).values()][1:] == [["cargo test", "cargo clippy"], ["commit", "push"], ["src/*.rs"]]
    assert validated({"shape": "added_text", "must_not_have": "f(a, b)"})["must_not_have"] == ["f(a, b)"]
    with pytest.raises(ValueError, match="must be different"):
        validated({"shape": "action_order", "first": "edit", "then": "edit"})


def test_a_description_is_no_rule():
    described = [
        "Enables fast builds, review gates and more.",
        "`QUIET` - Skip the prompts",
        "Review tools - `src/review`",
    ]
    ordered = ["Keep commits small.", "Tests must be quick.", "`dist/` - never touch it"]
    text = "".join(f"- {one}\n" for one in (*described, *ordered)) + "\n| Name | Use case |\n| --- | --- |\n"
    assert [one.text for one in parse_instructions(text, "CLAUDE.md") if one.is_rule] == ordered


def test_a_rule_that_loses_its_check_shows_as_still_enforced(history):
    history.decide("approve", next(row["id"] for row in history.rows("proposals") if TESTS in row["title"]))
    history.put(".claude/meta/rule-checks.yaml", f"{rule_of(history, TESTS)['rule_id']}: none\n")
    history.run()
    assert "Hooks enforce its earlier one until you `retro undo` that." in history.dashboard


def test_a_repeated_ask_becomes_a_rule_with_a_check(project):
    for number in range(6):
        project.save(talk(project, 3 * number, ("You forgot to run the tests, and now they fail", "Sorry.")))
    project.run()
    project.decide("approve", next(row["id"] for row in project.proposals() if "Run `pytest`" in row["text"]))
    assert project.column("rules", "check") == [{"shape": "required_runs", "runs": ["pytest"], "before": ["finish"]}]


def test_a_pasted_file_with_no_break_spaces_gives_the_same_rules(project):
    project.put("CLAUDE.md", "## Before every commit\n\n```sh\nmake test\n```\n".replace(" ", "\xa0"))
    project.run(up_to("written_rules"))
    assert project.column("written_rules", "text") == ["Before every commit: run `make test`"]


@pytest.mark.slow
def test_approving_an_enforcement_says_that_no_hook_is_installed(history):
    proposal = next(row for row in history.rows("proposals") if TESTS in row["title"])
    assert "Not yet in force" in history.retro("approve", proposal["id"]).stdout


def test_the_audit_of_a_new_rule_shows_the_breaches_from_before_it(project):
    write_rules(project, 50, f"- {TESTS}\n")
    for number in range(3):
        work(project, number, is_tested=number == 0)
    project.run()
    audit = project.retro("audit", rule_of(project, TESTS)["rule_id"]).stdout
    assert "before, broken in 2 of 3 commits" in audit and audit.count("(before the rule)") == 2
