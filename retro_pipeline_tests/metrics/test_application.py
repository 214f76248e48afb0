import pytest

from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline.simulation.scenario import Scenario, steady
from retro_pipeline.simulation.texts import TOPICS

CART, SEARCH = TOPICS[:2]


def test_only_due_sessions_that_record_application_count(project):
    project.retrospect(0, intent=CART.goals[0], learnings=[{"id": "cents", "insight": CART.learnings[0]}])
    project.retrospect(1, intent=CART.goals[0], learnings_applied=["cents", "made-up"])
    project.retrospect(2, intent=CART.goals[2], learnings_applied=[])
    project.retrospect(3, intent=CART.goals[2])
    project.retrospect(4, intent=SEARCH.goals[0], learnings_applied=["cents"])
    meta = project.run().latest_meta
    (row,) = project.rows("application_rates")
    assert (meta.learning_application_rate, meta.learnings_total, meta.learnings_applied) == (0.5, 1, 1)
    assert (row["applied_in"], list(row["missed_in"]), row["other_citing_sessions"]) == (["s001"], ["s002"], 1)
    assert "Cited but unknown, and not counted: `made-up`" in project.dashboard


@pytest.mark.slow
def test_a_repeated_id_means_the_latest_earlier_learning(project):
    for number in range(7):
        cited = {"learnings_applied": ["learn-001"]} if number in (0, 5) else {}
        project.retrospect(number, learnings=[{"id": "learn-001", "insight": f"Insight {number}"}], **cited)
        project.run()
    assert project.column("learnings", "applied") == [False] * 4 + [True, False, False]
    assert project.column("batches", "learnings_applied") == [0, 1]

    project.retrospect(5)
    project.run()
    assert not any(project.column("learnings", "applied"))


def test_unrecorded_application_is_unknown_and_no_alert(project):
    write_history(project.workspace, simulate(Scenario(sessions=30, application=None, one_off_failures=steady(0))))
    assert project.run().alerts == []
    assert set(project.column("batches", "learning_application_rate")) == {None}


def test_a_diligent_agent_does_not_sink_as_the_pool_grows(project):
    write_history(project.workspace, simulate(Scenario(sessions=60, application=steady(1), one_off_failures=steady(0))))
    meta = project.run().latest_meta
    assert meta.learning_application_rate == 1
    assert meta.pool_application_rate < 0.05


def test_a_low_rate_alerts_unless_the_policy_accepts_it(project):
    write_history(
        project.workspace, simulate(Scenario(sessions=40, application=steady(0.1), one_off_failures=steady(0)))
    )
    (alert,) = project.run().alerts
    assert alert.kind == "application_rate"
    assert alert.learning_keys
    project.set_policy("thresholds:\n  min_learning_application_rate: 0.1")
    assert project.run().alerts == []
