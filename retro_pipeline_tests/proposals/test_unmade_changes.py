"""An approval never reports a change that it did not make."""

import json

import pytest

from retro_pipeline.cli.proposal_text import print_decision
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import TUNED_SETTINGS
from retro_pipeline.engine.run import open_run
from retro_pipeline.proposals.approval import decisions
from retro_pipeline.proposals.follow_up import since_approval
from retro_pipeline.records.decisions import JournalEntry
from retro_pipeline.records.proposals import Edit, Proposal

SET_RATE = Edit("set_setting", TUNED_SETTINGS.as_posix(), "experiments.holdout_rate", "0.3")


def stored(run, *edits):
    words = dict.fromkeys(("title", "reason", "category", "problem", "proposed_change", "text", "key"), "Use tabs.")
    empty = {"scores": [], "details": {}, "subject_ids": [], "session_ids": [], "total": None, "target_file": None}
    proposal = Proposal(id="IMP-001", type="improvement", state="open", edits=list(edits), **words, **empty)
    with run.store.transaction():
        run.store.save([proposal])
    return proposal


@pytest.mark.parametrize(
    ("edits", "told"),
    [
        ([], "yours to make"),
        ([Edit("remove_rule", "rules.md", "IMP-007")], "no line there is marked IMP-007"),
        ([Edit("remove_entity", "gone.jsonl", "lp:avoid:tabs")], "Nothing is removed from gone.jsonl"),
        ([Edit("add_rule", "rules.md", content="Use tabs.")], "has it already"),
        ([Edit("replace_text", "rules.md", "- Use", "- Use")], "has it already"),
    ],
)
def test_an_approval_that_changes_nothing_says_so(project, capsys, edits, told):
    project.put("rules.md", "- Use tabs. <!-- IMP-001 -->\n")
    with open_run(project.workspace) as run:
        print_decision(decisions.approve(run, stored(run, *edits)))
        assert since_approval(run.store, run.store.first(JournalEntry), []).startswith("Its approval changed no file.")
    printed = " ".join(capsys.readouterr().out.split())
    assert ("nothing was changed" in printed, told in printed, "is approved" in printed) == (True, True, False)


def test_the_unmade_half_of_a_replacement_and_of_an_undo_is_named(project):
    rules = project.put("rules.md", "- Use spaces.\n")
    with open_run(project.workspace) as run:
        proposal = stored(run, Edit("remove_rule", "rules.md", "LP-001"), Edit("add_rule", "rules.md", "", "Use tabs."))
        done = decisions.approve(run, proposal)
        assert done.changes[0].diff == ["+- Use tabs. <!-- IMP-001 -->"]
        assert done.not_made == ["Nothing is removed from rules.md, since no line there is marked LP-001."]
        rules.write_text("- Use spaces.\n")
        assert decisions.undo(run, proposal).not_made == ["rules.md is left as it is: it no longer has the change."]


@pytest.mark.parametrize(
    ("edit", "cause"), [(SET_RATE, "line 2, sets experiments"), (Edit("retire_lesson", None, "les-1"), "no lesson")]
)
def test_an_approval_that_could_have_no_effect_is_refused(project, edit, cause):
    project.set_policy("experiments:\n  holdout_rate: 0\n")
    with open_run(project.workspace) as run:
        with pytest.raises(RetroError, match=cause):
            decisions.approve(run, stored(run, edit))
        assert (run.store.select(JournalEntry), (project.root / TUNED_SETTINGS).exists()) == ([], False)


def test_a_setting_replaces_its_other_spellings_and_words_with_no_place_are_refused(project):
    tuned = project.put(TUNED_SETTINGS.as_posix(), '{"Experiments": {"holdoutRate": 0}}')
    with open_run(project.workspace) as run:
        with pytest.raises(RetroError, match="no sentence that your words could replace"):
            decisions.reworded(proposal := stored(run, SET_RATE), "Use spaces.")
        decisions.approve(run, proposal)
    assert json.loads(tuned.read_text()) == {"Experiments": {"holdout_rate": 0.3}}
