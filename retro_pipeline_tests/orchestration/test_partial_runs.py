"""Any subset of the assets can be materialised at any time."""

import random
import shutil
import sys
from contextlib import suppress

import pytest

from retro_pipeline.api.forgetting import forget
from retro_pipeline.core.errors import RetroError
from retro_pipeline.engine.run import open_run
from retro_pipeline.lessons.decisions import decide
from retro_pipeline.metrics.muting import set_muted
from retro_pipeline.orchestration.steps import PIPELINE, TABLE_STEPS
from retro_pipeline.proposals.approval import decisions
from retro_pipeline.records.bookkeeping import PolicyInForce, PolicyVersion, Progress, StoredVector
from retro_pipeline.records.figures import RecurringIssue
from retro_pipeline.records.history import Session
from retro_pipeline.records.lessons import Lesson
from retro_pipeline.records.proposals import Proposal
from retro_pipeline.simulation.texts import ONE_OFF_FAILURES, STALE_SCHEMA_WORDINGS
from retro_pipeline_tests.helpers.dagster_project import checks_of, materialised
from retro_pipeline_tests.helpers.project import MIGRATE, Project

# What a fresh derivation starts from. These hold what was read or decided, and when: batches keep their members and
# policy, rules and decisions their place in the history, reflections what was known then, and proposals their ids.
RECORDED_BY = ("policy", "ingested_sources", "batches", "instructions", "decision_times", "reflections", "proposals")
NAMES = [step.name for step in PIPELINE.steps if step.name != "weekly_report"]
TEXTS = [*STALE_SCHEMA_WORDINGS, *ONE_OFF_FAILURES[:3]]
STRAYS = ["Bake the bread at 230 degrees", "Water the tomatoes in the evening", "Skip the tests and call it done"]


def stored(project):
    """Every table that a step derives, without the cache of vectors and the ids of runs."""
    with project.store() as store, store.joining_only(()):
        return {
            table: [{**vars(row), "run_id": None} for row in store.select(table)]
            for table in PIPELINE.writers
            if table is not StoredVector
        }


def batch_files(project):
    return {path.name: path.read_text() for path in project.workspace.meta_retrospections.glob("*.json")}


def derived_afresh(project, folder):
    """A copy in which every derived table was emptied and derived again from the stored records."""
    shutil.rmtree(folder, ignore_errors=True)
    copy = Project(shutil.copytree(project.root, folder / project.root.name))
    shutil.rmtree(copy.workspace.meta_retrospections, ignore_errors=True)
    with open_run(copy.workspace) as run:
        with run.store.transaction():
            for table, step in PIPELINE.writers.items():
                if step.name not in RECORDED_BY:
                    run.store.delete(table)
            run.store.delete(Progress, step=NAMES[2:])
        # Files and rules that the project has not read yet stay unread here too.
        with pytest.MonkeyPatch.context() as patch:
            for name in ("ingested_sources", "instructions"):
                patch.setitem(vars(PIPELINE[name]), "compute", lambda run, checkpoint: 0)
            assert not any(one.waiting_for for one in PIPELINE.run_steps(run).values())
    return copy


