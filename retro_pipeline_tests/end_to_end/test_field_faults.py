"""Faults that users report in similar tools, where no test of a single part covers the whole situation."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from retro_pipeline.core.masking import API_KEY
from retro_pipeline.hooks import OFF_SWITCH
from retro_pipeline.hooks.index import Item
from retro_pipeline.hooks.spool import SessionLog
from retro_pipeline.records.history import Learning
from retro_pipeline_tests.helpers.project import Project, hour, quoted
from retro_pipeline_tests.helpers.samples import SHOP, learning

TROUBLES = (
    "The invoice PDF came out without its fonts",
    "A cron job sent the newsletter twice",
    "The image upload ran out of disk space",
    "Search ignored accented letters",
    "The login page looped between two redirects",
)


def offer(project, number, lesson_ids, holdout_rate=0):
    """As the hook does at the start of this session."""
    with SessionLog(str(project.workspace.state), f"s{number:03d}", holdout_rate, hour(number).timestamp()) as log:
        return log.apply_holdout([Item(lesson_id, "lesson", "") for lesson_id in lesson_ids], "start")


def test_files_that_are_read_again_give_the_same_totals(project):
    paths = [project.save(project.stumble(0)), project.learn(0, SHOP[0], failures=[TROUBLES[0]])]
    project.run()
    before = project.derived(), project.dashboard
    for path in paths:
        path.write_bytes(path.read_bytes() + b"\n")
    project.run()
    assert project.work_done["ingested_sources"] == 2
    assert (project.derived(), project.dashboard) == before


@pytest.mark.parametrize("failures", [0, 1, 3, 25])
def test_few_or_many_failures_give_the_same_groups_twice(failures, tmp_path):
    groups = []
    for project in (Project(tmp_path / name) for name in ("once", "again")):
        project.retrospect(99)
        for number in range(failures):
            project.retrospect(3 * number, failures=[TROUBLES[number % len(TROUBLES)]])
        project.run()
        groups.append({(row["description"], row["pattern_id"]) for row in project.rows("failures")})
        assert sum(project.column("patterns", "failure_count")) == failures
    assert groups[0] == groups[1]
    assert len(groups[0]) == len({pattern_id for _, pattern_id in groups[0]}) == min(failures, len(TROUBLES))


def test_an_unrelated_failure_is_blamed_on_none_of_ten_lessons(project):
    for number, text in enumerate(SHOP[:10]):
        project.learn(number, text)
    project.run()
    before = [(row["lesson_id"], row["state"], row["confidence"]) for row in project.rows("lessons")]
    for number in range(20, 50, 3):
        assert len(offer(project, number, [lesson_id for lesson_id, _, _ in before])) == 10
        project.save(
            project.transcript(number).call("Bash", "dot -Tsvg", "Exit code 127\ndot: command not found", True)
        )
    project.run()
    assert project.column("patterns", "session_count") == project.column("lesson_funnels", "delivered")[:1] == [10]
    assert [(row["lesson_id"], row["state"], row["confidence"]) for row in project.rows("lessons")][:10] == before
    assert not any(project.column("lessons", "pattern_ids")[:10] + project.column("lesson_funnels", "came_back"))
    assert set(project.column("lessons", "verdict")) == {"too_early"}


def test_a_lesson_gets_no_credit_for_what_the_agent_always_did(project):
    text = "Run the tests after the last edit"

    def work(number):
        project.save(project.transcript(number).call("Edit", "cart.py").run_tests(passed=True))

    for number in range(10):
        work(number)
    project.learn(10, text)
    project.run()
    lesson_id = project.lesson(text)["lesson_id"]
    for number in range(11, 70):
        work(number)
        project.retrospect(number, learnings_applied=[lesson_id] if offer(project, number, [lesson_id], 0.3) else [])
    project.run()
    (funnel,) = project.rows("lesson_funnels")
    assert funnel["applied"] == funnel["delivered"] > 30 and funnel["withheld"] > 10
    effects = project.rows("lesson_effects")
    assert effects and all(abs(row["change"] or 0) < 0.01 and row["verdict"] != "helps" for row in effects)
    assert project.lesson(text)["verdict"] != "helps"
    assert min(project.column("success_factors", "q_value")) > 0.5
    assert project.proposals(type_="rule") == []


def test_an_agent_that_a_hook_started_fires_no_hook(project, monkeypatch):
    project.set_policy("automation.meta_retrospect_every_n_sessions: 1")
    project.learn(0, SHOP[0])
    project.run()
    monkeypatch.setenv(OFF_SWITCH, "1")
    assert project.hook("SessionStart") == project.hook("SessionEnd") == ""
    assert not project.workspace.spool.exists()
    monkeypatch.delenv(OFF_SWITCH)
    assert quoted(project.hook("SessionStart")) == [SHOP[0]]


@pytest.mark.slow
def test_the_next_session_in_another_project_gets_only_that_ones_lessons_and_once(project, tmp_path):
    blog = Project(tmp_path / "blog")
    for one, text in ((project, SHOP[0]), (blog, SHOP[1])):
        one.learn(0, text)
        one.run()
    assert quoted(project.hook("SessionStart", "first", source="startup")) == [SHOP[0]]
    project.hook("SessionEnd", "first")
    assert quoted(blog.hook("SessionStart", "second", source="startup")) == [SHOP[1]]
    blog.hook("SessionEnd", "second")
    blog.run()
    assert blog.hook("SessionStart", "second", source="resume") == ""
    assert [blog.hook("UserPromptSubmit", "second", prompt=text) for text in SHOP[:2]] == ["", ""]
    assert blog.column("deliveries", "session_id") == ["second"]


def test_lessons_that_do_not_all_fit_are_ranked_before_they_are_trimmed(project):
    confidences = (0.81, 0.82, 0.83, 0.97, 0.84, 0.99, 0.98, 0.85, 0.86, 0.87)
    for number, (text, confidence) in enumerate(zip(SHOP, confidences, strict=False)):
        project.learn(number, f"{text}. " + f"Detail {number} of it. " * 60, confidence)
    project.run()
    shown = [text[:20] for text in quoted(project.hook("SessionStart"))]
    assert shown[:4] == [SHOP[number][:20] for number in (5, 9, 6, 8)]  # the best and the latest in turn
    assert len(shown) < len(confidences) and SHOP[0][:20] not in shown


def test_a_dotted_key_in_a_tools_output_is_masked_whole_and_talk_of_passwords_is_not(project):
    key, talk = "sk-" + ".".join(["Vw3" * 7, "tail" * 4]), "Explain why passwords are hashed before the password reset"
    session = project.transcript(0)
    session.records[0]["message"]["content"] = talk
    project.save(session.call("Bash", "deploy", f"Exit code 1\nError: {key} has expired", True))
    project.run()
    assert project.column("failures", "description")[0].endswith(f"Error: {API_KEY} has expired")
    assert project.column("sessions", "intent") == [talk]


def test_two_writers_lose_nothing_and_a_long_reader_waits_for_neither(project):
    both_ready = threading.Barrier(2)

    def write(name):
        with project.store() as store:
            both_ready.wait(30)
            for number in range(40):
                with store.transaction():
                    store.insert([learning(f"{name}{number}")])

    with project.store() as reader, ThreadPoolExecutor(2) as pool:
        assert reader.count(Learning) == 0
        writers = [pool.submit(write, name) for name in "ab"]
        for writer in writers:
            assert reader.count(Learning) == 0
            writer.result(30)
        with project.store() as holder, holder.transaction():
            holder.insert([learning("open")])
            with project.store() as newcomer:
                assert (reader.count(Learning), newcomer.count(Learning)) == (0, 80)
