"""Kills, a full disk and many writers at once: the next run ends like a clean one."""

import asyncio
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest

from retro_pipeline.cli.app import main
from retro_pipeline.simulation.history import simulate, write_history
from retro_pipeline_tests.helpers.mcp_calls import connected
from retro_pipeline_tests.helpers.project import Project, hour, quoted
from retro_pipeline_tests.helpers.samples import SHOP, SHORT_STORY

pytestmark = pytest.mark.slow

KILLS = 50
# Forks of one process that has done the imports, so that every kill falls into the work.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload([__name__, "retro_pipeline.orchestration.launch", "scipy.special"])


def _retro_run(root, environment):
    os.environ.update(environment)
    sys.argv = ["retro", "run", "--project", str(root)]
    main()


def start_run(project):
    (process := FORKS.Process(target=_retro_run, args=(project.root, dict(os.environ)))).start()
    return process


def run_to_its_end(project):
    (process := start_run(project)).join(240)
    assert process.exitcode == 0


def with_history(folder):
    project = Project(folder / "shop")
    write_history(project.workspace, simulate(SHORT_STORY))
    return project


def outcome(project):
    reports = (project.workspace.dashboard, *project.workspace.meta_retrospections.glob("*.json"))
    reports += (project.workspace.page, *project.workspace.charts.glob("*"))
    files = {
        path.name: path.read_text().replace(str(project.root), "PROJECT")
        for path in (*reports, *project.workspace.reports.glob("*.md"))
    }
    return project.tables(), files, project.hook("SessionStart", "afterwards")


def test_fifty_kills_at_random_moments(tmp_path):
    chance, kills = random.Random(0), 0
    run_to_its_end(with_history(tmp_path / "warm-up"))
    clean, began = with_history(tmp_path / "clean"), time.monotonic()
    run_to_its_end(clean)
    seconds, expected = time.monotonic() - began, outcome(clean)
    for number in count():
        project = with_history(tmp_path / str(number))
        for _ in range(10):
            # The early moments, when the store and Dagster's instance are made, come only once to a project.
            (process := start_run(project)).join(seconds * chance.random() ** 1.5)
            process.kill()
            process.join()
            assert process.exitcode in (0, -9)
            kills += process.exitcode == -9
        run_to_its_end(project)
        assert outcome(project) == expected
        if kills >= KILLS:
            break


@contextmanager
def small_disk(folder):
    """Gives a function that leaves so many KB free."""
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("a disk that can fill up needs the right to mount a tmpfs")

    def leave(kilobytes):
        (filler := folder / "filler").unlink(missing_ok=True)
        filler.write_bytes(bytes(max(0, shutil.disk_usage(folder).free - 1024 * kilobytes)))

    try:
        yield leave
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_disk_that_fills_up_at_any_stage(tmp_path):
    run_to_its_end(clean := with_history(tmp_path / "clean"))
    with small_disk(tmp_path / "disk") as leave:
        project = with_history(tmp_path / "disk")
        for kilobytes in (0, 40, 200, 500, 700, 900, 1200, 1600, 2200):
            leave(kilobytes)
            errors = project.retro("run", code=2).stderr
            assert "disk is full" in errors.splitlines()[-1], errors
        leave(0)
        told = tmp_path / "told.json"
        told.write_text('{"outcome": "success"}')
        assert "disk is full" in project.retro("record", told, code=2).stderr
        leave(32_000)
        run_to_its_end(project)
        assert outcome(project) == outcome(clean)


def test_eight_writers_at_once(project, tmp_path):
    project.learn(0, SHOP[0])
    project.retro("init", "--no-trials")
    project.set_policy("automation.run_after_sessions: false")
    project.hook("SessionStart")
    each = range(6)

    def told(number):
        learnings = [{"insight": f"The {SHOP[1 + number % 7].lower()} in region {number}", "confidence": 0.9}]
        return {"session_id": f"s{number:03d}", "timestamp": str(hour(number)), "outcome": "success"} | {
            "learnings": learnings
        }

    def run(_):
        for _ in range(3):
            project.retro("run")

    def record(first):
        for number in each:
            (path := tmp_path / f"{first + number}.json").write_text(json.dumps(told(first + number)))
            project.retro("record", path)

    def serve(first):
        async def talk():
            async with connected(project) as client:
                for number in each:
                    result = await client.call_tool("record_retrospection", {"retrospection": told(first + number)})
                    assert not result.is_error, result.content
                    assert not (await client.call_tool("get_learnings", {"query": "region"})).is_error

        asyncio.run(talk())

    def hook(first):
        shown = {}
        for number in count(first):
            shown[f"live-{number}"] = len(quoted(project.hook("SessionStart", f"live-{number}", source="startup")))
            project.hook("SessionEnd", f"live-{number}")
            if all(writer.done() for writer in writers):
                return shown
            time.sleep(0.5)

    with ThreadPoolExecutor(8) as pool:
        jobs = [(run, 0), (run, 0), (record, 10), (record, 20), (serve, 30), (serve, 40)]
        writers = [pool.submit(*job) for job in jobs]
        hooks = [pool.submit(hook, first) for first in (1000, 2000)]
        shown = hooks[0].result() | hooks[1].result()
        for writer in writers:
            writer.result()

    project.retro("rebuild")
    numbers = [0, *(first + number for first in (10, 20, 30, 40) for number in each)]
    assert project.column("sessions", "session_id") == [f"s{number:03d}" for number in numbers]
    delivered = project.column("deliveries", "session_id")
    assert {session_id: delivered.count(session_id) for session_id in shown} == shown and any(shown.values())
    after = project.derived()
    for path in project.workspace.state.glob("store.db*"):
        path.unlink()
    project.run()
    assert after == project.derived()
