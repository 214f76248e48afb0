"""`retro compare`, the comparison at a change of model, and the measures in `retro sessions` and `retro show`."""

import json

import pytest

from retro_pipeline.core.errors import RetroError
from retro_pipeline.reports.verdict import answers
from retro_pipeline_tests.cli.test_sessions import found, retro
from retro_pipeline_tests.helpers.project import hour
from retro_pipeline_tests.helpers.talks import CENTS, GO_ON, NO_TEST, talk

OLD, NEW = "claude-sonnet-4-5", "claude-opus-4-5"


def test_a_change_of_model_is_compared_although_another_agent_works_beside_it(project):
    for number in range(12):
        exchanges = [NO_TEST, CENTS, *[GO_ON] * (number % 2)] * 2 if number < 6 else [GO_ON] * 4
        project.save(talk(project, 8 * number, *exchanges, model=OLD if number < 6 else NEW))
        project.retrospect(8 * number + 1, model="other-model", outcome="unknown")
    findings = project.run(offline=True)
    (change,) = project.rows("model_changes")
    assert (change["agent"], change["old_model"], change["new_model"]) == ("claude-code", OLD, NEW)
    answer = answers(findings)[1]
    assert answer.question == f"Did the change from {OLD} to {NEW} ({hour(48).date()}) help?"
    assert answer.text.startswith("Yes. Pushback is lower") and "no trial" in answer.text
    assert f"from {OLD} to {NEW}" in project.dashboard and "better" in retro("audit", change["change_id"])

    told = json.loads(retro("compare", "--by", " Model", "--json"))
    assert [(one["name"], one["sessions"]) for one in told["groups"]] == [("other-model", 12), (NEW, 6), (OLD, 6)]
    by_change, by_day = (
        json.loads(retro("compare", "--around", at, "--json")) for at in (change["change_id"], "2026-01-07")
    )
    assert [one["sessions"] for one in by_change["groups"]] == [12, 12]
    assert [one["sessions"] for one in by_day["groups"]] == [10, 14]
    assert by_change["comparisons"][0]["differences"][0] == change["comparison"]["differences"][0]
    assert "Pushback: lower, -" in retro("compare", "--around", change["change_id"])
    assert "Nothing to compare" in retro("compare", "--by", "agent")
    assert "Nothing to compare" in retro("compare", "--around", "2026-01-07", "--until", "2026-01-06")
    assert "ranks no one" in retro("compare", "--by", "person") and "ranks no one" not in retro("compare")

    assert found("--sort", "pushback")[0] == "s040" and found("--sort", "cost")[0] == "s088"
    story = retro("show", "s000")
    assert f"“{NO_TEST[0]}” [pushback: omission]" in story and "at list price" in story
    for arguments, message in (
        (("--by", "mood"), "grouped by model, agent, person and project"),
        (("--by", "model", "--around", "2026-01-07"), "not both"),
        (("--around", "soon"), "not a clear date.*id of a rule"),
    ):
        with pytest.raises(RetroError, match=message):
            retro("compare", *arguments)
