"""From findings to proposals, through the pipeline."""

import json
import os
import subprocess

import pytest

from retro_pipeline.engine.run import open_run
from retro_pipeline.hooks.index import Item
from retro_pipeline.hooks.spool import SessionLog
from retro_pipeline.lessons.decisions import decide
from retro_pipeline.lessons.trials import Trials
from retro_pipeline.metrics.muting import set_muted
from retro_pipeline.records.lessons import Delivery, Lesson, LessonEffect
from retro_pipeline.records.results import Rate
from retro_pipeline.rules.parsing import parse_instructions
from retro_pipeline.simulation.transcript import UNREAD
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline_tests.helpers.project import MIGRATE, hour
from retro_pipeline_tests.helpers.talks import talk

WRITTEN = (
    "# Shop\n\n- Always run `make migrate` after you change\n"
    "  a model. Never touch the vendor folder\n- Prices are integer cents\n"
)


def test_a_recurring_failure_gives_a_scored_proposal_and_nothing_is_written(project):
    project.miss_migration(range(4))
    before = project.files()
    project.run()
    (proposal,) = project.proposals()
    assert (proposal["id"], proposal["category"], proposal["text"]) == ("IMP-001", "claude_md_update", f"{MIGRATE}.")
    assert ("4 of 4 sessions" in proposal["problem"], "not applied" in proposal["root_cause"]) == (True, True)
    assert [(one["value"], bool(one["reason"])) for one in proposal["scores"]] == [
        (4, True),
        (4, True),
        (3, True),
        (5, True),
    ]
    (signature,) = project.proposals("held")
    assert (signature["category"], signature["details"]["name"].startswith("antipattern:")) == ("anti_pattern", True)
    assert {"task_type", "error_pattern", "request", "root_cause", "mitigation"} <= signature["details"].keys()
    rows = project.rows("proposals")
    project.run()
    assert (project.work_done["proposals"], project.rows("proposals"), project.files()) == (0, rows, before)


def test_twice_is_only_held_and_a_pattern_that_has_stopped_is_withdrawn(project):
    project.miss_migration(range(2))
    project.run()
    assert (project.proposals(), len(project.proposals("held"))) == ([], 1)
    project.miss_migration(range(2, 4))
    project.run()
    assert [row["id"] for row in project.proposals()] == ["IMP-001"]
    for number in range(4, 40):
        project.retrospect(6 * number)
    project.run()
    assert project.proposals() == []


def test_a_slip_gives_no_proposal_however_common_and_no_lesson_is_pasted_in(project):
    for number in range(6):
        transcript = project.transcript(3 * number).call("Edit", "b.py", UNREAD, True)
        transcript.call("Read", f"{project.root}/ci.yml", "File does not exist.", True)
        project.save(transcript.call("Read", f"{project.root}/ci.yaml"))
    project.run()
    assert (project.column("patterns", "session_count"), project.column("lessons", "state")) == ([6, 6], ["active"])
    assert [row for row in project.rows("proposals") if row["type"] == "improvement"] == []


def test_claude_code_is_given_the_rules_that_it_never_loads(project):
    project.put("AGENTS.md", "- Never edit `dist/` by hand.\n")
    before = project.put("CLAUDE.md", "- Prices are integer cents.\r\n").read_bytes()
    for number in range(6):
        project.save(project.transcript(3 * number).call("Read", "a.py"))
    project.run()
    (proposal,) = project.proposals()
    project.decide("approve", proposal["id"])
    assert project.files()["CLAUDE.md"] == before + b"\r\n@AGENTS.md\r\n"
    project.run()
    assert (project.proposals(), project.column("rules", "not_loaded_by")) == ([], [[]])


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", ".claude/rules/db/schema.md"])
@pytest.mark.slow
def test_a_failure_that_a_rule_covers_is_a_broken_rule_and_not_a_new_one(project, name):
    path = project.put(name, WRITTEN)
    project.miss_migration(range(4))
    project.run()
    (finding,) = project.rows("rule_findings")
    assert (finding["kind"], f"{name}:3" in finding["message"], len(finding["session_ids"])) == ("broken", True, 4)
    (proposal,) = project.proposals()
    assert (proposal["target_file"], "hook" in proposal["proposed_change"]) == (name, True)
    assert "A rule is being broken" in project.dashboard

    project.decide("approve", proposal["id"])
    assert path.read_text() == WRITTEN.replace("folder", f"folder. {proposal['text']} <!-- IMP-001 -->")
    assert project.proposals() == []
    project.miss_migration(range(4, 8))
    project.run()
    (second,) = project.proposals()
    assert (second["title"].startswith("Enforce"), second["edits"]) == (True, [])


