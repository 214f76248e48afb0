"""YAML as people and models write it. The parser reads a text as it is, and only what it cannot read is repaired."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal

from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from retro_pipeline.core import limits
from retro_pipeline.core.masking import mask
from retro_pipeline.core.text import is_sentence
from retro_pipeline.sources.bounded_yaml import bounded_parser

_Kind = Literal["base", "safe"]
_SENTENCE_KEYS = frozenset(
    "intent goal insight lesson learning description root_cause prevention statement error".split()
)
_ENTRY = re.compile(
    r"(?P<indent> *+)(?P<dashes>(?:- ++)*+)"
    r"""(?:(?P<key>[\w.-]++(?: [\w.-]++){0,2}+|"[^"]*+"|'[^']*+') *+:(?: ++|$))?(?P<text>.*)"""
)
_COMMENT = r"(?:\s++#.*|\s*+)"
_BLOCK_HEADER = re.compile(rf"(?:[&!]\S++ ++)*+[>|][+\d-]{{0,2}}{_COMMENT}")
_QUOTED_OR_NOTHING = re.compile(rf"""(?:"(?:[^"\\]|\\.)*+"?|'(?:[^']|'')*+'?|null|~|\[\]|\*\w++){_COMMENT}|# .*|""")
# The parser takes these spaces for letters, and so misreads the structure without an error.
_FALSE_SPACE = re.compile(r"\A[\xa0\u3000]|(?:\A-|\A[\w.-]+:)\xa0")
_CURLY_QUOTES = re.compile(r"[“‘]([^\"”’\n]*)[”’]")
_WIDEST_TAB = 8


def looks_like_yaml(text: str) -> bool:
    """Tells whether the text opens with a key, and not with a sentence that leads up to JSON."""
    body = re.sub(r"\A(?:\s*+(?:```(?:ya?ml)?|---|[#%].*+)[^\S\n]*+\n)*+\s*", "", text)
    return bool(re.match(r"""(?:- +)?(["']?)[A-Za-z_][\w-]*+\1 *:(?!\s*(?:\{|```))(?:\s|$)""", body))


def yaml_documents(text: str) -> list[Node]:
    """Returns the nodes of each document that is not empty. Raises YAMLError or RecursionError."""
    return _composed(text, "safe", _tidied)[0]


def read_yaml(text: str) -> Any:
    """Parses one YAML document, in which every scalar but null comes back as text.

    A sentence may hold a colon, a `#` or backticks without quotes. Raises ValueError, which names the line.
    """
    limits.YAML.check(len(text.encode("utf-8", "replace")))
    try:
        documents, lines = _composed(text, "base", lambda lines: _with_sentences_quoted(_tidied(lines)))
        if len(documents) > 1:
            raise ValueError(f"line {documents[1].start_mark.line + 1}: a second YAML document; only one is read")
        if not documents:
            return None
        _restore_sentences(documents[0], lines)
        for node in list(_plain_scalars(documents)):
            node.value = None if node.value in ("", "~", "null") else node.value
        return bounded_parser("base").constructor.construct_document(documents[0])
    except (YAMLError, RecursionError) as error:
        raise ValueError(yaml_problem(error)) from None


def yaml_problem(error: YAMLError | RecursionError, *place: str) -> str:
    """Words a parser's error, with the `place` given, the line if it is known, and the cause."""
    if isinstance(error, MarkedYAMLError):
        place = (*place, f"line {(error.problem_mark or error.context_mark).line + 1}")
        cause = str(error.problem)
    else:
        cause = str(error).splitlines()[0]
    problem = f"not valid YAML: {mask(cause)}"
    return f"{', '.join(place)}: {problem}" if place else problem


def _composed(text: str, kind: _Kind, repair: Callable[[list[str]], list[str]]) -> tuple[list[Node], list[str]]:
    """Returns the documents, and the lines that they were read from."""
    documents, lines = None, text.split("\n")
    with suppress(YAMLError):
        documents = list(bounded_parser(kind).compose_all(text))
    if documents is None or any(_FALSE_SPACE.search(one.value) for one in _plain_scalars(documents)):
        lines = repair(lines)
        documents = list(bounded_parser(kind).compose_all("\n".join(lines)))
    for node in _plain_scalars(documents):
        node.value = node.value.strip()
        if quoted := _CURLY_QUOTES.fullmatch(node.value):
            node.value = quoted[1]
    return [one for one in documents if one.value != "" and not str(one.tag).endswith(":null")], lines


