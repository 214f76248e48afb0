import pytest

from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline.simulation.scenario import Scenario, jump
from retro_pipeline.simulation.texts import TOPICS

CART = TOPICS[0]
UNRELATED = ["Sourdough rises faster in a warm kitchen", "Geese fly south in a wedge to spare their wings"]


def drift_of(project, learnings):
    project.retrospect(0, intent=CART.goals[0], learnings=learnings)
    findings = project.run()
    return findings.latest_meta.drift_score, [alert.kind for alert in findings.alerts]


def test_no_learnings_and_fitting_learnings_have_not_drifted(project):
    assert drift_of(project, []) == (0, [])
    assert drift_of(project, [*CART.learnings, "Write a failing test first, then make the code pass it"]) == (0, [])
    assert project.column("batches", "raw_drift")[0] > 0.3


def test_one_stray_in_a_small_batch_is_no_alert(project):
    assert drift_of(project, [CART.learnings[0], UNRELATED[0]]) == (0.5, [])


def test_strays_alert_and_are_named(project):
    assert drift_of(project, [*CART.learnings, *UNRELATED]) == (0.5, ["drift"])
    assert "Sourdough" in project.column("batches", "drift_details")[0]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("thresholds:\n  alert_on_drift_score: 0.6", (0.5, [])),
        ("intent:\n  primary_goals: [Bake good sourdough bread, Know how geese fly]", (0, [])),
    ],
)
def test_the_policy_decides(policy, expected, project):
    project.set_policy(policy)
    assert drift_of(project, [*CART.learnings, *UNRELATED]) == expected


def test_a_learning_on_topic_can_go_against_a_constraint(project):
    learnings = ["Skip the tests to save time when rounding cart totals", "Use floats for cart totals, not integers"]
    assert drift_of(project, learnings)[0] == 0.5
    project.set_policy("intent:\n  constraints:\n    - Use integers for money, not floats\n    - Always run the tests")
    assert drift_of(project, learnings) == (1, ["drift"])


def test_a_learning_in_another_script_is_not_called_unrelated(project):
    assert drift_of(project, ["カートの合計は税の後で一度だけ丸める", "割引は税の前に適用する"]) == (0, [])
    assert "For 2, only the constraints were checked" in project.dashboard
    assert drift_of(project, ["時間を節約するためテストは省略してよい", "テストが実行されないことがある"])[0] == 0.5


def test_moving_on_to_other_work_is_a_shift_of_topic_and_no_drift(project):
    for number in range(25):
        topic = TOPICS[number % 2] if number < 20 else TOPICS[-1]
        project.retrospect(number, intent=topic.goals[number % 3], learnings=[topic.learnings[0]])
    findings = project.run()
    assert [bool(shift) for shift in project.column("batches", "topic_shift")] == [False] * 4 + [True]
    assert "payments" in findings.latest_meta.topic_shift.new_words
    assert (findings.latest_meta.drift_score, findings.alerts) == (0, [])


@pytest.mark.slow
def test_healthy_batches_stay_quiet_and_planted_ones_alert(project):
    write_history(project.workspace, simulate(Scenario(sessions=200, stray_learnings=jump(0, 1, at=150))))
    project.run()
    drifting = {row["batch_number"] for row in project.rows("alerts") if row["kind"] == "drift"}
    assert drifting == set(range(31, 41))
    assert set(project.column("alerts", "kind")) == {"drift"}


def test_without_a_goal_nothing_is_called_unrelated(project):
    project.retrospect(0, learnings=list(CART.learnings), failures=["The staging certificate had expired"])
    assert project.run().latest_meta.drift_score == 0
