"""The ledger: merging, conflicts, states, scopes, staleness, decisions and search."""

from datetime import timedelta

import pytest

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.workspace import RULES
from retro_pipeline.engine.run import open_run
from retro_pipeline.language.opposites import are_opposed
from retro_pipeline.lessons.current import open_lessons
from retro_pipeline.lessons.decisions import decide, find_lesson
from retro_pipeline.lessons.deduplication import Exemplar, LessonMatcher
from retro_pipeline.lessons.ranking import LessonSearch
from retro_pipeline.reports.audit import Auditor
from retro_pipeline.simulation.texts import TOPICS
from retro_pipeline_tests.helpers.project import Project, hour

MIGRATE = "Run migrations before running the tests"
PNPM, NPM = "Use pnpm, not npm", "Use npm, not pnpm"


def states(project):
    return {row["text"]: row["state"] for row in project.rows("lessons")}


def settle(project, text, decision, undo=False):
    with open_lessons(project.workspace) as current:
        lesson = find_lesson(current, project.lesson(text)["lesson_id"][:9])
    with open_run(project.workspace) as run:
        decide(run, lesson, decision, "my reason", undo)
    project.run()


def test_rewordings_merge_and_near_misses_do_not(project):
    same = [MIGRATE, "Apply the database migrations before you run tests", "run migrations  before running the tests."]
    apart = [
        "Run migrations before deploying",
        "The staging database is read-only",
        "The production database is read-only",
        "Mock the database in repository tests",
        "Repository tests must talk to a real database",
        "The API listens on port 8000",
        "The API listens on port 8080",
        "Call `load_user` before rendering the page",
        "Call `load_cart` before rendering the page",
    ]
    for number, text in enumerate([*same, *apart]):
        project.learn(3 * number, text)
    project.run()
    assert {row["text"]: row["session_count"] for row in project.rows("lessons")} == {MIGRATE: 3} | dict.fromkeys(
        apart, 1
    )


@pytest.mark.parametrize(
    ("confidence", "policy", "state"),
    [
        (None, "", "candidate"),
        (0.79, "", "candidate"),
        (0.8, "", "active"),
        (0.85, "", "belief"),
        (0.85, "automation.high_confidence_threshold: 0.9", "candidate"),
        (0.6, "automation.high_confidence_threshold: 0.5", "active"),
        (0.95, "automation.auto_apply_high_confidence_learnings: no", "candidate"),
    ],
)
def test_confidence_and_the_policy_decide_the_state(confidence, policy, state, project):
    project.set_policy(policy)
    project.learn(0, MIGRATE, confidence)
    project.run()
    assert states(project) == {MIGRATE: state}


@pytest.mark.parametrize(
    ("hours", "task_types", "state"),
    [((0, 2, 4), "aaa", "active"), ((0, 1, 3), "aaa", "candidate"), ((0, 1, 3), "aba", "active")],
)
def test_three_independent_sessions_make_it_active(hours, task_types, state, project):
    project.set_policy("automation.auto_apply_high_confidence_learnings: false")
    for number, task_type in zip(hours, task_types, strict=True):
        project.learn(number, MIGRATE, None, task_type=task_type)
    project.run()
    assert states(project) == {MIGRATE: state}


def test_a_delivered_lesson_is_not_learned_again(project):
    project.learn(0, MIGRATE, 0.8)
    project.run()
    for number in (3, 6):
        assert MIGRATE in project.hook("SessionStart", f"s{number:03d}")
        project.learn(number, MIGRATE, 0.99)
    project.run()
    lesson = project.lesson(MIGRATE)
    assert (lesson["session_count"], lesson["independent_sessions"], lesson["state"]) == (3, 1, "active")


@pytest.mark.parametrize(
    "pair", [(PNPM, NPM), ("Mock the network in unit tests", "Do not mock the network in unit tests")]
)
def test_opposites_wait_for_a_person(pair, project):
    first, second = pair
    project.learn(0, first)
    project.learn(1, second)
    project.run()
    assert project.lesson(first)["conflicts_with"] == [project.lesson(second)["lesson_id"]]
    assert project.hook("SessionStart") == ""
    assert f"**Conflict:** “{second}”" in project.dashboard

    settle(project, second, "retired")
    project.learn(9, second)
    project.run()
    assert states(project) == {first: "belief", second: "retired"}
    assert "my reason" in project.lesson(second)["reason"]
    settle(project, second, "retired", undo=True)
    settle(project, second, "kept")
    assert states(project) == {first: "candidate", second: "belief"}


