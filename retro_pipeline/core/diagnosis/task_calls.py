"""Tells which tasks an invocation of a task runner asks for, and what their names suggest."""

from collections import namedtuple

from retro_pipeline.core.diagnosis.launchers import is_python, program_name
from retro_pipeline.core.diagnosis.shell import Invocation
from retro_pipeline.core.lazy_re import lazy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retro_pipeline.core.diagnosis.toolchains import Kind

# `runner` is as in a project's `Script`. `place` is a package or folder; `*` for all of them, empty if none is named.
TaskCall = namedtuple("TaskCall", "runner task arguments place")

_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_BUILT_IN = frozenset(
    "add audit cache ci config create dedupe deploy dlx exec i info init install link list ls outdated pack patch pm "
    "prune publish rebuild remove rm store uninstall up update upgrade view why x".split()
)
_RUNNER_OF = {
    **dict.fromkeys(["turbo", "lerna", "nx", "run-s", "run-p", "npm-run-all"], "npm"),
    **dict.fromkeys(["make", "gmake", "mingw32-make", "nmake"], "make"),
    **{name: name for name in ("just", "mise", "task", "rake", "poe", "composer", "invoke", "deno", "tox", "nox")},
}
_RUN_TASKS_TOO = frozenset({"hatch", "pdm", "pixi", "pipenv", "rye", "devbox"})
_PLACE_OPTIONS = frozenset("--filter -F --workspace --prefix -C --dir --cwd --directory --scope workspace".split())
_ALL_PACKAGES = frozenset("-r --recursive --workspaces -ws workspaces recursive".split())
_LEADS_TO_TASK = frozenset("run run-script r workspaces foreach recursive task run-many affected".split())
_ONLY_ASKS = frozenset("--help -h --version --dry-run --dry --dry-run=json --list --just-print".split())
_MOST_TASKS = 10
_SCRIPT = lazy(
    r"(?:run[_-]?)?((?:all[_-])?(?:tests?|lint|build|check|verify|typecheck)(?:[_-](?:all|unit|integration|e2e|ui))?"
    r"|(?:unit|integration|e2e|ui)[_-]tests?|e2e)(?:\.(?:sh|bash|ps1|py|[cm]?js|ts))?"
)
_LINTER = lazy(r"[\w-]{1,30}lint(?:er|-cli2?)?")  # as the linters of other languages and formats are named
_SCRATCH = lazy(r"/(?:private/)?(?:tmp|var/folders)/[^/]*$")
_WORD = lazy(r"[A-Z]?[a-z0-9]+")
_KIND_OF_WORD: "dict[str, Kind]" = {
    **dict.fromkeys("test tests spec specs e2e unittest pytest vitest jest coverage cov".split(), "test"),
    **dict.fromkeys("lint clippy vet analyze eslint ruff mypy rubocop knip shellcheck".split(), "lint"),
    **dict.fromkeys("build compile tsc".split(), "build"),
}
_NO_CHECK = frozenset(
    "clean watch setup install generate gen db up down serve server start stop docker image deps seed list".split()
)


def task_calls(step: Invocation) -> list[TaskCall]:
    """Returns nothing unless the program runs tasks, or has a telling name."""
    program = step.program
    if not _ONLY_ASKS.isdisjoint(step.words) or (program in ("make", "gmake", "just") and "-n" in step.words):
        return []
    if program in _PACKAGE_MANAGERS or program in _RUNNER_OF:
        return _runner_calls(step)[:_MOST_TASKS]
    if not _RUN_TASKS_TOO.isdisjoint(step.launcher):
        return [TaskCall("", program, (), "")]
    if _LINTER.fullmatch(program):
        return [TaskCall("", "lint", (), "")]
    path = step.words[0]
    if program in ("bash", "sh", "zsh", "pwsh", "powershell", "node", "tsx") or is_python(program):
        path = "" if "-n" in step.words else next((word for _, word in step.operands()), "")
    elif path == program and "." not in path:
        return []  # a program on the path, such as `test`
    return _script_calls(path)


