"""Our hooks in Claude Code's settings files."""

import json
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

PERSONAL, SHARED = ".claude/settings.local.json", ".claude/settings.json"
# A colleague may not have installed retro-pipeline, and should not notice.
SHARED_COMMAND = "if command -v retro-hook >/dev/null 2>&1; then retro-hook; fi"
_OUR_COMMAND = re.compile(r"[^\s']*/retro-hook(?:\.exe)?|'.*/retro-hook(?:\.exe)?'")
_TIMEOUT_SECONDS = 5


def installed_command(name: str) -> str:
    """One of our programs by its whole path, quoted for a shell: it may be in an environment that is not active."""
    folders = (sysconfig.get_path("scripts"), str(Path(sys.argv[0]).absolute().parent), None)
    if not (found := next(filter(None, (shutil.which(name, path=folder) for folder in folders)), None)):
        raise RetroError(f"The program {name} is not installed beside this one. Install retro-pipeline again.")
    return shlex.quote(Path(found).absolute().as_posix())


def hook_group(command: str) -> dict[str, Any]:
    return {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]}


def parse_settings(text: str | None, path: Path) -> dict[str, Any]:
    try:
        settings = json_text.parse(text) if text and text.strip("\ufeff \t\r\n") else {}
    except json.JSONDecodeError as error:
        raise RetroError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}. Correct it first.") from None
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
    text, created = plan.text_of(name), plan.receipt.containers.setdefault(name, [])
    if text is None:
        plan.receipt.files[name] = ""
    if not (text and text.strip("\ufeff \t\r\n")):
        text = "{}\n" if text is None else f"{text}{{}}"
        created.append([])
    if "hooks" not in json_text.parse(text):
        text = json_text.add(text, [], "hooks", {})
        created.append(["hooks"])
    for event in EVENTS:
        if event not in json_text.parse(text)["hooks"]:
            text = json_text.add(text, ["hooks"], event, [])
            created.append(["hooks", event])
        text = json_text.add(text, ["hooks", event], None, hook_group(command))
    plan.set(name, text, f"the hooks {', '.join(EVENTS)}")


def remove_hooks(plan: Plan, name: str) -> None:
    settings, text = settings_in(plan, name), plan.text_of(name)
    found = list(our_handlers(settings))
    # Without a receipt, whatever our hooks alone filled is taken to have come with them.
    guessed = [["hooks"], *(["hooks", event] for event, *_ in found)] if found else []
    created, is_our_file = plan.receipt.containers.pop(name, guessed), plan.receipt.files.pop(name, None) is not None
    if text is None or not settings:
        return
    for event, group_index, index, _ in reversed(found):
        is_alone = len(json_text.parse(text)["hooks"][event][group_index]["hooks"]) == 1
        group: list[str | int] = ["hooks", event, group_index]
        text = json_text.remove(text, group if is_alone else [*group, "hooks", index])
    for path in sorted(created, key=len, reverse=True):
        value = json_text.parse(text)
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if value in ({}, []):
            text = json_text.remove(text, path) if path else text.replace("{}", "", 1)
    plan.set(name, None if is_our_file and not text.strip() else text, "takes out our hooks")
