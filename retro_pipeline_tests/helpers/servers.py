"""Real servers on loopback, for the length of a test."""

import json
import os
import shutil
import signal
import subprocess
import time
import urllib.request
import uuid
from contextlib import contextmanager, suppress
from dataclasses import replace

import sqlalchemy as sa

from retro_pipeline.core.team import Team
from retro_pipeline.integrations.team.local_servers import free_port, local_servers
from retro_pipeline.integrations.team.setting_up import write_settings


@contextmanager
def team_servers(folder):
    """PostgreSQL and Redis, as `make team` starts them."""
    try:
        with local_servers(team := Team(folder)):
            yield team
    finally:
        remove_database_files(folder)


def remove_database_files(folder):
    """Under root they lie outside the folder."""
    shutil.rmtree((folder / "servers" / "postgres").resolve(), ignore_errors=True)


def new_team(servers, folder, **settings):
    """With an empty database of its own, which sorts text as most real ones do, and unlike SQLite."""
    name = f"test_{uuid.uuid4().hex}"
    with sa.create_engine(
        servers.database_url(), isolation_level="AUTOCOMMIT", poolclass=sa.NullPool
    ).connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    database = servers.settings.database.replace("/postgres?", f"/{name}?")
    password = str(servers.root / servers.settings.broker_password_file)
    write_settings(
        Team(folder), replace(servers.settings, database=database, broker_password_file=password, **settings)
    )
    return Team(folder)


def wait_for(condition, what, seconds=240, pause=1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return result


def graphql(address, query):
    request = urllib.request.Request(
        f"{address}/graphql", json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
        return json.load(response)["data"]


@contextmanager
def dagster_ui(command, cwd, log, stop=signal.SIGINT, **variables):
    """Runs `dagster dev` or `retro dev`, and gives its address once the assets are loaded."""
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    with log.open("ab") as output:
        server = subprocess.Popen(
            [*map(str, command), "--port", str(port)],
            cwd=cwd,
            env=os.environ | variables,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def has_assets():
        assert server.poll() is None, log.read_text()
        with suppress(OSError):
            return graphql(address, "{ assetNodes { id } }")["assetNodes"]

    try:
        wait_for(has_assets, "the UI")
        yield address
    finally:
        (os.killpg if stop == signal.SIGKILL else os.kill)(server.pid, stop)
        with suppress(subprocess.TimeoutExpired):
            server.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@contextmanager
def firefox():
    from playwright.sync_api import sync_playwright

    path = shutil.which("firefox-esr") or shutil.which("firefox")
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)
