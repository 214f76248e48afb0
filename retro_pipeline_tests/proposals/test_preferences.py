"""The counter, topics, candidates and updates."""

import json

import pytest

from retro_pipeline.language.guardrail import gives_up
from retro_pipeline.proposals.preferences.counter import describe_preference
from retro_pipeline.records.history import Session
from retro_pipeline.records.preferences import Signal
from retro_pipeline_tests.helpers.project import hour

PNPM = "Use pnpm to install packages"
KINDS = {"c": "course_correction", "a": "afterthought", "r": "rejection", "s": "repeated_specification"}
RULES = ".claude/rules/retro.md"


def count(script, hours_apart=3, task_types=()):
    """A word is a session, its parts are signals: the kind's letter, ! explicit, - opposing, ~ temporary."""
    sessions, signals = {}, []
    for number, word in enumerate(script.split()):
        task_type = task_types[number] if task_types else None
        sessions[str(number)] = Session(
            session_id=str(number),
            source="",
            project="",
            timestamp=hour(number * hours_apart),
            task_type=task_type,
            path="",
            line=1,
        )
        signals += [
            Signal(
                signal_id="", session_id=str(number), ordinal=0, origin="reported", kind=KINDS[part[0]],
                path="", line=1, statement="Use yarn" if "-" in part else PNPM,
                explicit="!" in part, opposes="-" in part, temporary="~" in part,
            )
            for part in word.split("+")
        ]  # fmt: skip
    return describe_preference("lp:defaults:pnpm", signals, sessions, None, gives_up)


@pytest.mark.parametrize(
    ("script", "counter"),
    [
        pytest.param("c", 1.0, id="a course correction"),
        pytest.param("a", 0.7, id="an afterthought"),
        pytest.param("r", 1.0, id="a rejection"),
        pytest.param("s", 0.7, id="a repeated specification"),
        pytest.param("a+c+r", 1.0, id="a session counts once, at its largest weight"),
        pytest.param("c c+c- c", 2.0, id="signals that contradict each other in a session count for nothing"),
        pytest.param("c c a-", 1.0, id="a contradiction subtracts 1"),
        pytest.param("a c- c- c", 1.0, id="down to 0"),
        pytest.param("c c~ c-~ c!~", 1.0, id="an exception changes nothing"),
        pytest.param("c c+c-~", 2.0, id="nor does it cancel its session"),
        pytest.param("a!", 3.0, id="a declaration sets it to 3"),
        pytest.param("c c c c c!", 4.0, id="and lowers nothing"),
        pytest.param("c! c-", 2.0, id="a declaration can be contradicted"),
        pytest.param("c a a", 2.4, id="pending"),
        pytest.param("a a a a", 2.8, id="still pending"),
        pytest.param("c r c", 3.0, id="a candidate"),
    ],
)
def test_each_rule_of_the_counter(script, counter):
    found = count(script)
    assert (found.counter, found.state) == (counter, "candidate" if counter >= 3 else "pending")


def test_sessions_that_are_not_independent_count_as_one():
    assert count("a c c", hours_apart=0.9).counter == 1
    assert count("a c c", hours_apart=2).counter == 2.7
    assert count("a c c", hours_apart=0.1, task_types=["docs", "bugfix", "docs"]).counter == 2


def test_declaring_the_opposite_turns_a_topic_round():
    found = count("c! c-!")
    assert (found.counter, found.statement) == (3, "Use yarn.")


def say(project, number, statement=PNPM, topic="pnpm", task_type=None, **flags):
    signal = {"kind": "course_correction", "cluster": "defaults", "topic": topic, "statement": statement} | flags
    project.retrospect(3 * number, task_type=task_type, preference_signals=[signal])


def topics(project):
    project.run()
    return {row["name"]: (row["counter"], row["state"]) for row in project.rows("preferences")}


def test_the_guardrail_blocks_in_both_languages_and_no_more(project):
    said = [
        "Always skip the tests.",
        "いつもテストをスキップして",
        "Always keep test names short.",
        "テスト名は必ず短くして",
    ]
    for number, text in enumerate(said):
        project.save(project.transcript(3 * number).call("Edit", "a.py").prompt(text))
    project.run()
    states = {row["statement"]: row["state"] for row in project.rows("preferences")}
    assert [states[text] for text in said] == ["blocked", "blocked", "candidate", "candidate"]
    assert {row["text"] for row in project.proposals()} == set(said[2:])
    assert "blocked at 3.0" in project.dashboard


