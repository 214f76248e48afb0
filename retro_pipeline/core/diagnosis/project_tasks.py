"""What a project's task names stand for, from its package.json files, Makefiles, justfiles and mise files."""

import os
import re
from collections import deque, namedtuple
from collections.abc import Iterable, Iterator, Mapping

from retro_pipeline.core.file_stamps import note_consulted
from retro_pipeline.core.lazy_re import lazy

_DEEPEST, _MOST_FOLDERS, _LARGEST_FILE, _LONGEST_SCRIPT = 4, 1500, 500_000, 4000
_NOT_THE_PROJECTS = frozenset("node_modules target dist build out venv __pycache__ Pods Library testdata".split())
_MISE_FILES = ("mise.toml", ".mise.toml", ".config/mise.toml", ".mise/config.toml", ".config/mise/config.toml")
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", ".mise/tasks", "mise/tasks", ".config/mise/tasks")
_MAKE_VARIABLE = lazy(r"^(?:export )?(\w++)[ \t]*+[:?]{0,2}=[ \t]*+(.*)", re.MULTILINE)
_REFERENCE = lazy(r"\$[({](\w++)[)}]|\{\{ ?(\w++) ?\}\}")
_RECIPE = lazy(r"^@?(\w[^:#\n]*+):(?![:=]=?)([^\n#]*+)[^\n]*+((?:\n(?:[ \t][^\n]*+|(?=\n)))*+)", re.MULTILINE)
_MISE_DEPENDS = lazy(r"^# ?\[?MISE\]? depends ?= ?(.*)", re.MULTILINE)

# `runner` is npm, make, just or mise; `folder` is relative to the project; `package` is package.json's name.
Script = namedtuple("Script", "runner task folder package command")


class ProjectTasks:
    """A project's scripts, and the commands that its policy calls checks. Equal content makes equal values."""

    def __init__(self, scripts: Iterable[Script] = (), declared: Iterable[tuple[str, str]] = ()) -> None:
        self.scripts = tuple(sorted(scripts))
        self.declared = tuple(sorted(declared))  # each kind of check with the start of a command
        self._hash = hash((self.scripts, self.declared))
        self._by_task: dict[tuple[str, str], list[Script]] = {}
        for script in self.scripts:
            self._by_task.setdefault((script.runner, script.task), []).append(script)

    def named(self, runner: str, task: str) -> list[Script]:
        return self._by_task.get((runner, task), [])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ProjectTasks) and (self.scripts, self.declared) == (other.scripts, other.declared)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return ProjectTasks, (self.scripts, self.declared)  # a string's hash differs between processes

    def __repr__(self) -> str:
        return f"ProjectTasks({self.scripts!r}, {self.declared!r})"


NO_TASKS = ProjectTasks()


def read_project_tasks(
    root: "str | os.PathLike[str] | None", declared: Mapping[str, Iterable[str]] | None = None
) -> ProjectTasks:
    """Reads the scripts under a folder, and skips files that cannot be read. `declared` has commands by their kind."""
    scripts = [] if root is None else [*_scripts_under(os.fspath(root)), *_mise_tasks(os.fspath(root))]
    return ProjectTasks(
        (script._replace(command=script.command[:_LONGEST_SCRIPT]) for script in scripts),
        ((kind, command) for kind, commands in (declared or {}).items() for command in commands),
    )


def _scripts_under(root: str) -> Iterator[Script]:
    for folder, names in _folders(root):
        for name in names:
            path = os.path.join(root, folder, name)
            if name == "package.json":
                yield from _package_scripts(_text(path), folder)
            elif name.lower() in ("makefile", "gnumakefile"):
                yield from _recipes("make", _text(path), folder)
            elif name.lower() in ("justfile", ".justfile"):
                yield from _recipes("just", _text(path), folder)


def _folders(root: str) -> Iterator[tuple[str, list[str]]]:
    """Yields folders with the names of their files, the nearest first. Links to folders are not followed."""
    waiting = deque([""])
    for _ in range(_MOST_FOLDERS):
        if not waiting:
            return
        folder = waiting.popleft()
        try:
            with os.scandir(os.path.join(root, folder)) as listing:
                entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
        except OSError:
            continue
        yield folder, [name for name, is_folder in entries if not is_folder]
        if folder.count("/") + 1 < _DEEPEST:
            inner = (name for name, is_folder in entries if is_folder and name[0] != ".")
            waiting += (f"{folder}/{name}".lstrip("/") for name in inner if name not in _NOT_THE_PROJECTS)


def _text(path: str) -> str:
    note_consulted(path)
    if not os.path.isfile(path):  # opening a named pipe would block
        return ""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_LARGEST_FILE)
    except OSError:
        return ""


def _package_scripts(text: str, folder: str) -> Iterator[Script]:
    import json

    try:
        package = json.loads(text)
    except (ValueError, RecursionError):
        return
    if isinstance(package, dict) and isinstance(scripts := package.get("scripts"), dict):
        for task, command in scripts.items():
            if isinstance(command, str):
                yield Script("npm", task, folder, str(package.get("name", "")), command)


def _recipes(runner: str, text: str, folder: str) -> Iterator[Script]:
    """Yields each recipe as a script that runs its prerequisites and then its lines. The first is the default too."""
    text = text.replace("\\\n", " ")
    variables = {name: value.strip("\"' ")[:200] for name, value in _MAKE_VARIABLE.findall(text)} | {"MAKE": "make"}
    for _ in range(2):  # a variable is often made of others
        text = _REFERENCE.sub(lambda found: variables.get(found[1] or found[2], found[0]), text[:_LARGEST_FILE])
    recipes = [one for one in _RECIPE.findall(text) if runner == "just" or "=" not in one[0] + one[1]]
    for index, (head, needs, body) in enumerate(recipes):
        lines = [f"{runner} {task}" for task in needs.partition(";")[0].split() if task[0].isalnum()]
        lines += [line.strip().lstrip("@+") for line in [needs.partition(";")[2], *body.split("\n")]]
        script = "\n".join(["set -e", *(f"{line[1:]} || true" if line[0] == "-" else line for line in lines if line)])
        for task in head.split()[: 1 if runner == "just" else 10] + [""] * (not index):
            yield Script(runner, task, folder, "", script)


def _mise_tasks(root: str) -> Iterator[Script]:
    for text in filter(None, (_text(os.path.join(root, name)) for name in _MISE_FILES)):
        import tomllib

        try:
            tasks = tomllib.loads(text).get("tasks")
        except (ValueError, RecursionError):
            continue
        for name, task in tasks.items() if isinstance(tasks, dict) else ():
            details = task if isinstance(task, dict) else {"run": task}
            for alias in (name, *_strings(details.get("alias"))):
                yield _mise_script(alias, _strings(details.get("depends")), _strings(details.get("run")))
    for home in (os.path.join(root, name) for name in _MISE_FOLDERS):
        for folder, names in _folders(home):
            for name in names:
                text = _text(os.path.join(home, folder, name))
                parts = [*folder.split("/"), name.partition(".")[0]]
                needs = re.findall(r"[\w:*-]+", " ".join(_MISE_DEPENDS.findall(text)))
                yield _mise_script(":".join(part for part in parts if part not in ("", "_default")), needs, [text])


def _mise_script(name: str, needs: list[str], commands: list[str]) -> Script:
    return Script("mise", name, "", "", "\n".join(["set -e", *(f"mise run {task}" for task in needs), *commands]))


def _strings(value: object) -> list[str]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