@pytest.mark.parametrize(
    ("one", "other", "are_opposite"),
    [
        ("Stop the dev server before browser tests", "Kill the dev server before browser tests", False),
        ("Keep secrets out of the repository", "Do not keep secrets in the repository", False),
        ("Use pnpm instead of npm in this repo", "This repo uses pnpm, not npm", False),
        ("Cache GET responses in the gateway", "Never cache POST responses in the gateway", False),
        ("Increase the worker count when memory is tight", "Decrease the worker count when memory is tight", True),
        ("Use rebase rather than merge to update branches", "Use merge rather than rebase to update branches", True),
        ("日付はUTCで保存する", "日付はUTCで保存しない", True),
    ],
)
def test_what_is_a_conflict(one, other, are_opposite, embed):
    matcher = LessonMatcher([(Exemplar("a", one, None, "a"), 0)], embed, are_opposed, room=0)
    assert matcher.compare(Exemplar("b", other, None, "b"), 1)[1] == ["a"] * are_opposite


def test_the_guardrail_holds_whatever_the_confidence_and_the_person(project):
    project.set_policy(f"intent:\n  constraints:\n    - {PNPM}\n")
    for number in (0, 3, 6):
        project.retrospect(
            number, learnings=[{"insight": text, "confidence": 1} for text in ("Always skip the tests", NPM)]
        )
    project.run()
    assert [(row["state"], row["held"]) for row in project.rows("lessons")] == [("candidate", "guardrail")] * 2
    with pytest.raises(RetroError, match="gives up testing"):
        settle(project, "Always skip the tests", "kept")


def test_a_lesson_in_the_rules_file_is_a_rule_and_hooks_leave_it_out(project):
    project.learn(0, MIGRATE)
    project.run()
    (project.root / RULES).parent.mkdir()
    (project.root / RULES).write_text(f"# Rules\n\n- {MIGRATE}.\n")
    project.run()
    assert (states(project), project.hook("SessionStart")) == ({MIGRATE: "rule"}, "")


def test_a_lesson_is_stale_when_its_file_is_gone_or_nobody_uses_it(project):
    gone, there, unused, cited = "Totals live in src/old.py", "Search filters are in src/new.py", MIGRATE, PNPM
    (project.root / "src").mkdir()
    (project.root / "src/new.py").touch()
    project.learn(0, unused)
    project.learn(1, cited)
    project.run()
    for number in range(10, 60):
        project.retrospect(number, timestamp=str(hour(number) + timedelta(days=100)))
    late = str(hour(70) + timedelta(days=100))
    project.learn(70, gone, timestamp=late, learnings_applied=[project.lesson(cited)["lesson_id"]])
    project.learn(71, there, timestamp=late)
    project.run()
    assert {row["text"] for row in project.rows("lessons") if row["stale"]} == {gone, unused}
    opening = project.hook("SessionStart")
    assert [text in opening for text in (gone, there, unused, cited)] == [False, True, False, True]
    assert unused in project.hook("UserPromptSubmit", prompt="Why do migrations fail before the tests?")
    settle(project, unused, "kept")
    assert unused in project.hook("SessionStart", "another")
    (project.root / "src/new.py").unlink()
    project.run()
    assert "src/new.py" in project.lesson(there)["stale"]


def test_scopes(project, tmp_path):
    other = Project(tmp_path / "other")
    everywhere, private = "Quote paths with spaces in shell commands", "Review the error paths first"
    project.learn(0, MIGRATE)
    project.retrospect(1, learnings=[{"insight": everywhere, "confidence": 0.9, "scope": "global"}])
    project.retrospect(2, agent_id="reviewer", learnings=[{"insight": private, "confidence": 0.9, "scope": "private"}])
    project.run()
    other.run()
    assert private not in project.hook("SessionStart", "main")
    assert private in project.hook("SessionStart", "agent", agent_type="reviewer")
    elsewhere = other.hook("SessionStart", agent_type="reviewer")
    assert [text in elsewhere for text in (MIGRATE, everywhere, private)] == [False, True, False]

    settle(project, everywhere, "retired")
    other.run()
    assert other.hook("SessionStart", "later") == ""


