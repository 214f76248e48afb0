"""`retro crew`, its post-mortem, and crew runs in the pipeline."""

import json
import re
import shutil
from datetime import UTC, datetime

import pytest
from ruamel.yaml import YAML

from retro_pipeline.cli.crew import crew
from retro_pipeline.core.errors import RetroError
from retro_pipeline.orchestration.backlog import find_unread, measure_backlog
from retro_pipeline.records.policy import Policy
from retro_pipeline.simulation.crew import Task, write_run
from retro_pipeline_tests.helpers.model_mock import SECRET, Reply, mock_api
from retro_pipeline_tests.helpers.project import hour

CHAIN = [Task("researcher"), Task(depends_on=[1]), Task("reviewer", depends_on=[2])]
OUT_OF_TURNS = [Task("researcher"), Task(logged="timeout", completeness=60), Task("writer"), Task("reviewer")]
IMPROVEMENTS = "Improvement Proposals (from failure patterns)"
SECTIONS = [
    "Execution Summary",
    IMPROVEMENTS,
    "Skill Proposals (from success patterns)",
    "Knowledge Candidates (Memory MCP + LP)",
    "Held Proposals",
    "Trend Analysis",
]
HEAD = "status mode trigger quality_before improvements_accepted skills_accepted proposals_held proposals_rejected"


def add_run(project, number, tasks, **options):
    return write_run(project.root / f"work/cmd_{number:03d}", tasks, hour(24 * number), **options)


