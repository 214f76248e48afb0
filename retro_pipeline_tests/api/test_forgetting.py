"""`retro forget` leaves no byte of a session in what we wrote."""

import json

import pytest

from retro_pipeline.simulation.transcript import Transcript
from retro_pipeline_tests.helpers import samples
from retro_pipeline_tests.helpers.contents import contents
from retro_pipeline_tests.helpers.model_mock import mock_api
from retro_pipeline_tests.helpers.project import Project, hour

pytestmark = pytest.mark.slow

WORD = "zanzibar"


def say(words):
    return f"{words} {WORD}"


def holding_the_word(folder, inputs):
    files = (path for path in folder.rglob("*") if path.is_file() and path not in inputs)
    return {path.relative_to(folder).as_posix() for path in files if WORD.encode() in contents(path).lower()}


def test_a_forgotten_session_is_nowhere_and_stays_away_until_it_is_asked_back(project, tmp_path):
    without = Project(tmp_path / "elsewhere" / "shop")
    for one in (project, without):
        one.miss_migration(range(1, 7))
    told = samples.retrospection(say, session_id="private", timestamp=str(hour(7)))
    inputs = [
        project.write("private.json", json.dumps(told)),
        project.save(samples.transcript(project, "private", 7, say)),
    ]
    with mock_api() as api:
        asking = {"analyst": "api", "base_url": api.address("anthropic"), "model": "mock"}
        project.set_policy(json.dumps({"reflection": asking, "publishing": {"qdrant": "local", "cypher": True}}))
        project.retro("reflect", "private", RETRO_API_KEY="key")
        project.hook("SessionStart", "private")
        before, written = project.derived(), holding_the_word(tmp_path, inputs)
        assert any("dagster" in name for name in written) and any("index.db" in name for name in written)
        assert list(project.workspace.replies.iterdir())

        answer = project.json("forget", "privat")
        assert sorted(answer["input_files"]) == sorted(map(str, inputs))
        assert holding_the_word(tmp_path, inputs) == set()
        assert list(project.workspace.replies.iterdir()) == []
        assert project.json("forget", "privat")["session_id"] == "private"

        for path in inputs:
            path.write_bytes(path.read_bytes() + b"\n")
        assert project.json("rebuild")["sessions"] == 6
        assert holding_the_word(tmp_path, inputs) == set()
        without.run()
        assert project.rows("patterns") == without.rows("patterns")

        assert "is back" in project.retro("forget", "private", "--undo").stdout
        assert len(project.rows("sessions")) == len(before["sessions"]) == 7


def test_a_session_whose_file_is_gone_or_shared_is_forgotten_alone(project):
    lines = [json.dumps({"session_id": name, "outcome": "success"}) for name in ("one", "two")]
    project.write("many.jsonl", "\n".join(lines))
    path = project.save(Transcript("gone", hour(0), str(project.root)).prompt("Go"))
    project.run()
    path.unlink()
    for name in ("one", "gone"):
        project.retro("forget", name)
    assert project.column("sessions", "session_id") == ["two"]
    assert "No stored session" in project.retro("forget", "three", code=2).stderr
    assert "was not forgotten" in project.retro("forget", "two", "--undo", code=2).stderr


def test_the_name_of_a_forgotten_preference_is_gone_from_its_proposal(project, tmp_path):
    wish = f"From now on, keep {WORD} commits small."
    inputs = [project.save(project.transcript(number).call("Bash", "ls").prompt(wish)) for number in (0, 30, 60)]
    project.run()
    assert any(WORD in key for key in project.column("proposals", "key"))
    for name in ("s000", "s030", "s060"):
        project.retro("forget", name)
    assert holding_the_word(tmp_path, inputs) == set()