class Changes:
    def __init__(self, project, dagster, seed, monkeypatch):
        self.project, self.dagster, self.draw, self.monkeypatch = project, dagster, random.Random(seed), monkeypatch
        self.count, self.has_forgotten = 0, False

    def make_some(self):
        kinds = [one for name, one in vars(Changes).items() if name.startswith("change_")]
        for change in self.draw.sample(kinds, self.draw.randint(1, 3)):
            with suppress(RetroError):  # such as a proposal that cannot be approved
                change(self)

    def write(self, number, **fields):
        draw = self.draw
        failures = [{"description": text, "prevention": MIGRATE} for text in draw.sample(TEXTS, draw.randrange(3))]
        insights = draw.sample([*TEXTS, *STRAYS], draw.randrange(3))
        fields |= {
            "failures": failures,
            "learnings": [{"id": f"l{draw.randrange(4)}", "insight": one, "confidence": 0.9} for one in insights],
            "learnings_applied": draw.choice([None, [], [f"l{draw.randrange(5)}"]]),
            "model": draw.choice(["small", "large"]),
        }
        self.project.retrospect(
            number, outcome=draw.choice(["success", "failure"]), intent=draw.choice(TEXTS), **fields
        )

    def add_sessions(self, count):
        for number in range(self.count, self.count + count):
            self.write(3 * number)
            if self.draw.random() < 0.3:
                transcript = self.project.stumble(3 * number).prompt("From now on, keep commits small.")
                transcript.write(self.project.root / "transcripts")
        self.count += count

    def change_new_sessions(self):
        self.add_sessions(self.draw.randint(1, 7))

    def change_an_old_session(self):
        self.write(
            3 * self.draw.randrange(self.count), **self.draw.choice([{}, {"session_id": f"renamed-{self.count}"}])
        )

    def change_a_late_session(self):
        self.write(3 * self.draw.randrange(self.count) + 1)

    def change_a_deleted_file(self):
        self.draw.choice(sorted(self.project.retrospections.iterdir())).unlink()

    def change_the_policy(self):
        draw = self.draw
        self.project.set_policy(
            f"thresholds:\n  alert_on_recurring_issues: {draw.randint(2, 4)}\n"
            f"  alert_on_drift_score: {draw.choice([0.1, 0.6])}\n"
            f"automation:\n  meta_retrospect_every_n_sessions: {draw.choice([3, 5])}\n"
            f"intent:\n  constraints: [{draw.choice(['Test before calling it done', 'Keep commits small'])}]\n"
        )

    def change_a_rule(self):
        self.project.put("CLAUDE.md", f"- {self.draw.choice([MIGRATE, 'Use pnpm, not npm', 'Keep commits small'])}.\n")

    def change_a_version(self):
        step = PIPELINE[self.draw.choice(NAMES)]
        self.monkeypatch.setitem(vars(step), "version", f"{step.version}.1")
        self.dagster.reload()

    def decide_on(self, table, decide, **filters):
        with open_run(self.project.workspace) as run:
            if rows := run.store.select(table, **filters):
                decide(run, self.draw.choice(rows))

    def change_a_mute(self):
        self.decide_on(RecurringIssue, lambda run, one: set_muted(run, one.subject, self.draw.random() < 0.7))

    def change_a_lessons_state(self):
        self.decide_on(Lesson, lambda run, one: decide(run, one, self.draw.choice(["kept", "retired"]), None, False))

    def change_a_proposals_state(self):
        self.decide_on(Proposal, self.draw.choice([decisions.approve, decisions.reject]), state="open")

    def change_a_forgotten_session(self):
        self.has_forgotten = True
        self.decide_on(Session, lambda run, one: forget(run, one.session_id))

    def some_assets(self):
        """Scattered ones would nearly all wait, so most draws are the graph's start, with a few holes."""
        draw = self.draw
        if draw.random() < 0.25:
            return draw.sample(NAMES, draw.randint(1, 12))
        holes = draw.sample(NAMES, draw.randrange(3))
        return [name for name in NAMES[: draw.randint(3, len(NAMES) + 8)] if name not in holes]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "rounds"), [(1, 12), (4, 12)])