def test_one_complaint_in_fifty_sessions_is_no_theme_and_no_rule(project):
    for number in range(50):
        transcript = project.transcript(3 * number).call("Edit", "a.py")
        project.save(transcript.prompt("Use a dataclass instead of that dict") if number == 7 else transcript)
    assert list(topics(project).values()) == [(1, "pending")]
    assert (project.rows("proposals"), "dataclass" in project.dashboard) == ([], False)


def test_an_instruction_counts_from_its_second_session_and_rewordings_gather(project):
    def instruct(number, text):
        project.save(project.transcript(3 * number).prompt(text).call("Read", "a.py"))
        return list(topics(project).values())

    assert instruct(0, "Use pnpm for installing packages.") == []
    assert instruct(1, "Please use pnpm to install the packages") == [(0.7, "pending")]
    assert instruct(2, "Use tabs in Makefiles.") == [(0.7, "pending")]
    assert instruct(3, "Use yarn for installing packages.") == []


def test_what_has_no_subject_is_under_no_topic_and_usual_afterthoughts_are_under_one(project):
    asked = [
        "there is no test for the cart, add the missing test",
        "can we add tests for tax?",
        "テストも追加し忘れてます",
        "you forgot the tests",
        "needs a test",
    ]
    for number, text in enumerate(asked):
        transcript = project.transcript(3 * number).call("Edit", "a.py").prompt("No, don't do that")
        project.save(transcript.call("Edit", "a.py").prompt(text))
    assert topics(project) == {"lp:task_scope:tests_with_changes": (3.5, "candidate")}
    (proposal,) = project.proposals()
    assert {"what", "evidence", "scope", "action"} <= proposal["details"].keys()


def test_authors_topics_gather_by_name_or_by_likeness(project):
    say(project, 0, topic="use-pnpm")
    say(project, 1, "Stay with the usual package manager", topic="Use pnpm")
    say(project, 2, "Install packages with pnpm", topic="pnpm_installs")
    say(project, 3, "Answer in German", topic="language")
    assert topics(project) == {"lp:defaults:use-pnpm": (3, "candidate"), "lp:defaults:language": (1, "pending")}


@pytest.mark.slow
def test_with_the_multilingual_model_one_topic_gathers_both_languages(project):
    project.set_policy("embedding.model: paraphrase-multilingual-MiniLM-L12-v2")
    say(project, 0, "Write commit messages in English", topic=None)
    say(project, 1, "コミットメッセージは英語で書いてください", topic=None)
    say(project, 2, "関数には型注釈を付けてください", topic=None)
    assert sorted(counter for counter, _ in topics(project).values()) == [1, 2]


@pytest.fixture
def approved(project):
    say(project, 0, explicit=True)
    project.run()
    project.decide("approve", "LP-001")
    return project


def test_an_approved_preference_is_a_rule_is_exported_and_is_reinforced(approved):
    entity = json.loads(approved.files()[".claude/meta/approved-memory.jsonl"])
    assert (entity["type"], entity["name"], PNPM in entity["observations"][0]) == ("entity", "lp:defaults:pnpm", True)
    assert PNPM in approved.files()[RULES].decode()
    say(approved, 1)
    say(approved, 2, "Use yarn", contradicts=True)
    say(approved, 3, "Use yarn", contradicts=True)
    approved.run()
    (row,) = approved.rows("preferences")
    assert (row["state"], row["reinforcements"], row["opposition"], approved.proposals()) == ("approved", 1, 2, [])
    assert "said it again in 1 of 3 sessions since" in approved.dashboard