def kind_by_name(call: TaskCall) -> "Kind | None":
    """Returns the kind of check that the task's name states."""
    words = [word.lower() for word in _WORD.findall(call.task[:100])]
    if not _NO_CHECK.isdisjoint(words):
        return None
    if "typecheck" in words or ("check" in words and not {"type", "types", "ts"}.isdisjoint(words)):
        return "build" if call.runner == "npm" else "lint"  # tsc is a compiler, and mypy is not
    if "check" in words and not {"fmt", "format", "prettier", "style"}.isdisjoint(words):
        return "lint"
    return next((_KIND_OF_WORD[word] for word in words if word in _KIND_OF_WORD), None)


def kind_by_custom(call: TaskCall) -> "Kind | None":
    """Returns the kind of check that usually stands behind a vague name, such as `check`."""
    if call.task == "check":
        return "lint" if call.runner == "npm" else "test"
    if call.runner == "make" and call.task in ("", "all"):
        return "build"
    return "test" if call.task.partition(":")[0] in ("verify", "ci") else None


def _script_calls(path: str) -> list[TaskCall]:
    name = _SCRIPT.fullmatch(program_name(path))
    return [TaskCall("", name[1], (), "")] if name and not _SCRATCH.match(path) else []


def _runner_calls(step: Invocation) -> list[TaskCall]:
    program, words, place = step.program, step.words, _place(step)
    runner = _RUNNER_OF.get(program, "npm")
    operands = [(index, word) for index, word in step.operands() if "=" not in word and not word.isdigit()]
    if operands and operands[0][1] == "workspace":
        operands = operands[2:]
    said = {word for _, word in operands[:3]} & _LEADS_TO_TASK
    operands = [(index, word) for index, word in operands[: 2 * _MOST_TASKS] if word not in said]
    if program in ("tox", "nox"):
        chosen = [words[index] for index, _ in operands if words[index - 1] in ("-e", "-s")]
        return [TaskCall(runner, task, (), "") for names in chosen for task in names.split(",")]
    if not operands:
        return [TaskCall(runner, "", (), place)] if program in ("make", "just") else []
    index, task = operands[0]
    if " " in task and words[index - 1] in ("-e", "--eval", "-p", "--print"):
        return []  # a script's text, not its name
    if program == "npm" and not said:
        return [TaskCall(runner, "test", (), place)] if task in ("test", "t", "tst") else []
    if program in _PACKAGE_MANAGERS and ("/" in task or task.endswith((".ts", ".js", ".mjs"))):
        return _script_calls(task)
    if program in _PACKAGE_MANAGERS:
        is_own = not said and (task in _BUILT_IN or (program == "bun" and task in ("test", "build")))
        return (
            [] if is_own else [TaskCall(runner, task, tuple(one for one in words[index + 1 :] if one != "--"), place)]
        )
    if (program == "deno" and "task" not in said) or (
        program == "mise" and not said and task in _BUILT_IN | {"tasks", "use"}
    ):
        return []
    end = words.index("--") if "--" in words else len(words)
    tasks = [word for at, word in operands if at < end]
    if program == "nx":
        tasks = [name for word in tasks for name in word.partition(":")[2].split(":")[:1] if name] or tasks
    elif program in ("mise", "deno", "poe", "composer"):
        tasks = [word for at, word in operands if at == index or words[at - 1] == ":::"]
    if program in ("turbo", "lerna", "nx"):
        tasks, place = [name.rpartition("#")[2] for word in tasks for name in word.split(",")], place or "*"
    return [TaskCall(runner, name, (), place) for name in tasks]


def _place(step: Invocation) -> str:
    for word, following in zip(step.words, (*step.words[1:], ""), strict=True):
        option, _, value = word.partition("=")
        if option in _PLACE_OPTIONS or (option == "-w" and step.program == "npm"):
            return (value or following).strip("./^") or "*"
    return "*" if not _ALL_PACKAGES.isdisjoint(step.words[:4]) else ""