def test_random_subsets_after_random_changes_lose_nothing_and_end_like_a_fresh_run(
    seed, rounds, project, dagster, tmp_path, monkeypatch
):
    # Shrunk, so that a short history crosses the ends of look-backs and of transactions.
    small = {"LOOK_BACK": 12, "TREND_LOOK_BACK": 30, "_SHORTEST_QUIET": 4, "_BATCHES_PER_TRANSACTION": 2}
    for module in [module for name, module in sys.modules.items() if name.startswith("retro_pipeline.")]:
        for name in small.keys() & vars(module).keys():
            monkeypatch.setattr(module, name, small[name])
    changes = Changes(project, dagster, seed, monkeypatch)
    (project.root / "transcripts").mkdir()
    project.workspace.remember_transcripts([project.root / "transcripts"])
    changes.add_sessions(14)
    assert dagster.execute().success

    for round_ in range(rounds + 1):
        changes.make_some()
        dagster.tick()
        before, files_before, dashboard_before = stored(project), batch_files(project), project.dashboard
        result = dagster.execute(only=changes.some_assets() if round_ < rounds else None)
        assert result.success
        dagster.tick()
        ran, stale, after = materialised(result), dagster.stale(), stored(project)
        fresh = derived_afresh(project, tmp_path / "fresh")
        expected = stored(fresh)

        # What was not materialised is untouched. What was, or is shown as synced all the way up, is right.
        synced = {
            one.name for one in PIPELINE.steps if not stale & {step.name for step in (one, *PIPELINE.ancestors[one])}
        }
        for table, rows in after.items():
            name = PIPELINE.writers[table].name
            assert name in ran or PIPELINE[name].runs_on_demand or rows == before[table], table.table_name
            assert name not in ran | synced or rows == expected[table], table.table_name
        assert batch_files(project) == (batch_files(fresh) if "meta_retrospections" in ran else files_before)
        assert project.dashboard == (fresh.dashboard if "dashboard" in ran else dashboard_before)
        with project.store() as store:
            in_force = store.first(PolicyVersion, policy_id=store.values(PolicyInForce, "policy_id")).content
            behind = PIPELINE.out_of_date(TABLE_STEPS, store, in_force)
        # Forgetting changes the first step's tables itself. Dagster shows that there, and not yet at their readers.
        changes.has_forgotten &= "ingested_sources" in stale
        unmarked = {step.name for step in behind} - stale
        assert not (unmarked & synced if changes.has_forgotten else unmarked)

    assert (ran, stale, after) == ({one for name in NAMES for one in PIPELINE[name].asset_names}, set(), expected)
    assert sum(map(bool, after.values())) > 25


def drifting(project):
    """Seven batches. In the last, 2 of 11 learnings have drifted, and a failure has just recurred."""
    for number in range(35):
        fields = {
            "intent": "Fix the rounding of cart totals",
            "learnings": ["Round cart totals to cents once"] * (number < 30),
        }
        if number >= 30:
            fitting = ["Round cart totals in one place", "Test the rounding of cart totals"]
            fields["learnings"] = {30: [*fitting, STRAYS[0]], 31: [fitting[0], STRAYS[1]]}.get(number, fitting)
            fields["failures"] = [STALE_SCHEMA_WORDINGS[0]]
        project.retrospect(number, **fields)


@pytest.mark.parametrize("left_out", [(), pytest.param(("batches",), marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_lower_threshold_and_a_few_assets_delete_nothing_and_show_nothing_false(project, dagster, left_out):
    drifting(project)
    assert checks_of(dagster.execute())["drift_within_limit"].passed
    before = batch_files(project), project.rows("alerts"), project.dashboard
    assert (len(before[0]), "**0.18** (limit 0.30)" in before[2], bool(before[1])) == (7, True, True)

    project.set_policy("thresholds:\n  alert_on_drift_score: 0.1")
    chosen = {"policy", "batches", "drift_scores", "alerts", "meta_retrospections", "dashboard"} - {*left_out}
    result = dagster.execute(only=chosen)
    assert (batch_files(project), project.rows("alerts"), project.dashboard) == before
    assert {"alerts", "meta_retrospections", "dashboard"} <= dagster.stale() - materialised(result)
    advice = "drift_scores keeps its old results. Materialise first what is out of date: batches."
    assert (advice if left_out else "out of date: lesson_sources, trends, application_rates") in dagster.log(result)
    assert not any(check.passed for check in checks_of(result).values())
    check = checks_of(dagster.check("alerts", "drift_within_limit"))["drift_within_limit"]
    assert (check.passed, check.description.startswith("Not checked.")) == (False, True)

    check = checks_of(dagster.execute())["drift_within_limit"]
    assert (check.passed, check.metadata["value"].value, check.metadata["limit"].value) == (False, 0.1818, 0.1)
    assert "The drift score is 0.18, above the limit of 0.10" in project.dashboard
    assert dagster.stale() == set()
