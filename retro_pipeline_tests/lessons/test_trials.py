"""Whether lessons help: the draw, the test, and both through the whole pipeline. Everything is seeded."""

from dataclasses import replace
from datetime import timedelta

import pytest

from retro_pipeline.analysis.randomised_trial import Observation, compare_arms
from retro_pipeline.core.holdout import is_control, is_withheld
from retro_pipeline.hooks.index import Item
from retro_pipeline.hooks.spool import SessionLog
from retro_pipeline.simulation.demo import DEMO
from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline.simulation.scenario import PlantedLesson, Scenario, jump, steady
from retro_pipeline.simulation.transcript import UNREAD
from retro_pipeline.simulation.trials import TrueEffect, looks_at_trial
from retro_pipeline_tests.helpers.project import hour

HELPFUL, USELESS = TrueEffect(steady(0.4), steady(0.1)), TrueEffect(steady(0.4), steady(0.4))
HARMFUL_LESSON = PlantedLesson(
    "Round each invoice line to whole cents", "Invoice lines were rounded to the wrong cents", 0.05, 0.6
)


def verdicts(truths, seed, sessions=150, every=15, **options):
    looks = looks_at_trial(truths, seed, sessions, options.pop("rate", 0.3), every, **options)
    return {(id_, one.verdict) for look in looks for id_, one in look.items() if one.verdict in ("helps", "hurts")}


def table(chance, withheld, given):
    """Each arm as its bad and its good sessions."""
    cells = zip((True, True, False, False), (True, False) * 2, (*withheld, *given), strict=True)
    return [Observation(chance, is_withheld, is_bad) for is_withheld, is_bad, count in cells for _ in range(count)]


def test_the_draw_has_its_stated_chances():
    names = [f"session-{number}" for number in range(6000)]
    control = {name for name in names if is_control(name, 0.3)}
    one, other = ({name for name in names if is_withheld(name, lesson_id, 0.3)} for lesson_id in "ab")
    assert control <= one & other
    assert [len(some) / 6000 for some in (control, one, one & other)] == pytest.approx([0.1, 0.3, 0.144], abs=0.015)
    assert not any(is_withheld(name, "a", 0) for name in names)


@pytest.mark.slow
def test_a_helpful_lesson_is_found_and_a_harmful_one_flagged():
    assert sum(("0", "helps") in verdicts([HELPFUL], seed) for seed in range(40)) >= 34
    harmful = TrueEffect(steady(0.1), steady(0.4))
    assert sum(("0", "hurts") in verdicts([harmful], seed, 300, 50) for seed in range(20)) >= 19


@pytest.mark.parametrize("truth", [USELESS, TrueEffect(*[jump(0.6, 0.2, at=15)] * 2)], ids=["steady", "bad patch"])
@pytest.mark.slow
def test_useless_lessons_stay_unflagged(truth):
    assert sum(bool(verdicts([truth] * 20, seed, every=50, before=20)) for seed in range(20)) <= 2


def test_a_lesson_gets_no_credit_for_another_on_the_same_failure():
    truths = [TrueEffect(steady(0.9), steady(0.02), "shared"), replace(USELESS, pattern="shared")]
    assert verdicts(truths, 0, sessions=1500, every=1500) == {("0", "helps"), ("all", "helps")}


def test_before_and_after_gives_no_verdict_and_leaves_out_the_author():
    (look,) = looks_at_trial([TrueEffect(*[jump(1, 0, at=0)] * 2)], 0, 50, holdout_rate=0, every=50, before=30)
    effect = look["0"]
    assert (effect.design, effect.verdict, effect.change, effect.without_lesson.total) == (
        "observational",
        "too_early",
        -1,
        29,
    )


def test_a_change_of_rate_and_of_the_times_together_is_no_effect():
    # Pooled, 57% of the withheld sessions went badly and 33% of the others.
    found = compare_arms([*table(0.6, (168, 72), (112, 48)), *table(0.1, (4, 36), (36, 324))], tests=1)
    assert (found.verdict, found.change[0]) == ("no_clear_effect", pytest.approx(0, abs=0.01))


def test_verdict_and_interval_agree_and_more_lessons_need_more_evidence():
    observations = table(0.3, (16, 29), (12, 93))
    alone, among_many = compare_arms(observations, tests=1), compare_arms(observations, tests=50)
    assert (alone.verdict, among_many.verdict) == ("helps", "no_clear_effect")
    assert among_many.change[1] < alone.change[1] < alone.change[0] < alone.change[2] < 0 < among_many.change[2]
    assert alone.change[0] == pytest.approx(12 / 105 - 16 / 45, abs=0.003)
    assert compare_arms(table(0.3, (9, 1), (1, 30)), tests=1).verdict == "too_early"


