"""PostgreSQL and Redis for a team on one machine: on loopback, behind passwords, with their data in its folder."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from filelock import FileLock, Timeout

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import PRIVATE_FILE, make_private_folder, write_if_changed
from retro_pipeline.core.team import Team, TeamSettings, require_extra
from retro_pipeline.integrations.team.processes import Service
from retro_pipeline.integrations.team.setting_up import check_servers, write_settings

_HOST = "127.0.0.1"
_SECONDS_TO_START = 60
_HOW_TO_INSTALL = (
    "`apt install postgresql redis-server`, or `micromamba install -c conda-forge postgresql redis-server`"
)


@contextmanager
def local_servers(team: Team) -> Iterator[list[Service]]:
    """Starts PostgreSQL and Redis, and yields once both answer. The first call sets up the team's folder."""
    require_extra()
    folder, postgres, redis = team.root / "servers", _postgres_programs(), _program("redis-server")
    if team.settings_file.exists() and not (folder / "password").exists():
        raise RetroError(f"{team.settings_file} names servers of its own. Start `retro team worker` and `ui` instead.")
    make_private_folder(folder)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "lock", timeout=0, mode=PRIVATE_FILE))
        except Timeout:
            raise RetroError(f"The servers of {team.root} are running already.") from None
        if not team.settings_file.exists():
            _create(team, folder, postgres)
        data = (folder / "postgres").resolve()
        options = ["-h", _HOST, "-p", str(urlsplit(team.settings.database).port), "-k", "", "-c", "max_connections=200"]
        command: list[str | Path] = [postgres / "postgres", "-D", data / "data", *options]
        services = [
            Service("postgres", command, folder, signal.SIGINT, cwd=data, **_account()),
            Service("redis", [redis, _redis_settings(team, folder)], folder, cwd=folder),
        ]
        for service in services:
            stack.enter_context(service)
        _wait_until_ready(team, services)
        yield services


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        try:
            probe.bind((_HOST, preferred))
        except OSError:
            probe.bind((_HOST, 0))
        return int(probe.getsockname()[1])


def _program(name: str) -> Path:
    if not (found := shutil.which(name)):
        raise RetroError(f"The program {name} is not on the PATH. Install it: {_HOW_TO_INSTALL}.")
    return Path(found)


def _postgres_programs() -> Path:
    """Finds the folder of PostgreSQL's programs, which Debian keeps off the PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return (debians[-1] if debians and not shutil.which("initdb") else _program("initdb")).resolve().parent


def _account() -> dict[str, Any]:
    """Returns the subprocess arguments that drop root, since PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    import pwd

    accounts = {one.pw_name: one for one in pwd.getpwall()}
    account = accounts.get("postgres") or accounts["nobody"]
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def _create(team: Team, folder: Path, programs: Path) -> None:
    home, account, password = folder / "postgres", _account(), secrets.token_hex(24)
    if (home / "data" / "PG_VERSION").exists():
        password = (folder / "password").read_text("utf-8")
    else:
        if account and not home.exists():
            # That account cannot enter root's private folders.
            home.symlink_to(tempfile.mkdtemp(prefix="retro-team-", dir="/var/tmp"))
            os.chown(home, account["user"], account["group"])
        make_private_folder(home)
        write_if_changed(folder / "password", password)
        write_if_changed(given := home / "password", password)
        if account:
            os.chown(given, account["user"], account["group"])
        options = ["-U", "retro", "-A", "scram-sha-256", "--pwfile", given.resolve(), "-E", "UTF8", "--locale", "C"]
        command = [programs / "initdb", "-D", home.resolve() / "data", *options]
        result = subprocess.run(command, capture_output=True, text=True, cwd=home, **account)  # type: ignore[arg-type]
        given.unlink()
        if result.returncode:
            raise RetroError(f"PostgreSQL's initdb failed: {result.stderr.strip()}")
    write_if_changed(folder / "pgpass", f"*:*:*:retro:{password}\n")
    database = f"postgresql://retro@{_HOST}:{free_port()}/postgres?passfile={quote(str(folder / 'pgpass'))}"
    write_settings(team, TeamSettings(database, f"redis://{_HOST}:{free_port()}/0", "servers/password"))


def _redis_settings(team: Team, folder: Path) -> Path:
    """Writes Redis's settings to a file, since anyone can read a command line."""
    password, port = (folder / "password").read_text("utf-8"), urlsplit(team.settings.broker).port
    write_if_changed(
        folder / "redis.conf", f'bind {_HOST}\nport {port}\nrequirepass {password}\nsave ""\nappendonly yes\n'
    )
    return folder / "redis.conf"


def _wait_until_ready(team: Team, services: list[Service]) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while True:
        time.sleep(0.3)
        for service in services:
            service.require_running()
        try:
            check_servers(team)
            return
        except RetroError:
            if time.monotonic() > deadline:
                raise