class PostMortem:
    def __init__(self, path):
        self.text = path.read_text("utf-8")
        self.head = YAML(typ="safe").load(self.text.split("---\n")[1])
        self.sections = dict(re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", self.text))
        assert list(self.head) == [*HEAD.split(), "knowledge_candidates_proposed"]
        assert self.text.endswith("\n<!-- COMPLETE -->\n")
        assert all(body.replace("<!-- COMPLETE -->", "").strip() for body in self.sections.values())

    def labels(self, heading):
        item = re.search(rf"(?ms)^{heading}: [^\n]+\n(.*?)(?=^#)", self.text)[1]
        return ", ".join(re.findall(r"(?m)^- \*\*(.+?)\*\*: \S", item))


def post_mortem(folder, **options):
    crew(folder, **options)
    return PostMortem(folder / "retrospective.md")


def test_a_failure_over_three_runs_scores_higher_is_a_trend_and_reaches_the_dashboard(project):
    config = project.put("config.yaml", "# ours\nworker_max_turns: 30  # each\n")
    first, second, third = (post_mortem(add_run(project, number, OUT_OF_TURNS)) for number in (1, 2, 3))
    totals = [float(re.search(r"(?:Score:|= Total) ([\d.]+)", one.text)[1]) for one in (first, second, third)]
    assert totals[0] < totals[1] < totals[2]
    assert (first.head["proposals_held"], first.head["improvements_accepted"], third.head["improvements_accepted"]) == (
        1,
        0,
        1,
    )
    trends = [one.sections["Trend Analysis"] for one in (first, second, third)]
    assert [("Trend: timeout" in text, "Known failure: timeout" in text) for text in trends] == [(0, 0), (0, 1), (1, 0)]
    assert list(third.sections) == SECTIONS
    assert (
        third.labels("### IMP-001")
        == "Category, Target file, Problem, Root cause, Proposed change, Expected impact, Score"
    )
    assert (third.labels("#### MCP-001"), "`antipattern:too_few_turns:timeout`" in third.text) == (
        "Type, Entity name, Observation",
        True,
    )

    project.run()
    assert project.column("sessions", "source") == ["crew"] * 3
    assert "In crew runs: timeout (3 sessions" in project.dashboard
    assert len(project.rows("patterns")) == 1
    post_mortem(project.root / "work/cmd_001")
    assert [row["id"] for row in project.proposals(type_="improvement")] == ["IMP-001"]
    project.decide("approve", "IMP-001")
    assert config.read_text() == "# ours\nworker_max_turns: 45  # each\n"
    assert post_mortem(project.root / "work/cmd_003").head["improvements_accepted"] == 0
    assert project.proposals(type_="improvement") == []
    add_run(project, 4, CHAIN)
    for number in range(200, 230):  # sessions of another kind say nothing of it
        project.save(project.transcript(number).call("Read", "a.py"))
    project.run()
    assert "0 of 1 session since, against 3 of 3 before" in project.dashboard
    assert "resolved" not in project.column("patterns", "state")
    project.decide("undo", "IMP-001")
    assert "turns: 30 " in config.read_text()


@pytest.mark.parametrize(
    ("files", "state", "edit"),
    [
        ({"local/config.yaml": 40}, "open", ("local/config.yaml", "worker_max_turns: 60")),
        ({"local/config.yaml": 80}, "open", ("local/config.yaml", "worker_max_turns: 100")),
        ({"local/config.yaml": 100}, "dropped", ("local/config.yaml", "worker_max_turns: 100")),
        ({"work/cmd_001/config.yaml": 20}, "dropped", ("config.yaml", "worker_max_turns: 45")),
    ],
)
def test_turns_are_raised_in_the_file_that_sets_them_unless_that_is_done(project, capsys, files, state, edit):
    folder = add_run(project, 1, [Task(logged="timeout"), Task("writer", logged="timeout")])
    for name, turns in ({"config.yaml": 30} | files).items():
        project.put(name, f"worker_max_turns: {turns}\n")
    crew(folder, as_json=True)
    (found,) = json.loads(capsys.readouterr().out)["proposals"]
    assert (found["state"], [(one["path"], one["content"]) for one in found["edits"]]) == (state, [edit])


def test_a_custom_personas_own_file_is_the_one_to_change(project):
    project.put("personas/worker_analyst.md", "# Analyst\n")
    found = post_mortem(add_run(project, 1, [Task("analyst", is_cut_off=True), Task("analyst", is_cut_off=True)]))
    assert "Add to personas/worker_analyst.md" in found.text.replace("\\", "")


def test_a_template_is_changed_on_approval_and_a_rejected_change_stays_away(project):
    template = project.put("templates/decomposer.md", "# Decomposer\n")
    folder = add_run(project, 1, [Task(model="haiku", quality="RED"), Task("writer", model="haiku", quality="RED")])
    assert post_mortem(folder).head["improvements_accepted"] == 1
    project.decide("approve", "IMP-001")
    assert "small model" in template.read_text()
    project.decide("undo", "IMP-001")
    project.decide("reject", "IMP-001")
    again = post_mortem(folder)
    assert (again.head["improvements_accepted"], again.head["proposals_rejected"]) == (0, 1)


def test_the_configuration_sets_threshold_and_limits_and_the_highest_stay(project):
    folder = add_run(project, 1, [Task(logged="timeout"), Task("writer", logged="timeout"), Task(is_cut_off=True)])
    assert post_mortem(folder).head["improvements_accepted"] == 1
    project.put("config.yaml", "retrospect:\n  filter_threshold: 2.5")
    assert post_mortem(folder).head["improvements_accepted"] == 2
    project.put("config.yaml", "retrospect:\n  filter_threshold: 2.5\n  full_mode:\n    max_improvements: 1")
    limited = post_mortem(folder)
    assert ("more turns" in limited.sections[IMPROVEMENTS], "result first" in limited.sections["Held Proposals"]) == (
        True,
        True,
    )


def test_an_old_runs_proposal_can_still_be_approved(project):
    post_mortem(add_run(project, 1, [Task(logged="timeout"), Task("writer", logged="timeout")]))
    for number in range(2, 7):
        add_run(project, number, CHAIN[:1])
    project.run()
    assert [(row["id"], "last 5 runs" in row["reason"]) for row in project.proposals("held")] == [("IMP-001", True)]


def test_a_report_that_disputes_the_results_is_named(project):
    folder = add_run(project, 1, CHAIN)
    (folder / "report.md").write_text("---\nstatus: failure\ntask_count: 6\nfailed_tasks: [2]\n---\n")
    summary = post_mortem(folder).sections["Execution Summary"]
    assert all(part in summary for part in ("states no quality", "counts 6 tasks", "task 2 failed"))


def test_modes(project):
    clean, failed = add_run(project, 1, CHAIN), add_run(project, 2, OUT_OF_TURNS)
    cases = [(clean, None), (clean, "thorough"), (failed, None), (failed, "light")]
    found = [post_mortem(folder, mode=mode) for folder, mode in cases]
    assert [(one.head["mode"], one.head["trigger"], IMPROVEMENTS in one.sections) for one in found] == [
        ("light", "auto", False),
        ("full", "manual", True),
        ("full", "auto", True),
        ("light", "manual", False),
    ]
    assert ("timeout" in found[2].text, "timeout" in found[3].text) == (True, False)


def test_a_one_task_run_with_only_a_summary_and_no_log(project):
    folder = add_run(project, 1, [Task()], language="ja")
    (folder / "report.md").rename(folder / "report_summary.md")
    (folder / "execution_log.yaml").unlink()
    found = post_mortem(folder)
    assert (found.head["status"], found.head["mode"], "execution_log.yaml is missing" in found.text) == (
        "success",
        "light",
        True,
    )
    assert "**Key successes**: all tasks done (1 of 1); at least 80% green (1 of 1).\n" in found.text


@pytest.mark.parametrize(
    ("tasks", "config", "is_a_skill"),
    [
        (CHAIN, "", True),
        (CHAIN, "retrospect.light_mode.max_skills: 0", None),
        (CHAIN[:2], "", False),
        ([Task("shogun"), *CHAIN[1:]], "", False),
    ],
)
def test_a_shape_is_a_skill_only_if_it_meets_the_conditions_and_else_knowledge(project, tasks, config, is_a_skill):
    project.put("config.yaml", config)
    folders = [add_run(project, number, tasks, request=f"Add feature {number}") for number in (1, 2, 3)]
    found = post_mortem(folders[-1])
    assert (found.head["skills_accepted"], found.head["knowledge_candidates_proposed"]) == (
        bool(is_a_skill),
        is_a_skill is False,
    )
    if is_a_skill:
        assert found.labels("### SKL-001") == (
            "Category, Invocation, Success pattern, What worked, Proposed skill, Cross-project examples, "
            "Reuse potential, Skill scores, Filter scores"
        )
        assert "= 14, recommended" in found.text
        project.put("config.yaml", "retrospect.full_mode.max_skills: 0")
        assert post_mortem(folders[-1], mode="full").head["skills_accepted"] == 0


def test_workers_notes_are_filtered_and_the_requests_wishes_are_counted(project):
    notes = [
        "[What] 割引の期限のテストでは必ず `time_machine` で時刻を固定する "
        "[Evidence] 深夜に二つのテストが落ちた。原因は日付の変わり目だった [Scope] 日付を読むテスト",
        "[What] Run `make seed` first [Evidence] It worked in cmd_012, where nothing else had "
        "[Scope] Any test of the shop's cart",
    ]
    body = "## Memory MCP追加候補\n" + "".join(
        f'- name: "python:testing:n{number}"\n  type: best_practice\n  observation: "{text}"\n'
        for number, text in enumerate(notes)
    )
    first = post_mortem(add_run(project, 1, [Task(body=body)], request="Add tax.\nAlways use uv to run scripts."))
    assert (first.head["knowledge_candidates_proposed"], first.head["proposals_rejected"]) == (2, 1)
    assert "**Observation**: [What] 割引" in first.text
    assert (
        first.labels("#### LP-001")
        == "Type, Cluster, What, Evidence, Scope, Action, Signal accumulation, Quality check"
    )
    assert "counter 0 → 3.0" in first.sections["Internal State Updates"]
    project.decide("approve", "LP-001")
    assert "Internal State Updates" not in post_mortem(add_run(project, 2, CHAIN)).sections
    third = post_mortem(add_run(project, 3, CHAIN, request="Always use poetry to run scripts."))
    assert third.labels("#### LP-UPD-001") == (
        "Type, Existing LP, Current observation, Update reason, Proposed change, New observation, Signal accumulation"
    )


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda folder: (folder / "report.md").unlink(), "report.md is missing"),
        (lambda folder: (folder / "report.md").write_text("# Report"), "no front matter"),
        (lambda folder: (folder / "report.md").write_text("---\nstatus: [\n---\n"), "no front matter"),
        (lambda folder: (folder / "plan.md").unlink(), "plan.md is missing"),
        (lambda folder: shutil.rmtree(folder / "results"), "Every result is missing"),
    ],
)
def test_an_invalid_input_still_gives_a_whole_post_mortem(project, damage, cause):
    damage(folder := add_run(project, 1, CHAIN))
    with pytest.raises(RetroError, match=cause):
        crew(folder)
    found = PostMortem(folder / "retrospective.md")
    assert (found.head["status"], list(found.sections), cause in found.sections["Execution Summary"]) == (
        "failure",
        SECTIONS,
        True,
    )


