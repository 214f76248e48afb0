"""Tells which calls and messages may stand for a check whose result the transcript does not show as one."""

import re
from collections.abc import Sequence

from retro_pipeline.core.diagnosis.checks import checks_in, is_housekeeping
from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.core.diagnosis.task_calls import kind_by_custom, task_calls
from retro_pipeline.core.diagnosis.verdicts import CheckRun
from retro_pipeline.records.events import CheckKind, ToolCall, Turn

_DELEGATING_TOOLS = frozenset({"Task", "Agent"})
_INERT_TOOLS = frozenset(
    "TaskUpdate TaskList TaskGet ToolSearch tool_search WebSearch web_search AskUserQuestion view_image".split()
)
_FORMATTERS = frozenset("gofmt gofumpt goimports prettier black isort rustfmt".split())
_FORMATTING_TASKS = frozenset({"fmt", "format"})
_TEXT_TOOLS = frozenset("awk cut sort uniq tr jq diff basename dirname date ln".split())
_ONLY_PUBLISHES = re.compile(r"gh (?:pr|issue) (?:create|edit|comment|ready)\b")
_STARTS_HOOKS = frozenset({"git commit", "git push", "git merge", "git rebase"})
_STARTS_PROGRAMS = frozenset({"-exec", "--exec", "bisect", "foreach"})
_HOOK_OUTPUT = re.compile(r"hook|husky|pre-(?:commit|push)|lint|test|check|pass|build|[✓✔…]", re.IGNORECASE)
_GITS_OWN_LINE = re.compile(
    r"^(?:\[.+ [0-9a-f]{7,}\]|[0-9a-f]{7,} |remote:|To |https://|branch '|On branch |Your branch |\t|[ MADR?]{2} "
    r"| (?:create|delete) mode | rename | \* \[new | \S+ +\|).*",
    re.MULTILINE,
)
_LOG = re.compile(r"\.(?:log|out|output)\b|/tmp/")
_CHANGES_THE_CHECKOUT = re.compile(r"\bgit\b[^\n|;&]{0,200}\b(?:stash|checkout|switch|restore|reset|revert|worktree)\b")
_BRINGS_NEWS = re.compile(r"<(?:task-|teammate-|cross-session|bash-|subagent)|This session is being continued|\bhook")
_SHOWS_A_RESULT = re.compile(
    r"\b(?:pass(?:es|ed|ing)?|green|succe\w+|0 (?:issues|errors))\b|^ok\s|[✓✔]|通|成功", re.I | re.M
)


def is_a_delegation(call: ToolCall) -> bool:
    return call.tool in _DELEGATING_TOOLS


def changes_the_checkout(call: ToolCall) -> bool:
    return call.action == "shell" and bool(_CHANGES_THE_CHECKOUT.search(call.target))


def may_report_a_check(turn: Turn) -> bool:
    """Tells whether a message may bring a result: a notice, a summary of lost history, or the person's own word."""
    if turn.author == "person":
        return turn.kind != "plan" and bool(_SHOWS_A_RESULT.search(turn.text))
    return turn.author == "program" and (turn.kind == "prompt" or bool(_BRINGS_NEWS.search(turn.text)))


def may_hide_a_check(call: ToolCall, runs: Sequence[CheckRun], kind: CheckKind) -> bool:
    """Tells whether a call may have run or shown a check of this kind, apart from such ones among its `runs`."""
    if call.status == "rejected" or call.action in ("edit", "plan", "search"):
        return False
    if call.action == "other":
        return call.tool not in _INERT_TOOLS
    if call.action == "read":
        return bool(_LOG.search(call.target))
    # Tests and most linters compile the code first.
    if kind == "build" and any(run.kind != kind and run.verdict != "compile_error" for run in runs):
        return True
    if not call.target or "\n…\n" in call.target:
        return True  # the client ran an earlier command again, or the command was too long to keep
    known = {check.step for check in checks_in(call.target)}
    return any(_may_check(step, call, step in known) for step in invocations(call.target))


def _may_check(step: Invocation, call: ToolCall, is_a_known_check: bool) -> bool:
    tasks = task_calls(step)
    if is_a_known_check:
        return any(map(kind_by_custom, tasks))  # such as `make check`, which may be of every kind
    if not _STARTS_PROGRAMS.isdisjoint(step.words):
        return True
    if step.name in _STARTS_HOOKS:
        return bool(_HOOK_OUTPUT.search(_GITS_OWN_LINE.sub("", call.output)))
    if step.only_looks:
        return any(map(_LOG.search, step.words))
    is_formatting = step.program in _FORMATTERS or step.name.rpartition(" ")[2] in _FORMATTING_TASKS
    is_inert = step.program == "git" or step.program in _TEXT_TOOLS or _ONLY_PUBLISHES.match(" ".join(step.words[:3]))
    return not (is_formatting or is_inert or is_housekeeping(step))