def test_sessions_from_before_a_rule_did_not_break_it(project):
    project.miss_migration(range(4))
    project.run()
    project.put("CLAUDE.md", WRITTEN)
    project.run()
    assert (project.rows("rule_findings"), project.proposals()) == ([], [])
    assert "already known" in project.proposals("dropped", "improvement")[0]["reason"]
    project.miss_migration(range(4, 6))
    project.run()
    assert project.column("rule_findings", "session_ids") == [["s012", "s015"]]


def test_git_tells_since_when_a_rule_was_there(project):
    project.put("CLAUDE.md", WRITTEN)
    variables = os.environ | {"GIT_AUTHOR_DATE": hour(7).isoformat()}
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "CLAUDE.md"], [*identity, "commit", "-qm", "Rules"]):
        subprocess.run(["git", *command], cwd=project.root, env=variables, check=True)
    project.miss_migration(range(5))
    project.run()
    assert project.column("rule_findings", "session_ids") == [["s009", "s012"]]


def test_rules_that_contradict_each_other(project):
    project.put("CLAUDE.md", "Always squash commits before merging. Use pnpm, not npm.\n\n## Never\n- Push to main\n")
    project.put(
        "AGENTS.md", "* Never squash commits before merging\n* Never push to main\n```\nUse npm, not pnpm.\n```\n"
    )
    project.put(".claude/rules/old.md", "---\npaths: [old/**]\n---\nUse npm, not pnpm.\n")
    project.run()
    (message,) = project.column("rule_findings", "message")
    assert all(part in message for part in ("CLAUDE.md:1", "AGENTS.md:1", "squash"))
    assert "says the opposite" in project.dashboard


def test_rules_that_only_look_like_opposites(project):
    lines = [
        "## Testing", "- Unit tests", "  - Use mocks", "- Integration tests", "  - Do not use mocks",
        "- Return `Silent` when you have printed", "- Do not return `Silent` when you have not printed",
        "- Do NOT use go-git for checkout", "- Use the git CLI for checkout", "- Never use `git push --force`",
        "- mainに直接pushしない", "## Things to avoid", "- Use `git push --force`", "## やってはいけないこと",
        "- mainに直接pushする", "## Don't", "- Skip the hook", "## Hooks", "- Do not skip the hook",
        "## Tools", "- Use pnpm to install packages", "- テストで `t.Parallel()` を使う",
    ]  # fmt: skip
    project.put("CLAUDE.md", "\n".join(lines))
    project.run()
    assert project.rows("rule_findings") == []
    project.put("AGENTS.md", "- Use npm to install packages\n- テストで `t.Parallel()` を使わない")
    project.run()
    assert project.column("rule_findings", "kind") == ["contradiction"] * 2


def test_instructions_are_read_sentence_by_sentence():
    text = "<!-- Use\n-->\n# Use\nThe cart is in `a.py`. **Never** edit it.\n\n| - |\n1. 必ず型を付ける。\n"
    found = [(one.line, one.text, one.is_rule) for one in parse_instructions(text, "CLAUDE.md")]
    assert found == [(4, "The cart is in `a.py`.", False), (4, "Never edit it.", True), (7, "必ず型を付ける。", True)]


@pytest.mark.parametrize(
    ("rule", "title"),
    [
        ("Run the integration tests before finishing a release.", "Add a rule"),
        ("Always run the tests before you finish.", "Enforce a rule"),
    ],
)
def test_a_habit_that_goes_with_success(project, rule, title):
    project.put("CLAUDE.md", rule)
    for number in range(20):
        transcript = project.transcript(number).call("Edit", f"{project.root}/a.py")
        project.save((transcript.run_tests(True) if number % 2 else transcript).reply("Done."))
        project.retrospect(number, outcome="success" if number % 2 else "failure")
    project.run()
    (proposal,) = project.proposals()
    assert (proposal["title"][: len(title)], len(proposal["session_ids"])) == (title, 10)


@pytest.mark.parametrize(("verdict", "state"), [("helps", "rule"), ("hurts", "retired")])
def test_a_trials_verdict_makes_a_lesson_a_rule_or_retires_it(project, verdict, state, monkeypatch):
    project.learn(0, MIGRATE)
    for number in range(1, 12):
        project.retrospect(number)
    project.run()
    lesson_id, rate = project.lesson(MIGRATE)["lesson_id"], Rate(count=1, total=2, value=0.5, low=0, high=1)
    draw = {
        "item_id": lesson_id,
        "kind": "lesson",
        "route": "start",
        "drawn_at": hour(1),
        "withheld": False,
        "path": "",
    }
    draw |= {"probability": 0.3, "holdout_rate": 0.3, "is_control": False, "line": 1}
    effect = {
        "measure": "failure",
        "design": "randomised",
        "with_lesson": rate,
        "without_lesson": rate,
        "verdict": verdict,
    }
    # What the trials' own tests show a trial to find.
    found = LessonEffect(lesson_id=lesson_id, change=0.3, change_low=0.1, change_high=0.5, **effect)
    monkeypatch.setattr(Trials, "effects", lambda trials: [found])
    with project.store() as store, store.transaction():
        store.insert([Delivery(session_id=f"s{number:03d}", **draw) for number in range(12)])
    project.run()
    project.decide("approve", "IMP-001")
    assert (project.lesson(MIGRATE)["state"], project.hook("SessionStart")) == (state, "")
    project.decide("undo", "IMP-001")
    assert project.lesson(MIGRATE)["state"] == "belief"


