"""Real servers on loopback, for the length of a test."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(1)
    return result


def graphql(address, query):
    request = urllib.request.Request(
        f"{address}/graphql", json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
        return json.load(response)["data"]


@contextmanager
def dagster_ui(command, cwd, log, **variables):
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
        server.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            server.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
