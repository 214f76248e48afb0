"""Tells which programs a shell command runs, and where their output and exit codes go. It only reads the text."""

from functools import lru_cache

from retro_pipeline.core.diagnosis.launchers import (
    detaches,
    inner_script,
    is_assignment,
    program_name,
    start_of_command,
)
from retro_pipeline.core.diagnosis.shell_syntax import Block, Command, Node, parse
from retro_pipeline.core.lazy_re import lazy

_DEEPEST_SHELL, _LONGEST_DIRECTORY = 4, 500
_SUBCOMMAND = lazy(r"[A-Za-z][\w:-]*")
_ABSOLUTE = lazy(r"[/\\~$%]|[A-Za-z]:")
_CHANGES_DIRECTORY = frozenset({"cd", "pushd", "chdir", "set-location", "push-location", "sl"})
_SET_UP = _CHANGES_DIRECTORY | {"", "source", ".", "export", "unset", "set", "popd", "pop-location", "for", "case", "}"}
_WITH_SUBCOMMANDS = frozenset(
    "git gh go cargo npm pnpm yarn bun deno make just mise task docker kubectl uv pip poetry dotnet mvn mvnw gradle "
    "gradlew swift mix rake ruff golangci-lint brew terraform bazel flutter dart nx turbo".split()
)
_ONLY_LOOK = frozenset(
    "ls cat head tail grep rg find pwd echo which wc sed nl sleep stat file tree ps lsof dir type findstr "
    "get-content get-childitem get-location select-string select-object write-host write-output test-path".split()
)
_GIT_ONLY_LOOKS = frozenset("status diff log show branch remote rev-parse grep ls-files".split())
_OPTIONS_WITH_VALUE = frozenset(
    "-C -c -f -F --prefix --filter --cwd --dir --directory --workspace --file --justfile --manifest-path --config "
    "--package-path -pl --projects --git-dir --work-tree".split()
)
_OWN_OPTIONS_WITH_VALUE = {"npm": ("-w",), "gradle": ("-p", "-x"), "gradlew": ("-p", "-x"), "just": ("-d",)}


class Invocation:
    """One program that a command runs."""

    def __init__(self, words: tuple[str, ...], launcher: tuple[str, ...] = ()) -> None:
        self.words = words  # from the program on, without quotes and redirections
        self.launcher = launcher  # the words before them: `CI=1 uv run`
        self.program = program_name(words[0]) if words and not is_assignment(words[0]) else ""
        self.name = self._name()  # with its subcommand: `git show`, `npm run lint`
        self.redirects: tuple[tuple[str, str], ...] = ()  # each operator with its file
        self.stdin = ""  # its here-document
        self.directory = ""  # where the command's own `cd` has led; empty if there was none
        self.piped_to: Invocation | None = None
        self.in_background = False
        self.branch: Node | None = None  # the innermost part of the command that may have been skipped
        # What runs next and sees its exit code: another program, or END. None where the code is lost, as in a pipe.
        self.on_success: Invocation | None = None
        self.on_failure: Invocation | None = None

    @property
    def typed(self) -> str:
        return " ".join((*self.launcher, *self.words))

    @property
    def piped(self) -> bool:
        return self.piped_to is not None

    @property
    def is_set_up(self) -> bool:
        return self.program.lower() in _SET_UP

    @property
    def only_looks(self) -> bool:
        return self.name.lower() in _ONLY_LOOK or (self.program == "git" and self.name[4:] in _GIT_ONLY_LOOKS)

    def operands(self) -> list[tuple[int, str]]:
        """Returns the arguments that are neither options nor the values of well-known ones, each with its index."""
        own, words = _OWN_OPTIONS_WITH_VALUE.get(self.program, ()), self.words
        return [
            (index, word)
            for index, word in enumerate(words)
            if index
            and not word.startswith(("-", "+"))
            and words[index - 1] not in _OPTIONS_WITH_VALUE
            and words[index - 1] not in own
        ]

    def _name(self) -> str:
        name = [self.program]
        for _, word in self.operands()[:2] if self.program in _WITH_SUBCOMMANDS else ():
            if not _SUBCOMMAND.fullmatch(word):
                break
            name.append(word)
            if word != "run":
                break
        return " ".join(name)


END = Invocation(())


def invocations(command: str) -> list[Invocation]:
    """Returns the programs in a command, in order, without set-up such as `cd` and launchers such as `uv run`."""
    return [step for step in all_steps(command) if not step.is_set_up]


@lru_cache(maxsize=4096)  # each analysis of a session reads its commands again
def all_steps(command: str) -> tuple[Invocation, ...]:
    """Returns every simple command, set-up included. They are shared between callers, and must not be changed."""
    flow = _Flow()
    tree = parse(command)
    flow.collect(tree, _Scope(), 0)
    flow.link(tree, END, END, None)
    return tuple(flow.steps.values())


def joined_path(directory: str, path: str) -> str:
    """Returns the path as seen from where the command began."""
    return path if not directory or _ABSOLUTE.match(path) else f"{directory.rstrip('/')}/{path.removeprefix('./')}"


