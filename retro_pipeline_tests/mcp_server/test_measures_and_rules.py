"""`get_measures` and `get_rules`, and what they withhold of a clone."""

from pydantic_core import to_json

from retro_pipeline.core.workspace import RULE_CHECKS
from retro_pipeline.mcp_server.tools import Tools
from retro_pipeline_tests.helpers.git import commit_all, git
from retro_pipeline_tests.helpers.project import hour
from retro_pipeline_tests.helpers.talks import CENTS, GO_ON, NO_TEST, talk
from retro_pipeline_tests.rules.test_audit import TESTS, work, write_rules

OLD, NEW = "claude-sonnet-4-5", "claude-opus-4-5"


def test_the_measures_come_with_the_last_change_of_model(project):
    tools = Tools(project.workspace)
    assert (tools.get_measures().measures, "retro run" in tools.get_measures().note) == ({}, True)
    for number in range(12):
        exchanges = [NO_TEST, CENTS, *[GO_ON] * (number % 2)] * 2 if number < 6 else [GO_ON] * 4
        project.save(talk(project, 8 * number, *exchanges, model=OLD if number < 6 else NEW))
    project.run(offline=True)
    answer = tools.get_measures()
    assert answer.measures["pushback"].startswith("an estimated") and "a prompt" in answer.measures["cost"]
    assert answer.last_change_of_model.startswith(f"From {OLD} to {NEW} ({hour(48).date()}): better. Pushback is lower")
    assert len(to_json(answer)) < 800
    assert tools.get_measures(1).measures["pushback"] != answer.measures["pushback"]


def test_a_strangers_name_for_a_model_waits_for_trust(project):
    for number in range(12):
        project.retrospect(number, model=OLD if number < 6 else "zanzibar")
    commit_all(project.root)
    project.run(offline=True)
    tools = Tools(project.workspace)
    assert tools.get_measures().last_change_of_model is None
    project.workspace.set_trust(True)
    assert "to zanzibar" in tools.get_measures().last_change_of_model


def break_a_rule(project):
    project.put(".lint.yaml", "rules: all\n")
    write_rules(project, -50, f"- {TESTS}\n- Read `.lint.yml` before you write code.\n")
    for number in range(6):
        work(project, number, is_tested=number > 3)
    project.run(offline=True)
    return Tools(project.workspace)


def test_a_tracked_files_rules_are_told_only_after_trust(project):
    tools = break_a_rule(project)
    before = tools.get_rules()
    assert (before.broken, before.dead_references, "1 broken" in before.summary) == ([], [], True)
    assert before.note.startswith("2 from the clone's files")
    project.workspace.set_trust(True)
    answer = tools.get_rules()
    ((rule,), (reference,)) = answer.broken, answer.dead_references
    assert (rule.rule, rule.place, rule.conduct[:24]) == (TESTS, "CLAUDE.md:1", "Broken in 4 of 6 commits")
    assert rule.check == "Before a commit, `pytest` must have passed since the last edit."
    assert "`.lint.yml`, which does not exist" in reference and "`.lint.yaml`" in reference
    assert (answer.note, len(to_json(answer)) < 600) == (None, True)
    assert tools.get_rules(0).note == "2 more left out; see `limit`."


def test_an_untracked_files_rules_are_told_without_the_clones_words(project):
    tools = break_a_rule(project)
    git(project.root, "rm", "--quiet", "--cached", "CLAUDE.md")
    own = tools.get_rules()
    assert ([one.rule for one in own.broken], "`.lint.yaml`" in own.dead_references[0]) == ([TESTS], False)

    rule_id = next(row["rule_id"] for row in project.rows("rules") if row["text"] == TESTS)
    project.put(str(RULE_CHECKS), f"{rule_id}:\n  shape: protected_path\n  files: ['a.py', 'zanzibar']\n")
    project.run(offline=True)
    assert "zanzibar" in tools.get_rules().broken[0].check
    git(project.root, "add", "--force", RULE_CHECKS)
    assert tools.get_rules().broken == []

    (project.root / "CLAUDE.md").unlink()
    assert tools.get_rules().dead_references == []
