"""The facets of Claude Code's /insights."""

import json

from retro_pipeline.core.workspace import claude_projects
from retro_pipeline_tests.helpers.project import hour

FRICTION = "Claude built the admin view, though the user asked for the customer one"


def facet(number, meta=None, **fields):
    name, folder = f"s{number:03d}", claude_projects().with_name("usage-data")
    content = {"session_id": name, "underlying_goal": f"Goal {number}", "outcome": "fully_achieved"} | fields
    for kind, text in (("facets", json.dumps(content, indent=2)), ("session-meta", meta)):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        if text:
            (folder / kind / f"{name}.json").write_text(text)


def meta_of(number, root):
    return json.dumps({"start_time": hour(number).isoformat(), "project_path": str(root)})


def test_all_records_of_a_session_make_one(project):
    for number in (0, 1):
        project.save(project.transcript(number).call("Edit", "a.py").run_tests(passed=True))
        facet(number, outcome="not_achieved", friction_counts={"misunderstood_request": 1}, friction_detail=FRICTION)
    project.retrospect(1, intent="As stated", outcome="partial")
    project.run()
    names = ("source", "intent", "outcome", "outcome_source", "tool_calls")
    assert [tuple(row[name] for name in names) for row in project.rows("sessions")] == [
        ("insights+claude-code", "Goal 0", "failure", "model", 2),
        ("retrospection+insights+claude-code", "As stated", "partial", "reported", 2),
    ]
    assert project.column("sessions", "timestamp")[0] == "2026-01-05T09:00:00Z"
    assert project.column("failures", "mode") == ["misread_requirements"] * 2


def test_a_facet_outlives_its_transcript_and_only_this_projects_sessions_count(project):
    facet(0, meta_of(0, project.root), friction_counts={}, friction_detail="It all went smoothly")
    facet(1, meta_of(1, project.root)[:-1] + ', "first_prompt": "cut o', outcome="mostly_achieved")
    facet(2, meta_of(2, project.root), goal_categories={"warmup_minimal": 1})
    facet(3, meta_of(3, "/elsewhere"))
    facet(4)
    facet(5, meta_of(5, project.root), outcome="splendid")
    findings = project.run()
    assert [(row["session_id"], row["outcome"], row["timestamp"][11:13]) for row in project.rows("sessions")] == [
        ("s000", "success", "09"),
        ("s001", "partial", "10"),
        ("s005", "unknown", "14"),
    ]
    assert project.rows("failures") == []
    assert [one.reason.split()[4] for one in findings.skipped] == ["that", "warm-up,"]


def test_a_harder_judge_is_no_trend(project):
    for number in range(80):
        project.save(project.transcript(number).call("Edit", "a.py").run_tests(passed=True))
        if number >= 40:
            facet(number, outcome="partially_achieved" if number % 2 else "fully_achieved")
    assert project.run().history[-1].trend.success.verdict == "stable"
