"""Which agents a project is worked on with, and which of our hooks each of them has. It changes nothing."""

import re
import tomllib
from pathlib import Path
from typing import Any

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.json_values import as_object
from retro_pipeline.core.projects import lies_in
from retro_pipeline.core.text import listed
from retro_pipeline.core.workspace import Workspace, claude_projects, codex_folders, codex_home
from retro_pipeline.hooks import RULE_EVENTS
from retro_pipeline.installation.hook_settings import (
    CODEX_EVENTS,
    CODEX_HOOKS,
    EVENTS,
    PERSONAL,
    SHARED,
    our_handlers,
    parse_settings,
)
from retro_pipeline.records.history import Session
from retro_pipeline.rules.loading import CLAUDE_CODE, CODEX
from retro_pipeline.sources.agents.registry import ADAPTERS
from retro_pipeline.sources.transcript_files import working_directory
from retro_pipeline.store.opening import has_store, open_store

PLUGIN = "retro-pipeline"
_ROLLOUTS_LOOKED_AT = 300

SettingsFiles = dict[Path, dict[str, Any]]


def enforcement_obstacles(workspace: Workspace) -> list[str]:
    """Says what keeps an enforced rule from reaching the agents in use here, each with its cure."""
    lacking, obstacles = missing_enforcement_hooks(workspace), []
    if lacking:
        names, flag = listed([ADAPTERS[agent].title for agent in lacking]), " --codex" * (CODEX in lacking)
        obstacles.append(f"The hooks that enforce rules are missing in {names}. Run `retro init{flag}`.")
    if (
        CODEX not in lacking
        and CODEX in agents_in_use(workspace)
        and {*RULE_EVENTS} & {*events_awaiting_trust(workspace)}
    ):
        obstacles.append("Codex does not run the hooks that enforce rules until you trust them, with /hooks in Codex.")
    return obstacles


def missing_enforcement_hooks(workspace: Workspace) -> list[str]:
    """Returns the agents in use here that lack a hook for enforcing rules. Unreadable settings have none."""

    def lacks_one(agent: str) -> bool:
        try:
            return not set(RULE_EVENTS).isdisjoint(missing_events(workspace, agent))
        except (RetroError, OSError):
            return True

    return list(filter(lacks_one, agents_in_use(workspace)))


def agents_in_use(workspace: Workspace) -> list[str]:
    """Returns the agents that work on this project.

    Claude Code is assumed to, unless the history has only Codex's sessions.
    """
    known: set[str | None] = set()
    if has_store(workspace):
        with open_store(workspace) as store:
            known = set(store.values(Session, "agent"))
    has_claude_code = CLAUDE_CODE in known or CODEX not in known
    return [CLAUDE_CODE] * has_claude_code + [CODEX] * (CODEX in known or shows_codex(workspace))


def shows_codex(workspace: Workspace) -> bool:
    """Tells whether the project has Codex's settings, or one of Codex's latest sessions was in it."""
    if (own := (workspace.root / CODEX_HOOKS).parent).is_dir() and own.resolve() != codex_home():
        return True
    rollouts = sorted((path for folder in codex_folders() for path in folder.rglob("rollout-*")), key=lambda p: p.name)
    folders = {working_directory(path) for path in rollouts[-_ROLLOUTS_LOOKED_AT:]}
    return any(lies_in(folder, workspace.root) for folder in folders if folder)


def settings_of(workspace: Workspace, agent: str) -> SettingsFiles:
    """Reads the agent's settings files, from the lowest precedence to the highest."""
    paths = [claude_projects().parent / "settings.json", workspace.root / SHARED, workspace.root / PERSONAL]
    if agent == CODEX:
        paths = [codex_home() / "hooks.json", workspace.root / CODEX_HOOKS]
    return {path: parse_settings(path.read_text("utf-8", "replace"), path) for path in paths if path.is_file()}


def has_plugin(settings: SettingsFiles) -> bool:
    tables = [one["enabledPlugins"] for one in settings.values() if isinstance(one.get("enabledPlugins"), dict)]
    enabled = {name: is_on for table in tables for name, is_on in table.items()}
    return any(is_on for name, is_on in enabled.items() if name.partition("@")[0] == PLUGIN)


def missing_events(workspace: Workspace, agent: str) -> list[str]:
    if has_plugin(settings := settings_of(workspace, agent)):
        return []
    present = {handler.event for one in settings.values() for handler in our_handlers(one)}
    return [event for event in (CODEX_EVENTS if agent == CODEX else EVENTS) if event not in present]


def events_awaiting_trust(workspace: Workspace) -> list[str]:
    """Returns those of our Codex hooks that the person has never trusted, or has turned off there."""
    try:
        config = tomllib.loads((codex_home() / "config.toml").read_text("utf-8"))
    except (OSError, ValueError):
        config = {}
    states, waiting = as_object(as_object(config.get("hooks")).get("state")), []
    for path, settings in settings_of(workspace, CODEX).items():
        for event, group_index, position, _ in our_handlers(settings):
            name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
            own = as_object(states.get(f"{path}:{name}:{group_index}:{position}"))
            waiting += [event] * (not own.get("trusted_hash") or own.get("enabled") is False)
    return waiting