def test_a_broken_policy_costs_no_post_mortem_and_an_input_is_never_the_output(project):
    folder = add_run(project, 1, OUT_OF_TURNS)
    project.set_policy("timezone: Mars")
    found = post_mortem(folder)
    assert (found.head["status"], found.head["proposals_held"], "Mars" in found.text) == ("success", 1, True)
    with pytest.raises(RetroError, match="own files"):
        crew(folder, output=folder / "plan.md")


def test_the_command_changes_no_input_and_masks_secrets(project, tmp_path):
    error = f"login with {SECRET} and password=hunter2hunter2 <!-- COMPLETE -->"
    folder = add_run(
        project, 1, [Task(logged="timeout", error=error), Task("writer", logged="timeout")], request=SECRET
    )
    report = (folder / "report.md").rename(tmp_path / "elsewhere.md")
    (project.root / ".claude").mkdir()
    before = project.files()
    printed = project.json("crew", folder, "--report", report, "--output", tmp_path / "out.md")
    assert (printed["failure_patterns"], project.files()) == (["timeout"], before)
    text = PostMortem(tmp_path / "out.md").text
    assert ("***API_KEY***" in text, "***PASSWORD***" in text, text.count("<!--")) == (True, True, 1)
    stored = b"".join(path.read_bytes() for path in project.workspace.state.glob("store.db*"))
    assert not [one for one in (SECRET, "hunter2") if one in text + json.dumps(printed) or one.encode() in stored]


