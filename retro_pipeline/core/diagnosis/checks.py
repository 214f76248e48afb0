"""Finds the test, lint and build runs in a shell command, before anything is known of their results."""

from functools import lru_cache

from retro_pipeline.core.diagnosis.project_tasks import NO_TASKS, ProjectTasks, Script
from retro_pipeline.core.diagnosis.shell import END, Invocation, all_steps, invocations
from retro_pipeline.core.diagnosis.task_calls import TaskCall, kind_by_custom, kind_by_name, task_calls
from retro_pipeline.core.diagnosis.toolchains import KINDS, Tool, tools_run_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retro_pipeline.core.diagnosis.toolchains import Kind

_MOST_CHECKS, _DEEPEST_TASK, _MOST_SCRIPTS = 40, 5, 12
_HOUSEKEEPING = frozenset("rm mkdir rmdir cp mv touch chmod rimraf true exit printf tee [ test".split())


class Check:
    """One kind of check that one invocation makes. It is shared between callers, and must not be changed."""

    def __init__(self, step: Invocation, kind: "Kind", tools: list[Tool], task: str | None = None) -> None:
        self.step, self.kind = step, kind
        self.tools = tuple(dict.fromkeys(tools))  # empty for a task of which only the name is known
        self.task = task  # None where the tool is run directly
        self.name = f"{step.program} {task}" if task and task not in step.name else step.name
        self.hides_exit_code = any(tool.hides_exit_code for tool in tools)
        self.runs_more = False  # the task also runs programs that are no known tool


def checks_in(command: str, tasks: ProjectTasks = NO_TASKS) -> tuple[Check, ...]:
    """Returns the checks in the order in which the command would run them."""
    return checks_among(all_steps(command), tasks)


@lru_cache(maxsize=4096)
def checks_among(steps: tuple[Invocation, ...], tasks: ProjectTasks) -> tuple[Check, ...]:
    found = [check for step in steps if not step.is_set_up for check in _checks_of(step, tasks, 0)]
    return tuple(found[-_MOST_CHECKS:])


def checks_by_script(tasks: ProjectTasks) -> list[tuple[object, ...]]:
    """Describes what the project's scripts mean for checks, which most changes to them leave as it is."""
    found: list[tuple[object, ...]] = []
    for script in tasks.scripts:
        call = TaskCall(script.runner, script.task, (), "")
        checks, runs_more = _content(script.command, tasks, 1)
        # A script that ends in `--` launches whatever follows it.
        if checks or kind_by_name(call) or kind_by_custom(call) or script.command.endswith(" --"):
            meaning = [(one.kind, [tool.name for tool in one.tools], one.step.on_failure is END) for one in checks]
            found.append((script.runner, script.task, script.folder, script.package, meaning, runs_more))
    return found


def is_housekeeping(step: Invocation) -> bool:
    """Tells whether the program is one that scripts run around their real work."""
    return step.only_looks or step.program in _HOUSEKEEPING


def _checks_of(step: Invocation, tasks: ProjectTasks, depth: int) -> list[Check]:
    if step.only_looks:
        return []
    if declared := [kind for kind in KINDS for one in tasks.declared if one[0] == kind and _begins(step, one[1])]:
        task = next((call.task for call in task_calls(step)), step.program)
        return [Check(step, kind, tools_run_by(step), task) for kind in dict.fromkeys(declared)]
    tools = tools_run_by(step)
    # tox's environments may be named for other kinds of check.
    if not tools or step.program in ("tox", "nox"):
        found = [check for call in task_calls(step) for check in _checks_of_task(step, call, tasks, depth)]
        if found:
            return found
    return [Check(step, kind, own) for kind in KINDS if (own := [tool for tool in tools if tool.kind == kind])]


def _begins(step: Invocation, command: str) -> bool:
    return any(
        (step.program, *step.words[1 : len(start.words)]) == (start.program, *start.words[1:])
        for start in invocations(command)[:1]
    )


def _checks_of_task(step: Invocation, call: TaskCall, tasks: ProjectTasks, depth: int) -> list[Check]:
    scripts = _scripts_for(call, step.directory, tasks) if depth < _DEEPEST_TASK else []
    if not scripts and step.program in ("pnpm", "yarn", "bun"):
        # These run an installed program where no script has the name.
        program = Invocation((call.task, *call.arguments))
        if tools_run_by(program) or program.program in ("turbo", "nx", "lerna"):
            return [Check(step, one.kind, list(one.tools), one.task) for one in _checks_of(program, tasks, depth + 1)]
        if tools_run_by(Invocation((call.task,))):
            return []  # the tool is only queried, and checks nothing
    arguments = " ".join(word if word.replace(" ", "_") == word else "_" for word in call.arguments[:20])
    contents = [_content(f"{script.command} {arguments}", tasks, depth + 1) for script in scripts]
    inner = [check for checks, _ in contents for check in checks]
    runs_more = any(more for _, more in contents)
    stated, kinds = kind_by_name(call), list(dict.fromkeys(check.kind for check in inner))
    if stated and (stated in kinds or not kinds or runs_more):
        kinds = [stated] if inner or runs_more or not scripts else []
    elif not kinds:
        kinds = [usual] if (usual := kind_by_custom(call)) and (runs_more or not scripts) else []
    elif runs_more and not kind_by_custom(call) and not call.task.startswith(("check", "validate", "pre")):
        kinds = []  # such as `deploy`, which builds on its way
    found = []
    for kind in kinds:
        own = inner if len(kinds) == 1 else [check for check in inner if check.kind == kind]
        found.append(check := Check(step, kind, [tool for one in own for tool in one.tools], call.task))
        check.hides_exit_code |= any(one.hides_exit_code or one.step.on_failure is not END for one in own)
        check.runs_more = runs_more or any(one.runs_more or not one.tools for one in own)
    return found


@lru_cache(maxsize=2048)
def _content(script: str, tasks: ProjectTasks, depth: int) -> tuple[list[Check], bool]:
    """Returns a script's checks, and whether it runs anything else that matters."""
    checks: list[Check] = []
    runs_more = False
    for step in invocations(script):
        found = _checks_of(step, tasks, depth)
        checks += found
        runs_more |= not (found or is_housekeeping(step))
    return checks[:_MOST_CHECKS], runs_more


def _scripts_for(call: TaskCall, directory: str, tasks: ProjectTasks) -> list[Script]:
    """Chooses among the scripts of that name. Without a hint of the shell's folder, the root's comes first."""
    scripts = tasks.named(call.runner, call.task)
    place = "/" + (call.place or directory).replace("\\", "/").strip("/")
    chosen = [
        one for one in scripts if one.folder and (call.place == one.package != "" or place.endswith(f"/{one.folder}"))
    ]
    at_root = [one for one in scripts if not one.folder]
    below = [one for one in scripts if one.folder]
    chosen = chosen or ((below or at_root) if call.place else (at_root or below))
    return list({one.command: one for one in chosen}.values())[:_MOST_SCRIPTS]
