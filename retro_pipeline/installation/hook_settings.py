"""Our hooks in Claude Code's settings files and in Codex's hooks file, which have one layout."""

import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from retro_pipeline.core.errors import RetroError
from retro_pipeline.hooks import LESSON_EVENTS, RULE_EVENTS
from retro_pipeline.hooks.enforcement.actions import EDITORS, PATCHER, READER, SHELLS
from retro_pipeline.installation import json_text
from retro_pipeline.installation.changes import Plan
from retro_pipeline.installation.json_files import parse_file, with_containers, without_containers

PERSONAL, SHARED, CODEX_HOOKS = ".claude/settings.local.json", ".claude/settings.json", ".codex/hooks.json"
EVENTS = tuple(dict.fromkeys((*LESSON_EVENTS, *RULE_EVENTS)))
CODEX_EVENTS = tuple(event for event in EVENTS if event != "PostToolUseFailure")  # it has no such event
# A colleague may not have installed retro-pipeline, and should not notice.
SHARED_COMMAND = "if command -v retro-hook >/dev/null 2>&1; then retro-hook; fi"
# Copilot CLI runs Claude Code's hooks too, and denies a call if the one before it fails, as when the program is gone.
_NEVER_FAILS = " || true"
_OUR_COMMAND = re.compile(r"[^\s']*/retro-hook(?:\.exe)?|'.*/retro-hook(?:\.exe)?'")
_TIMEOUT_SECONDS, _CODEX_SECONDS_AT_THE_END = 5, 3


class Handler(NamedTuple):
    event: str
    group_index: int
    position: int  # within its group
    command: str  # without the ending that keeps it from failing


def installed_command(name: str) -> str:
    return shlex.quote(installed_program(name))


def installed_program(name: str) -> str:
    """Returns the absolute path of one of our programs, since it may be in an environment that is not active."""
    folders = (sysconfig.get_path("scripts"), str(Path(sys.argv[0]).absolute().parent), None)
    if not (found := next(filter(None, (shutil.which(name, path=folder) for folder in folders)), None)):
        raise RetroError(f"The program {name} is not installed beside this one. Install retro-pipeline again.")
    return Path(found).absolute().as_posix()


def hook_groups(command: str, for_codex: bool = False) -> dict[str, dict[str, Any]]:
    """Returns our group for each event. Its matcher keeps the tools that no check looks at from starting a hook."""
    tools = (SHELLS[0], PATCHER) if for_codex else (*SHELLS, *EDITORS, READER)
    groups = {}
    for event in CODEX_EVENTS if for_codex else EVENTS:
        timeout = _CODEX_SECONDS_AT_THE_END if for_codex and event == "SessionEnd" else _TIMEOUT_SECONDS
        own = command + _NEVER_FAILS * (event == "PreToolUse" and not for_codex)
        matcher = {"matcher": "|".join(tools)} if event in ("PreToolUse", "PostToolUse") else {}
        groups[event] = {**matcher, "hooks": [{"type": "command", "command": own, "timeout": timeout}]}
    return groups


def parse_settings(text: str | None, path: Path) -> dict[str, Any]:
    settings = parse_file(text, path)
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in EVENTS):
        raise RetroError(f"{path} must be an object whose `hooks` maps each event to a list. Correct it first.")
    return dict(settings)


def our_handlers(settings: Mapping[str, Any]) -> Iterator[Handler]:
    for event in EVENTS:
        for group_index, group in enumerate(settings.get("hooks", {}).get(event, [])):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                command = str(handler.get("command")).removesuffix(_NEVER_FAILS) if isinstance(handler, dict) else ""
                if command == SHARED_COMMAND or _OUR_COMMAND.fullmatch(command):
                    yield Handler(event, group_index, index, command)


def settings_in(plan: Plan, name: str) -> dict[str, Any]:
    return parse_settings(plan.text_of(name), plan.workspace.root / name)


def add_hooks(plan: Plan, name: str, command: str) -> None:
    groups = hook_groups(command, for_codex=name == CODEX_HOOKS)
    present = [(one.event, one.command) for one in our_handlers(settings_in(plan, name))]
    if present == [(event, command) for event in groups]:
        return
    remove_hooks(plan, name)  # those of an earlier release, or of an installation that has moved
    text = with_containers(plan, name, [(["hooks"], {}), *((["hooks", event], []) for event in groups)])
    for event, group in groups.items():
        text = json_text.add(text, ["hooks", event], None, group)
    plan.set(name, text, f"the hooks {', '.join(groups)}")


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