def test_a_rule_whose_file_is_gone_is_proposed_for_retirement(project):
    project.put("shop/new.py", "")
    project.put(
        ".claude/rules/retro.md",
        "- Edit `shop/old.py` last. <!-- IMP-004 -->\n- Edit `shop/new.py` first. <!-- IMP-005 -->\n",
    )
    project.run()
    project.decide("approve", "IMP-006")
    assert project.files()[".claude/rules/retro.md"] == b"- Edit `shop/new.py` first. <!-- IMP-005 -->\n"


def test_a_repeated_procedure_becomes_a_skill_but_everyday_commands_do_not(project):
    for number in range(6):
        transcript = project.transcript(number).call("Edit", f"{project.root}/a.py")
        transcript.call("Bash", "make schema && ls && uv run alembic upgrade head 2>&1 | sort").run_tests(True).call(
            "Bash", f"./s{number}"
        )
        project.save(transcript.call("Bash", "make fmt && make lint && git add -A && git commit -m 'Tax' && git push"))
    project.run()
    assert "everyday" in project.proposals("dropped", "skill")[0]["reason"]
    project.decide("approve", "SKL-001")
    skill = project.files()[".claude/skills/schema-alembic/SKILL.md"].decode()
    assert skill.endswith("1. Run `make schema`.\n2. Run `uv run alembic upgrade head`.\n3. Run `pytest`.\n")


def test_an_approved_setting_takes_effect_and_the_policy_wins(project):
    for number in range(9):
        project.save(project.transcript(number).call("Bash", f"./job{number % 3}", "Exit code 1\nerror: no luck", True))
    project.run()
    for pattern_id in project.column("patterns", "pattern_id"):
        with open_run(project.workspace) as run:
            set_muted(run, pattern_id, muted=True)
    project.run()
    project.decide("approve", "IMP-001")
    assert json.loads(project.files()[".claude/meta/retrospector-config.json"]) == {
        "thresholds": {"alert_on_recurring_issues": 4}
    }
    assert set(project.column("patterns", "is_convincing")) == {False}
    project.set_policy("thresholds.alert_on_drift_score: 0.5")
    assert read_policy(project.workspace).policy.thresholds.alert_on_recurring_issues == 4
    project.set_policy("thresholds.alert_on_recurring_issues: 3")
    project.decide("undo", "IMP-001")
    assert project.proposals() == []
    project.put(".claude/meta/retrospector-config.json", '{"thresholds": {"alert_on_recurring_issues": 9}}')
    assert read_policy(project.workspace).policy.thresholds.alert_on_recurring_issues == 3


@pytest.mark.slow
def test_trials_are_proposed_once_lessons_have_long_gone_untried(project):
    project.learn(0, MIGRATE)
    project.run()
    for number in range(1, 41):
        project.retrospect(number)
        with SessionLog(str(project.workspace.state), f"s{number:03d}", 0) as log:
            log.apply_holdout([Item(project.lesson(MIGRATE)["lesson_id"], "lesson", "")], "start")
        if number == 39:
            assert project.run().proposals.open == []
    assert [one.title for one in project.run().proposals.open] == ["Set experiments.holdout_rate to 0.3"]


def test_a_higher_threshold_is_proposed_when_confident_lessons_keep_being_retired(project):
    for number, text in enumerate(["Round tax once", "Quote shell variables", "Restart the queue", "Pin the linter"]):
        project.learn(number, text, 0.8)
    project.run()
    with open_run(project.workspace) as run:
        for lesson in run.store.select(Lesson, limit=3):
            decide(run, lesson, "retired", None, undo=False)
    assert [one.title for one in project.run().proposals.open] == ["Set automation.high_confidence_threshold to 0.85"]


def test_a_lesson_of_many_sessions_is_a_knowledge_candidate(project):
    for number in range(3):
        project.retrospect(3 * number, domain="database", learnings=[{"insight": MIGRATE, "category": "process"}])
    project.run()
    project.decide("approve", "MCP-001")
    entity = json.loads(project.files()[".claude/meta/approved-memory.jsonl"])
    assert (entity["name"].startswith("database:process:migrate"), entity["entityType"]) == (True, "lesson_learned")


