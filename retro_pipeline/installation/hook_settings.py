"""Our hooks in Claude Code's settings files."""

import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from retro_pipeline.core.errors import RetroError
from retro_pipeline.hooks.events import EVENTS
from retro_pipeline.installation import json_text
from retro_pipeline.installation.changes import Plan
from retro_pipeline.installation.json_files import parse_file, with_containers, without_containers

PERSONAL, SHARED = ".claude/settings.local.json", ".claude/settings.json"
# A colleague may not have installed retro-pipeline, and should not notice.
SHARED_COMMAND = "if command -v retro-hook >/dev/null 2>&1; then retro-hook; fi"
_OUR_COMMAND = re.compile(r"[^\s']*/retro-hook(?:\.exe)?|'.*/retro-hook(?:\.exe)?'")
_TIMEOUT_SECONDS = 5


def installed_command(name: str) -> str:
    return shlex.quote(installed_program(name))


def installed_program(name: str) -> str:
    """One of our programs by its whole path: it may be in an environment that is not active."""
    folders = (sysconfig.get_path("scripts"), str(Path(sys.argv[0]).absolute().parent), None)
    if not (found := next(filter(None, (shutil.which(name, path=folder) for folder in folders)), None)):
        raise RetroError(f"The program {name} is not installed beside this one. Install retro-pipeline again.")
    return Path(found).absolute().as_posix()


def hook_group(command: str) -> dict[str, Any]:
    return {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]}


def parse_settings(text: str | None, path: Path) -> dict[str, Any]:
    settings = parse_file(text, path)
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in EVENTS):
        raise RetroError(f"{path} must be an object whose `hooks` maps each event to a list. Correct it first.")
    return dict(settings)


def our_handlers(settings: dict[str, Any]) -> Iterator[tuple[str, int, int, str]]:
    """The event, the group's and the handler's index, and the command."""
    for event in EVENTS:
        for group_index, group in enumerate(settings.get("hooks", {}).get(event, [])):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                command = str(handler.get("command")) if isinstance(handler, dict) else ""
                if command == SHARED_COMMAND or _OUR_COMMAND.fullmatch(command):
                    yield event, group_index, index, command


def settings_in(plan: Plan, name: str) -> dict[str, Any]:
    return parse_settings(plan.text_of(name), plan.workspace.root / name)


def add_hooks(plan: Plan, name: str, command: str) -> None:
    present = [(event, own) for event, _, _, own in our_handlers(settings_in(plan, name))]
    if present == [(event, command) for event in EVENTS]:
        return
    remove_hooks(plan, name)  # those of an installation that has moved
    text = with_containers(plan, name, [(["hooks"], {}), *((["hooks", event], []) for event in EVENTS)])
    for event in EVENTS:
        text = json_text.add(text, ["hooks", event], None, hook_group(command))
    plan.set(name, text, f"the hooks {', '.join(EVENTS)}")


def remove_hooks(plan: Plan, name: str) -> None:
    settings, text = settings_in(plan, name), plan.text_of(name) or ""
    found = list(our_handlers(settings))
    # Without a receipt, whatever our hooks alone filled is taken to have come with them.
    guessed = [["hooks"], *(["hooks", event] for event, *_ in found)] if found else []
    for event, group_index, index, _ in reversed(found):
        is_alone = len(json_text.parse(text)["hooks"][event][group_index]["hooks"]) == 1
        group: list[str | int] = ["hooks", event, group_index]
        text = json_text.remove(text, group if is_alone else [*group, "hooks", index])
    plan.set(
        name, without_containers(plan, name, text if found else plan.text_of(name), guessed), "takes out our hooks"
    )
