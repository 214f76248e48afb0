"""Tells which calls and messages may stand for a check whose result the transcript does not show as one."""

import re

from retro_pipeline.core.diagnosis.checks import Check, checks_in, is_housekeeping
from retro_pipeline.core.diagnosis.formatters import FORMATTERS, FORMATTING_TASKS
from retro_pipeline.core.diagnosis.output_lines import LOG_FILE
from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.core.diagnosis.task_calls import kind_by_custom, task_calls
from retro_pipeline.records.events import CheckKind, ToolCall, Turn

_DELEGATING_TOOLS = frozenset({"Task", "Agent"})
# What `write_stdin` hears of a running command is kept with that command.
_INERT_TOOLS = frozenset(
    "TaskUpdate TaskList TaskGet ToolSearch tool_search WebSearch web_search AskUserQuestion view_image "
    "write_stdin".split()
)
# Other tests and linters may compile the code or check its types.
_COMPILE_NOTHING = frozenset("biome eslint oxlint prettier ruff flake8 gofmt vitest bun-test".split())
_UTILITIES = frozenset("awk cut sort uniq tr jq diff basename dirname date ln kill lsof ps sqlite3".split())
_CHECKS_NOTHING = re.compile(r"gh (?:pr|issue|release) (?:create|edit|comment|ready|diff)\b|p?npm (?:view|info|ls)\b")
_STARTS_HOOKS = frozenset({"git commit", "git push", "git merge", "git rebase"})
_STARTS_PROGRAMS = frozenset({"-exec", "--exec", "bisect", "foreach"})
_HOOK_OUTPUT = re.compile(r"hook|husky|pre-(?:commit|push)|lint|test|check|pass|build|[✓✔…]", re.IGNORECASE)
_GITS_OWN_LINE = re.compile(
    r"^(?:\[.+ [0-9a-f]{7,}\]|[0-9a-f]{7,} |remote:|To |https://|branch '|On branch |Your branch |\t|[ MADR?]{2} "
    r"| (?:create|delete) mode | rename | \* \[new | \S+ +\|).*",
    re.MULTILINE,
)
_CHANGES_THE_CHECKOUT = re.compile(
    r"\bgit\b[^\n|;&]{0,200}\b(?:stash|checkout|switch|restore|reset|revert|worktree)\b(?! -[bc] \S+ *(?:$|[\n;&]|2>))"
)
_SUMMARY = "This session is being continued"  # it tells nothing that the lines before it do not
_BRINGS_NEWS = re.compile(r"<(?:task-|teammate-|cross-session|bash-|subagent)|\bhook")
_SHOWS_A_RESULT = re.compile(
    r"\b(?:pass(?:es|ed|ing)?|green|succe\w+|0 (?:issues|errors))\b|^ok\s|[✓✔]|通|成功", re.I | re.M
)


def is_a_delegation(call: ToolCall) -> bool:
    return call.tool in _DELEGATING_TOOLS


def changes_the_checkout(call: ToolCall) -> bool:
    return call.action == "shell" and bool(_CHANGES_THE_CHECKOUT.search(call.target))


def may_report_a_check(turn: Turn) -> bool:
    """Tells whether a message may bring a result: a notice, or the person's own word."""
    if turn.author == "person":
        return turn.kind != "plan" and bool(_SHOWS_A_RESULT.search(turn.text))
    is_news = turn.kind == "prompt" or bool(_BRINGS_NEWS.search(turn.text))
    return turn.author == "program" and is_news and not turn.text.startswith(_SUMMARY)


def may_hide_a_check(call: ToolCall, kind: CheckKind, tasks: ProjectTasks) -> bool:
    """Tells whether a call may have run or shown a check of this kind, apart from those that it is known to run."""
    if call.status == "rejected" or call.action in ("edit", "plan", "search"):
        return False
    if call.action == "other":
        return call.tool not in _INERT_TOOLS
    if call.action == "read":
        return bool(LOG_FILE.search(call.target))
    if not call.target or "\n…\n" in call.target:
        return True  # the command is not known, or was too long to keep
    checks = checks_in(call.target, tasks)
    known = {check.step for check in checks}
    return any(_may_include(check, kind) for check in checks) or any(
        _may_check(step, call) for step in invocations(call.target) if step not in known
    )


def _may_include(check: Check, kind: CheckKind) -> bool:
    is_opaque = check.runs_more or not check.tools
    if kind == "build" and check.kind != kind:
        return is_opaque or any(tool.name not in _COMPILE_NOTHING for tool in check.tools)
    usual = set(filter(None, map(kind_by_custom, task_calls(check.step))))
    return kind in usual or (is_opaque and bool(usual))  # an unknown `make check` may be of every kind


def _may_check(step: Invocation, call: ToolCall) -> bool:
    if not _STARTS_PROGRAMS.isdisjoint(step.words):
        return True
    if step.name in _STARTS_HOOKS:
        return bool(_HOOK_OUTPUT.search(_GITS_OWN_LINE.sub("", call.output)))
    if step.only_looks:
        return any(map(LOG_FILE.search, step.words))
    is_formatting = step.program in FORMATTERS or step.name.rpartition(" ")[2] in FORMATTING_TASKS
    is_inert = step.program == "git" or step.program in _UTILITIES or _CHECKS_NOTHING.match(" ".join(step.words[:3]))
    return not (is_formatting or is_inert or is_housekeeping(step))
