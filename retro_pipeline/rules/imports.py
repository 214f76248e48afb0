"""Reads what an instruction file says about loading: its `@path` imports and its `paths:` front matter."""

import re
from functools import lru_cache

from ruamel.yaml.error import YAMLError

from retro_pipeline.sources.bounded_yaml import bounded_parser

FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
# An agent also imports source code and settings, but those hold no statements.
_IMPORT = re.compile(
    r"(?i)(?<![^\s*_])@((?:\\ |[^\s`@\\]){0,300}?(?:\.(?:md[cx]?|markdown|txt|rst)|\.\w+rules))(?![\w/-]|\.\w)"
)
_PATHS = re.compile(r"(?m)^paths[ \t]*:(.*(?:\n(?:[ \t#-].*)?$)*)")
_PATTERN = re.compile(r"(?:\{[^{}\n]*\}|[^,\n])+")


@lru_cache(maxsize=256)
def imports_of(text: str) -> tuple[str, ...]:
    """Returns the imported paths as they are written. One inside code or a comment is no import."""
    if "@" not in text or not _IMPORT.search(text):
        return ()
    from markdown_it import MarkdownIt  # most files import nothing

    parser = MarkdownIt("commonmark").disable("escape")
    blocks = (one for one in parser.parse(FRONT_MATTER.sub("", text)) if "@" in one.content)
    prose = (part.content for block in blocks for part in block.children or () if part.type == "text")
    return tuple(dict.fromkeys(name.replace("\\ ", " ") for one in prose for name in _IMPORT.findall(one)))


@lru_cache(maxsize=256)
def paths_of(text: str) -> tuple[str, ...]:
    """Returns the patterns of the paths for which a rule file is loaded; none if it always is."""
    if not ((front := FRONT_MATTER.match(text)) and (stated := _PATHS.search(front[1]))):
        return ()
    try:
        value = bounded_parser("base").load(stated[0])["paths"]
    except (YAMLError, RecursionError):
        # People leave `**/*.ts` unquoted, which YAML takes for an alias.
        value = re.sub(r"(?m)^\s*- |^\s*\[|\]\s*$|[\"']", "", stated[1])
    items = value if isinstance(value, list) else [value]
    patterns = [one.strip() for item in items if isinstance(item, str) for one in _PATTERN.findall(item)]
    return () if {"**", "**/*"} & {*patterns} else tuple(dict.fromkeys(filter(None, patterns)))
