"""Recognises the commands that format code, or mend a linter's findings."""

from retro_pipeline.core.diagnosis.checks import is_housekeeping
from retro_pipeline.core.diagnosis.shell import Invocation

FORMATTERS = frozenset("gofmt gofumpt goimports prettier black isort rustfmt swiftformat clang-format dprint".split())
FORMATTING_TASKS = frozenset({"fmt", "format"})
_REWRITE_UNASKED = frozenset({"black", "isort", "rustfmt", "swiftformat"})
_CHANGE_NOTHING = frozenset({"--check", "-check", "--diff", "--dry-run", "--help", "--version"})


def rewrites_for_style(step: Invocation) -> bool:
    options = {word.partition("=")[0] for word in step.words}
    if is_housekeeping(step) or step.program in ("git", "gh") or options & _CHANGE_NOTHING:
        return False
    task = step.name.rpartition(" ")[2] if " " in step.name else "".join(step.words[1:2])
    parts = set(task.replace("-", ":").split(":"))
    is_asked_to = options & {"--fix", "--write"} or (step.program in FORMATTERS and options & {"-w", "-i"})
    is_its_task = parts & {*FORMATTING_TASKS, "fix"} and "check" not in parts
    return bool(is_asked_to or is_its_task or step.program in _REWRITE_UNASKED)
