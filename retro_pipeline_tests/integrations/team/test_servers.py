"""Team mode on a real PostgreSQL, a real Redis and real Celery workers."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import dagster as dg
import pytest

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.team import Team
from retro_pipeline.core.workspace import RULES, Workspace
from retro_pipeline.engine.run import Run, RunOptions
from retro_pipeline.integrations.team.local_servers import free_port
from retro_pipeline.integrations.team.moving import move_store
from retro_pipeline.integrations.team.processes import Service
from retro_pipeline.integrations.team.sharing import share_sessions
from retro_pipeline.integrations.team.workspaces import workspaces_of
from retro_pipeline.orchestration.backlog import waiting_work
from retro_pipeline.orchestration.steps import PIPELINE, TABLE_STEPS
from retro_pipeline.orchestration.team_celery import live_workers
from retro_pipeline.orchestration.team_definitions import new_in_inbox
from retro_pipeline.orchestration.team_job import MOST_DEATHS
from retro_pipeline.orchestration.team_launch import team_instance
from retro_pipeline.records.events import EVENT_TABLES, JudgedCheck
from retro_pipeline.records.history import Session
from retro_pipeline.reports.queries.views import gather_views
from retro_pipeline.simulation.demo import DEMO
from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline.store import copying
from retro_pipeline.store.locking import is_running, sole_writer
from retro_pipeline.store.opening import open_store, store_or_empty
from retro_pipeline.store.store import Store
from retro_pipeline_tests.helpers.project import Project, tables_in
from retro_pipeline_tests.helpers.servers import new_team, remove_database_files, team_servers, wait_for

pytestmark = pytest.mark.slow

RETRO = [sys.executable, "-m", "retro_pipeline"]
TIMEOUT = 5


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with team_servers(tmp_path_factory.mktemp("servers")) as team:
        yield team


@pytest.fixture
def team(servers, tmp_path, monkeypatch):
    import redis

    with redis.Redis.from_url(servers.broker_url()) as broker:
        broker.flushall()
    monkeypatch.setenv("RETRO_TEAM", str(tmp_path / "team"))
    return new_team(servers, tmp_path / "team", worker_timeout_seconds=TIMEOUT)


@contextmanager
def workers(team, count):
    with ExitStack() as stack:
        command = [*RETRO, "team", "worker"]
        started = [stack.enter_context(Service(f"worker-{number}", command, team.root)) for number in range(count)]
        wait_for(lambda: len(live_workers(team)) == count, "the workers")
        yield started


@contextmanager
def team_run(*arguments):
    command = [*RETRO, "team", "run", "--json", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def member(team, *place):
    project = Project(team.root.joinpath(*place))
    project.workspace = Workspace.in_team(team, *place)
    return project


def laptop(folder, seed, has_hooks=True):
    """Without pushback or a repository, since a team gets neither the words of the one nor the other."""
    project = Project(folder)
    write_history(project.workspace, simulate(replace(DEMO, sessions=24, seed=seed, work=None)))
    if not has_hooks:
        shutil.rmtree(project.workspace.spool)
    project.run()
    return project


def results(project, with_events=False):
    """Less what says where a file lies, who sent it and why its reflection was made. Sharing sends no events."""
    found = project.tables(without=["path", "source_id", "person"])
    found |= {} if with_events else {table.table_name: None for table in (*EVENT_TABLES, JudgedCheck)}
    reflected = [row["document"]["what_didnt_work"] for row in found["reflections"]]
    return found | {"sources": None, "reflections": reflected}


def sessions_in(workspace):
    with store_or_empty(workspace) as store:
        return store.count(Session)


def events(instance, type_):
    runs = instance.get_runs(dg.RunsFilter(job_name="retrospect_team"), limit=1)
    return [one.dagster_event for run in runs for one in instance.all_logs(run.run_id, of_type=type_)]


def starts(instance):
    return Counter(event.step_key for event in events(instance, dg.DagsterEventType.STEP_START))


def workers_by_step(instance):
    told = [
        (one.step_key, one.engine_event_data.metadata) for one in events(instance, dg.DagsterEventType.ENGINE_EVENT)
    ]
    return {step: facts["Celery worker"].value for step, facts in told if "Celery worker" in facts}


def test_a_run_can_fork_its_helpers_after_workers_were_looked_for(team):
    assert live_workers(team) == []
    for _ in range(2):  # the first fork may take the answer for which the second then waits
        (helper := multiprocessing.get_context("fork").Process(target=os.getpid, daemon=True)).start()
        helper.join(30)
        assert helper.exitcode == 0


def test_two_workers_give_the_local_tables_though_one_is_killed_midway(team, tmp_path):
    shop, blog = laptop(tmp_path / "ann" / "shop", 1), laptop(tmp_path / "bob" / "blog", 2, has_hooks=False)
    assert shop.json("team", "share", team.inbox / "ann")["sessions"] == {"shop": 24}
    shutil.copytree(blog.root / "transcripts", team.inbox / "bob" / "blog" / "transcripts")
    shutil.copytree(blog.retrospections, team.inbox / "bob" / "blog" / "retrospections")
    everyone, slow = Workspace.in_team(team, "everyone"), Workspace.in_team(team, "people", "bob")

    with team_instance(team) as instance, workers(team, 2) as started, team_run() as run:
        with sole_writer(slow):
            wait_for(lambda: sessions_in(everyone), "the first rows", pause=0.1)
            name = workers_by_step(instance)["retrospect[everyone]"]
            (victim,) = (one for one in started if name.startswith(f"retro-{one.process.pid}@"))
            os.killpg(victim.process.pid, signal.SIGKILL)
            assert not everyone.dashboard.exists()
            wait_for(lambda: starts(instance)["retrospect[people_bob]"], "the last workspace")
            time.sleep(2.5 * TIMEOUT)  # work that takes long is not taken for lost
        output, errors = run.communicate(timeout=240)
        assert (run.returncode, errors) == (0, "")
        assert {step: count for step, count in starts(instance).items() if count != 1} == {"retrospect[everyone]": 2}
        assert Counter(one.status.value for one in instance.get_runs()) == {"SUCCESS": 6, "FAILURE": 1}
        assert "Nothing is new" in new_in_inbox(dg.build_sensor_context(instance=instance)).skip_message
        told = str([(one, instance.all_logs(one.run_id)) for one in instance.get_runs()])

    counts = {"everyone": 48, "projects/blog": 24, "projects/shop": 24, "people/ann": 24, "people/bob": 24}
    assert {one["workspace"]: one["sessions"] for one in json.loads(output)} == counts
    assert results(member(team, "projects", "shop")) == results(shop)
    assert results(member(team, "projects", "blog"), with_events=True) == results(blog, with_events=True)
    assert member(team, "projects", "shop").rows("turns") == []
    assert {row["person"] for row in member(team, "everyone").rows("sessions")} == {"ann", "bob"}
    for workspace in workspaces_of(team):
        assert f"# Agent retrospective: {workspace.name}" in workspace.dashboard.read_text()
        with Store("sqlite://") as local, open_store(workspace) as shared:
            in_one_process = Run(workspace, local, RunOptions())
            for step in TABLE_STEPS:
                PIPELINE.run_step(step, in_one_process)
            assert tables_in(shared) == tables_in(local), workspace.name
            assert gather_views(shared, in_one_process.policy) == gather_views(local, in_one_process.policy)

    password, files = Path(team.settings.broker_password_file).read_text(), [*team.root.rglob("*")]
    assert password not in told
    assert [path for path in files if path.is_file() and password.encode() in path.read_bytes()] == []
    assert [path for path in files if path.stat().st_mode & 0o077 and not path.is_relative_to(team.inbox / "bob")] == []


def test_a_workspace_that_fails_or_kills_its_workers_does_not_stop_the_others(team, project):
    project.retrospect(1)
    project.retro("team", "share", team.inbox / "ann")
    member(team, "projects", "shop").set_policy("thresholds: [")
    with team_instance(team) as instance, workers(team, 1) as (worker,), team_run() as run:
        with sole_writer(Workspace.in_team(team, "everyone")):
            for deaths in range(MOST_DEATHS):
                wait_for(lambda: starts(instance)["retrospect[everyone]"] > deaths, "the next try")  # noqa: B023
                pid = worker.process.pid
                os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGKILL)
            output, errors = run.communicate(timeout=240)
        request = new_in_inbox(dg.build_sensor_context(instance=instance))
    causes = {one["workspace"]: one["error"] for one in json.loads(output)}
    assert (run.returncode, errors) == (2, "Error: everyone and projects/shop failed.\n")
    assert "3 workers have died" in causes["everyone"] and "human-policy.yaml" in causes["projects/shop"]
    assert sessions_in(Workspace.in_team(team, "people", "ann")) == 1
    assert request.run_config["ops"]["workspaces"]["config"]["only"] == ["everyone", "projects/shop"]


def test_a_moved_store_keeps_its_rows_and_decisions_and_counts_nothing_twice(team, project):
    project.miss_migration(range(1, 7))
    for number in (30, 34):
        project.save(project.stumble(number))
    project.run()
    proposal = project.proposals(type_="improvement")[0]["id"]
    project.decide("approve", proposal)
    before, shop = results(project), member(team, "projects", "shop")

    assert project.json("team", "move", "--person", "ann")["rows"]["sessions"] == 8
    assert shop.derived() == project.derived()
    assert "is not empty" in project.retro("team", "move", "--person", "bob", code=2).stderr
    assert not (team.inbox / "bob").exists()

    shop.run()
    assert results(shop) == before == results(project)
    assert (waiting_work(shop.workspace), member(team, "everyone").run().session_count) == (None, 8)
    shop.retro("undo", proposal)
    assert not (shop.root / RULES).exists() and (project.root / RULES).exists()

    (stray := team.inbox / "ann" / "shop" / "stray.jsonl").touch()
    assert waiting_work(shop.workspace)
    assert stray.name in shop.run().skipped[0].path and not waiting_work(shop.workspace)

    project.retrospect(40)
    project.run()
    with project.store() as store:
        assert share_sessions(store, team.inbox / "ann", "shop").written == 1
    assert waiting_work(shop.workspace)


def test_a_copy_that_differs_is_not_kept(team, project, monkeypatch):
    def losing_a_row(store, table):
        is_lost = store.connection.dialect.name == "postgresql" and table.name == "sessions"
        return (rows[is_lost:] for rows in read(store, table))

    project.retrospect(1)
    project.run()
    read = copying._rows
    monkeypatch.setattr(copying, "_rows", losing_a_row)
    with pytest.raises(RetroError, match="sessions differs"):
        move_store(project.workspace, team, "ann", None)
    with open_store(Workspace.in_team(team, "projects", "shop")) as store:
        assert copying.is_empty(store)


def test_many_can_create_one_schema_at_once_and_one_holds_the_lock(team):
    def count_sessions(_):
        with open_store(workspace) as store:
            return store.count(Session)

    workspace, other = (Workspace.in_team(team, "projects", name) for name in ('it\'s a "shop"', "blog"))
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(count_sessions, range(6))) == [0] * 6
    with sole_writer(workspace):
        assert (is_running(workspace), is_running(other)) == (True, False)
    assert not is_running(workspace)


def test_init_keeps_no_settings_unless_both_servers_answer(team, project, tmp_path):
    fresh, settings = tmp_path / "fresh", team.settings
    init = ("team", "init", "--team", fresh, "--broker", settings.broker, "--database")
    missing = settings.database.replace("/test_", "/gone_")
    assert "does not exist" in project.retro(*init, missing, code=2).stderr
    refusal = project.retro(*init, settings.database, code=2, RETRO_BROKER_PASSWORD="hunter2").stderr
    assert "The broker" in refusal and "hunter2" not in refusal
    project.retro(*init, settings.database, RETRO_BROKER_PASSWORD=Path(settings.broker_password_file).read_text())
    assert Team(fresh).settings.database == settings.database
    assert "servers of its own" in project.retro("team", "up", "--team", fresh, code=2).stderr


def test_the_servers_end_with_a_killed_up_and_start_again(tmp_path):
    command, folder = (
        [*RETRO, "team", "up", "--no-ui", "--workers", "0", "--team", tmp_path / "team"],
        tmp_path / "team",
    )
    try:
        for number in range(2):
            with Service(f"up-{number}", command, tmp_path, stop=signal.SIGKILL) as up:
                wait_for(lambda: up.require_running() or "Ctrl-C stops" in up.log.read_text(), "the servers")
            pid_file = folder / "servers" / "postgres" / "data" / "postmaster.pid"
            wait_for(lambda: not pid_file.exists(), "PostgreSQL to stop", seconds=30)  # noqa: B023
    finally:
        remove_database_files(folder)


def test_up_starts_everything_and_the_sensor_does_the_rest(project, tmp_path, monkeypatch):
    monkeypatch.setenv("RETRO_TEAM", str(root := tmp_path / "a team"))
    project.retrospect(1)
    project.retro("team", "share", root / "inbox" / "ann")
    dashboards = [one.dashboard for one in workspaces_of(Team(root))]
    try:
        with Service("up", [*RETRO, "team", "up", "--port", str(free_port())], tmp_path) as up:
            wait_for(lambda: up.require_running() or all(path.exists() for path in dashboards), "the dashboards")
            status = project.json("team", "status")
            assert (len(status["workers"]), [one["sessions"] for one in status["workspaces"]]) == (2, [1, 1, 1])
            assert "running already" in project.retro("team", "up", code=2).stderr
            up.process.terminate()
            assert up.process.wait(90) == 0
        assert not (root / "servers" / "postgres" / "data" / "postmaster.pid").exists()
    finally:
        remove_database_files(root)
