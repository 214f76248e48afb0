"""The pipeline on public histories that other people made."""

import csv
import shutil

import pytest

from retro_pipeline.core.workspace import retro_home
from retro_pipeline_tests.helpers.project import Project


def run_twice(project):
    findings, before = project.run(), project.derived()
    project.run()
    assert not any(project.work_done.values())
    assert project.derived() == before
    return findings


@pytest.mark.slow
def test_one_teams_transcripts(project, data):
    project.workspace.remember_transcripts([data / "transcripts/claude-one-project"])
    findings = run_twice(project)
    sessions = {row["session_id"]: row for row in project.rows("sessions")}
    with (data / "transcripts/claude-one-project-counts.csv").open() as file:
        expected = list(csv.reader(file))[1:]
    assert len(sessions) == len(expected) == 108
    differences = {}
    for name, calls, errors, rejections, tokens, *_ in expected:
        ours = sessions[name.removesuffix(".jsonl")]
        assert (ours["tool_calls"], ours["rejections"], ours["output_tokens"]) == (
            int(calls),
            int(rejections),
            int(tokens),
        )
        if missing := int(errors) - ours["tool_errors"] - ours["rejections"]:
            differences[name[:8]] = (missing, ours["interrupts"] >= missing)
    # The independent count takes an interrupted call for an error.
    assert differences == {"d64b50bb": (1, True)}
    titles = [issue.pattern.title for issue in findings.issues[:5]]
    assert "Writes code that fails the lint run `mise run lint`" in titles
    assert "Edits a file before reading it" in [one.title for one in findings.slips]


@pytest.mark.slow
def test_a_whole_claude_home(data, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(data / "transcripts/claude-home"))
    findings = run_twice(Project(retro_home(), all_projects=True))
    assert findings.session_count == 24
    assert findings.files_used + len(findings.skipped) == len(list((data / "transcripts/claude-home").rglob("*.jsonl")))
    assert findings.alerts == []


@pytest.mark.slow
def test_one_teams_retrospections(project, data):
    shutil.copytree(data / "retrospections/go-cli", project.retrospections)
    findings = run_twice(project)
    assert (findings.session_count, findings.learning_count, len(project.rows("failures"))) == (30, 200, 66)
    (issue,) = findings.issues
    assert "stale" in issue.pattern.title.lower()
    assert issue.pattern.session_count == 7
    assert "drift" not in project.column("alerts", "kind")


@pytest.mark.slow
def test_a_history_without_a_trend_shows_none(project, data):
    shutil.copytree(data / "retrospections/mbpp-python", project.retrospections)
    findings = run_twice(project)
    assert (findings.latest_meta.trend.overall.count, findings.session_count) == (306, 397)
    assert set(project.column("batches", "success_trend")) == {"stable"}
    assert set(project.column("alerts", "kind")) <= {"recurring_issue"}
    assert len(set(project.column("alerts", "batch_number"))) <= 0.05 * 80


def test_one_teams_codex_rollouts(project, data):
    project.workspace.remember_transcripts([data / "transcripts" / "codex"])
    findings = project.run()
    assert (findings.files_found, findings.files_used, findings.session_count) == (34, 34, 33)
    assert findings.skipped == []  # 23 are headless reviews whose parents' files are missing
    # Its one sub-agent replays 191 of its parent's calls before making 46 of its own.
    assert project.column("sessions", "tool_calls")[0] == 33 + 46


def test_one_teams_learnings_folder(project, data):
    shutil.copytree(data / "dot-learnings", project.root / ".learnings", copy_function=shutil.copyfile)
    findings = project.run()
    assert (len(findings.entries), findings.session_count, findings.skipped) == (59, 0, [])
    assert (len(project.rows("learnings")), len(project.rows("failures"))) == (6, 53)
