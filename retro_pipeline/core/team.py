"""A team's folder: its settings, its inbox, and the names of its workspaces."""

import os
import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import read_text
from retro_pipeline.core.text import digest, listed, printable

TEAM_VARIABLE = "RETRO_TEAM"
BROKER_PASSWORD_VARIABLE = "RETRO_BROKER_PASSWORD"
SETTINGS = "retro-team.toml"
PROJECTS, PEOPLE, EVERYONE = "projects", "people", "everyone"
_URLS = {
    "database": (("postgresql", "postgres"), "postgresql://retro@db.example.com/retro", "~/.pgpass or PGPASSWORD"),
    "broker": (("redis", "rediss"), "redis://queue.example.com:6379/0", BROKER_PASSWORD_VARIABLE),
}
_EXTRA = ("psycopg", "psycopg2", "dagster_postgres", "dagster_celery", "redis")


class Sender(NamedTuple):
    """Identifies one sender's folder in the team's inbox."""

    person: str
    project: str


@dataclass(frozen=True)
class TeamSettings:
    """Holds a team's settings. The URLs hold no password, so they are safe in any message and in Dagster's files."""

    database: str
    broker: str
    broker_password_file: str | None = None
    worker_timeout_seconds: int = 60

    def __post_init__(self) -> None:
        for name in _URLS:
            _check_url(name, getattr(self, name))
        if not isinstance(self.broker_password_file, str | None):
            raise RetroError("`broker_password_file` must be a path, in quotes.")
        if type(self.worker_timeout_seconds) is not int or self.worker_timeout_seconds < 5:
            raise RetroError("`worker_timeout_seconds` must be a whole number, 5 or more.")


def _check_url(name: str, url: object) -> None:
    schemes, example, password_place = _URLS[name]
    malformed = RetroError(f"`{name}` must be a URL such as {example}.")
    try:
        parts = urlsplit(url if isinstance(url, str) else "")
        if parts.password is not None or any("password" in key for key in parse_qs(parts.query)):
            raise RetroError(f"`{name}` must not hold a password. Give that in {password_place}.")
        # An @ further on is that of a password with a slash in it.
        if parts.scheme not in schemes or parts.port == 0 or "@" in parts.path + parts.fragment:
            raise malformed
    except ValueError:
        raise malformed from None


@dataclass(frozen=True)
class Team:
    root: Path

    @classmethod
    def named(cls, folder: Path | None = None) -> "Team | None":
        """Returns the team that an argument or the environment names. No file can, so no cloned project can."""
        name = folder or os.environ.get(TEAM_VARIABLE)
        return cls(Path(name).expanduser().resolve()) if name else None

    @classmethod
    def locate(cls, folder: Path | None = None) -> "Team":
        if not (team := cls.named(folder)):
            raise RetroError(f"Name the team's folder, with --team or in {TEAM_VARIABLE}.")
        return team

    @property
    def settings_file(self) -> Path:
        return self.root / SETTINGS

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def dagster_home(self) -> Path:
        return self.root / "dagster"

    @cached_property
    def settings(self) -> TeamSettings:
        path, known = self.settings_file, list(TeamSettings.__dataclass_fields__)
        try:
            written = tomllib.loads(read_text(path))
            if unknown := sorted(written.keys() - known):
                raise RetroError(f"`{printable(unknown[0])}` is no setting. There are {listed(known)}.")
            return TeamSettings(**dict.fromkeys(_URLS) | written)  # type: ignore[arg-type]
        except (FileNotFoundError, NotADirectoryError):
            raise RetroError(f"{self.root} has no {SETTINGS}. `retro team init` or `up` writes it.") from None
        except (ValueError, RetroError) as error:
            raise RetroError(f"{path}: {error}") from None

    def database_url(self, driver: str = "psycopg") -> str:
        require_extra()
        return f"postgresql+{driver}:{self.settings.database.partition(':')[2]}"

    def broker_url(self) -> str:
        """Returns the broker's URL with its password, which only Celery may be given."""
        password, parts = os.environ.get(BROKER_PASSWORD_VARIABLE), urlsplit(self.settings.broker)
        if name := self.settings.broker_password_file:
            password = (self.root / Path(name).expanduser()).read_text("utf-8").strip()
        if not password:
            return self.settings.broker
        login = f"{parts.username or ''}:{quote(password, safe='')}"
        return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()

    def senders(self) -> list[Sender]:
        return [
            Sender(person.name, project.name) for person in folders_in(self.inbox) for project in folders_in(person)
        ]

    def sender_of(self, path: Path) -> Sender | None:
        parts = path.relative_to(self.inbox).parts if path.is_relative_to(self.inbox) else ()
        return Sender(*parts[:2]) if len(parts) > 2 else None


def folders_in(folder: Path) -> list[Path]:
    """Returns the subfolders that can be read. One person's locked folder must not stop the others' work."""
    return sorted(path for path in folder.glob("[!.]*") if os.path.isdir(path))  # noqa: PTH112


def is_workspace_place(parts: tuple[str, ...]) -> bool:
    """Tells whether a path inside a team's folder is that of a workspace."""
    return parts == (EVERYONE,) or (len(parts) == 2 and parts[0] in (PROJECTS, PEOPLE))


def schema_of(parts: tuple[str, ...]) -> str:
    """Returns a distinct name for a workspace, which PostgreSQL and Dagster both accept unquoted."""
    name = "_".join(parts)
    plain = re.sub(r"[^a-z0-9_]", "_", name.lower())[:50]
    return plain if plain == name else f"{plain}_{digest(name, length=8)}"


def require_extra() -> None:
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise RetroError(f"Team mode needs {listed(missing)}. Install retro-pipeline with its extra `[team]`.")
