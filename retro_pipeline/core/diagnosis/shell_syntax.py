"""Parses a command line into a tree of commands.

A transcript does not say which shell ran a command, so one tolerant grammar covers POSIX shells, PowerShell and cmd.
It never raises, and takes linear time.
"""

import re

from retro_pipeline.core.lazy_re import lazy

_DEEPEST = 24
_HEREDOC = lazy(
    r"(?<!<)<<-?[ \t]*+['\"\\]?([A-Za-z_][\w-]*+)['\"]?([^\n]*+)(?:\n(.*?)(?:^[ \t]*+\1(?![^\s)\"'])|\Z))?",
    re.DOTALL | re.MULTILINE,
)
_HERE_STRING = lazy(r"(?<![^\s=(])@(['\"])\r?\n(.*?)(?:\n\1@|\Z)", re.DOTALL)
_SET_ASIDE = lazy("\0(\\d+)\0")
_CONTINUATION = lazy(r"(?:\\| [`^])\r?\n")
# PowerShell 5 has no `&&` and `||`, and these stand in for them.
_IF_SUCCEEDED = lazy(r"[;\n] *if ?\((?:\$\?|\$LASTEXITCODE -eq 0)\) *\{", re.IGNORECASE)
_IF_FAILED = lazy(r"[;\n] *if ?\((?:(?:-not |!) ?\$\?|\$LASTEXITCODE(?: -ne 0)?)\) *\{", re.IGNORECASE)
# A definition has no exit code of its body. PowerShell's `catch` does not see a program's exit code.
_DEFINITION = lazy(r"(?<![^\s;])(?:function [\w-]{1,60}+ ?(?:\(\) ?)?|[\w-]{1,60}+ ?\(\) ?)\{\s")
_TRY, _CATCH = lazy(r"(?<![^\s;])try ?\{\s"), lazy(r"\} ?(?:catch|finally) ?\{(?=[\s}])")
# A backslash in a Windows path escapes nothing.
_WINDOWS_PATH = r""""(?:[A-Za-z]:|\.\.?)\\[^"\n]*+"|(?:[A-Za-z]:|\.\.?)\\(?=[\w.])[^\s|;()&<>"']*+"""
_QUOTED = r""""(?:[^"\\]++|\\.?)*+"?|'[^']*+'?"""
_SUBSTITUTION = r"[$<]\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"
_TOKEN = lazy(
    r"#[^\n]*+|(&&|\|\||\|&?|[;\n()]|&(?!>))|((?:[\d&*]?>[>|]?|<<<|<<|<(?!\())(?:&[\d-])?)"
    rf"""|((?:{_WINDOWS_PATH})?+(?:[^\s|;()&<>\\"'$]++|{_QUOTED}|{_SUBSTITUTION}|\\.?|\$)*+)""",
    re.DOTALL,
)
_STARTS_AS_WINDOWS_PATH = lazy(r"""["']?(?:[A-Za-z]:|\.\.?)\\""")
_QUOTING = lazy(r""""((?:[^"\\]++|\\.?)*+)"?|'([^']*+)'?|\\([^\w.])""", re.DOTALL)
_ESCAPE = lazy(r"""\\(["\\$`])""")
_OPENERS = {"{": "}", "if": "fi", "for": "done", "while": "done", "until": "done", "case": "esac"}
_BRANCHES = {"then": "&&", "else": "||", "elif": "||", "do": "&&"}


class Node:
    """A command or a block, with what joins it to the next."""

    def __init__(self) -> None:
        self.operator = ";"  # or `&&`, `||`, `|`, `&`
        self.redirects: list[tuple[str, str]] = []
        self.is_negated = False


class Command(Node):
    """A simple command. Its words are without their quotes."""

    def __init__(self) -> None:
        super().__init__()
        self.words: list[str] = []
        self.stdin = ""  # its here-document


class Block(Node):
    """A list of commands in brackets, a condition or a loop."""

    def __init__(self, closer: str) -> None:
        super().__init__()
        self.closer = closer
        self.items: list[Node] = []