def _nodes(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        if isinstance(node, SequenceNode):
            yield from _nodes(node.value)
        elif isinstance(node, MappingNode):
            yield from _nodes([one for pair in node.value for one in pair])


def _is_plain(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style


def _plain_scalars(nodes: list[Node]) -> Iterator[Node]:
    return filter(_is_plain, _nodes(nodes))


def _restore_sentences(document: Node, lines: list[str]) -> None:
    """Gives unquoted sentences back what YAML takes for its own syntax: `#412`, or a leading `&str` or `!important`."""
    aliases = set(re.findall(r"\*([^\s,\]}]+)", "\n".join(lines)))
    for parent in _nodes([document]):
        if isinstance(parent, ScalarNode) or parent.flow_style:  # type: ignore[attr-defined]
            continue
        for first, node in parent.value if isinstance(parent, MappingNode) else ((one, one) for one in parent.value):
            # The parser also ends lines at characters such as U+2028, so its row may be another or none.
            if not _is_plain(node) or node.anchor in aliases or (row := first.start_mark.line) >= len(lines):
                continue
            sentence = _sentence_at(lines, row)
            if sentence and re.search(r"^[&!#]|\s#", sentence) and " ".join(node.value.split()) in sentence:
                node.value = sentence


def _entry(line: str) -> re.Match[str]:
    entry = _ENTRY.match(line)
    assert entry  # each of its parts may be empty
    return entry


def _depth(entry: re.Match[str]) -> int:
    """Returns the column of the entry's key, else of its last dash. Lines that begin past it continue its value."""
    return entry.end("dashes") if entry["key"] else len((entry["indent"] + entry["dashes"]).rstrip(" ")) - 1


def _end_of_value(lines: list[str], row: int) -> int:
    depth, end = _depth(_entry(lines[row])), row + 1
    while end < len(lines) and not lines[end][: depth + 1].strip():
        end += 1
    return end


def _sentence_at(lines: list[str], row: int) -> str | None:
    """Returns the unquoted sentence that begins on this line, if there is one, without the comments after it."""
    entry = _entry(lines[row])
    text, is_expected = entry["text"], entry["key"] in _SENTENCE_KEYS
    if not (entry["key"] or entry["dashes"]) or _QUOTED_OR_NOTHING.fullmatch(text) or _BLOCK_HEADER.fullmatch(text):
        return None
    parts = [line.strip() for line in (text, *lines[row + 1 : _end_of_value(lines, row)]) if line.strip()]
    while len(parts) > 1 and re.match(r"#+(?: |$)", parts[-1]):
        parts.pop()
    parts[-1] = re.split(r"\s\s#+(?: |$)", parts[-1])[0]
    whole = " ".join(" ".join(parts).split())
    if is_expected:
        return whole
    # Anywhere else the value itself must read as prose, and a deeper key is one that is badly indented.
    is_prose = is_sentence(whole.partition(" #")[0]) or re.match(r"[^\W\d][^#]* #\d", whole)
    if not is_prose or text[0] in "[{" or any(_entry(part)["key"] for part in parts[1:]):
        return None
    return whole.partition(" # ")[0] if entry["key"] else whole


def _with_sentences_quoted(lines: list[str]) -> list[str]:
    """Puts quotes around unquoted sentences. Every line keeps its number."""
    row = 0
    while row < len(lines):
        entry, end = _entry(lines[row]), row + 1
        if sentence := _sentence_at(lines, row):
            end = _end_of_value(lines, row)
            text = quoted[1] if (quoted := _CURLY_QUOTES.fullmatch(sentence)) else sentence
            lead = lines[row][: entry.start("text")]
            lines[row:end] = [lead + json.dumps(text, ensure_ascii=False), *[""] * (end - row - 1)]
        elif (entry["key"] or entry["dashes"]) and (
            _BLOCK_HEADER.fullmatch(entry["text"]) or entry["text"].startswith(("'", '"'))
        ):
            end = _end_of_value(lines, row)
        row = end
    return lines


def _tidied(lines: list[str]) -> list[str]:
    """Undoes what editors and chat windows do to YAML. Every line keeps its place, and a block scalar its text."""
    text = "\n".join(lines).rstrip("\x1a\x00")
    # Among lines indented with spaces, a tab stands for one level of them.
    level = min(_WIDEST_TAB, min(map(len, re.findall(r"^ +(?=[^\s#])", text, re.MULTILINE)), default=2))
    tidied: list[str] = []
    block_depth, margin = None, None
    for line in text.split("\n"):
        indent = line[: len(line) - len(line.lstrip(" \t\xa0\u3000"))]
        width, rest = len(indent.expandtabs(level)), line[len(indent) :]
        if block_depth is not None and rest and width > block_depth:
            margin = margin or indent
            indent = margin if indent.startswith(margin) else indent
            tidied.append(" " * len(indent.expandtabs(level)) + line[len(indent) :])
        elif not rest or re.fullmatch(r"```\w*\s*", line):
            tidied.append("")
        else:
            rest = re.sub(r"^((?:-[ \t\xa0]++)?(?:[\w.-]++:[ \t\xa0]*+)?)", _with_plain_spaces, rest.rstrip())
            rest = re.sub(r"(?<![\t\xa0 ])[\t\xa0 ]++(?=#)", _with_plain_spaces, rest)
            rest = re.sub(rf"^((?:- +)?(?:[\w.-]+: +)?){_CURLY_QUOTES.pattern}(?={_COMMENT}$)", r'\1"\2"', rest)
            tidied.append(" " * width + rest)
            entry = _entry(tidied[-1])
            block_depth, margin = _depth(entry) if _BLOCK_HEADER.fullmatch(entry["text"]) else None, None
    return tidied


def _with_plain_spaces(found: re.Match[str]) -> str:
    return re.sub(r"[\t\xa0]", " ", found[0])
