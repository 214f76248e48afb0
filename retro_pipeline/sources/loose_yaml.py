"""YAML as people and models write it."""

import json
import re
from typing import Any

from ruamel.yaml.error import MarkedYAMLError, YAMLError

from retro_pipeline.core import limits
from retro_pipeline.core.masking import mask
from retro_pipeline.sources.bounded_yaml import bounded_parser

_PROSE = re.compile(
    r"(?P<lead> *(?:- +)?)(?P<key>(?:intent|insight|description|root_cause|prevention|statement|error):)"
    r" +(?P<text>\S.*)"
)
_BLOCK_OR_QUOTED = re.compile(r"""[>|][+-]?\d?\s*|"(?:[^"\\]|\\.)*"?\s*|'(?:[^']|'')*'?\s*""")
_OPENS_A_BLOCK = re.compile(r"( *(?:- +)?)[\w-]+: +[>|][+-]?\d?\s*")
_WIDEST_TAB = 8


def looks_like_yaml(text: str) -> bool:
    """Whether it opens with a key, and is not a sentence that leads up to JSON."""
    body = re.sub(r"\A(?:\s*+(?:```ya?ml|---|#.*+)[^\S\n]*+\n)*+\s*", "", text)
    return bool(re.match(r"[A-Za-z_]+:(?!\s*(?:\{|```))(?:\s|$)", body))


def tidy_yaml(text: str) -> str:
    """Undo what editors and chat windows do to YAML, keeping every line in its place."""
    text = re.sub(r"^```\w*[ \t]*$", "", text, flags=re.MULTILINE)
    # Among lines indented with spaces, a tab stands for one level of them.
    level = min(_WIDEST_TAB, min(map(len, re.findall(r"^ +(?=[^\s#])", text, re.MULTILINE)), default=2))
    text = re.sub(r"^[ \t\xa0\u3000]+", lambda indent: " " * len(indent[0].expandtabs(level)), text, flags=re.M)
    text = re.sub(r"^( *(?:[\w.-]+:|-))[\t\xa0]+", r"\1 ", text, flags=re.MULTILINE)
    text = re.sub(r"^( *(?:[\w.-]+:|-) +)[“‘]([^\"”’\n]*)[”’]", r'\1"\2"', text, flags=re.MULTILINE)
    return re.sub(r"(?<![\t\xa0 ])[\t\xa0 ]++(?=$|#)", " ", text.rstrip("\x1a\x00"), flags=re.MULTILINE)


def read_yaml(text: str) -> Any:
    """Every scalar comes back as text, and a sentence may hold a colon, a `#` or backticks without being quoted.

    Raises ValueError, which names the line.
    """
    limits.YAML.check(len(text.encode("utf-8", "replace")))
    lines = tidy_yaml(text).split("\n")
    try:
        return bounded_parser("base").load("\n".join(_with_prose_quoted(lines)))
    except (YAMLError, RecursionError) as error:
        raise ValueError(yaml_problem(error)) from None


def yaml_problem(error: YAMLError | RecursionError, *place: str) -> str:
    """The message for a parser's error: the `place` given, the line if it is known, and the cause."""
    if isinstance(error, MarkedYAMLError):
        place = (*place, f"line {(error.problem_mark or error.context_mark).line + 1}")
        cause = str(error.problem)
    else:
        cause = str(error).splitlines()[0]
    problem = f"not valid YAML: {mask(cause)}"
    return f"{', '.join(place)}: {problem}" if place else problem


def _with_prose_quoted(lines: list[str]) -> list[str]:
    """Every line keeps its place."""
    row = 0
    while row < len(lines):
        prose, block = _PROSE.fullmatch(lines[row]), _OPENS_A_BLOCK.fullmatch(lines[row])
        end = row + 1
        if opening := block or prose:
            while end < len(lines) and (not lines[end].strip() or not lines[end][: len(opening[1]) + 1].strip()):
                end += 1
        if prose and not _BLOCK_OR_QUOTED.fullmatch(prose["text"]):
            sentence = " ".join(" ".join([prose["text"], *lines[row + 1 : end]]).split())
            quoted = json.dumps(sentence, ensure_ascii=False)
            lines[row:end] = [f"{prose['lead']}{prose['key']} {quoted}", *[""] * (end - row - 1)]
        row = end
    return lines
