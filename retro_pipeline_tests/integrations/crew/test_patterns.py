"""The patterns and causes of synthetic claude-crew runs, in English and Japanese."""

import json
from datetime import UTC

import pytest

from retro_pipeline.integrations.crew.causes import SIDES, causes_of, file_for
from retro_pipeline.integrations.crew.parsing.folders import read_folder
from retro_pipeline.integrations.crew.parsing.settings import read_settings, settings_of_run
from retro_pipeline.integrations.crew.patterns import failures_of, odd_durations, shape_of, successes_of, waves_of
from retro_pipeline.simulation.crew import Task, write_run
from retro_pipeline_tests.helpers.project import hour

PARALLEL, SMALL = "a plan with much parallelism and few waves", "a small model that was enough"
SHAPE = "a task shape that succeeded in several settings"
CHAIN = [Task("researcher"), Task(depends_on=[1]), Task("reviewer", depends_on=[2])]


@pytest.fixture(params=["en", "ja"])
def run_of(request, tmp_path):
    def read(tasks, name="cmd_001", **options):
        found = read_folder(write_run(tmp_path / name, tasks, hour(0), request.param, **options), UTC)
        assert found.warnings == []
        return found.run

    return read


def failures(run):
    return [(one.pattern, one.task.number) for one in failures_of(run)]


@pytest.mark.parametrize(
    ("task", "pattern"),
    [
        (Task(status=None, logged="success"), "result missing"),
        (Task(status="partial"), "abnormal status"),
        (Task(quality="YELLOW"), "degraded quality"),
        (Task(completeness=99), "incomplete"),
        (Task(is_cut_off=True), "incomplete"),
        (Task(retries=2), "excessive retries"),
        (Task(logged="timeout"), "timeout"),
        (Task(depends_on=[1], minute=11), "dependency problem"),
        (Task(depends_on=[9]), "dependency problem"),
    ],
)
def test_each_failure_pattern_fires_alone_and_only_where_it_should(run_of, task, pattern):
    assert failures(run_of([Task(), task, Task(depends_on=[1], minute=12)])) == [(pattern, 2)]


def test_the_log_is_joined_by_task_and_not_by_the_order_of_launch(run_of):
    run = run_of([Task(minute=30, depends_on=[3]), Task(minute=20, logged="timeout"), Task(minute=5, retries=1)])
    assert failures(run) == [("excessive retries", 3), ("timeout", 2)]


def test_a_cycle_in_the_plan(run_of):
    run = run_of([Task(depends_on=[2]), Task(depends_on=[1]), Task("reviewer", depends_on=[2]), Task()])
    assert failures(run) == [("dependency problem", 1), ("dependency problem", 2)]
    assert (shape_of(run), "cycle" in failures_of(run)[0].fact) == (("coder", "reviewer"), True)


@pytest.mark.parametrize(
    ("pattern", "with_it", "without_it"),
    [
        ("all tasks done", CHAIN, [Task(), Task(is_cut_off=True)]),
        ("at least 80% green", [*[Task()] * 4, Task(quality="RED")], [*[Task()] * 3, Task(quality="RED")]),
        ("no retries", CHAIN, [Task(), Task(retries=1)]),
        (PARALLEL, [*[Task()] * 3, Task(depends_on=[1, 2, 3])], CHAIN),
        (PARALLEL, [Task()] * 3, [Task()]),
        (SMALL, [Task(model="haiku"), Task()], [Task(model="haiku"), Task(model="haiku", quality="YELLOW")]),
        (SMALL, [Task(model="haiku")], [Task()]),
    ],
)
def test_each_success_pattern_and_its_absence(run_of, pattern, with_it, without_it):
    assert pattern in [one.pattern for one in successes_of(run_of(with_it), [])]
    assert pattern not in [one.pattern for one in successes_of(run_of(without_it, "cmd_002"), [])]


def test_a_shape_needs_another_request_with_the_same_personas_and_no_failure(run_of):
    def fires(tasks, request):
        return SHAPE in [
            one.pattern for one in successes_of(run_of(CHAIN, "cmd_002"), [run_of(tasks, request=request)])
        ]

    assert fires(CHAIN, "Export invoices")
    assert not fires(CHAIN, None)
    assert not fires([Task("writer"), *CHAIN[1:]], "Export invoices")
    assert not fires([Task("researcher", quality="RED"), *CHAIN[1:]], "Export invoices")