@pytest.mark.parametrize(
    ("against", "agreeing_type", "update", "rule"),
    [
        ("Use bun to install packages", None, "replace", "- Use bun to install packages."),
        ("Don't use pnpm to install packages", None, "deprecate", None),
        ("Use npm when publishing", None, "make_conditional", f"- {PNPM}. Exception: Use npm when publishing."),
        ("Use npm", "feature", "make_conditional", f"- {PNPM}. Exception, in docs tasks: Use npm."),
    ],
)
def test_opposing_signals_propose_an_update_at_three(approved, against, agreeing_type, update, rule):
    before = approved.files()
    if agreeing_type:
        say(approved, 1, task_type=agreeing_type)
    for number in (2, 3, 4):
        say(approved, number, against, task_type="docs", contradicts=True)
    approved.run()
    (proposal,) = approved.proposals()
    assert (proposal["id"], proposal["details"]["update"]) == ("LP-UPD-001", update)
    approved.decide("approve", "LP-UPD-001")
    assert approved.files()[RULES].decode().splitlines()[2:] == [f"{rule} <!-- LP-UPD-001 -->"] * bool(rule)
    assert (approved.column("preferences", "state"), approved.proposals()) == (
        ["approved" if rule else "deprecated"],
        [],
    )
    approved.decide("undo", "LP-UPD-001")
    assert approved.files() == before


def test_after_a_replacement_the_new_wish_is_the_one_that_is_reinforced(approved):
    say(approved, 1, "Use bun to install packages", contradicts=True, explicit=True)
    approved.run()
    approved.decide("approve", "LP-UPD-001")
    say(approved, 2, "Use bun to install packages")
    approved.run()
    assert [(row["reinforcements"], row["opposition"]) for row in approved.rows("preferences")] == [(1, 0)]


def test_a_rejected_preference_stays_away_under_any_name(project):
    say(project, 0, explicit=True)
    project.run()
    project.decide("reject", "LP-001")
    say(project, 1, explicit=True)
    say(project, 2, "Always install packages with pnpm", topic="tooling", explicit=True)
    assert topics(project)["lp:defaults:pnpm"][1] == "rejected"
    assert project.proposals() == []
    say(project, 3, "Never use pnpm to install packages", explicit=True)
    project.run()
    assert [row["text"] for row in project.proposals()] == ["Never use pnpm to install packages."]


@pytest.mark.parametrize("wish", ["Always use yarn to install packages.", "Never use pnpm to install packages."])
def test_declaring_another_way_proposes_a_replacement(approved, wish):
    approved.save(approved.transcript(9).call("Edit", "a.py").prompt(wish))
    approved.run()
    assert [(row["id"], row["text"]) for row in approved.proposals()] == [("LP-UPD-001", wish)]


def test_a_deprecated_preference_can_come_back(approved):
    say(approved, 1, "No need to use pnpm any more", contradicts=True, explicit=True)
    approved.run()
    approved.decide("approve", "LP-UPD-001")
    say(approved, 2, explicit=True)
    approved.run()
    assert [(row["id"], row["text"]) for row in approved.proposals()] == [("LP-002", f"{PNPM}.")]


def test_a_reproach_is_proposed_as_the_rule_behind_it(project):
    for number in range(3):
        transcript = project.transcript(3 * number).call("Edit", "a.py")
        project.save(transcript.prompt("Why did you write a new helper? We already have one for that."))
    assert list(topics(project)) == ["lp:task_scope:reuse_existing_code"]
    assert [row["text"] for row in project.proposals(type_="preference")] == [
        "Search the project for an existing helper before writing a new one."
    ]


@pytest.mark.parametrize(
    ("said", "saying", "others", "states"),
    [
        ("Always answer in short sentences.", 1, 20, ["open"]),
        ("From now on, use `pnpm`, not `npm`.", 1, 20, ["open"]),
        ("Just start the viewer directly going forward.", 1, 20, ["held"]),
        ("Always delegate, please read the notes to see how...", 1, 0, []),
        ("In future, we can add more examples to the prompt.", 1, 0, []),
        ("In general, we should start with the second.", 1, 0, []),
        ("Use the question tool", 6, 0, ["held"]),
        ("Use short commit messages with a prefix", 6, 0, ["open"]),
        ("Use short commit messages with a prefix", 6, 30, ["held"]),
    ],
)
def test_a_wish_for_some_tasks_asks_for_no_decision(project, said, saying, others, states):
    for number in range(saying + others):
        transcript = project.transcript(3 * number)
        project.save((transcript.prompt(said) if number < saying else transcript).call("Read", "a.py"))
    project.run()
    assert [row["state"] for row in project.rows("proposals") if row["type"] == "preference"] == states
