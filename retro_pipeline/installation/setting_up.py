"""`retro init` and `retro uninstall`."""

import os
import shutil
from contextlib import suppress
from pathlib import Path, PurePosixPath

from retro_pipeline.core import git_exclude
from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.locations import CONSENT, STATE
from retro_pipeline.core.state_setup import remove_state
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import CACHE, Workspace
from retro_pipeline.installation.agents import shows_codex
from retro_pipeline.installation.changes import Edit, Plan, Receipt
from retro_pipeline.installation.hook_settings import (
    CODEX_HOOKS,
    PERSONAL,
    SHARED,
    SHARED_COMMAND,
    add_hooks,
    installed_command,
    installed_program,
    our_handlers,
    remove_hooks,
    settings_in,
)
from retro_pipeline.installation.mcp_settings import MCP_FILE, add_server, remove_server
from retro_pipeline.installation.policy_text import commented_policy, set_holdout_rate
from retro_pipeline.installation.skill_files import SKILLS, is_ours_and_unedited, skill_text
from retro_pipeline.sources.policy_file import read_policy

_IGNORE_ALL = "*\n"
_CACHE_IGNORE = f"{CACHE.as_posix()}/.gitignore"


def skill_path(name: str) -> str:
    return f".claude/skills/{name}/SKILL.md"


def _skill_ignore(name: str) -> str:
    return f".claude/skills/{name}/.gitignore"


def plan_init(workspace: Workspace, shared: bool, holdout_rate: float | None, codex: bool | None = None) -> Plan:
    """Plans the changes of `retro init`.

    A `holdout_rate` of None leaves the policy's rate alone. With `codex` None, Codex is set up if it is in use.
    """
    plan = Plan(workspace, Receipt.read(workspace))
    if shared := shared or any(our_handlers(settings_in(plan, SHARED))):
        remove_hooks(plan, PERSONAL)
        add_hooks(plan, SHARED, SHARED_COMMAND)
        if not shutil.which("retro-hook"):
            plan.notes.append(
                "The shared hooks call `retro-hook`, which is not on your PATH. Until it is, they do nothing."
            )
    else:
        add_hooks(plan, PERSONAL, installed_command("retro-hook"))
        _keep_out_of_git(plan, PERSONAL)
    if shows_codex(workspace) if codex is None else codex:
        _add_codex_hooks(plan, shared)
    _add_server(plan, shared)
    for name in SKILLS:
        _add_skill(plan, name, shared)
    _add_policy(plan, holdout_rate)
    if plan.text_of(_CACHE_IGNORE) is None:
        _create(plan, _CACHE_IGNORE, _IGNORE_ALL, "keeps retrospections out of git")
    folders = {STATE, *(str(folder) for name in (*plan.changes, STATE) for folder in PurePosixPath(name).parents)}
    missing = {folder for folder in folders if not (workspace.root / folder).exists()}
    plan.receipt.folders = sorted(missing | {*plan.receipt.folders})
    return plan


def _create(plan: Plan, name: str, text: str, purpose: str) -> None:
    plan.set(name, text, purpose)
    plan.receipt.files[name] = digest(text)


def _add_codex_hooks(plan: Plan, shared: bool) -> None:
    """Plans to add our hooks for Codex. It has one file for a person's and a team's hooks, so a team's entries stay."""
    shared |= any(one.command == SHARED_COMMAND for one in our_handlers(settings_in(plan, CODEX_HOOKS)))
    add_hooks(plan, CODEX_HOOKS, SHARED_COMMAND if shared else installed_command("retro-hook"))
    if CODEX_HOOKS in plan.changes:
        plan.notes.append(
            "Codex runs these hooks only in a project that you trust, and asks you to trust each of them: "
            "review them with /hooks in its next session."
        )
    _hide_unless_shared(plan, CODEX_HOOKS, "retro-hook", shared)


def _add_server(plan: Plan, shared: bool) -> None:
    add_server(plan, "retro" if shared else installed_program("retro"))
    _hide_unless_shared(plan, MCP_FILE, "retro", shared)


def _hide_unless_shared(plan: Plan, name: str, program: str, shared: bool) -> None:
    if shared:
        for edit in [one for one in plan.receipt.edits if _hides(one, name)]:
            _undo(plan, edit)
            plan.receipt.edits.remove(edit)
    elif name in plan.receipt.files:
        _keep_out_of_git(plan, name)
    elif name in plan.changes:
        plan.notes.append(
            f"{name} now names {installed_program(program)}, a path on this machine. "
            "If you commit that file, run `retro init --shared`."
        )


def _keep_out_of_git(plan: Plan, name: str) -> None:
    """Plans to list the file in git's `info/exclude`, if `init` created it."""
    root = plan.workspace.root
    if name not in plan.receipt.files or not (found := git_exclude.file_and_line(root / name)):
        return
    file, line = Path(os.path.relpath(found[0], root)).as_posix(), found[1]
    text, purpose = plan.text_of(file), "keeps what names a path on this machine out of git"
    if text is None:
        _create(plan, file, text := "", purpose)
    if (changed := git_exclude.with_line(text, line)) != text:
        plan.set(file, changed, purpose)
        plan.receipt.edits.append(Edit(path=file, before="", after=f"{line}\n"))


def _is_git_exclude(name: str) -> bool:
    return name.endswith("/info/exclude")