CAUSES = [
    (Task(steps=14, logged="timeout"), "task design", "templates/decomposer.md"),
    (Task("writer", title="決済を実装する", quality="RED"), "choice of persona", "templates/decomposer.md"),
    (Task(model="haiku", quality="RED"), "choice of model", "templates/decomposer.md"),
    (
        Task(status="failure", error="The goal is ambiguous: which cart?"),
        "clarity of instructions",
        "templates/decomposer.md",
    ),
    (Task(depends_on=[1], minute=11), "dependency design", "templates/decomposer.md"),
    (Task(status=None, logged="success"), "output conventions", "templates/worker_coder.md"),
    (Task(status=None, logged="timeout"), "too few turns", "config.yaml"),
]


def test_each_of_the_seven_sides_can_be_the_cause(run_of):
    assert {side for _, side, _ in CAUSES} == set(SIDES)
    for number, (task, side, file) in enumerate(CAUSES):
        run = run_of([Task(), task], f"cmd_{number}")
        assert causes_of(run.tasks[0], failures_of(run), run) == []
        found = causes_of(run.tasks[1], failures_of(run), run)[0].side
        assert (found, file_for(found, run.tasks[1])) == (side, file)


@pytest.mark.parametrize("error", ["正規表現のパターンが一致しない", "原因不明のエラー", "column id is ambiguous"])
def test_a_word_in_an_error_is_no_cause(run_of, error):
    run = run_of([Task(status="failure", error=error)])
    assert max(one.weight for one in causes_of(run.tasks[0], failures_of(run), run)) < 2


@pytest.mark.parametrize(
    ("cell", "depends_on"),
    [("1 (RFC 6749)", [1]), ("なし (Wave 1)", []), ("Wave 2", [2]), ("All", [1, 2]), ("Task 1 and Task 2", [1, 2])],
)
def test_dependencies_as_they_are_written(tmp_path, cell, depends_on):
    folder = write_run(tmp_path / "cmd_001", [Task()] * 3, hour(0))
    rows = [
        "| # | 内容 | Role |",
        "| 1 | x | y |",
        "## Tasks",
        "| # | Task | Persona | 依存先 |",
        "| 1 | a | coder | - |",
    ]
    rows += ["| 2 | `a | b` | coder | 1 |", f"| 3 | c | coder | {cell} |", "Wave 1: Task 1 の1つを3並列 → Wave 2: 2"]
    (folder / "plan.md").write_text("\n".join(rows))
    found = read_folder(folder, UTC)
    assert [one.depends_on for one in found.run.tasks] == [[], [1], depends_on]
    assert found.warnings == []


@pytest.mark.parametrize(
    "notes",
    [
        "| name | type | observation |\n|-|-|-|\n| a:b:c | tech_decision | Use WAL |",
        "1. `name`: a:b:c\n   `type`: tech_decision\n   `observation`: Use WAL",
        '- name: "a:b:c"\n  entityType: tech_decision\n  observations:\n    - "Use WAL"',
    ],
)
def test_notes_as_they_are_written(run_of, notes):
    run = run_of([Task(body=f"## Memory MCP追加候補\n{notes}")])
    assert [(one.name, one.type, one.observation) for one in run.notes] == [("a:b:c", "tech_decision", "Use WAL")]


def test_a_task_that_was_skipped_for_another_is_no_failure_of_its_own(run_of):
    skipped = Task(depends_on=[1], status=None, logged="skipped", minute=11)
    run = run_of([Task(status="failure"), skipped, Task(depends_on=[2], status=None, logged="skipped")])
    assert (failures(run), causes_of(run.tasks[1], failures_of(run), run)) == ([("abnormal status", 1)], [])
    assert failures(run_of([Task(), skipped], "cmd_002")) == [("result missing", 2)]


@pytest.mark.parametrize(
    ("task", "timed_out"),
    [
        (Task(status="partial", retries=2), True),
        (Task(status="partial", error="max_turns reached"), True),
        (Task(status="partial", retries=2, error="3回ともタイムアウト"), True),
        (Task(retries=1, error="timeout on the first attempt"), True),
        (Task(status="partial"), False),
        (Task(status="partial", retries=2, error="Two of the five endpoints are undocumented"), False),
        (Task(status="failure", retries=2, error="The connection timed out"), False),
    ],
)
def test_a_time_out_shows_after_a_retry_has_overwritten_its_status(run_of, task, timed_out):
    run = run_of([task])
    side = causes_of(run.tasks[0], failures_of(run), run)[0].side
    assert (("timeout", 1) in failures(run), side == "too few turns") == (timed_out, timed_out)


