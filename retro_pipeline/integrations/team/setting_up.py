"""Creates a team's folder, and checks its servers."""

import json
from dataclasses import asdict

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import make_private_folder, write_if_changed
from retro_pipeline.core.team import Team, TeamSettings, require_extra
from retro_pipeline.core.text import clip
from retro_pipeline.store.postgres import server_version


def set_up(team: Team, settings: TeamSettings) -> None:
    """Writes the team's settings, and keeps them only if both servers answer."""
    if team.settings_file.exists():
        raise RetroError(f"{team.settings_file} is there already. Edit it to change the servers.")
    write_settings(team, settings)
    try:
        check_servers(team)
    except BaseException:
        team.settings_file.unlink()
        raise


def write_settings(team: Team, settings: TeamSettings) -> None:
    make_private_folder(team.inbox)
    lines = (f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in asdict(settings).items() if value)
    write_if_changed(team.settings_file, "".join(lines))


def check_servers(team: Team) -> dict[str, str]:
    """Returns the servers' versions. Raises RetroError if one cannot be used."""
    require_extra()
    return {"postgresql": server_version(team), "redis": _redis_version(team)}


def _redis_version(team: Team) -> str:
    import redis

    try:
        with redis.Redis.from_url(team.broker_url(), socket_connect_timeout=10, socket_timeout=10) as client:
            return str(client.info("server")["redis_version"])
    except (redis.RedisError, ValueError, TypeError) as error:
        raise RetroError(f"The broker {team.settings.broker} cannot be used: {clip(str(error), 300)}") from None