class _Scope:
    """The state of the shell at one point of a command."""

    def __init__(self) -> None:
        self.directory = ""
        self.redirects: tuple[tuple[str, str], ...] = ()
        self.branch: Node | None = None
        self.in_background = self.pipefail = self.errexit = False

    def inside(self, node: Node, branch: Node | None) -> "_Scope":
        scope = _Scope()
        vars(scope).update(vars(self))
        scope.redirects = (*self.redirects[-8:], *node.redirects)
        scope.in_background, scope.branch = self.in_background or node.operator == "&", branch
        return scope

    def apply(self, words: list[str]) -> None:
        """Follows `cd` and `set`."""
        first = words[0].lower()
        if first in _CHANGES_DIRECTORY:
            target = "~" if len(words) == 1 else words[-1]
            self.directory = "" if target == "-" else joined_path(self.directory, target)[:_LONGEST_DIRECTORY]
        elif first in ("popd", "pop-location"):
            self.directory = ""
        elif first in ("set", "setopt") and words[1:]:
            turns_on = not words[1].startswith("+")
            if "pipefail" in words:
                self.pipefail = turns_on
            if "errexit" in words or any(word.startswith(("-", "+")) and "e" in word for word in words[1:3]):
                self.errexit = turns_on


class _Flow:
    """Turns the tree into invocations, and links each to what follows its success and its failure."""

    def __init__(self) -> None:
        self.steps: dict[Node, Invocation] = {}
        self.scopes: dict[Node, _Scope] = {}

    def collect(self, block: Block, scope: _Scope, depth: int) -> None:
        branch, previous = scope.branch, ";"
        for index, node in enumerate(block.items):
            if previous == "||":
                branch = node
            elif previous != "|":
                branch = block if block.closer in ("fi", "done", "esac") else scope.branch
            own, previous = scope.inside(node, branch), node.operator
            if isinstance(node, Command):
                node = block.items[index] = self._add(node, own, depth)
            self.scopes[node] = own.inside(Node(), branch) if isinstance(node, Block) else own
            if isinstance(node, Block):
                self.collect(node, own, depth + (not node.closer))
            elif words := list(self.steps[node].words):
                scope.apply(words)

    def _add(self, command: Command, scope: _Scope, depth: int) -> Node:
        """Notes the command's invocation, or returns the block that it stands for."""
        words = command.words
        if len(words) > 2 and words[1] == "=" and words[0].startswith("$"):  # PowerShell's `$result = npm test`
            is_a_value = words[2].startswith("$") or "env:" in words[0] or not words[3:]
            words = ["".join(words[:3]).removeprefix("$").replace("env:", "", 1)] if is_a_value else words[2:]
            scope.redirects += ((">", "$null"),)
        start = start_of_command(words) if words else 0
        step = Invocation(tuple(words[start:]), tuple(words[:start]))
        if start and detaches(words[:start]):
            command.operator, scope.in_background = "&", True
        script = inner_script(step.program, words[start:], command.stdin)
        if len(words) == 1 and not step.program and "=$(" in words[0] and "=$((" not in words[0]:
            script, scope.redirects = words[0].partition("=$(")[2].removesuffix(")"), ((">", "$null"),)
        if script and depth < _DEEPEST_SHELL:
            block = parse(script)
            block.operator, block.is_negated = command.operator, command.is_negated
            if step.program:
                scope.errexit = scope.pipefail = False
                scope.apply(["set", *(word for word in step.words[1:] if word is not script)])
            for item in block.items if step.program.lower() == "cmd" else ():
                item.operator = ";" if item.operator == "&" else item.operator
            return block
        step.redirects, step.stdin, step.directory = scope.redirects, command.stdin, scope.directory
        step.in_background, step.branch = scope.in_background, scope.branch
        self.steps[command] = step
        return command

    def link(
        self, block: Block, success: Invocation | None, failure: Invocation | None, reader: Invocation | None
    ) -> Invocation | None:
        """Links the block's commands, the last first, and returns the one with which it begins."""
        if block.closer in ("fi", "done", "esac"):
            success = failure = None
        ending, following, in_background = failure, None, False
        for index in reversed(range(len(block.items))):
            node = block.items[index]
            scope, operator = self.scopes[node], node.operator if following or node.operator == "&" else ""
            if operator == ";":
                success = failure = following
            elif operator == "&&":
                success = following
            elif operator == "||":
                failure = following
            elif operator == "&":
                success = failure = None
            in_background = operator == "&" or (in_background and operator != ";")
            is_lost = node.is_negated or (operator == "|" and not scope.pipefail)
            stops = operator == ";" and scope.errexit and self._is_whole_list(block, index)
            own = (None, None) if is_lost else (success, ending if stops else failure)
            target = following if operator == "|" else reader
            if isinstance(node, Block):
                following = self.link(node, *own, target) or following
            else:
                following = self.steps[node]
                following.on_success, following.on_failure = own
                following.piped_to = target
                following.in_background |= in_background
        return following

    def _is_whole_list(self, block: Block, index: int) -> bool:
        """Tells whether the command surely runs. `set -e` does not stop at a failure before `&&`."""
        if not index or block.items[index - 1].operator in (";", "|"):
            return True
        previous = self.steps.get(block.items[index - 1])
        return previous is not None and previous.is_set_up
