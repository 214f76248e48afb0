import json
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

from retro_pipeline import MetaRetrospection
from retro_pipeline.engine.run import open_run
from retro_pipeline.simulation.transcript import UNREAD, Transcript
from retro_pipeline_tests.helpers.project import ALL_STEPS, hour


@pytest.mark.slow
def test_from_transcripts_to_an_alert_and_back_to_its_lines(project, tmp_path):
    folder = tmp_path / "exported"
    for number in range(3):
        transcript = Transcript(f"s{number}", hour(number), "/elsewhere").prompt("Fix the cart")
        transcript.call("Edit", "cart.py", UNREAD, is_error=True).write(folder)
    (folder / "empty.jsonl").touch()
    result = project.json("run", "--transcripts", folder, "--check", code=1)
    assert (result["sessions"], result["new_sessions"]) == (3, 3)
    assert [(Path(one["path"]).name, one["reason"]) for one in result["skipped"]] == [
        ("empty.jsonl", "the file is empty")
    ]
    assert Path(result["dashboard"]) == project.workspace.dashboard
    written = (project.workspace.meta_retrospections / f"{result['latest_batch']['batch_id']}.json").read_text()
    assert MetaRetrospection.model_validate_json(written) == MetaRetrospection(**result["latest_batch"])

    (alert,) = result["alerts"]
    trail = project.json("audit", alert["alert_id"])
    assert len(trail["evidence"]) == 3
    for line in trail["evidence"]:
        assert "File has not been read yet" in Path(line["path"]).read_text().splitlines()[line["line"] - 1]
    assert trail["derivation"]["policy_version"] == "1.0"
    with dg.DagsterInstance.from_config(str(project.workspace.dagster_home)) as instance:
        assert instance.get_run_by_id(trail["derivation"]["dagster_run_id"]).is_success
        assert not instance.telemetry_enabled
    for identifier in (alert["subject"], "batch-0001", "s1"):
        assert f"{folder / 's1.jsonl'}:3" in project.retro("audit", identifier).stdout

    # The folder is remembered, and a mute outlasts a rebuild.
    assert "is muted" in project.retro("mute", alert["subject"]).stdout
    Transcript("s3", hour(3)).prompt("One more").write(folder)
    result = project.json("rebuild")
    assert (result["sessions"], result["new_sessions"], result["alerts"]) == (4, 1, [])

    made = {path.relative_to(project.root).parts[:3] for path in project.root.rglob("*") if path.is_file()}
    assert all(parts[1] == "retro" or parts[1:] == ("cache", "meta-retrospections") for parts in made)
    assert (project.workspace.state / ".gitignore").read_text() == "*\n"


@pytest.mark.slow
def test_a_second_run_waits_for_the_first(project):
    with open_run(project.workspace):
        second = subprocess.Popen(project.command("run", "--json"), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert b"Waiting for it to finish" in second.stderr.readline()
        project.retrospect(0)
    assert json.loads(second.communicate()[0])["sessions"] == 1


@pytest.mark.slow
def test_report_and_export(project, tmp_path):
    for number in (0, 24 * 8, 24 * 9):
        project.retrospect(number, learnings=[{"id": "tip", "insight": "Prices are in cents"}])
    project.run()
    default = project.retro("report").stdout
    assert "2026-01-08 to 2026-01-14" in default
    assert "2 sessions (before: 1 session)." in default
    project.retro("report", "--since", "2026-01-05", "--until", "2026-01-13", "--output", tmp_path / "out/report.md")
    assert "- 2 sessions.\n" in (tmp_path / "out/report.md").read_text()
    assert len(project.json("export", "learnings")) == len(project.json("audit", "tip")["evidence"]) == 3
    assert project.retro("export", "patterns", "--format", "csv").stdout.startswith("pattern_id,title,session_count,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--transcripts", "no-such-folder"], "does not exist"),
        (["run", "--project", "no-such-folder"], "does not exist"),
        (["export", "sesions"], "Did you mean sessions?"),
        (["export", "sessions", "--all-projects"], "Run `retro run --all-projects` first"),
        (["audit", "nothing"], "has the id 'nothing'"),
        (["mute", "nothing"], "nothing to mute"),
        (["report", "--since", "01/02/2026"], "not a clear date"),
        (["report", "--since", "2026-02-01", "--until", "2026-01-01"], "is after"),
    ],
)
@pytest.mark.slow
def test_a_mistake_gets_one_clear_message(arguments, message, project):
    project.run()
    result = project.retro(*arguments, code=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_a_bad_policy_stops_the_run_with_its_line(project):
    project.set_policy("review:\n  sample_rate: lots")
    assert "human-policy.yaml, line 2: review.sample_rate" in project.retro("run", code=2).stderr


@pytest.mark.slow
def test_a_step_that_fails_is_named_without_a_traceback(project):
    project.workspace.dashboard.mkdir(parents=True)
    assert "The step dashboard failed: IsADirectoryError" in project.retro("run", code=2).stderr


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, retro_pipeline; print(sorted({'pydantic', 'numpy', 'dagster'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_report_after_an_interrupted_run_says_that_it_is_incomplete(project):
    project.retrospect(0)
    project.run(ALL_STEPS[:4])
    result = project.retro("report")
    assert "out of date" in result.stderr
    assert "this report is incomplete" in result.stdout
