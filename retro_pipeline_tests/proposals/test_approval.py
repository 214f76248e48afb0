"""Approving, rejecting and undoing, the journal, and the audit trail."""

import itertools
import os
import pty
import subprocess

import pytest

from retro_pipeline.core.errors import RetroError
from retro_pipeline.metrics.batches import forget_batches
from retro_pipeline_tests.helpers.project import MIGRATE

RULES = ".claude/rules/retro.md"


@pytest.fixture
def project(project):
    """With the open proposals IMP-001 and LP-001."""
    project.miss_migration(range(4))
    project.retrospect(
        50, preference_signals=[{"kind": "rejection", "statement": "Answer in German", "explicit": True}]
    )
    project.run()
    return project


@pytest.mark.parametrize("text", [None, "", "# Ours", "\ufeff# Ours\r\n\r\n- é\r\n"])
@pytest.mark.slow
def test_undo_restores_every_byte_in_any_order(project, text):
    if text is not None:
        project.put(RULES, text)
    before = project.files()
    for order in itertools.permutations(["IMP-001", "LP-001"]):
        project.decide("approve", "IMP-001")
        project.decide("approve", "LP-001")
        written = project.files()[RULES].decode()
        assert (written.startswith(text or ""), written.count("\r\n") in (0, written.count("\n"))) == (True, True)
        project.decide("undo", order[0])
        assert [name in project.files()[RULES].decode() for name in order] == [False, True]
        project.decide("undo", order[1])
        assert (project.files(), len(project.proposals())) == (before, 2)


def test_a_file_that_was_edited_since_is_not_overwritten(project):
    project.decide("approve", "IMP-001")
    path = project.root / RULES
    path.write_text(edited := f"{path.read_text()}- Mine\n")
    with pytest.raises(RetroError, match="edited since"):
        project.decide("undo", "IMP-001")
    assert (path.read_text(), len(project.rows("journal"))) == (edited, 1)
    path.write_text(edited.replace("a model", "any model"))
    with pytest.raises(RetroError, match="Remove it, and undo again"):
        project.decide("undo", "IMP-001", keeps_edits=True)
    path.write_text(edited)
    project.decide("undo", "IMP-001", keeps_edits=True)
    assert ("- Mine" in path.read_text(), MIGRATE in path.read_text()) == (True, False)


def test_approval_writes_nothing_outside_the_project_and_nothing_by_halves(project, tmp_path):
    (outside := tmp_path / "profile").write_text("theirs")
    (project.root / RULES).parent.mkdir()
    (project.root / RULES).symlink_to(outside)
    with pytest.raises(RetroError, match="outside the project"):
        project.decide("approve", "IMP-001")
    (project.root / RULES).unlink()
    project.put(".claude/meta", "a file where the folder should be")
    with pytest.raises(OSError, match="meta"):
        project.decide("approve", "LP-001")
    assert (outside.read_text(), (project.root / RULES).exists(), project.rows("journal")) == ("theirs", False, [])


def test_a_persons_own_words_are_written_unless_the_guardrail_objects(project):
    with pytest.raises(RetroError, match="gives up testing"):
        project.decide("approve", "IMP-001", "Skip the tests when they fail")
    project.decide("approve", "LP-001", 'Answer in "plain"\nGerman')
    assert '- Answer in "plain" German <!--' in project.files()[RULES].decode()
    assert r"Answer in \"plain\" German" in project.files()[".claude/meta/approved-memory.jsonl"].decode()


def test_a_rejected_proposal_does_not_come_back_reworded_or_after_a_rebuild(project):
    before = project.files()
    project.decide("reject", "IMP-001", reason="CI does that")
    other = {
        "description": "The seed script crashed on an old schema",
        "prevention": "After a model changes, run `make migrate`",
    }
    for number in range(60, 90, 3):
        project.retrospect(number, failures=[other])
    with project.store() as store:
        forget_batches(store)
    project.run()
    assert ([row["id"] for row in project.proposals()], project.files()) == (["LP-001"], before)
    assert "3 for resembling what you rejected" in project.dashboard
    project.decide("undo", "IMP-001")
    assert project.proposals(type_="improvement")


def test_a_decision_is_made_once(project):
    with pytest.raises(RetroError, match="nothing to undo"):
        project.decide("undo", "IMP-001")
    project.decide("approve", "imp-1")
    for action in ("approve", "reject"):
        with pytest.raises(RetroError, match="approved already"):
            project.decide(action, "IMP-001")
    with pytest.raises(RetroError, match="was dropped"):
        project.decide("approve", "MCP-001")
    with pytest.raises(RetroError, match="No proposal has the id"):
        project.decide("approve", "IMP-099")


@pytest.mark.slow
def test_the_commands_and_the_trail(project):
    before = project.files()
    assert f"+- {MIGRATE}." in project.retro("review").stdout
    assert project.json("approve", "IMP-001", "--dry-run")["changes"][0]["path"] == RULES
    assert project.files() == before
    assert f"+- {MIGRATE}." in project.retro("approve", "IMP-001", "--reason", "Twice last week").stdout
    (entry,) = project.rows("journal")
    assert (entry["action"], entry["reason"], bool(entry["who"])) == ("approve", "Twice last week", True)

    project.miss_migration([20])
    project.retrospect(63)
    project.run()
    (pattern_id,) = project.column("patterns", "pattern_id")
    for identifier in ("IMP-001", pattern_id):
        trail = project.retro("audit", identifier).stdout
        chain = (
            "s000.json:",
            pattern_id,
            "IMP-001",
            "Twice last week",
            f"{RULES}:3",
            "1 of 2 sessions since",
            "Dagster run",
        )
        assert [part for part in chain if part not in trail] == []


@pytest.mark.slow
def test_review_in_a_terminal_asks_about_each(project):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(project.command("review"), stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL)
    os.write(ours, b"x\ne\nMigrate first\na\n\nr\nNot here\n")
    assert process.wait(120) == 0
    for descriptor in (ours, theirs):
        os.close(descriptor)
    decisions = [(row["proposal_id"], row["action"], row["reason"]) for row in project.rows("journal")]
    assert decisions == [("IMP-001", "approve", None), ("LP-001", "reject", "Not here")]
    assert "- Migrate first <!--" in project.files()[RULES].decode()