def parse(text: str) -> Block:
    """Returns the commands in the text. What is left open runs to its end."""
    text, bodies = _without_bodies(text.replace("\0", ""))
    text = _CONTINUATION.sub(" ", text)
    if "{" in text:
        text = _TRY.sub("{ ", _CATCH.sub("} ; { ", _DEFINITION.sub("! { ", text)))
    if "{" in text and "$" in text:
        text = _IF_FAILED.sub(" || { ", _IF_SUCCEEDED.sub(" && { ", text))
    tree = _TreeBuilder(bodies)
    for operator, redirect, word in _TOKEN.findall(text):
        if word:
            tree.add_word(word)
        elif operator:
            tree.add_operator(operator)
        elif redirect:
            tree.add_redirect(redirect)
    return tree.open[0]


def _without_bodies(text: str) -> tuple[str, dict[str, str]]:
    """Replaces here-documents and here-strings, whose quotes need not match, with their numbers."""
    bodies: dict[str, str] = {}

    def set_aside(body: str) -> str:
        bodies[str(len(bodies))] = body
        return f"\0{len(bodies) - 1}\0"

    if "@'" in text or '@"' in text:
        text = _HERE_STRING.sub(lambda found: set_aside(found[2]), text)
    if "<<" in text:
        text = _HEREDOC.sub(lambda found: found[0] if found[3] is None else f"<<{set_aside(found[3])}{found[2]}", text)
    return text, bodies


def _unquoted(word: str) -> str:
    if '"' not in word and "'" not in word and "\\" not in word:
        return word
    if _STARTS_AS_WINDOWS_PATH.match(word):
        return word.strip("\"'")
    if "=$(" in word.partition(" ")[0]:
        return word  # it is parsed again, as a command
    return _QUOTING.sub(lambda found: _ESCAPE.sub(r"\1", found[1]) if found[1] else found[2] or found[3] or "", word)


class _TreeBuilder:
    def __init__(self, bodies: dict[str, str]) -> None:
        self.bodies = bodies
        self.open = [Block("")]
        self.current: Node | None = None
        self.redirect = ""  # that waits for its file
        self.negates = False

    def add_word(self, word: str) -> None:
        if self.redirect:
            redirect, self.redirect = self.redirect, ""
            node = self.current or self._begin(Command())
            if redirect.startswith("<<") and isinstance(node, Command):
                node.stdin = self._text(word)
            else:
                node.redirects.append((redirect, self._text(word)))
        elif word == self.open[-1].closer and (word == "}" or not isinstance(self.current, Command)):
            self.current = self.open.pop()
        elif isinstance(self.current, Command):
            self.current.words.append(self._text(word))
        elif word in _OPENERS:
            self._open(_OPENERS[word])
            if word in ("for", "case"):
                self._begin(Command()).words.append(word)
        elif word in _BRANCHES:
            self._join(_BRANCHES[word])
        elif word == "!":
            self.negates = True
        else:
            self._begin(Command()).words.append(self._text(word))

    def add_operator(self, operator: str) -> None:
        self.redirect = ""
        if operator == "(":
            self._open(")")
        elif operator == ")":
            self.current = self.open.pop() if self.open[-1].closer == ")" else None
        elif self.current:  # else it is an empty line, or PowerShell's call operator
            self._join({"\n": ";", "|&": "|"}.get(operator, operator))

    def add_redirect(self, redirect: str) -> None:
        if "&" in redirect[1:]:
            (self.current or self._begin(Command())).redirects.append((redirect, ""))
        else:
            self.redirect = redirect

    def _begin(self, command: Command) -> Command:
        self._append(command)
        self.current = command
        return command

    def _append(self, node: Node) -> None:
        node.is_negated, self.negates = self.negates, False
        self.open[-1].items.append(node)

    def _open(self, closer: str) -> None:
        self.current = None
        if len(self.open) < _DEEPEST:
            self._append(block := Block(closer))
            self.open.append(block)

    def _join(self, operator: str) -> None:
        if items := self.open[-1].items:
            items[-1].operator = operator
        self.current = None

    def _text(self, word: str) -> str:
        word = _unquoted(word)
        if "\0" in word:
            # A here-string inside a here-document is put back by the second round.
            for _ in range(2):
                word = _SET_ASIDE.sub(lambda found: self.bodies.pop(found[1], ""), word)
        return word
