"""Each step's declaration is true, and its version and settings decide what is derived again."""

import sys
from dataclasses import replace

import pytest

from retro_pipeline.engine.graph import Graph
from retro_pipeline.engine.run import open_run
from retro_pipeline.metrics.muting import set_muted
from retro_pipeline.orchestration.steps import PIPELINE, TABLE_STEPS
from retro_pipeline.proposals.approval import decisions
from retro_pipeline.records.bookkeeping import StoredVector
from retro_pipeline.records.tables import TABLES
from retro_pipeline_tests.compatibility.releases import RELEASES
from retro_pipeline_tests.helpers.edits import Work
from retro_pipeline_tests.helpers.project import MIGRATE, hour


def with_changes(monkeypatch, name, **fields):
    for field, value in fields.items():
        monkeypatch.setitem(vars(PIPELINE[name]), field, value)


def busy(project):
    return {name for name, count in project.work_done.items() if count}


def test_every_table_has_one_writer_or_is_a_persons_decision_or_the_engines():
    assert {table.table_name for table in TABLES if table not in PIPELINE.writers} == {
        *("mutes", "lesson_decisions", "journal", "forgotten_sessions"),
        *("progress", "table_versions"),
    }
    with pytest.raises(ValueError, match="trends and again both write trends"):
        Graph([*PIPELINE.steps, replace(PIPELINE["trends"], name="again")])
    with pytest.raises(ValueError, match="is listed before policy"):
        Graph([*PIPELINE.steps[1:], PIPELINE["policy"]])


def test_the_steps_read_and_write_what_they_declare(project, sql_trace, monkeypatch):
    """`sql_trace` watches every test. This history reaches each step's own table, and uses of joined columns."""
    RELEASES[0].restore(project)
    used = set()
    for row in TABLES:
        for column in (one for one in row.columns if one.source and not one.fallback):
            monkeypatch.setattr(row, column.name, watched(column, sql_trace, used))
    project.run()
    project.miss_migration(range(30, 36))
    project.retrospect(6, outcome="partial")
    project.retrospect(201, learnings_applied=["learn-1"])
    project.set_policy("version: 3")
    project.put("docs/guide.md", "")
    project.put("CLAUDE.md", "- Read `docs/guides.md` first.\n- Never run `git show`.")
    with open_run(project.workspace) as run:
        decisions.undo(run, decisions.proposal_named(run.store, project.proposals("rejected")[0]["id"]))
    project.save(project.stumble(200))
    project.save(
        Work("coder", hour(202), str(project.root)).prompt("Add a cart").create("cart.py", "total = sum(prices)")
    )
    project.run()
    assert len(used) > 15
    assert {
        (step.name, table.table_name)
        for step, table in used
        if table not in (*step.reads, *step.writes, *step.feedback)
    } == set()
    for step in PIPELINE.steps:
        assert sql_trace.written[step] == {table.table_name for table in step.writes if table is not StoredVector}, (
            step.name
        )


def watched(column, sql_trace, used):
    """An undeclared joined column is left out of the SQL and has its default, so its use is traced on the row."""

    def get(row):
        caller = sys._getframe(1).f_code
        copies_or_compares = caller.co_name in ("__eq__", "__repr__", "replace", "_replace")
        if sql_trace.step and not copies_or_compares:
            used.add((sql_trace.step, column.source))
        return vars(row)[column.name]

    return property(get, lambda row, value: vars(row).update({column.name: value}))


@pytest.mark.parametrize(
    ("name", "field", "said"),
    [
        ("trends", "reads", "trends reads policies"),
        ("lesson_effects", "writes", "lesson_effects writes lesson_verdicts"),
    ],
)
def test_the_trace_fails_on_a_table_that_is_not_declared(project, monkeypatch, name, field, said):
    project.retrospect(0)
    kept = [table for table in getattr(PIPELINE[name], field) if not said.endswith(table.table_name)]
    with_changes(monkeypatch, name, **{field: tuple(kept)})
    with pytest.raises(AssertionError, match=said):
        project.run()


@pytest.mark.parametrize(
    ("name", "redone", "left_alone"),
    [
        ("drift_scores", {"drift_scores", "alerts", "meta_retrospections"}, {"trends", "sessions", "lessons"}),
        ("failure_modes", {"failure_modes", "recurring_issues", "patterns", "alerts"}, {"drift_scores", "learnings"}),
        ("sessions", {"sessions", "failures", "embeddings", "trends", "lesson_sources"}, {"deliveries"}),
        ("expertise", {"expertise"}, {"success_factors", "trends", "proposals"}),
    ],
)
@pytest.mark.slow
def test_a_new_version_redoes_the_step_and_what_reads_it_and_nothing_else(
    project, monkeypatch, name, redone, left_alone
):
    for number in range(12):
        project.learn(number, MIGRATE, model="example-model", failures=["The migration was not applied"])
    project.run()
    first, before = project.work_done, project.derived()
    with_changes(monkeypatch, name, version="raised")
    with project.store() as store:
        assert PIPELINE.out_of_date(TABLE_STEPS, store) == [PIPELINE[name]]
    project.run()
    assert {one: project.work_done[one] for one in redone} == {one: first[one] for one in redone}
    assert (redone - busy(project), left_alone & busy(project), project.derived()) == (set(), set(), before)


def test_a_mute_and_an_approval_redo_only_the_batches_that_they_bear_on(project):
    project.miss_migration(range(22))
    project.run()
    raised = project.rows("alerts")
    with open_run(project.workspace) as run:
        set_muted(run, project.column("patterns", "pattern_id")[0], muted=True)
    project.run()
    assert (project.work_done["alerts"], project.work_done["trends"]) == (2, 0)
    assert project.rows("alerts") == raised != []

    with open_run(project.workspace) as run:
        set_muted(run, project.column("patterns", "pattern_id")[0], muted=False)
    project.run()
    with open_run(project.workspace) as run:
        run.now = hour(3 * 16 + 1)  # as if sessions of the last two batches had come after it
        decisions.approve(run, decisions.proposal_named(run.store, "IMP-001"))
    project.run()
    assert project.work_done["trends"] == 2
