"""`retro doctor`: checks each link of the loop, and changes nothing."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from retro_pipeline.core.clone import Clone
from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.locations import BACKGROUND_LOG, ENDED, RUN_REQUESTED
from retro_pipeline.core.text import clip, counted, listed
from retro_pipeline.core.workspace import CACHE, Workspace
from retro_pipeline.hooks import LESSON_EVENTS, OFF_SWITCH
from retro_pipeline.hooks.enforcement.index import read_index
from retro_pipeline.hooks.entry import CHECK_ANSWER, is_switched_off
from retro_pipeline.hooks.index import ERRORS, Index
from retro_pipeline.installation.agents import (
    SettingsFiles,
    agents_in_use,
    enforcement_obstacles,
    events_awaiting_trust,
    has_plugin,
    missing_events,
    settings_of,
)
from retro_pipeline.installation.changes import Plan, Receipt
from retro_pipeline.installation.hook_settings import CODEX_EVENTS, SHARED_COMMAND, our_handlers
from retro_pipeline.installation.mcp_settings import MCP_FILE, SERVER, our_program, registered_entry
from retro_pipeline.installation.setting_up import skill_path
from retro_pipeline.installation.skill_files import SKILLS
from retro_pipeline.lessons.hook_index_file import is_intact
from retro_pipeline.orchestration.backlog import has_unfinished_run
from retro_pipeline.proposals.journal import missing_changes
from retro_pipeline.records.history import Session
from retro_pipeline.rules.enforced import enforced_rules
from retro_pipeline.rules.loading import CLAUDE_CODE, CODEX
from retro_pipeline.sources.policy_file import read_policy
from retro_pipeline.store.locking import is_running
from retro_pipeline.store.opening import has_store, open_store


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "note", "problem"]
    detail: str


def examine(workspace: Workspace) -> list[Check]:
    parts = {
        "policy": _policy,
        "hooks": _hooks,
        "codex": _codex,
        "rules": _rules,
        "skills": _skills,
        "mcp": _mcp,
        "index": _index,
        "store": _store,
        "git": _git,
    }
    checks = []
    for name, look in parts.items():
        try:
            checks += [Check(name, *finding) for finding in look(workspace)]
        except (RetroError, OSError) as error:
            if all(check.detail != str(error) for check in checks):
                checks.append(Check(name, "problem", str(error)))
    return checks


_Findings = Iterator[tuple[Literal["ok", "note", "problem"], str]]


def _policy(workspace: Workspace) -> _Findings:
    found = read_policy(workspace)
    yield from (("note", warning) for warning in found.warnings)
    if found.needing_consent and not workspace.trusts_clone:
        yield "note", f"After `retro trust`, it would set {listed(found.needing_consent)}."
    rate = found.policy.experiments.holdout_rate
    trials = f"each lesson is withheld from {rate:.0%} of its sessions" if rate else "off (`retro init --trials`)"
    yield "ok", f"{'It reads well' if found.exists else 'There is none, so the defaults hold'}. Trials: {trials}."


def _hooks(workspace: Workspace) -> _Findings:
    settings, missing = settings_of(workspace, CLAUDE_CODE), missing_events(workspace, CLAUDE_CODE)
    has_handlers = any(any(our_handlers(one)) for one in settings.values())
    if not set(LESSON_EVENTS).isdisjoint(missing):
        yield (
            "problem",
            f"{f'Missing: {listed(missing)}' if has_handlers else 'They are not set up'}. Run `retro init`.",
        )
        return
    if missing:
        yield (
            "note",
            f"Those for rules and lint conventions are missing: {listed(missing)}. `retro init` adds them.",
        )
    if has_plugin(settings) and has_handlers:
        yield "note", "Both the plugin and the settings have them. Each runs twice, and still delivers once."
    deciding = [path for path, one in settings.items() if "disableAllHooks" in one]
    if deciding and settings[deciding[-1]]["disableAllHooks"]:
        yield "problem", f"`disableAllHooks` in {deciding[-1]} turns them off."
    if is_switched_off():
        yield "problem", f"{OFF_SWITCH} is set, which turns them off."
    yield from _try_commands(workspace, settings)
    if logs := [path.stat().st_mtime for path in workspace.spool.glob("*.jsonl")]:
        yield "ok", f"One last wrote to its log on {datetime.fromtimestamp(max(logs), UTC):%Y-%m-%d at %H:%M} UTC."
    else:
        yield "note", "None has run yet. They begin with the agent's next session in this project."


def _codex(workspace: Workspace) -> _Findings:
    if CODEX not in agents_in_use(workspace):
        return
    if missing := missing_events(workspace, CODEX):
        which = "our hooks" if len(missing) == len(CODEX_EVENTS) else listed(missing)
        yield "note", f"It is in use here, and lacks {which}. `retro init --codex` adds them."
        return
    yield from _try_commands(workspace, settings_of(workspace, CODEX))
    if waiting := events_awaiting_trust(workspace):
        yield "note", f"It does not run {listed(waiting)} until you trust them, with /hooks in Codex."


def _rules(workspace: Workspace) -> _Findings:
    if not has_store(workspace):
        return
    with open_store(workspace) as store:
        approved = {(rule.rule_id, rule.proposal_id) for rule in enforced_rules(store)}
    try:
        rules = read_index(str(workspace.enforcement_index)).rules.values()
        published = {(rule.rule_id, rule.proposal_id) for rule in rules}
    except (OSError, ValueError):
        published = set()
    if published != approved:
        yield "problem", "The hooks do not have the enforced rules as they now stand. `retro run` passes them on."
    elif approved:
        count = f"{counted(len(approved), 'rule is', 'rules are')} enforced"
        obstacles = enforcement_obstacles(workspace)
        yield "problem" if obstacles else "ok", " ".join([f"{count}.", *obstacles])


def _try_commands(workspace: Workspace, settings: SettingsFiles) -> _Findings:
    clone, is_trusted = Clone(), workspace.trusts_clone
    commands = {path: {one.command for one in our_handlers(held)} for path, held in settings.items()}
    own = {command for path, held in commands.items() if is_trusted or not clone.has(path) for command in held}
    for command in sorted(set().union(*commands.values()) or {SHARED_COMMAND}):
        if command == SHARED_COMMAND or command in own:
            yield _try_hook("retro-hook" if command == SHARED_COMMAND else shlex.split(command)[0])
        else:
            yield (
                "note",
                f"Settings that git tracks call {clip(command, 200)}, which is not tried before `retro trust`.",
            )


def _try_hook(program: str) -> tuple[Literal["ok", "problem"], str]:
    if not (found := shutil.which(program)):
        return "problem", f"They call {program}, which is not there. Put it on your PATH, or run `retro init` again."
    try:
        result = subprocess.run([found, "--check"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except subprocess.TimeoutExpired:
        return "problem", f"{found} does not answer."
    if result.stdout.decode("utf-8", "replace").strip() != CHECK_ANSWER:
        cause = clip(result.stderr.decode("utf-8", "replace")[-300:], 300) or "it is of another version"
        return "problem", f"{found} does not work: {cause}. Install retro-pipeline again, then run `retro init`."
    return "ok", f"They call {found}, which answers."


def _skills(workspace: Workspace) -> _Findings:
    if has_plugin(settings_of(workspace, CLAUDE_CODE)):
        yield "ok", "The plugin has them."
    elif missing := [f"/{name}" for name in SKILLS if not (workspace.root / skill_path(name)).is_file()]:
        # An earlier release did not install /rule-checks, and all else works without it.
        yield "note" if missing == ["/rule-checks"] else "problem", f"Missing: {listed(missing)}. Run `retro init`."
    elif b" record " not in (workspace.root / skill_path("retrospect")).read_bytes():
        yield (
            "note",
            f"{skill_path('retrospect')} is your own, and does not call `retro record`, so it adds no lessons.",
        )
    else:
        yield "ok", f"{listed([f'/{name}' for name in SKILLS])} are there."


def _mcp(workspace: Workspace) -> _Findings:
    entry, settings = registered_entry(Plan(workspace, Receipt())), settings_of(workspace, CLAUDE_CODE)
    program = our_program(entry)
    if any(SERVER in (one.get("disabledMcpjsonServers") or ()) for one in settings.values()):
        yield "note", f"You declined the server `{SERVER}`. `claude mcp reset-project-choices` asks again."
    elif program and not shutil.which(program):
        yield "problem", f"{MCP_FILE} calls {program}, which is not there. Put it on your PATH, or run `retro init`."
    elif program or has_plugin(settings):
        yield "ok", f"{MCP_FILE} calls {program}." if program else "The plugin has the server."
    elif entry is not None:
        yield "note", f"The server `{SERVER}` in {MCP_FILE} is your own, and was not checked."
    else:
        yield "note", "The server is not registered, so the agent cannot ask for lessons. `retro init` registers it."


def _index(workspace: Workspace) -> _Findings:
    if not is_intact(workspace.index):
        fault = "is damaged or of another version" if workspace.index.exists() else "is missing"
        yield "problem", f"It {fault}, so hooks deliver nothing. `retro init` or `retro run` writes it afresh."
        return
    with closing(Index(str(workspace.index))) as index:
        errors = counted(index.sizes["signatures"] + index.sizes[ERRORS], "known error")
        yield "ok", f"Hooks can deliver {counted(index.lessons, 'lesson')}, and answer {errors}."
        if workspace.policy.exists() and index.policy_id != read_policy(workspace).policy.policy_id:
            yield "note", "The policy has changed since. `retro run` passes that on to the hooks."


def _store(workspace: Workspace) -> _Findings:
    log, is_busy = workspace.state / BACKGROUND_LOG, is_running(workspace)
    if (workspace.state / RUN_REQUESTED).exists() and log.exists() and not is_busy:
        errors = [line for line in log.read_text("utf-8", "replace").splitlines() if "Error" in line]
        if errors:
            yield "problem", f"The last background run failed. {clip(errors[-1], 300)} See {log}."
    waiting = f"{counted(len([*(workspace.state / ENDED).glob('*')]), 'session')} ended since"
    if not has_store(workspace):
        yield "note", "No run has read your history yet. `retro run` does, and finds what fixed past errors."
        return
    with open_store(workspace) as store:
        yield "ok", f"It holds {counted(store.count(Session), 'session')}; {waiting} the last run."
        yield from (("note", warning) for warning in missing_changes(workspace, store))
        if has_unfinished_run(store):
            yield (
                "note",
                "A run is under way." if is_busy else "Some figures are out of date. `retro run` goes on from there.",
            )


def _git(workspace: Workspace) -> _Findings:
    if not ((workspace.root / ".git").exists() and shutil.which("git")):
        return
    yield from (("note", warning) for warning in workspace.state_warnings())
    command = [
        "git",
        "-c",
        "core.fsmonitor=false",
        "-C",
        str(workspace.root),
        "check-ignore",
        "--quiet",
        f"{CACHE.as_posix()}/retrospections/a.json",
    ]
    if subprocess.run(command, capture_output=True).returncode == 0:
        yield "ok", "Retrospections are kept out of it."
    else:
        yield "note", f"Retrospections in {CACHE.as_posix()} would be committed. `retro init` keeps them out."