@pytest.mark.slow
def test_a_model_words_the_cause_and_changes_nothing_else(project):
    folder = add_run(project, 1, [Task(logged="timeout", error=SECRET), Task("writer", logged="timeout")])
    without = post_mortem(folder).text
    with mock_api() as api:
        api.script = [Reply(json.dumps({"causes": [{"text": "It read every file first", "events": ["e1"]}]}))]
        project.set_policy(f"reflection: {{analyst: api, base_url: '{api.address('anthropic')}'}}")
        with_it = post_mortem(folder).text
    assert with_it != without == with_it.replace(" A model's reading: It read every file first.", "")
    assert SECRET not in json.dumps(api.requests)


def test_tasks_carry_persona_and_model_into_expertise_and_factors_and_the_sensor_sees_runs(project):
    for number in range(10):
        add_run(project, number, [Task(model="haiku", status="failure"), Task("reviewer")])
    unfinished = add_run(project, 10, [Task(), Task(status=None, logged="running")])
    (unfinished / "report.md").unlink()
    log = unfinished / "execution_log.yaml"
    log.write_text(log.read_text().replace("status: partial", "status: running"))
    project.workspace.prepare()
    with project.store() as store:
        assert measure_backlog(store, find_unread(project.workspace, store), Policy(), datetime.now(UTC)).waiting == 5
    assert project.run().waiting_count == 1
    observed = {row["agent"]: (row["observed"]["count"], row["observed"]["total"]) for row in project.rows("expertise")}
    assert (observed["coder on haiku"], observed["reviewer on sonnet"]) == ((0, 10), (10, 10))
    factors = {row["factor"]: row["strength"] for row in project.rows("success_factors") if row["is_associated"]}
    assert factors["were crew tasks on haiku"] == -1
    assert "cmd_010" not in project.column("failures", "session_id")
    assert project.column("failures", "path")[0] == "work/cmd_000/results/result_1.md"