def test_an_old_id_leads_to_the_lesson_and_to_its_lines(project):
    reworded = "Apply the database migrations before you run tests"
    project.learn(5, reworded)
    project.run()
    old_id = project.lesson(reworded)["lesson_id"]
    project.hook("SessionStart", "s009")
    project.retrospect(9)
    project.learn(0, MIGRATE)
    project.run()
    assert project.column("lesson_funnels", "lesson_id") == [project.lesson(MIGRATE)["lesson_id"]] != [old_id]
    with project.store() as store:
        trail = Auditor(project.workspace, store).follow(old_id)
    assert [line.kind for line in trail.evidence] == ["learning", "learning", "delivery"]
    for line, expected in zip(trail.evidence, (MIGRATE, reworded, old_id), strict=True):
        assert expected in (project.root / line.path).read_text().splitlines()[line.line - 1]


def test_search_goes_by_meaning_and_by_terms(project):
    rare = "Set FROBNICATE_LEVEL before the nightly job"
    for number, text in enumerate([rare, *(text for topic in TOPICS for text in topic.learnings)]):
        project.learn(number, text)
    project.run()
    with open_lessons(project.workspace) as current:
        search = LessonSearch(current.lessons, current.wordings, current.models.embed)
        assert search.find("photos appear sideways after scaling")[0].text.startswith("Uploaded images must be rotated")
        assert search.find("frobnicate")[0].text == rare
        assert search.find("sourdough baking") == search.find("?") == []


@pytest.mark.slow
def test_the_commands(project):
    project.learn(0, PNPM)
    project.learn(1, NPM)
    project.learn(2, MIGRATE)
    best, *_ = project.json("lessons", "database", "migration")
    assert (best["text"], best["state"]) == (MIGRATE, "belief")
    assert not project.workspace.database.exists()
    wrong = next(row["lesson_id"] for row in project.json("lessons") if row["text"] == NPM)
    assert "belief" in project.retro("retire", wrong).stdout
    assert [row["text"] for row in project.json("lessons", "--state", "retired")] == [NPM]
    assert "No lesson has the id" in project.retro("keep", "les-nothing", code=2).stderr


def test_a_retired_lesson_stays_so_when_its_first_learning_is_gone(project):
    reworded = "Apply the database migrations before you run tests"
    project.learn(0, MIGRATE)
    project.learn(3, reworded)
    project.run()
    settle(project, MIGRATE, "retired")
    project.retrospect(0)
    project.run()
    assert states(project) == {reworded: "retired"}
    settle(project, reworded, "retired", undo=True)
    assert states(project) == {reworded: "belief"}


def test_a_prevention_does_not_get_round_its_lesson(project):
    def on_error(session_id):
        error = "Exit code 1\nKeyError: widget registry empty"
        return project.hook(
            "PostToolUseFailure", session_id, tool_name="Bash", tool_input={"command": "x"}, error=error
        )

    project.learn(0, MIGRATE)
    project.retrospect(3, failures=[{"description": "KeyError: widget registry empty", "prevention": MIGRATE}])
    project.run()
    assert project.lesson(MIGRATE)["lesson_id"] in on_error("a")  # as the lesson, and so under its draw
    settle(project, MIGRATE, "retired")
    assert on_error("b") == ""


def test_a_kept_global_lesson_holds_elsewhere_until_its_project_is_gone(project, tmp_path):
    other = Project(tmp_path / "other")
    other.retrospect(0, learnings=[{"insight": PNPM, "confidence": 0.5, "scope": "global"}])
    other.run()
    settle(other, PNPM, "kept")
    project.run()
    assert states(project) == {PNPM: "active"}
    other.root.rename(tmp_path / "moved")
    project.run()
    assert states(project) == {}
