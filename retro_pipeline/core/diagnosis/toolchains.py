"""What is known of each tool: the commands that run it, and the lines that it prints."""

import re
from functools import cache, lru_cache

from retro_pipeline.core.diagnosis import tool_data
from retro_pipeline.core.diagnosis.shell import Invocation
from retro_pipeline.core.lazy_re import lazy

TYPE_CHECKING = False  # importing `typing` costs a hook 4 ms
if TYPE_CHECKING:
    from typing import Any, Literal

    Kind = Literal["test", "lint", "build"]

KINDS: "tuple[Kind, ...]" = ("build", "lint", "test")
# The keys that hold patterns for lines of output. Those that tell of a failure come first.
SIGNALS = ("compile_error", "failed", "failed_test", "could_not_run", "stopped", "finding", "passed", "passed_so_far")
_PATTERN_KEYS = (*SIGNALS, "rule", "exemption")
_ONLY_ASKS = frozenset({"--version", "-version", "-V", "--help", "-h", "-help", "/?"})
_INTERPRETERS = frozenset({"python", "python3", "py", "php", "ruby", "node"})
_LONGEST_ARGUMENTS = 1000
_NEVER = "(?!)"
# Parts of a pattern that need not stand for themselves: an escape or a set, an innermost group, and the rest.
_ESCAPE_OR_SET = lazy(r"\\(?:[xuU0-9]\w*|.)|\[\^?\]?(?:\\.|[^\]])*\]")
_GROUP = lazy(r"\([^()]*\)")
_NOT_LITERAL = lazy(r".?(?:[?*+]|\{[^}]*\})|[.^$]")


class Tool:
    """One entry of the data, with the patterns of the entries that it is `like`."""

    def __init__(self, name: str, entries: "dict[str, dict[str, Any]]") -> None:
        entry = entries[name]
        self.name = name
        self.kind: Kind | None = entry.get("kind")
        self.commands: list[str] = entry.get("commands", [])
        self.when: str = entry.get("when", "")
        self.unless: str = entry.get("unless", _NEVER)
        self.is_silent: bool = entry.get("silent", False)
        self.needs_whole_output: bool = entry.get("needs_whole_output", False)
        self.hides_exit_code: bool = entry.get("hides_exit_code", False)
        bases = [Tool(base, entries) for base in entry.get("like", [])]
        self.found_by: list[str] = [*entry.get("found_by", []), *(word for base in bases for word in base.found_by)]
        self.patterns: dict[str, list[str]] = {
            key: [*entry.get(key, []), *(pattern for base in bases for pattern in base.patterns[key])]
            for key in _PATTERN_KEYS
        }


@cache
def tools() -> dict[str, Tool]:
    entries = tool_data.entries()
    return {name: Tool(name, entries) for name in entries}


def tools_run_by(step: Invocation) -> list[Tool]:
    """Returns the tools that the invocation is a run of. `mvn package` is both a build and a test run."""
    program, words = step.program.lower(), step.words
    if program.rstrip(".0123456789") in _INTERPRETERS and words[1:2] and not words[1].startswith("-"):
        script = Invocation(words[1:])
        if script.program.lower() in _by_program():
            program, step = script.program.lower(), script
    if program not in _by_program() or not _ONLY_ASKS.isdisjoint(words):
        return []
    subcommand = next((word for _, word in step.operands()), "")
    arguments = " ".join(step.words[1:])[:_LONGEST_ARGUMENTS]
    return [
        tool
        for tool in _by_program()[program]
        if (program in tool.commands or f"{program} {subcommand}" in tool.commands)
        and re.search(tool.when, arguments)
        and not re.search(tool.unless, arguments)
    ]


@cache
def names_of_kind(kind: "Kind | None") -> tuple[str, ...]:
    """Returns the names of the tools of one kind, or of all."""
    return tuple(name for name, tool in tools().items() if kind in (None, tool.kind))


def patterns(names: tuple[str, ...], *keys: str) -> list[str]:
    return list(dict.fromkeys(one for key in keys for name in names for one in tools()[name].patterns[key]))


@lru_cache(maxsize=1024)
def line_pattern(names: tuple[str, ...], *keys: str) -> re.Pattern[str]:
    """Returns one expression for the lines that these tools have under these keys. It needs a newline before each."""
    # A leading newline is searched for much faster than `^`.
    return re.compile(f"\n(?:{'|'.join(patterns(names, *keys)) or _NEVER})", re.MULTILINE)


def patterns_that_may_match(text: str, names: tuple[str, ...], *keys: str) -> list[re.Pattern[str]]:
    """Returns the parts of `line_pattern` whose words are in the text. A hook has no time to compile them all."""
    return [_compiled(one) for words, one in _with_words(names, *keys) if words in text]


@lru_cache(maxsize=1024)
def _with_words(names: tuple[str, ...], *keys: str) -> list[tuple[str, str]]:
    return [(words_needed_by(one), one) for one in patterns(names, *keys)]


@cache
def words_needed_by(pattern: str) -> str:
    """Returns a text that every match of the pattern holds. It may be empty."""
    rest, groups = _ESCAPE_OR_SET.sub(".", pattern), 1
    while groups:
        rest, groups = _GROUP.subn(".", rest)
    return "" if "|" in rest else max(_NOT_LITERAL.split(rest), key=len)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(f"\n(?:{pattern})", re.MULTILINE)


@cache
def _by_program() -> dict[str, list[Tool]]:
    found: dict[str, list[Tool]] = {}
    for tool in tools().values():
        for program in {command.partition(" ")[0] for command in tool.commands}:
            found.setdefault(program, []).append(tool)
    return found
