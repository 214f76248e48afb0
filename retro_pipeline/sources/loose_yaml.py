"""Reads YAML as a model writes it: a sentence may hold a colon, a `#` or backticks without being quoted."""

import json
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from retro_pipeline.core.masking import mask

_PROSE = re.compile(
    r"(?P<lead> *(?:- +)?)(?P<key>(?:intent|insight|description|root_cause|prevention|statement):) +(?P<text>\S.*)"
)
_BLOCK_OR_QUOTED = re.compile(r"""[>|][+-]?\d?\s*|"(?:[^"\\]|\\.)*"?\s*|'(?:[^']|'')*'?\s*""")
_OPENS_A_BLOCK = re.compile(r"( *(?:- +)?)[\w-]+: +[>|][+-]?\d?\s*")


def looks_like_yaml(text: str) -> bool:
    """Whether it opens with a key, and is not a sentence that leads up to JSON."""
    body = re.sub(r"\A(?:\s*(?:```ya?ml|---|#.*)\s*\n)*\s*", "", text)
    return bool(re.match(r"[A-Za-z_]+:(?!\s*(?:\{|```))(?:\s|$)", body))


def read_yaml(text: str) -> Any:
    """Every scalar comes back as text. Raises ValueError, which names the line."""
    lines = re.sub(r"^```\w*[ \t]*$", "", text, flags=re.MULTILINE).split("\n")
    lines = [re.sub(r"^[ \t]+", lambda indent: indent[0].expandtabs(2), line) for line in lines]
    try:
        return YAML(typ="base", pure=True).load("\n".join(_with_prose_quoted(lines)))
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        raise ValueError(f"line {line}: not valid YAML: {mask(str(error.problem))}") from None
    except (YAMLError, RecursionError) as error:
        raise ValueError(f"not valid YAML: {mask(str(error).splitlines()[0])}") from None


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
