"""`retro init` and `retro uninstall`."""

import shutil
from contextlib import suppress
from pathlib import PurePosixPath

from retro_pipeline.core.files import write_if_changed
from retro_pipeline.core.locations import CONSENT, STATE
from retro_pipeline.core.state_setup import remove_state
from retro_pipeline.core.text import digest
from retro_pipeline.core.workspace import CACHE, Workspace
from retro_pipeline.installation.changes import Edit, Plan, Receipt
from retro_pipeline.installation.hook_settings import (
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
_GIT_EXCLUDE = ".git/info/exclude"
_CACHE_IGNORE = f"{CACHE.as_posix()}/.gitignore"


def skill_path(name: str) -> str:
    return f".claude/skills/{name}/SKILL.md"


def _skill_ignore(name: str) -> str:
    return f".claude/skills/{name}/.gitignore"


def plan_init(workspace: Workspace, shared: bool, holdout_rate: float | None) -> Plan:
    """A `holdout_rate` of None leaves the policy's alone."""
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


def _add_server(plan: Plan, shared: bool) -> None:
    program = "retro" if shared else installed_program("retro")
    add_server(plan, program)
    if shared:
        for edit in [one for one in plan.receipt.edits if one.after.strip() == f"/{MCP_FILE}"]:
            _undo(plan, edit)
            plan.receipt.edits.remove(edit)
    elif MCP_FILE in plan.receipt.files:
        _keep_out_of_git(plan, MCP_FILE)
    elif MCP_FILE in plan.changes:
        plan.notes.append(
            f"{MCP_FILE} now names {program}, a path on this machine. "
            "If you commit that file, run `retro init --shared`."
        )


def _keep_out_of_git(plan: Plan, name: str) -> None:
    """Only a file that `init` made."""
    if name not in plan.receipt.files or not (plan.workspace.root / ".git").is_dir():
        return
    text, purpose = plan.text_of(_GIT_EXCLUDE), "keeps what names a path on this machine out of git"
    if text is None:
        _create(plan, _GIT_EXCLUDE, text := "", purpose)
    if f"/{name}" not in text.splitlines() and name not in text.splitlines():
        line = "\n" * (text[-1:] not in ("", "\n")) + f"/{name}\n"
        plan.set(_GIT_EXCLUDE, text + line, purpose)
        plan.receipt.edits.append(Edit(path=_GIT_EXCLUDE, before="", after=line))


def _undo(plan: Plan, edit: Edit) -> None:
    head, found, tail = (plan.text_of(edit.path) or "").rpartition(edit.after)
    if found and (edit.after.endswith("\n") or tail[:1] in ("", "\r", "\n")):
        plan.set(edit.path, head + edit.before + tail, "the line that `retro init` wrote")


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
    for name in (PERSONAL, SHARED):
        remove_hooks(plan, name)
    remove_server(plan)
    # What stays behind must stay out of git too.
    stays = {_CACHE_IGNORE} if _has_cache(workspace) else set()
    stays |= {_GIT_EXCLUDE} if plan.text_of(PERSONAL) is not None else set()
    for name in SKILLS:
        if (text := plan.text_of(skill_path(name))) and is_ours_and_unedited(text):
            plan.set(skill_path(name), None, f"the /{name} skill")
        elif text and _skill_ignore(name) in plan.receipt.files:
            plan.notes.append(f"{skill_path(name)} was edited, and stays.")
            stays.add(_skill_ignore(name))
    for edit in reversed(plan.receipt.edits):
        if edit.path not in stays or edit.after.strip() == f"/{MCP_FILE}":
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
    elif text is not None and name != _GIT_EXCLUDE:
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