def _hides(edit: Edit, name: str) -> bool:
    return _is_git_exclude(edit.path) and edit.after.strip().endswith(f"/{name}")


def _undo(plan: Plan, edit: Edit) -> None:
    text, purpose = plan.text_of(edit.path) or "", "the line that `retro init` wrote"
    head, found, tail = text.rpartition(edit.after)
    # An earlier release put its line at the end, if need be after a line break of its own.
    if found and _is_git_exclude(edit.path) and edit.after.startswith("/"):
        plan.set(edit.path, git_exclude.without_line(text, edit.after.strip()), purpose)
    elif found and (edit.after.endswith("\n") or tail[:1] in ("", "\r", "\n")):
        plan.set(edit.path, head + edit.before + tail, purpose)


def _add_skill(plan: Plan, name: str, shared: bool) -> None:
    present, ignore = plan.text_of(skill_path(name)), _skill_ignore(name)
    if present is not None and not is_ours_and_unedited(present):
        plan.notes.append(f"{skill_path(name)} is your own or was edited, and stays as it is.")
        return
    text = skill_text(name) if shared else skill_text(name, installed_command("retro"))
    if (present or "").replace("\r\n", "\n") != text:
        plan.set(skill_path(name), text, f"the /{name} skill")
    if shared and ignore in plan.receipt.files:
        _remove_if_unchanged(plan, ignore)
    elif not shared and plan.text_of(ignore) is None:
        _create(plan, ignore, _IGNORE_ALL, "the skill names a path on this machine")


def _add_policy(plan: Plan, holdout_rate: float | None) -> None:
    path = plan.workspace.policy
    name, present = plan.workspace.short_path(path), read_policy(plan.workspace)
    if not present.exists:
        plan.notes += present.warnings
        _create(plan, name, commented_policy(), "your intent and thresholds, all at their defaults")
    if holdout_rate is None or bool(holdout_rate) == bool(present.policy.experiments.holdout_rate):
        return
    text = plan.text_of(name) or ""
    edited, edit = set_holdout_rate(text, path, holdout_rate)
    if plan.receipt.files.get(name) == digest(text):
        _create(plan, name, edited, f"your intent and thresholds, with a hold-out rate of {holdout_rate:g}")
    else:
        plan.set(name, edited, f"a hold-out rate of {holdout_rate:g}")
        plan.receipt.edits.append(edit.model_copy(update={"path": name}))


def apply_init(plan: Plan) -> None:
    plan.workspace.prepare()
    # The receipt goes first, so that an init which is cut short can still be taken out.
    write_if_changed(plan.workspace.receipt, plan.receipt.model_dump_json(indent=2) + "\n")
    plan.write()


def plan_uninstall(workspace: Workspace) -> Plan:
    plan = Plan(workspace, Receipt.read(workspace))
    for name in (PERSONAL, SHARED, CODEX_HOOKS):
        remove_hooks(plan, name)
    remove_server(plan)
    # What stays behind must stay out of git too.
    stays = {_CACHE_IGNORE} if _has_cache(workspace) else set()
    hiding = [one for one in plan.receipt.edits if _hides(one, PERSONAL) and plan.text_of(PERSONAL) is not None]
    stays |= {one.path for one in hiding}
    for name in SKILLS:
        if (text := plan.text_of(skill_path(name))) and is_ours_and_unedited(text):
            plan.set(skill_path(name), None, f"the /{name} skill")
        elif text and _skill_ignore(name) in plan.receipt.files:
            plan.notes.append(f"{skill_path(name)} was edited, and stays.")
            stays.add(_skill_ignore(name))
    for edit in reversed(plan.receipt.edits):
        if edit not in hiding:
            _undo(plan, edit)
    for name in sorted(plan.receipt.files.keys() - stays):
        _remove_if_unchanged(plan, name)
    if _has_history(workspace):
        plan.notes.append(
            f"Your history stays, in {workspace.short_path(workspace.state)} and {CACHE.as_posix()}. "
            "Delete those folders to be rid of it."
        )
    return plan


def _remove_if_unchanged(plan: Plan, name: str) -> None:
    written, text = plan.receipt.files.pop(name), plan.text_of(name)
    if text is not None and digest(text) == written:
        plan.set(name, None, "made by `retro init`")
    elif text is not None and not _is_git_exclude(name):
        plan.notes.append(f"{name} was edited, and stays.")


def _has_cache(workspace: Workspace) -> bool:
    return any(one.name != ".gitignore" for one in (workspace.root / CACHE).glob("*"))


def _has_history(workspace: Workspace) -> bool:
    ours = {
        ".gitignore",
        "settings.json",
        CONSENT,
        workspace.receipt.name,
        workspace.index.name,
        workspace.index_lock.name,
    }
    return _has_cache(workspace) or any(one.name not in ours for one in workspace.state.glob("*"))


def apply_uninstall(plan: Plan) -> None:
    workspace = plan.workspace
    plan.write()
    workspace.receipt.unlink(missing_ok=True)
    if STATE in plan.receipt.folders and not _has_history(workspace):
        remove_state(workspace.root)
    skill_folders = [str(PurePosixPath(skill_path(name)).parent) for name in SKILLS if skill_path(name) in plan.changes]
    for folder in sorted({*plan.receipt.folders, *skill_folders}, reverse=True):
        with suppress(OSError):  # it holds something of the person's
            (workspace.root / folder).rmdir()