def test_the_dependencies_decide_the_waves_and_the_plans_review_is_no_task(tmp_path):
    folder = write_run(tmp_path / "cmd_001", [Task(), Task(), Task(depends_on=[1])], hour(0))
    with (folder / "plan.md").open("a") as plan, (folder / "execution_log.yaml").open("a") as log:
        plan.write("\n## Execution Order\n- Wave 1: 1\n- Wave 2: 2\n- Wave 3: 3\n")
        log.write("  - id: 5\n    role: worker_reviewer\n    task: null\n    status: success\n    error: null # none\n")
    found = read_folder(folder, UTC)
    assert ([[one.number for one in wave] for wave in waves_of(found.run)], found.warnings) == ([[1, 2], [3]], [])


def test_local_settings_win_and_a_run_keeps_those_that_it_began_with(tmp_path):
    notes = "notes:\n  coding: |\n    ## House rules\n\n    **Tests**:\n    - first\n  other: ''\n"
    (tmp_path / "config.yaml").write_text(f"worker_max_turns: 30\n{notes}retrospect:\n  filter_threshold: 4\n")
    (tmp_path / "local").mkdir()
    (tmp_path / "local/config.yaml").write_text("worker_max_turns: 50\nretrospect.full_mode.max_skills: 3\n")
    folder = write_run(tmp_path / "work/cmd_001", [Task()], hour(0))
    found = settings_of_run(folder)
    assert (found.settings.worker_max_turns, found.settings.threshold, found.settings.max_skills) == (50, 4, 3)
    assert (found.turns_file, found.problems) == ("local/config.yaml", [])
    (folder / "config.yaml").write_text("worker_max_turns: 20\n")
    assert (settings_of_run(folder).settings.worker_max_turns, read_settings(tmp_path)) == (20, found)


def test_odd_durations(run_of):
    assert list(odd_durations(run_of([Task(), Task(), Task(seconds=300)]))) == []
    long, short = odd_durations(run_of([Task(), Task(), Task(seconds=900), Task(seconds=2)]))
    assert (long.startswith("task 3 took 900 s"), short) == (True, "task 4 ended after 2 s")


def test_a_folder_as_a_model_may_write_it(tmp_path):
    folder = write_run(tmp_path / "cmd_001", [Task()] * 3, hour(0))
    rows = [
        "｜No｜タスク｜ペルソナ｜モデル｜依存｜",
        "|:-|-|-|-|-|",
        "| **Task 1** | 調査 | `researcher` | Haiku | なし |",
    ]
    rows += [
        "| ２ | a \\| b | coder | sonnet | task_1 |",
        "| 3 | c | coder | sonnet | 1-2 |",
        "| x | d | coder | - | - |",
    ]
    (folder / "plan.md").write_text(
        "\n".join([*rows, "", "- **Wave 1** (並列): Task 1", "- Wave 2: Task 2, 3 (needs 1)"])
    )
    head = "```markdown\n---\nStatus: 成功\nquality: 🟢 Green\ncompleteness: 100%\n---\n<!--COMPLETE-->\n```\n"
    (folder / "results/result_1.md").write_bytes(head.replace("\n", "\r\n").encode("utf-16"))
    (folder / "results/result_2.md").write_text(
        "---\nstatus: meh\nquality: GREEN\ncompleteness: 0.8\n---\n<!-- COMPLETE -->"
    )
    found = read_folder(folder, UTC)
    assert [(one.persona, one.depends_on, one.is_done) for one in found.run.tasks] == [
        ("researcher", [], True),
        ("coder", [1], False),
        ("coder", [1, 2], True),
    ]
    assert found.run.tasks[1].result.completeness == 80
    assert [warning.partition(":")[0] for warning in found.warnings] == ["plan.md, line 6", "results/result_2.md"]

    planned = {"id": "task_3", "persona": "worker_reviewer", "depends_on": [1.0]}
    (folder / "wave_plan.json").write_text(json.dumps({"waves": [{"wave": 1, "tasks": [planned]}]}))
    third = read_folder(folder, UTC).run.tasks[2]
    assert (third.persona, third.depends_on, third.wave) == ("reviewer", [1], 1)


def test_a_setting_that_cannot_be_read_is_named_and_keeps_its_default(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "filter_threshold: 4\nretrospect:\n  full_mode: {max_skills: many, max_improvements: 0}"
    )
    found = read_settings(tmp_path)
    settings, problems = found.settings, found.problems
    assert (settings.threshold, settings.max_skills, settings.max_improvements) == (3.5, 1, 0)
    assert ("did you mean retrospect.filter_threshold" in problems[0], "'many'" in problems[1]) == (True, True)