def test_a_lesson_whose_failure_never_occurs_gets_no_credit():
    found = compare_arms(table(0.3, (0, 60), (0, 140)), tests=1)
    assert (found.verdict, found.change[0]) == ("no_clear_effect", 0)
    assert found.change[1] < 0 < found.change[2]


def test_through_the_pipeline_to_the_dashboard(project):
    helpful, useless = DEMO.planted_lessons
    project.set_policy("experiments.holdout_rate: 0.3")
    scenario = Scenario(sessions=110, planted_lessons=(helpful, useless, HARMFUL_LESSON), holdout_rate=0.3)
    sessions = simulate(scenario)
    write_history(project.workspace, sessions)
    project.run()
    found = [project.lesson(one.text)["verdict"] for one in scenario.planted_lessons]
    assert found == ["helps", "no_clear_effect", "hurts"]

    lesson_id = project.lesson(helpful.text)["lesson_id"]
    given = [
        one.retrospection for one in sessions[1:] if not is_withheld(one.retrospection["session_id"], lesson_id, 0.3)
    ]
    assert next(row for row in project.rows("lesson_funnels") if row["lesson_id"] == lesson_id) == {
        "lesson_id": lesson_id,
        "eligible": 109,
        "delivered": len(given),
        "withheld": 109 - len(given),
        "applied": sum(lesson_id in one["learnings_applied"] for one in given),
        "came_back": sum(helpful.failure in str(one["failures"]) for one in given),
    }
    dashboard = project.dashboard
    assert dashboard.index("### All lessons together") < dashboard.index("### Each lesson")
    assert f"Helps: {helpful.text}" in dashboard
    assert f"`retro retire {project.lesson(HARMFUL_LESSON.text)['lesson_id']}`" in dashboard


def deliver(project, number, text, at, rate=0):
    with SessionLog(str(project.workspace.state), f"s{number:03d}", rate, at.timestamp()) as log:
        log.deliver("", [Item(project.lesson(text)["lesson_id"], "lesson", text)], "prompt")


def test_only_its_own_failure_after_the_draw_counts_against_a_lesson(project):
    text = "Read a file before editing it"
    project.learn(0, text)
    project.save(project.transcript(0).call("Edit", "a.py", UNREAD, True))
    project.run()
    for number, delay in ((1, 0), (2, 600)):
        project.save(project.transcript(number).call("Edit", "a.py", UNREAD, True))
        deliver(project, number, text, hour(number) + timedelta(seconds=delay))
    project.save(project.transcript(3).call("Bash", "frob", "Exit code 1\nfatal: unrelated", True))
    deliver(project, 3, text, hour(3))
    project.run()
    assert [(row["delivered"], row["came_back"]) for row in project.rows("lesson_funnels")] == [(3, 1)]


def test_a_lesson_gets_no_credit_for_the_fix_that_comes_with_it(project):
    text = "Read a file before editing it"
    project.learn(0, text)
    project.save(project.transcript(0).call("Edit", "a.py", UNREAD, True))
    project.run()
    (pattern_id,), lesson_id = project.lesson(text)["pattern_ids"], project.lesson(text)["lesson_id"]
    for number in range(1, 30):
        project.save(project.transcript(number))
        with SessionLog(str(project.workspace.state), f"s{number:03d}", 0.9, hour(number).timestamp()) as log:
            log.deliver("", [Item(pattern_id, "fix", "a fix"), Item(lesson_id, "lesson", text)], "failure")
    project.run()
    (effect,) = (row for row in project.rows("lesson_effects") if row["lesson_id"] == lesson_id)
    with_the_fix = sum(not is_control(f"s{number:03d}", 0.9) for number in range(1, 30))
    assert effect["with_lesson"]["total"] + effect["without_lesson"]["total"] == with_the_fix < 29


def test_a_delivered_lesson_is_due_and_a_withheld_one_is_not(project):
    text = "Cart totals are rounded once, after tax"
    project.learn(0, text)
    project.run()
    cited = [project.lesson(text)["lesson_id"]]
    project.retrospect(1, intent="Write the release notes", learnings_applied=cited)
    project.retrospect(2, intent="Write the release notes", learnings_applied=[])
    project.retrospect(3, intent="Fix the rounding of cart totals", learnings_applied=[])
    for number, rate in ((1, 0), (2, 0), (3, 1)):
        deliver(project, number, text, hour(number), rate)
    project.run()
    (result,) = project.rows("application_rates")
    assert (result["applied_in"], list(result["missed_in"]), result["unknown_citations"]) == (["s001"], ["s002"], [])
    assert project.column("sessions", "lessons_delivered") == [None, 1, 1, 0]
