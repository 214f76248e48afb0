"""The trigger, the asset, the service and `retro reflect`."""

import asyncio
import json

import pytest

from retro_pipeline import MetacognitiveReflectionService, ReflectionTrigger
from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import open_run
from retro_pipeline.language.task_kinds import infer_domain, infer_task_type
from retro_pipeline.records.policy import Reflecting
from retro_pipeline_tests.helpers.project import FIX, hour


@pytest.mark.parametrize(
    ("task", "setting", "reason"),
    [
        (("feature", 301, "success", 0), {"min_duration_seconds": "6 min"}, "301 seconds"),
        (("feature", 10, "failure", 0), {"reflect_on_failure": False}, "failure"),
        (("feature", 10, "partial", 0), {"reflect_on_failure": False}, "partial"),
        (("feature", 10, "success", 2), {"reflect_on_retry": False}, "2 errors"),
        (("feature", 10, "retry", 0), {"reflect_on_retry": False}, "retry"),
        (("Code Review", 10, "success", 0), {"always_reflect_types": "security"}, "review"),
        (("architecture", 10, "success", 0), {"always_reflect_types": []}, "architecture"),
        (("security", None, None, 0), {"always_reflect_types": None}, "security"),
    ],
)
def test_each_reason_to_reflect_has_its_setting(task, setting, reason):
    decision, said = ReflectionTrigger().should_reflect(*task)
    assert decision is True
    assert reason in said
    assert not ReflectionTrigger(Reflecting(**setting)).should_reflect(*task)


def test_a_short_clean_task_needs_a_request():
    assert not ReflectionTrigger().should_reflect("feature", 300, "success", 0)
    assert ReflectionTrigger().should_reflect("feature", 300, "success", 0, requested=True)


def test_the_depth_follows_type_and_outcome():
    tasks = [("docs", "success"), ("docs", "partial"), ("docs", "failure"), ("security", "success"), (None, None)]
    usual, other = ReflectionTrigger(), ReflectionTrigger(Reflecting(deep_types=["docs"], quick_types=["security"]))
    assert [usual.get_reflection_depth(*task) for task in tasks] == ["quick", "standard", "deep", "deep", "standard"]
    assert [other.get_reflection_depth(*task) for task in tasks] == ["deep", "deep", "deep", "quick", "standard"]


def test_task_type_and_domain_are_inferred():
    goals = ["Review the tax branch", "Address the review comments", "Add tests for the cart", "バグを直して", "hello"]
    assert [infer_task_type(goal) for goal in goals] == ["review", "bugfix", "test", "bugfix", None]
    assert infer_domain(["README.md", "docs/a.md", "cart.go"]) == "go"
    assert infer_domain([".github/workflows/ci.yml"]) == "ci"


def test_a_run_reflects_on_the_sessions_that_qualify(project):
    project.save(project.stumble(0))
    project.save(project.transcript(1).call("Read", "a.py"))
    project.run()
    assert [(row["session_id"], row["reason"]) for row in project.rows("reflections")] == [
        ("s000", "It needed a retry after 1 error.")
    ]
    assert [(row["insight"], row["origin"]) for row in project.rows("learnings")] == [(FIX, "reflection")]
    assert project.lesson(FIX)["state"] == "belief"
    assert FIX in project.dashboard.partition("## Reflections")[2]
    project.run()
    assert project.work_done["reflections"] == 0
    assert FIX in project.hook("SessionStart")

    project.set_policy("reflection.automatic: no")
    project.save(project.stumble(2))
    project.run()
    assert (project.column("reflections", "session_id"), project.column("lessons", "text")) == (["s000"], [FIX])


def test_a_requested_reflection_follows_its_session_and_a_shallower_one_takes_nothing_away(project):
    transcript = project.transcript(0)
    for name in "abcde":
        transcript.call("Read", f"{name}.yml", "File does not exist.", True).call("Read", f"{name}.yaml")
    project.save(transcript)
    service = MetacognitiveReflectionService(project.root)
    asyncio.run(service.reflect_on_task())
    assert "not saved" in asyncio.run(service.reflect_on_task(depth="quick")).note
    project.retrospect(0, outcome="failure")
    project.run()
    (reflection,) = project.column("reflections", "document")
    assert (reflection["outcome"], reflection["depth"], len(project.rows("lessons"))) == ("failure", "deep", 5)


@pytest.mark.slow
def test_a_history_of_transcripts_needs_no_embedding_model(project, tmp_path):
    project.save(project.stumble(0))
    result = project.retro("run", HF_HOME=str(tmp_path / "no-models"), HF_HUB_OFFLINE="1")
    assert "model" not in result.stderr
    assert project.column("lessons", "text") == [FIX]


