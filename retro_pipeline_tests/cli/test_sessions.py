"""`retro sessions` and `retro show`."""

import json
import re
from typing import get_args

import pytest
from typer.testing import CliRunner

from retro_pipeline.cli.app import app
from retro_pipeline.core.errors import RetroError
from retro_pipeline.records.history import Session
from retro_pipeline.records.session_record import Verification
from retro_pipeline.simulation.transcript import REJECTION
from retro_pipeline_tests.helpers.project import hour, up_to


def retro(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def found(*arguments):
    return [row["session_id"] for row in json.loads(retro("sessions", *arguments, "--json"))]


@pytest.fixture
def history(project):
    troubled = project.transcript(0).call("Edit", f"{project.root}/src/cart.py").run_tests(passed=False)
    troubled.call("Bash", "git push", f"{REJECTION} To tell you how to proceed, the user said:\nNot [bold]yet", True)
    troubled.call("Edit", f"{project.root}/src/cart.py").run_tests(passed=True).add("assistant", "The Größe is right.")
    calm = project.transcript(30).prompt("And mind the 100% voucher")
    calm.model = "other-model"
    paths = [project.save(troubled), project.save(calm.call("Read", "a.py"))]
    project.learn(60, "Vouchers are stored in cents")
    project.run(up_to("learnings", "costs", "pushback"), offline=True)
    for path in paths:
        path.unlink()


def test_sessions_are_found_by_words_files_models_and_days(history):
    assert found() == ["s060", "s030", "s000"]
    assert found("VOUCHER") == ["s060", "s030"]
    assert (
        found("voucher", "other-model")
        == found("100%")
        == found("--since", "2026-01-06", "--until", "2026-01-06")
        == ["s030"]
    )
    assert found("grösse cart.py") == found("--sort", "stops", "--limit", "1") == ["s000"]
    assert found("claude-code", "--sort", "errors") == ["s000", "s030"]
    assert "“And mind the 100% voucher”" in retro("sessions", "mind")
    assert retro("sessions", "_") == "No session matches.\n"


def test_a_story_is_told_without_its_transcript(history):
    story = json.loads(retro("show", "s000", "--json"))
    assert [
        (
            one["request"],
            one["files"],
            [run["verdict"] for run in one["checks"]],
            [bad["kind"] for bad in one["mishaps"]],
        )
        for one in story["exchanges"]
    ] == [
        ("Do task number 0", ["src/cart.py"], ["tests_failed"], ["rejected"]),
        ("Not [bold]yet", ["src/cart.py"], ["passed"], []),
    ]
    assert [(one["model"], one["output_tokens"]) for one in story["models"]] == [("example-model-1", 300)]
    text = retro("show", "s000")
    for part in ("! The person refused `git push` (line 7)", "On refusing: “Not [bold]yet”", "`pytest` passed."):
        assert part in text
    assert "- Vouchers are stored in cents" in retro("show", "s060")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("show", "nothing"), "No stored session has the id"), (("sessions", "--sort", "size"), "can be sorted by time")],
)
def test_a_mistake_is_named(history, arguments, cause):
    with pytest.raises(RetroError, match=cause):
        retro(*arguments)


@pytest.mark.parametrize("verification", get_args(Verification))
def test_every_kind_of_ending_has_words(project, verification):
    with project.store() as store, store.transaction():
        facts = {"source": "claude-code", "project": "shop", "timestamp": hour(0), "path": "s.jsonl", "line": 1}
        store.insert([Session(session_id="s", verification=verification, **facts)])
    assert re.search(r"Outcome: unknown; .*test or build", retro("show", "s"))
