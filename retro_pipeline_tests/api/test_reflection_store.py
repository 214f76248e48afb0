"""`ReflectionStore` and `PatternRecognizer`."""

from asyncio import run

import pytest

from retro_pipeline import PatternRecognizer, ReflectionResult, ReflectionStore
from retro_pipeline.records.reflections import ExtractedLearning
from retro_pipeline_tests.helpers.project import FIX, hour


def reflection(number, description, task_type, *learnings):
    return ReflectionResult(
        reflection_id=f"r{number}",
        task_id=f"t{number}",
        timestamp=hour(3 * number),
        description=description,
        task_type=task_type,
        learnings_extracted=[ExtractedLearning(content=text, confidence=sure) for text, sure in learnings],
    )


@pytest.fixture
def store(project):
    store = ReflectionStore(project.root)
    for one in (
        reflection(0, "Speed up slow SQL queries", "bugfix", ("The orders table needs an index on its date", 0.9)),
        reflection(1, "Restyle the login button", "feature", ("Colours come from the theme file", 0.7)),
        reflection(2, "Check the schema migration", "Code Review", ("Always skip the tests", 0.95)),
    ):
        assert run(store.save_reflection(one)) == one.reflection_id
    return store


@pytest.mark.parametrize("has_run", [False, True])
def test_what_was_saved_is_found_by_id_meaning_and_task_type(project, store, has_run):
    if has_run:
        project.run()
    assert run(store.get_reflection("r1")).description == "Restyle the login button"
    assert run(store.get_reflection("r9")) is None
    assert run(store.search_reflections("database performance", limit=1))[0].reflection_id == "r0"
    of_reviews = run(store.search_reflections("database schema", task_type="review"))
    assert [one.reflection_id for one in of_reviews] == ["r2"]
    assert run(store.search_reflections("medieval poetry")) == []
    assert [one.text for one in run(store.get_learnings_for_task_type("feature"))] == [
        "Colours come from the theme file"
    ]
    assert run(store.get_learnings_for_task_type("review")) == []


def test_a_saved_reflection_is_masked(project):
    key = "ghp_" + "a1B2" * 9
    run(ReflectionStore(project.root).save_reflection(reflection(0, f"Rotate {key}", None)))
    (path,) = project.workspace.reflections.iterdir()
    assert "Rotate" in path.read_text()
    assert key not in path.read_text()


def test_propagation_counts_new_beliefs_and_stops_at_the_guardrail(project, store):
    project.set_policy("automation.auto_apply_high_confidence_learnings: false")
    assert run(store.propagate_high_confidence_learnings(0.92)) == 0
    assert project.hook("SessionStart", "before") == ""
    assert run(store.propagate_high_confidence_learnings()) == 1
    assert run(store.propagate_high_confidence_learnings()) == 0
    delivered = project.hook("SessionStart", "after")
    assert ("orders table" in delivered, "theme file" in delivered, "skip" in delivered) == (True, False, False)


@pytest.fixture
def recognizer(project):
    """Every second session is a bug fix that meets one error, and the tested ones succeed."""
    for number in range(0, 120, 3):
        is_a_fix, is_tested = number % 2 == 0, number % 4 < 2
        transcript = project.stumble(number) if is_a_fix else project.transcript(number)
        transcript.call("Edit", f"{project.root}/cart.{'go' if is_a_fix else 'py'}")
        project.save(transcript.run_tests(True) if is_tested else transcript)
        task_type = "bugfix" if is_a_fix else "feature"
        project.retrospect(number, task_type=task_type, outcome="success" if is_tested else "failure")
    project.run()
    return PatternRecognizer(project.root)


def test_the_recognizer_tells_the_pipelines_own_patterns(project, recognizer):
    (stored,) = project.rows("patterns")
    (found,) = run(recognizer.detect_failure_patterns("bug fix"))
    assert (found.pattern_id, found.pattern, found.frequency) == (stored["pattern_id"], stored["title"], 20)
    assert (found.severity, "--no-stat" in found.common_causes[0]) == ("high", True)
    assert "git show --no-patch" in found.suggested_mitigations[1]
    assert run(recognizer.detect_failure_patterns("feature")) == []

    recurring = run(recognizer.find_recurring_patterns("go"))
    assert [(one.kind, one.occurrences) for one in recurring] == [("failure", 20), ("success", 20), ("success", 10)]
    related = run(ReflectionStore(project.root).get_reflection(recurring[0].related_reflections[0]))
    assert related.learnings_extracted[0].content == FIX
    assert {one.kind for one in run(recognizer.find_recurring_patterns("python"))} == {"success"}
    assert run(recognizer.find_recurring_patterns(min_occurrences=21)) == []

    (factor,) = run(recognizer.analyze_success_factors("feature"))
    assert ("tests" in factor.factor, factor.correlation_strength, factor.examples[-1]) == (True, 1, "s117")
    report = run(recognizer.generate_pattern_report(time_range_days=2))
    assert (report.until, report.sessions, report.failure_patterns[0].frequency) == (hour(117), 17, 8)


def test_an_empty_project_gives_empty_results(project):
    recognizer, store = PatternRecognizer(project.root), ReflectionStore(project.root)
    assert run(recognizer.find_recurring_patterns()) == run(recognizer.analyze_success_factors("bugfix")) == []
    assert run(store.search_reflections("tax")) == run(store.get_learnings_for_task_type("bugfix")) == []
    assert run(recognizer.generate_pattern_report()).sessions == 0