@pytest.mark.parametrize("is_requested", [False, True])
def test_a_session_that_grew_is_reflected_on_again(project, is_requested):
    project.save(transcript := project.stumble(0))
    if is_requested:
        asyncio.run(MetacognitiveReflectionService(project.root).reflect_on_task("s000", "deep"))
    project.run()
    (before,) = project.rows("reflections")
    project.save(transcript.prompt("From now on, keep commits small."))
    project.run()
    (after,) = project.rows("reflections")
    assert (after["reflection_id"], after["depth"]) == (before["reflection_id"], "deep" if is_requested else "standard")
    assert len(project.rows("learnings")) == 2


@pytest.mark.slow
def test_a_reflection_outlives_its_transcript(project):
    path = project.save(project.stumble(0))
    project.run()
    path.unlink()
    project.set_policy("intent.constraints: [Keep it simple]")
    project.retro("rebuild")
    assert project.column("lessons", "text") == [FIX]
    again = project.json("reflect", "s000")
    assert again["learnings_extracted"][0]["content"] == FIX
    assert again["note"] is None  # it was drawn afresh, from the stored events


def test_a_sessions_own_account_is_never_overridden(project):
    project.save(project.stumble(0).call("Edit", f"{project.root}/a.py").run_tests(False))
    project.learn(0, "Tax is rounded once", intent="Round the tax", outcome="success", task_type="Design", domain="tax")
    asyncio.run(MetacognitiveReflectionService(project.root).reflect_on_task(depth=None))
    project.run()
    (session,) = project.rows("sessions")
    assert (session["outcome"], session["outcome_source"], session["intent"]) == (
        "success",
        "reported",
        "Round the tax",
    )
    origins = {row["insight"]: row["origin"] for row in project.rows("learnings")}
    assert origins == {"Tax is rounded once": "reported", FIX: "reflection"}
    (reflection,) = project.column("reflections", "document")
    assert (reflection["task_type"], reflection["domain"], reflection["depth"]) == ("architecture", "tax", "deep")


def test_each_step_can_be_called_alone_and_saves_nothing(project):
    project.save(project.transcript(0).call("Edit", f"{project.root}/a.py").run_tests(False))
    project.run()
    project.save(
        project.stumble(1).call("Edit", f"{project.root}/a.py").run_tests(True).call("Edit", f"{project.root}/b.py")
    )
    project.retrospect(1, task_id="SHOP-7", agent_id="builder")
    service = MetacognitiveReflectionService(project.root)
    context = asyncio.run(service.gather_task_context("SHOP-7"))
    assert (context.description, context.inputs, context.outputs) == (
        "Do task number 1",
        ["Do task number 1"],
        ["a.py", "b.py"],
    )
    assert (context.agents, context.tools) == (["builder", "example-model-1"], {"Bash": 3, "Edit": 2})
    assert [event.line for event in context.errors] == [3]
    analysis = asyncio.run(service.analyze_execution(context))
    assert (len(analysis.successes), len(analysis.failures)) == (1, 2)
    assert [one.content for one in asyncio.run(service.extract_learnings(analysis))] == [FIX]
    (update,) = asyncio.run(service.update_expertise_models(analysis))
    assert (update.agent_id, update.domain) == ("builder", "python")
    assert update.performance_delta > 0
    assert "after its last edit" in asyncio.run(service.generate_recommendations(analysis))[0]
    assert not project.workspace.reflections.exists()


def test_a_request_does_not_wait_for_a_run(project):
    project.save(project.stumble(0))
    with open_run(project.workspace):
        reflection = asyncio.run(MetacognitiveReflectionService(project.root).reflect_on_task())
    assert (reflection.task_id, reflection.timestamp.date()) == ("s000", hour(0).date())


@pytest.mark.slow
def test_the_command_takes_the_latest_session_and_names_what_others_met(project):
    for number in range(3):
        project.save(project.stumble(number))
    printed = project.retro("reflect").stdout
    assert printed.startswith("s002: Do task number 2")
    assert "2 other sessions" in printed
    reflection = project.json("reflect", "s001", "--depth", "quick")
    assert (reflection["task_id"], reflection["depth"], reflection["patterns_identified"]) == ("s001", "quick", [])
    assert "It was requested." in project.retro("audit", reflection["reflection_id"]).stdout


@pytest.mark.slow
def test_a_mistake_is_named_and_leaves_nothing_behind(project):
    assert "has no session to reflect on" in project.retro("reflect", code=2).stderr
    project.save(project.stumble(0))
    assert "No session or task has the id" in project.retro("reflect", "nope", code=2).stderr
    with pytest.raises(RetroError, match="none of quick, standard and deep"):
        asyncio.run(MetacognitiveReflectionService(project.root).reflect_on_task("s000", "thorough"))
    assert not project.workspace.state.exists()


def test_a_damaged_reflection_is_skipped_with_its_cause(project):
    project.save(project.stumble(0))
    asyncio.run(MetacognitiveReflectionService(project.root).reflect_on_task())
    (path,) = project.workspace.reflections.iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"depth": "thorough"}))
    (skipped,) = project.run().skipped
    assert "depth" in skipped.reason
    assert project.column("lessons", "text") == [FIX]
