"""Recognises the commands that format code, or mend a linter's findings."""

from retro_pipeline.core.diagnosis.shell import Invocation

FORMATTERS = frozenset("gofmt gofumpt goimports prettier black isort rustfmt swiftformat clang-format dprint".split())
FORMATTING_TASKS = frozenset({"fmt", "format"})
_REWRITE_UNASKED = frozenset({"black", "isort", "rustfmt", "swiftformat"})


def rewrites_for_style(step: Invocation) -> bool:
    options = {word.partition("=")[0] for word in step.words}
    if step.only_looks or step.program in ("git", "gh") or options & {"--check", "--help", "--diff", "--dry-run"}:
        return False
    tasks = {part for _, word in step.operands()[:2] for part in word.split(":")}
    is_asked_to = options & {"--fix", "--write"} or (step.program in FORMATTERS and options & {"-w", "-i"})
    is_its_task = tasks & {*FORMATTING_TASKS, "fix"} and "check" not in tasks
    return bool(is_asked_to or is_its_task or step.program in _REWRITE_UNASKED)
