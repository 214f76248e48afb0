"""Tells which programs a shell command runs. It only reads the text."""

import re
from itertools import pairwise

from retro_pipeline.core.lazy_re import lazy

_HEREDOC = lazy(r"<<-?\s*['\"]?(\w++)['\"]?([^\n]*+)(\n.*?(?:^[^\S\n]*+\1\b|\Z))?", re.DOTALL | re.MULTILINE)
_TOKEN = lazy(r"""\d?>&\d|&&|\|\||[|;\n()&]|(?:[^\s|;()&\\"']+|"(?:[^"\\]+|\\.)*+"|'[^']*'|\\.|["'])++""", re.DOTALL)
_SPACE = lazy(r"\s")
_SUBCOMMAND = lazy(r"[A-Za-z][\w:-]*")
_SEPARATORS = frozenset({"&&", "||", "|", ";", "\n", "(", ")", "&"})
_SET_UP = frozenset({"cd", "source", ".", "export", "set", "pushd", "popd", "done", "fi", "for", "#", "}"})
_WRAPPER = lazy(
    r"(?:\w+=\S*|time|sudo|env|do|then|else|if|\{|npx|bunx|uvx|timeout \S+|(?:\S*/)?python[\d.]* -m"
    r"|(?:uv|poetry|pipenv|pdm|hatch) run|(?:bundle|pnpm|npm|mise) exec(?: --)?"
    r"|docker(?:[ -]compose)? (?:exec|run)(?: -[\w-]+)* [\w.-]+(?= [a-z./]))(?: --?[\w=-]+)* "
)
_WITH_SUBCOMMANDS = frozenset(
    "git gh go cargo npm pnpm yarn bun deno make just mise task docker kubectl uv pip poetry dotnet mvn mvnw gradle "
    "gradlew swift mix rake ruff golangci-lint brew terraform bazel flutter dart nx turbo".split()
)
_ONLY_LOOK = frozenset("ls cat head tail grep rg find pwd echo which wc sed nl sleep stat file tree ps lsof".split())
_GIT_ONLY_LOOKS = frozenset("status diff log show branch remote rev-parse grep ls-files".split())
_FLAGS_WITH_VALUE = frozenset({"-C", "-c", "-f", "--prefix", "--filter", "--cwd", "--dir"})


class Invocation:
    """One program that a command runs."""

    def __init__(self, name: str, words: tuple[str, ...], piped: bool) -> None:
        self.name = name  # with its subcommand: `git show`, `npm run lint`
        self.words = words
        self.piped = piped  # its output goes to another program, which hides its exit code

    @property
    def program(self) -> str:
        return self.name.partition(" ")[0]

    @property
    def only_looks(self) -> bool:
        return self.name in _ONLY_LOOK or (self.program == "git" and self.name[4:] in _GIT_ONLY_LOOKS)


def invocations(command: str) -> list[Invocation]:
    """The programs in a command, in order, without set-up such as `cd` and wrappers such as `uv run`."""
    found: list[Invocation] = []
    words: list[str] = []
    command = command.replace("\\\n", " ")
    if "<<" in command:
        command = _HEREDOC.sub(lambda found: found[2] if found[3] else found[0], command)
    for token in [*_TOKEN.findall(command), "\n"]:
        if token not in _SEPARATORS:
            words.append(token)
            continue
        words = words and _unwrapped(words)
        if words and words[0] not in _SET_UP and "=" not in words[0]:
            found.append(Invocation(_name(words), tuple(words), piped=token == "|"))
        words = []
    return found


def _unwrapped(words: list[str]) -> list[str]:
    # Quoted words may hold spaces, which must not be mistaken for the ends of words.
    line = " ".join(words)
    if line.count(" ") >= len(words) or not line.isprintable():
        line = " ".join([_SPACE.sub("_", word) for word in words])
    position = 0
    while wrapper := _WRAPPER.match(line, position):
        position = wrapper.end()
    return words[line.count(" ", 0, position) :]


def _name(words: list[str]) -> str:
    name = [words[0].strip("\"'").rpartition("/")[2]]
    if name[0] in _WITH_SUBCOMMANDS:
        for previous, word in pairwise(words):
            if word.startswith("-") or previous in _FLAGS_WITH_VALUE:
                continue
            if not _SUBCOMMAND.fullmatch(word):
                break
            name.append(word)
            if word != "run":
                break
    return " ".join(name)
