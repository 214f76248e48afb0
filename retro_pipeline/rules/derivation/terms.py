"""Finds the commands, options, paths and pieces of code in a sentence, and puts a placeholder in the place of each.

A placeholder is a capital and a number: `C0` is a command, `O1` an option, `P2` a path and `T3` any other text. The
rest of the sentence is in lower case.
"""

import re
import unicodedata

ANY_TERM = r"[COPT]\d+"
BY_HAND = r"(?:manually|directly|by hand)"
AND_OR = r"(?:,? (?:or|and|nor|and/or|&|\+|and then|then) |, | ?/ ?)"

# These names are no English words, and so need no backticks.
_TOOLS = (
    "npm npx pnpm pnpx yarn bun bunx pip pip3 pipx pipenv poetry uv uvx conda sudo grep rg pytest flake8 ruff mypy "
    "isort eslint jest vitest prek pyright tsc gofmt golangci-lint rubocop rspec swiftlint"
)
_PROGRAMS = frozenset(
    f"{_TOOLS} git gh go gofmt gofumpt goimports golangci-lint cargo rustfmt rustc make just mise task node deno tsc "
    "tsx ts-node eslint prettier biome jest vitest playwright turbo nx python python3 ruff black isort flake8 mypy "
    "pyright pylint ty tox nox hatch pdm pre-commit prek docker docker-compose podman kubectl helm terraform rm mv cp "
    "cat sed awk find fd ls cd curl wget kill pkill killall chmod brew apt apt-get mvn gradle dotnet swift xcodebuild "
    "swiftlint bundle rake rails rspec rubocop composer php mix flutter dart bazel cmake bash sh psql".split()
)
_CONSTRUCTS = ("default exports", "inline styles")
_KEYWORDS = frozenset(
    "import from as export use pub let const var type interface def func fn class async await return raise throw new "
    "except catch unsafe extern with for if use client default not is assert select".split()
)
_ENDINGS = (
    "md mdx json jsonc yaml yml toml lock lockb sum mod txt ini cfg xml csv sql proto graphql prisma snap html css "
    "scss py pyi js jsx mjs cjs ts tsx go rs rb java kt swift c h cpp cs php sh vue svelte xcodeproj pbxproj"
)
_FILE = rf"[\w.*/<>{{}}\[\]-]*[\w*}}>]\.(?:{'|'.join(_ENDINGS.split())})"
_PATH = re.compile(rf"{_FILE}|[\w.*~<>{{}}-]*(?:/[\w.*<>{{}}\[\],@-]*)+|\.(?:env|git)[\w.*-]*|(?:Make|Docker)file")
_SCRIPT = re.compile(r"(?:\./|(?:scripts?|bin|tools)/)[\w./-]*\w")
_OPTION = re.compile(r"--?[A-Za-z][\w-]*(?:[= ]\S+)?")
_SETTINGS = re.compile(r"^(?:\$ )?(?:[A-Z_]+=\S* )*")
_SUBCOMMANDS = "install|add|ci|test|build|lint|check|fmt|format|clippy|vet|publish|typecheck|sync"
_UNQUOTED = (
    r"(?:git (?:push|commit|add|reset|stash|rebase|checkout|clean|merge|pull)"
    r"|(?:npm|pnpm|yarn|bun) run [a-z][\w:-]*|uv run|(?:npm|pnpm|yarn|bun|pip|uv|cargo|go|make|ruff) "
    rf"(?:{_SUBCOMMANDS})"
    rf"|rm(?= -)|(?i:{'|'.join(_TOOLS.split())}))(?: --?[a-z][\w-]*| -[A-Z]| \.(?= ))*(?![\w-]|\.\w)"
    r"|--[a-z][\w-]+|console\.\w+|@ts-[a-z-]+|[\w.]+!?\(\)|any(?= types?\b)|print(?= statements)|(?<=bare )except"
    rf"|(?i:{'|'.join(_CONSTRUCTS)}|co-authored-by)\b"
    rf"|(?:{_FILE})(?!\w)|(?:[\w.*-]+/)+\**(?![\w*])|\.env\b(?!\.\w)"
)
_TERM = re.compile(rf"``(.+?)``|`([^`]+)`|(?<![\w./-])({_UNQUOTED})", re.ASCII)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_DECORATION = re.compile(r"[*_\"“”「」\ufe0f\u2600-\u27bf\U0001f300-\U0001faff]")


def list_of(item: str, most: int = 8) -> str:
    """Returns the pattern of one or more items that commas and conjunctions join."""
    # The bound keeps backtracking short where an item can be read in several ways.
    return rf"(?:{item})(?:{AND_OR}(?:{item})){{0,{most - 1}}}"


class Terms:
    """The terms of one or more sentences, by their placeholders."""

    def __init__(self) -> None:
        self._texts: list[str] = []

    def skeleton(self, sentence: str) -> str:
        text = unicodedata.normalize("NFKC", _LINK.sub(r"\1", sentence)).replace("’", "'")
        parts, at = [], 0
        for found in _TERM.finditer(text):
            term = (found[1] or found[2] or found[3]).strip()
            term = term.lower() if found[3] and term.lower() in (*_PROGRAMS, *_CONSTRUCTS) else term
            parts += [text[at : found.start()].lower(), f"{kind_of(term)}{len(self._texts)}"]
            self._texts.append(term)
            at = found.end()
        return " ".join(_DECORATION.sub("", "".join([*parts, text[at:].lower()])).split())

    def within(self, skeleton: str | None, kinds: str = "COPT") -> list[str]:
        """Returns the terms of the given kinds that a part of a skeleton stands for."""
        return [self._texts[int(number)] for number in re.findall(rf"[{kinds}](\d+)", skeleton or "")]


def kind_of(term: str) -> str:
    first, *others = _SETTINGS.sub("", term).split() or [""]
    if term in _CONSTRUCTS:
        return "T"
    if _OPTION.fullmatch(term):
        return "O"
    if first in _PROGRAMS or (_SCRIPT.fullmatch(first) and (others or first.endswith((".sh", "gradlew", "mvnw")))):
        return "C"
    if _PATH.fullmatch(term) and not term.startswith("//"):
        return "P"
    has_plain_words = bool(others) and all(re.fullmatch(r"[\w./<-][\w./:=<>-]*|&&", word) for word in others)
    return "C" if has_plain_words and re.fullmatch(r"[a-z][a-z\d-]+", first) and first not in _KEYWORDS else "T"


def commands_in(line: str) -> list[str]:
    """Returns the patterns for a line of shell: each command of a chain, without comment, settings and placeholders."""
    found = []
    for part in re.split(r"&&|;", re.sub(r"(?:^|\s)#.*", "", line)):
        command = _SETTINGS.sub("", re.split(r"\||\s\d?>", part)[0].strip())
        command = re.sub(r"<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]|(?<!/)\.\.\.|…|\"[^\"]*\"|'[^']*'", "*", command)
        command = re.sub(r"(?: \*)+$", "", " ".join(command.split()))
        if re.match(r"[\w./]", command) and not command.startswith(("cd ", "source ", "export ", "echo ", ". ")):
            found.append(command)
    return found


def path_pattern(term: str) -> str:
    return re.sub(r"<[^<>]*>|\{[^{}]*\}", "*", term).removeprefix("./")
