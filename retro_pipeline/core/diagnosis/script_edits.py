"""Tells which files a short Python, JavaScript, Ruby or Perl script writes, where it names them literally."""

import re

from retro_pipeline.core.lazy_re import lazy

_NAME = r"[A-Za-z_$][\w$]*+"
_LITERAL = r"""r?["'`][^"'`\n]{1,300}+["'`]"""
_VALUE = rf"({_LITERAL}|(?<![\w$.]){_NAME})"
_PATH = r"(?:(?:pathlib\.)?Path\(|path\.resolve\()"
# Each match is an assignment (two groups), a loop over literal paths (two), or a write (one of the rest).
_STATEMENT = lazy(
    rf"(?<![\w$.])({_NAME}) *+= *+{_PATH}?({_LITERAL}|{_NAME})\)?(?= *(?:[;\n#,]|\Z))"
    rf"|\bfor ({_NAME}) in [\[(]((?:\s*+{_LITERAL},?)++)"
    rf"""|\bopen\(\s*+{_VALUE}, *+(?:mode=)?["'](?:[wax]|r\+)"""
    rf"""|(?:\bPath\({_VALUE}\)|{_VALUE})\.(?:write_text\(|write_bytes\(|open\(["'][wa])"""
    rf"|\b(?:(?:write|append)File(?:Sync)?|writeTextFile|Bun\.write|File\.write|WriteAll(?:Text|Lines))\(\s*+{_VALUE}"
    r"""|\bopen\(?(?:my )?\$?\w++, *+["']>>?(?:["'], *+["'])? ?([^"'\n]{1,300}+)["']"""
    rf"|(?<![\w$.])({_NAME}) *+=(?!=)"
)
_LITERALS = lazy(_LITERAL)
_LISTED_PATH = lazy(
    r"""(?:[\[({,]|^)[ \t]*+["'](\w[\w.@-]*+(?:/[\w.@-]++)++)(?<!\.)["'](?=[ \t]*[,:\])])""", re.MULTILINE
)
_READ = lazy(rf"(?<![\w$.])({_NAME})\.read_text\(|\b(?:open|readFileSync)\(({_NAME})(?:\)|, *[\"'](?:r|utf))")
_WRITES = ("open", "rite", "ppendFile")
UNNAMED = "*"


def files_written_by_script(script: str) -> list[str]:
    """Returns the paths, with `UNNAMED` where it rewrites files that only a run would tell."""
    if not any(cue in script for cue in _WRITES):
        return []
    known: dict[str, list[str]] = {}
    written: dict[str, None] = {}
    unresolved: set[str] = set()

    def paths(value: str) -> list[str]:
        return [value.removeprefix("r")[1:-1]] if value[-1] in "\"'`" else known.get(value, [])

    for name, value, variable, items, *targets, perl_path, computed in _STATEMENT.findall(script):
        if name:
            known[name] = paths(value)
        elif variable:
            known[variable] = [path for item in _LITERALS.findall(items)[:50] for path in paths(item)]
        elif computed:
            known.pop(computed, None)
        elif found := [perl_path] if perl_path else paths("".join(targets)):
            written |= dict.fromkeys(found)
        else:
            unresolved.add("".join(targets))
    # What is read and written through one variable is edited in place, mostly from a table of paths.
    if not unresolved.isdisjoint(map("".join, _READ.findall(script))):
        listed = [path for path in _LISTED_PATH.findall(script) if "." in path.rpartition("/")[2]]
        written |= dict.fromkeys(listed or [UNNAMED])
    return list(written)
