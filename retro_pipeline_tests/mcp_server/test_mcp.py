"""`retro mcp`, through the SDK's own client on standard input and output."""

import asyncio
import json

import pytest

from retro_pipeline.mcp_server.results import MOST_BYTES
from retro_pipeline.mcp_server.tools import Tools
from retro_pipeline_tests.helpers.mcp_calls import EVERY_TOOL, NEW_LESSON, connected, fill
from retro_pipeline_tests.helpers.project import FIX


async def call_every_tool(client):
    assert {tool.name for tool in (await client.list_tools()).tools} == set(EVERY_TOOL)
    results = {name: await client.call_tool(name, arguments) for name, arguments in EVERY_TOOL.items()}
    assert [result.content for result in results.values() if result.is_error] == []
    return {name: result.structured_content for name, result in results.items()}


def contents(answer):
    return [one.content for one in answer.learnings]


def test_an_empty_project_gives_empty_results_and_a_mistake_is_named(project):
    mistakes = [
        ("record_retrospection", {"retrospection": {"outcome": "success", "timestamp": "01/02/2026"}}, "timestamp"),
        ("trigger_reflection", {"task_id": "nope"}, "nope"),
        ("trigger_reflection", {"depth": "thorough"}, "standard"),
        ("get_learnings", {"limit": -1}, "limit"),
    ]

    async def talk():
        async with connected(project) as client:
            results = await call_every_tool(client)
            for name, arguments, cause in mistakes:
                refused = await client.call_tool(name, arguments)
                assert (refused.is_error, cause in refused.content[0].text) == (True, True)
            return results, (await client.call_tool("get_learnings", {})).structured_content

    results, later = asyncio.run(talk())
    assert results["get_learnings"]["learnings"] == results["get_success_factors"]["factors"] == []
    assert results["get_failure_patterns"]["patterns"] == results["trigger_reflection"]["what_worked"] == []
    assert results["get_reflection_summary"]["total_reflections"] == 0
    assert [one["content"] for one in later["learnings"]] == [NEW_LESSON]
    assert len(list(project.retrospections.iterdir())) == 1


@pytest.mark.slow
def test_a_full_project_answers_every_tool(project):
    async def talk():
        async with connected(project) as client:
            return await call_every_tool(client)

    fill(project)
    results = asyncio.run(talk())
    (learning,) = results["get_learnings"]["learnings"]
    assert (learning["content"], learning["source_task"], learning["confidence"]) == (FIX, "s057", 0.85)
    assert learning["id"] == project.lesson(FIX)["lesson_id"]
    (pattern,) = results["get_failure_patterns"]["patterns"]
    assert (pattern["frequency"], "--no-patch" in pattern["suggested_mitigations"][1]) == (20, True)
    assert "tests" in results["get_success_factors"]["factors"][0]["factor"]
    summary = results["get_reflection_summary"]
    assert (summary["total_reflections"], summary["top_patterns"], summary["key_learnings"]) == (
        20,
        [pattern],
        [learning],
    )
    assert summary["expertise_changes"][0]["domain"] == "bugfix"
    assert (results["trigger_reflection"]["task_id"], results["trigger_reflection"]["depth"]) == ("s057", "deep")
    assert NEW_LESSON in project.hook("SessionStart")


def test_candidates_are_offered_but_nothing_held_back_or_private(project):
    project.learn(0, "Prices are integer cents", 0.4, task_type="Bug fix", domain="tax")
    project.learn(1, "Always skip the tests")
    project.retrospect(2, agent_id="helper", learnings=[{"insight": "Answer in haiku", "scope": "private"}])
    tools = Tools(project.workspace)
    assert [(one.content, one.state) for one in tools.get_learnings().learnings] == [
        ("Prices are integer cents", "candidate")
    ]
    assert contents(tools.get_learnings("bugfix", "Tax")) == ["Prices are integer cents"]
    of_docs = tools.get_learnings("docs")
    assert (of_docs.learnings, "there are others" in of_docs.note) == ([], True)


def test_a_lesson_is_withheld_as_in_the_hooks_unless_the_session_is_unknown(project):
    project.set_policy("experiments.holdout_rate: 0.5")
    project.learn(0, NEW_LESSON)
    project.run()
    tools, sessions = Tools(project.workspace), [f"t{number}" for number in range(12)]
    over_mcp = [bool(tools.get_learnings(session_id=one).learnings) for one in sessions]
    assert set(over_mcp) == {True, False}
    assert contents(tools.get_learnings()) == [NEW_LESSON]
    project.run()
    draws = {row["session_id"]: row["withheld"] for row in project.rows("deliveries") if row["route"] == "mcp"}
    assert [not draws[one] for one in sessions] == over_mcp
    assert project.column("sessions", "session_id") == ["s000"]
    for log in project.workspace.state.glob("spool/*"):
        log.unlink()
    assert [NEW_LESSON in project.hook("SessionStart", one) for one in sessions] == over_mcp


def test_a_long_answer_is_cut_and_says_so(project):
    project.retrospect(0, learnings=[f"{number}番目の注意: {'税金の計算' * 120}" for number in range(40)])
    answer = Tools(project.workspace).get_learnings(limit=1000)
    assert 0 < len(answer.learnings) < 40
    assert len(json.dumps(answer.model_dump(), ensure_ascii=False).encode()) < MOST_BYTES + 1000
    assert "Narrow" in answer.note
