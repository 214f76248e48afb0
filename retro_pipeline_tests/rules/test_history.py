"""Each rule's id, dates and wordings, against the real git."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from retro_pipeline.engine.checkpoint import Checkpoint
from retro_pipeline.engine.run import open_run
from retro_pipeline.records.bookkeeping import Progress
from retro_pipeline.records.proposals import Instruction
from retro_pipeline.records.rules import WrittenRule
from retro_pipeline.rules import commits
from retro_pipeline.rules.rewording import rewordings
from retro_pipeline.rules.statements import Statement
from retro_pipeline.rules.steps import instructions, written_rules
from retro_pipeline_tests.helpers.git import git
from retro_pipeline_tests.helpers.project import Project, hour

TESTS, REWORDED = "Run the tests before committing.", "Always run the unit tests before committing."
PNPM, SMALL = "Use pnpm, not npm.", "Keep commits small."
CLAUDE, BOTH = ["claude-code"], ["claude-code", "codex"]


@pytest.fixture
def repository(project):
    git(project.root, "init", "--quiet", "--initial-branch", "main")
    return project


def listed(*texts):
    return "".join(f"- {text}\n" for text in texts)


def commit(project, number, *texts, name="CLAUDE.md"):
    project.put(name, listed(*texts))
    git(project.root, "add", "--all")
    git(project.root, "commit", "--quiet", "--message", "Change", "--date", hour(number).isoformat(), at=hour(99))


def edit(project, name, *texts):
    """Returns the time of the edit, which is later than any run so far."""
    at = datetime.now(UTC).replace(microsecond=0) + timedelta(minutes=1)
    os.utime(project.put(name, listed(*texts)), (at.timestamp(), at.timestamp()))
    return at


def rules(project):
    """Runs the two steps alone, and returns the rows by their text."""
    with open_run(project.workspace) as run:
        is_first = not run.store.versions()
        for step in (instructions, written_rules):
            progress = Progress(step=step.name, unit=None)
            step.compute(run, Checkpoint(run.store, progress, [], is_first, is_current=False))
        return {one.text: one for one in run.store.select(WrittenRule)}


def in_force(project):
    with project.store() as store:
        return dict(store.values(Instruction, "text in_force_after"))


def spans(found):
    return {text: (one.since, one.until) for text, one in found.items()}


def clone(project, *options):
    git(project.root, "clone", "--quiet", *options, project.root.as_uri(), project.root.with_name("clone"))
    return Project(project.root.with_name("clone"))


def test_a_rule_keeps_its_id_when_it_is_reworded_moved_or_its_file_renamed(repository):
    commit(repository, 1, TESTS, PNPM, "The shop has a cart.")
    first = rules(repository)[TESTS]
    commit(repository, 2, SMALL, REWORDED)
    rules(repository)
    repository.put("CLAUDE.md", listed(SMALL))
    commit(repository, 3, REWORDED, name=".claude/rules/tests.md")
    git(repository.root, "mv", "CLAUDE.md", "AGENTS.md")
    commit(repository, 4, name="notes.txt")
    found = rules(repository)
    assert spans(found) == {REWORDED: (hour(1), None), SMALL: (hour(2), None), PNPM: (hour(1), hour(2))}
    assert (found[REWORDED].rule_id, found[REWORDED].path) == (first.rule_id, ".claude/rules/tests.md")
    assert [(one.since, one.text) for one in found[REWORDED].wordings] == [(hour(1), TESTS), (hour(2), REWORDED)]
    assert [(one.since, one.agents) for one in found[SMALL].wordings] == [(hour(2), CLAUDE), (hour(4), BOTH)]
    assert [text for text, one in found.items() if not one.instruction_id] == [PNPM]
    assert in_force(repository) == {REWORDED: hour(2), SMALL: hour(2)}
    assert rules(clone(repository)) == found


@pytest.mark.parametrize(
    ("old", "new", "is_one"),
    [
        (TESTS, "Run the test suite before every commit.", True),
        ("Never edit `.golangci.yml` by hand.", "Never edit `.golangci.yaml` by hand.", True),
        ("Never push to main.", "Do not push directly to main.", True),
        (TESTS, "Run the linter before committing.", False),
        (PNPM, "Use npm, not pnpm.", False),
        ("Always use npm to install packages.", "Always use pnpm to install packages.", False),
        ("Always squash commits before merging.", "Never squash commits before merging.", False),
        (
            "Never edit the generated files in `api/v1` by hand.",
            "Never edit the generated files in `api/v2` by hand.",
            False,
        ),
        ("Run the unit tests before pushing a branch.", "Run the browser tests before pushing a branch.", False),
    ],
)
def test_a_rewording_is_told_from_another_rule(old, new, is_one):
    before, after = ([Statement(text, True, None, "project", (), (), "CLAUDE.md", 1)] for text in (old, new))
    assert list(rewordings(before, after)) == [(0, 0)] * is_one


def test_a_rule_that_is_put_back_was_loaded_by_nobody_meanwhile(repository):
    for number, texts in enumerate([(TESTS, PNPM), (PNPM,), (TESTS, PNPM)]):
        commit(repository, number, *texts)
    wordings = rules(repository)[TESTS].wordings
    assert [(one.since, one.agents) for one in wordings] == [(hour(0), CLAUDE), (hour(1), []), (hour(2), CLAUDE)]
    assert in_force(repository) == {TESTS: hour(2), PNPM: hour(0)}


def test_a_merged_change_dates_from_its_own_commit_and_only_new_commits_are_read(repository, monkeypatch):
    commit(repository, 1, TESTS, PNPM)
    git(repository.root, "checkout", "--quiet", "-b", "topic")
    commit(repository, 2, REWORDED)
    git(repository.root, "checkout", "--quiet", "main")
    commit(repository, 3, SMALL, name=".claude/rules/git.md")
    rules(repository)
    git(repository.root, "merge", "--quiet", "--no-edit", "topic", at=hour(9))
    read, changes = [], commits._changes
    monkeypatch.setattr(commits, "_changes", lambda *given: read.extend(given[2]) or changes(*given))
    found = rules(repository)
    assert [one.authored_at for one in read] == [hour(2).timestamp(), hour(9).timestamp()]
    assert spans(found) == {REWORDED: (hour(1), None), PNPM: (hour(1), hour(2)), SMALL: (hour(3), None)}
    assert found[REWORDED].wordings[-1].since == hour(2)
    assert rules(clone(repository)) == found


def test_commits_to_other_files_have_no_older_commit_read_again(repository, monkeypatch):
    commit(repository, 1, TESTS, "@notes.md")
    commit(repository, 2, PNPM, name="notes.md")
    before, sizes, read = rules(repository), [], commits.read_commits
    monkeypatch.setattr(commits, "read_commits", lambda *a, **k: sizes.append(len(found := read(*a, **k))) or found)
    commit(repository, 3, SMALL, name="README.md")
    assert (rules(repository), sizes) == (before, [1])
    commit(repository, 4, SMALL, name="notes.md")
    assert spans(rules(repository))[SMALL] == (hour(4), None)


def test_a_shallow_clones_first_commit_dates_nothing_until_it_is_deepened(repository):
    for count in (1, 2, 3):
        commit(repository, count, *(TESTS, PNPM, SMALL)[:count])
    shallow = clone(repository, "--depth", "2")
    assert {text: one.since for text, one in rules(shallow).items()} == {TESTS: None, PNPM: None, SMALL: hour(3)}
    git(shallow.root, "fetch", "--quiet", "--unshallow")
    assert {text: one.since for text, one in rules(shallow).items()} == {TESTS: hour(1), PNPM: hour(2), SMALL: hour(3)}


def test_a_partial_clone_dates_nothing_by_versions_that_it_lacks(repository):
    commit(repository, 1, TESTS)
    commit(repository, 2, TESTS, PNPM)
    git(repository.root, "config", "uploadpack.allowFilter", "true")
    assert spans(rules(clone(repository, "--filter=blob:none"))) == {TESTS: (None, None), PNPM: (None, None)}


def test_uncommitted_changes_date_from_when_they_were_seen(repository):
    commit(repository, 1, TESTS, PNPM)
    repository.put("CLAUDE.local.md", listed("Answer in English."))
    first = rules(repository)
    at = edit(repository, "CLAUDE.md", REWORDED, SMALL)
    found = rules(repository)
    assert spans(found) == {
        "Answer in English.": (None, None), REWORDED: (hour(1), None), PNPM: (hour(1), at), SMALL: (at, None),
    }  # fmt: skip
    assert (found[REWORDED].rule_id, found[REWORDED].wordings[-1].since) == (first[TESTS].rule_id, at)
    git(repository.root, "commit", "--quiet", "--all", "--message", "Change", at=at + timedelta(days=1))
    assert (rules(repository)[SMALL], rules(repository)[REWORDED]) == (found[SMALL], found[REWORDED])
    assert rules(clone(repository))[SMALL].rule_id == found[SMALL].rule_id


def test_another_branchs_rules_go_with_it(repository):
    commit(repository, 1, TESTS)
    git(repository.root, "checkout", "--quiet", "-b", "topic")
    commit(repository, 2, REWORDED, PNPM)
    on_topic = rules(repository)
    git(repository.root, "checkout", "--quiet", "main")
    assert spans(rules(repository)) == {TESTS: (hour(1), None)}
    git(repository.root, "checkout", "--quiet", "topic")
    assert rules(repository) == on_topic


def test_an_import_holds_from_when_it_is_imported(repository):
    commit(repository, 1, TESTS, name="docs/testing.md")
    commit(repository, 2, PNPM, name="AGENTS.md")
    commit(repository, 3, "@docs/testing.md")
    commit(repository, 4, TESTS, SMALL, name="docs/testing.md")
    found = rules(repository)
    assert (found[TESTS].since, found[SMALL].since) == (hour(3), hour(4))
    assert [(one.since, one.agents) for one in found[PNPM].wordings] == [(hour(2), BOTH), (hour(3), ["codex"])]


def test_other_line_ends_are_no_change_and_an_unreadable_file_keeps_its_rules(repository, caplog):
    commit(repository, 1, TESTS)
    first = rules(repository)
    repository.put("CLAUDE.md", f"\ufeff- {TESTS}\r\n")
    commit(repository, 2, name="notes.txt")
    assert rules(repository) == first
    (repository.root / "CLAUDE.md").write_bytes(b"- Caf\xe9 au lait\n")
    commit(repository, 3, "A note", name="notes.txt")
    assert rules(repository) == first
    assert "CLAUDE.md cannot be read, so its rules are as they were: line 1: not UTF-8" in caplog.text
    commit(repository, 4, TESTS)
    assert rules(repository) == first


def test_the_users_file_and_nested_ones_have_a_history_but_no_instructions(project):
    project.put("web/CLAUDE.md", listed(PNPM))
    project.put("../claude-home/CLAUDE.md", listed(TESTS, SMALL))
    first = rules(project)
    at = edit(project, "../claude-home/CLAUDE.md", REWORDED)
    found = rules(project)
    assert spans(found) == {PNPM: (None, None), REWORDED: (None, None), SMALL: (None, at)}
    assert (found[REWORDED].rule_id, found[REWORDED].origin) == (first[TESTS].rule_id, "user")
    assert (found[PNPM].applies_to, in_force(project)) == (["web/**"], {})


def test_only_the_constraints_that_the_policy_states_are_rules(repository):
    repository.set_policy("version: 2\n")
    commit(repository, 1, name="notes.txt")
    assert rules(repository) == {}
    repository.set_policy("intent:\n  constraints:\n    - Simple over clever\n    - Never force-push\n")
    commit(repository, 2, name="notes.txt")
    lines = {"Simple over clever": 3, "Never force-push": 4}
    assert {
        (one.text, one.line, one.origin, one.is_rule, one.since, *one.wordings[0].agents)
        for one in rules(repository).values()
    } == {(text, line, "policy", True, hour(2), *BOTH) for text, line in lines.items()}


def test_a_project_in_a_folder_of_the_repository(repository):
    commit(repository, 1, PNPM)
    commit(repository, 2, TESTS, name="api/CLAUDE.md")
    found = rules(Project(repository.root / "api"))
    assert [(one.text, one.path, one.since) for one in found.values()] == [(TESTS, "CLAUDE.md", hour(2))]


def test_a_run_with_nothing_changed_reads_no_history_and_writes_nothing(repository, monkeypatch):
    commit(repository, 1, TESTS)
    first = rules(repository)
    with repository.store() as store:
        versions = store.versions()
    monkeypatch.delattr(commits, "read_commits")
    assert rules(repository) == first
    with repository.store() as store:
        assert store.versions() == versions