def test_a_memory_file_is_read_for_what_is_known_rejected_and_pending_and_never_written(project, caplog):
    entities = {
        "shop:tax:cents": ["[What] Round `tax_total` once, in cents [Evidence] Long ago"],
        "workflow:rejected_proposal": ["Rejected on 2026-01-01", f"Proposal type: {MIGRATE}"],
        "lp:_internal:signal_log": ["[topic] defaults:pnpm [counter] 2.4", "scribbles"],
    }
    lines = [
        json.dumps({"type": "entity", "name": name, "entityType": "x", "observations": said})
        for name, said in entities.items()
    ]
    project.put("memory.jsonl", "\n".join([*lines, '{"type": "relation", "from": "a", "to": "b"}', "{"]))
    project.miss_migration(range(4))
    signal = {"kind": "afterthought", "cluster": "defaults", "topic": "pnpm", "statement": "Use pnpm"}
    project.retrospect(100, preference_signals=[signal])
    for number in (103, 106, 109):
        project.learn(number, "Round `tax_total` once, in cents")
    project.run()
    assert sorted(row["type"] for row in project.proposals()) == ["improvement", "knowledge"]
    project.set_policy("proposals.memory_file: memory.jsonl")
    before = project.files()
    project.run()
    assert [(row["type"], row["text"]) for row in project.proposals()] == [("preference", "Use pnpm.")]
    assert ("line 3: no topic" in caplog.text, "line 5: neither" in caplog.text, project.files()) == (
        True,
        True,
        before,
    )


@pytest.mark.parametrize("contradicts", [False, True])
def test_a_near_copy_of_claude_md_or_its_opposite_is_not_imported(project, contradicts):
    shared = "- Never edit `dist/` by hand.\n- Always use `pnpm`, not `npm`.\n"
    project.put("CLAUDE.md", shared)
    project.put(
        "AGENTS.md", "- Always use `npm`, not `pnpm`.\n" if contradicts else f"{shared}- Never push to `main`.\n"
    )
    for number in range(6):
        project.save(project.transcript(3 * number).call("Read", "a.py"))
    project.run()
    assert project.rows("proposals") == []


def test_the_steps_of_a_slash_command_are_no_new_skill(project):
    for number in range(6):
        transcript = project.transcript(number).prompt("/release").call("Edit", f"{project.root}/a.py")
        project.save(transcript.call("Bash", "make schema && make bundle").run_tests(True))
    project.run()
    assert [row["reason"][-17:] for row in project.proposals("dropped", "skill")] == [" called /release."]


def test_new_rules_wait_for_the_decision_on_agents_md(project):
    project.put("AGENTS.md", "- Never edit `dist/` by hand.\n")
    project.put("CLAUDE.md", "- Prices are integer cents.\n")
    project.miss_migration(range(4))
    for number in range(4):
        project.save(project.transcript(3 * number).call("Read", "a.py"))
    project.run()
    (loading,) = project.proposals()
    project.decide("reject", loading["id"])
    project.run()
    assert [row["text"] for row in project.proposals()] == [f"{MIGRATE}."]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mended_entry_is_joined_to_its_neighbour_of_the_same_name(project, newline):
    project.put("shop/cart/total.py", "")
    layout = "# Layout\n\n- `shop/cart`: helpers\n- `shop/cart/commands`: the commands\n- Prices are cents\n"
    project.put("CLAUDE.md", "").write_bytes(layout.replace("\n", newline).encode())
    for number in range(4):
        missing = f"{project.root}/shop/cart/commands/total.py"
        transcript = project.transcript(3 * number).call("Read", missing, "File does not exist.", True)
        project.save(transcript.call("Read", f"{project.root}/shop/cart/total.py"))
    project.run()
    project.decide("approve", next(row["id"] for row in project.proposals() if row["title"].startswith("Mend")))
    joined = layout.replace("\n- `shop/cart/commands`:", ";")
    assert project.files()["CLAUDE.md"] == joined.replace("\n", newline).encode()


@pytest.mark.slow
def test_a_common_ask_is_held_if_a_rule_may_cover_it_in_other_words(project):
    project.put("CLAUDE.md", "- Tests go with code changes in the same PR.\n")
    for number in range(6):
        project.save(talk(project, 3 * number, ("You forgot to add a test for this.", "Sorry.")))
    project.run(offline=False)
    assert project.proposals() == []
    assert project.proposals("held", "preference")[0]["reason"].endswith("(CLAUDE.md:1) may cover it.")
