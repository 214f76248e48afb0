"""Tells whether a command is a required run: as written, through a task, or by the tools that a task wraps."""

from collections.abc import Sequence
from functools import lru_cache

from retro_pipeline.core.diagnosis.checks import checks_among, is_housekeeping
from retro_pipeline.core.diagnosis.formatters import FORMATTERS, FORMATTING_TASKS
from retro_pipeline.core.diagnosis.project_tasks import ProjectTasks
from retro_pipeline.core.diagnosis.shell import Invocation, invocations
from retro_pipeline.core.diagnosis.task_calls import task_calls
from retro_pipeline.core.rule_checks.matching import runs

SAME, SIMILAR = "same", "similar"

_DEEPEST, _MOST_STEPS = 4, 200
_TYPE_CHECKERS = frozenset(
    "tsc vue-tsc tsgo mypy pyright basedpyright ty pyrefly typecheck type-check check-types".split()
)
_COMPILE = ("go build", "go vet", "cargo check", "cargo build", "cargo clippy")
_PICKS_TESTS = frozenset("-run -k -t --grep --test-name-pattern --testNamePattern --test -only-testing".split())
_HOOK_RUNNERS = frozenset({"pre-commit", "prek", "lefthook", "lint-staged"})


@lru_cache(maxsize=8192)
def relation(run: str, step: Invocation, tasks: ProjectTasks) -> str | None:
    """Returns SAME if the step is the run or includes it, SIMILAR if it may do the same work, and otherwise None."""
    if is_housekeeping(step) or step.program in ("git", "gh"):
        return SAME if runs(step, run) else None
    inner = _expanded(step, tasks)
    if run in ("test", "lint", "build", "format", "typecheck"):
        return SAME if run in _kinds(step, tasks) else SIMILAR if _is_opaque(step, tasks) else None
    if not (required := _required(run)):
        return None
    if any(_includes(one, required) or _is_same_task(one, required) for one in inner):
        return SAME
    wanted = _leaves(required, tasks)
    if wanted and all(any(_includes(one, leaf) for one in inner) for leaf in wanted):
        return SAME
    if _called_by(required, tasks) and _called_by(step, tasks) and not _is_opaque(step, tasks):
        return None  # another of the project's tasks, which is known not to include this one
    does_like_work = _kinds(required, tasks) & _kinds(step, tasks) and not _picks_tests(step, tasks)
    return SIMILAR if does_like_work or _is_opaque(step, tasks) else None


@lru_cache(maxsize=256)
def _required(run: str) -> Invocation | None:
    return next(iter(invocations(run)), None)


def _includes(one: Invocation, other: Invocation) -> bool:
    """Tells whether it runs the other command, perhaps on more: `go test ./...` has `go test ./cart/...` in it."""
    if runs(one, " ".join(other.words)):
        return True
    wanted, covered = _folders_of(other), _folders_of(one)
    if not wanted or _names_tests(one) or not runs(one, " ".join(word for word in other.words if word not in wanted)):
        return False
    if not covered:  # most tools then take everything, and Go only the current package
        return one.program != "go" and len(one.operands()) <= len(other.operands()) - len(wanted)
    return all(any(folder.startswith(wider) for wider in covered.values()) for folder in wanted.values())


def _folders_of(step: Invocation) -> dict[str, str]:
    """Returns each operand that is a path, with its plain form: `cart/` for `./cart/...`, and nothing for the top."""
    paths = (word for _, word in step.operands() if "/" in word or word == "tests")
    return {word: f"{word.removeprefix('./').removesuffix('...').rstrip('/')}/".lstrip("/") for word in paths}


def _names_tests(step: Invocation) -> bool:
    return any(word.partition("=")[0] in _PICKS_TESTS for word in step.words)


def _is_same_task(one: Invocation, other: Invocation) -> bool:
    """Tells whether two commands run the same task, as `npm test`, `npm run test` and `pnpm test` do."""
    ours, theirs = ({(call.runner, call.task) for call in task_calls(step) if call.runner} for step in (one, other))
    return bool(theirs) and theirs <= ours


def _called_by(step: Invocation, tasks: ProjectTasks) -> list[Invocation]:
    found = []
    for call in task_calls(step):
        scripts = tasks.named(call.runner, call.task)
        for script in [one for one in scripts if not (one.folder or call.place)] or scripts[:12]:
            found += invocations(script.command)
    return found


@lru_cache(maxsize=512)
def _expanded(step: Invocation, tasks: ProjectTasks) -> list[Invocation]:
    """Returns the step, and all that it runs through the project's tasks."""
    found, latest = [step], [step]
    for _ in range(_DEEPEST):
        latest = [inner for one in latest for inner in _called_by(one, tasks)][:_MOST_STEPS]
        found += latest
    return [one for one in found if not is_housekeeping(one)]


@lru_cache(maxsize=256)
def _leaves(step: Invocation, tasks: ProjectTasks) -> list[Invocation]:
    return [one for one in _expanded(step, tasks) if not _called_by(one, tasks)]


@lru_cache(maxsize=512)
def _kinds(step: Invocation, tasks: ProjectTasks) -> set[str]:
    kinds: set[str] = {check.kind for check in checks_among((step,), tasks)}
    for one in _expanded(step, tasks):
        names = " ".join([one.name, *(call.task for call in task_calls(one))]).replace(":", " ").split()
        fixes_style = one.program == "biome" and "check" in one.words
        if fixes_style or not (FORMATTERS | FORMATTING_TASKS).isdisjoint(names):
            kinds.add("format")
        if one.name in _COMPILE or not _TYPE_CHECKERS.isdisjoint(names):
            kinds.add("typecheck")
    return kinds


def _is_opaque(step: Invocation, tasks: ProjectTasks) -> bool:
    """Tells whether it may run any check: a runner of git's hooks, or a task such as `check` whose text is unknown."""
    is_vague = any(call.task in ("check", "ci", "verify", "validate", "all", "precommit") for call in task_calls(step))
    runs_hooks = any(one.program in _HOOK_RUNNERS for one in _expanded(step, tasks))
    return runs_hooks or (is_vague and not _called_by(step, tasks))


def _picks_tests(step: Invocation, tasks: ProjectTasks) -> bool:
    """Tells whether it runs only some of the tests, by their names or their paths."""
    if "test" not in _kinds(step, tasks):
        return False
    paths: Sequence[str] = [word for _, word in step.operands() if "/" in word or ".test." in word or ".py" in word]
    is_narrow = any(path.strip("./") not in ("", "test", "tests") for path in paths)
    return is_narrow or _names_tests(step)
